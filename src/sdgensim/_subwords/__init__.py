"""Vectors for n-grams, fitted to finished word vectors."""
