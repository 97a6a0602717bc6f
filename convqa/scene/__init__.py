"""The things in one photo."""
