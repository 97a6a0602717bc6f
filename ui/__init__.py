"""The Gradio page and the HTTP API. Installed as `convqa_ui`."""
