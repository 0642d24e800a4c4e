"""Training: the weights, the rules that act on them, and the threads."""
