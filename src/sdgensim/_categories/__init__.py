"""Tables as sentences, and trained rows as the vectors of a column."""
