"""The adapter between gensim's `Word2Vec` and the trainer. No package below this one sees a model."""
