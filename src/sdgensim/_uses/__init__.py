"""Sampling the uses of words in a corpus, and turning their contexts into vectors."""
