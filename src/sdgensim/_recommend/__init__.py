"""The keys that belong with a basket, and the file from which to serve them."""
