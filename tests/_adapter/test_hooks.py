"""Subclasses that override gensim's private hooks."""

import subprocess
import sys

import numpy as np
import pytest
from corpora import LEE, train_more
from gensim.models import FastText, Word2Vec
from gensim.models.word2vec_inner import train_batch_sg

from sdgensim import SDFastText, SDWord2Vec
from sdgensim._adapter.hooks import REFUSED

HONOURED = (
    *("_scan_vocab", "_get_next_alpha", "_check_corpus_sanity", "_check_training_sanity", "_log_epoch_end"),
    *("_log_train_end", "_clear_post_train", "_do_train_job", "_raw_word_count", "_get_thread_working_mem"),
)


def test_every_private_hook_of_gensims_is_accounted_for():
    private = {name for cls in (Word2Vec, FastText) for name in vars(cls) if name[0] == "_" != name[1]}
    assert private - {"_save_specials", "_load_specials", "_init_post_load"} == {*HONOURED, *REFUSED}


@pytest.mark.parametrize("base", [SDWord2Vec, SDFastText])
def test_the_honoured_hooks_are_called(base):
    called = set()

    def noting(name):
        return lambda *arguments, **named: called.add(name) or getattr(base, name)(*arguments, **named)

    type("Subclass", (base,), {name: noting(name) for name in HONOURED})(LEE[:20], epochs=1)
    assert called == set(HONOURED)


@pytest.mark.parametrize("name", REFUSED)
def test_the_others_are_refused(name):
    with pytest.raises(NotImplementedError, match=name):
        type("Subclass", (SDWord2Vec,), {name: lambda *_: None})(LEE[:20])


def test_what_an_overridden_job_passes_on_is_what_is_trained():
    class Replacing(SDWord2Vec):
        def _do_train_job(self, sentences, alpha, inits):
            return super()._do_train_job([["police", "fire"] * 5 for _ in sentences], alpha, inits)

    model = Replacing(LEE, sg=1, vector_size=32, sample=0, epochs=1)  # a first run rotates every row
    before = model.wv.vectors.copy()
    assert train_more(model)[0] == 10 * len(LEE)
    moved = np.flatnonzero((model.wv.vectors != before).any(axis=1))
    assert {model.wv.index_to_key[row] for row in moved} == {"police", "fire"}


def test_gensims_own_kernels_and_a_job_outside_training_are_refused(model):
    class OwnKernel(SDWord2Vec):
        def _do_train_job(self, sentences, alpha, inits):
            return train_batch_sg(self, sentences, alpha, inits[0], False), 0

    with pytest.raises(NotImplementedError, match="train_batch"):
        OwnKernel(LEE, sg=1)
    with pytest.raises(RuntimeError, match="call train"):
        model._do_train_job(LEE, 0.025, None)


FASTNODE2VEC = """
from itertools import combinations
from unittest.mock import patch
from sdgensim import SDWord2Vec

with patch("gensim.models.Word2Vec", SDWord2Vec):
    from fastnode2vec import Graph, Node2Vec

edges = [pair for first in range(0, 160, 8) for pair in combinations(range(first, first + 8), 2)]
edges += [(first, (first + 9) % 160) for first in range(0, 160, 8)]
graph = Graph([(str(a), str(b)) for a, b in edges], directed=False, weighted=False, verbose=False)
model = Node2Vec(graph, dim=64, walk_length=20, window=5, workers=1, seed=1)
model.train(epochs=20, verbose=False)
assert isinstance(model, SDWord2Vec)
print(sum(int(model.wv.most_similar(key)[0][0]) // 8 == int(key) // 8 for key in model.wv.index_to_key) / 160)
"""


@pytest.mark.slow
def test_fastnode2vec_learns_its_cliques():
    printed = subprocess.run([sys.executable, "-c", FASTNODE2VEC], stdout=subprocess.PIPE, check=True).stdout
    assert float(printed) > 0.95
