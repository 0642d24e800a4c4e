"""Our adapter to gensim's interface. It is the one package that is handed a model, as a `protocols.Model`."""
