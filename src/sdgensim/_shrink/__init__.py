"""Making vectors smaller after training: fewer dimensions, fewer bits, or both for a file of a given size."""
