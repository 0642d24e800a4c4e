"""The arithmetic, in C and Cython. It takes arrays and holds no GIL."""
