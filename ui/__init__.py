"""The Gradio page, the HTTP APIs and the Space writer."""
