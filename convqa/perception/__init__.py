"""Photo decoding and the frozen pretrained models."""
