"""Whole tasks for a live model, with and without extractor. README.md says how to run them."""
