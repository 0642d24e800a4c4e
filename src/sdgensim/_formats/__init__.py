"""Each file format, and writing a file without risk to the one that it replaces."""
