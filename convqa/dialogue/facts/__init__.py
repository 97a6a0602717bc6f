"""Corrections, as facts about one thing each: how they are taken, and how they are followed."""
