"""The frozen models, their table and download, and checkpoints."""
