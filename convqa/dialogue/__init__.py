"""The dialogue manager and its language: logic without torch."""
