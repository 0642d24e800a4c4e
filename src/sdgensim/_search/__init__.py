"""Look-ups, queries, the best rows for many queries at once, and groups of similar rows."""
