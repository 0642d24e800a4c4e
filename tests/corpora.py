"""Text for tests: what gensim ships, and made-up corpora of known structure."""

from pathlib import Path

import numpy as np
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.word2vec import LineSentence
from gensim.test.utils import datapath, lee_corpus_list

FIXTURES = Path(__file__).parent / "fixtures"
LEE = lee_corpus_list
LEE_TEXT = "".join(" ".join(sentence) + "\n" for sentence in LEE[:60])
WORDSIM = datapath("wordsim353.tsv")


def wikipedia_sample():
    return list(LineSentence(datapath("head500.noblanks.cor")))


def topical(n_topics, n_words=512, n_sentences=12_000, seed=0):
    """Each sentence draws ten words from one topic, and each word belongs to one topic."""
    random = np.random.default_rng(seed)
    topics = random.integers(n_topics, size=(n_sentences, 1))
    words = topics + n_topics * random.integers(n_words // n_topics, size=(n_sentences, 10))
    return [[f"w{word}" for word in sentence] for sentence in words]


def shuffled(sentences, seed=0):
    words = iter(
        np.random.default_rng(seed).permutation([word for sentence in sentences for word in sentence]).tolist()
    )
    return [[next(words) for _ in sentence] for sentence in sentences]


def train_more(model, sentences=LEE, **arguments):
    return model.train(sentences, **{"total_examples": len(sentences), "epochs": 1, **arguments})


class Hooks(CallbackAny2Vec):
    def __init__(self, **hooks):
        vars(self).update(hooks)
