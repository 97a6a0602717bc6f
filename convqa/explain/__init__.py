"""Tell-and-Answer: tell the photo in words, then answer from the words alone."""
