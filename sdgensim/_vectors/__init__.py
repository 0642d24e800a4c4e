"""What the methods of `SDKeyedVectors` do, where gensim's would need a matrix."""
