"""Vectors for whole texts, and the files that hold or make them."""
