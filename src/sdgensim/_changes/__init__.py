"""Comparing how two corpora use their words, and aligning two sets of vectors."""
