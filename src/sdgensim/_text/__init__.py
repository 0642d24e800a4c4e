"""Corpora: their readers, and their words as numbers."""
