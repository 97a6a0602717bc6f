"""From a message to a request. No vision."""
