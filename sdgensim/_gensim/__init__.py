"""All that knows gensim's private hooks and quirks. No room below this one sees a model."""
