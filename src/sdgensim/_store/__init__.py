"""Rows of any length, and what is derived from them."""
