"""Weight decay, and the penalty that ties a word's two vectors."""

import numpy as np
import pytest
from corpora import LEE, topical, train_more
from reference import after_penalty

from sdgensim import SDWord2Vec
from sdgensim._kernels.learner import single_penalty
from sdgensim._kernels.rows import SharedRows
from sdgensim._store.ragged import RaggedRows
from sdgensim._train.policy import Policy
from sdgensim._train.regularization import make_penalties


@pytest.mark.parametrize("lengths", [(24, 24), (5, 37), (19, 8)])
@pytest.mark.parametrize("alpha", [0.025, 1000])
def test_a_penalty_agrees_with_the_reference(lengths, alpha):
    w, c = (np.random.default_rng(n).normal(size=length).astype(np.float32) for n, length in enumerate(lengths))
    rates = {"input_decay": 3.0, "context_decay": 0.5, "tie": 7.0}
    stores = [RaggedRows.from_flat(row.copy(), [len(row)]) for row in (w, c)]
    single_penalty(*map(SharedRows, stores), {"chance": 1, **rates}, 2.5, alpha)
    for store, wanted in zip(stores, after_penalty(w, c, ratio=2.5, alpha=alpha, **rates), strict=True):
        np.testing.assert_allclose(store.values, wanted, rtol=1e-4, atol=1e-6)


def test_a_pass_decays_every_word_alike_whatever_its_count():
    counts = np.array([1, 7, 64, 5000, 9e6], np.float32)
    penalties = make_penalties(counts, np.ones(5), np.ones(5), pooled=1, epochs=1, policy=Policy())
    per_pass = counts * penalties["chance"] * penalties["context_decay"]
    assert per_pass[0] > 0
    np.testing.assert_allclose(per_pass, per_pass[0], rtol=1e-5)


@pytest.mark.parametrize("sg", [0, 1])
def test_it_aligns_and_shrinks_the_vectors(sg):
    def alignment_and_size(regularization):
        model = SDWord2Vec(LEE, sg=sg, workers=1, regularization=regularization)
        sizes = np.linalg.norm(model.wv.vectors, axis=1)
        products = (model.wv.vectors * model.syn1neg).sum(axis=1)
        return np.mean(products / sizes / np.linalg.norm(model.syn1neg, axis=1)), sizes.mean()

    without, with_it = alignment_and_size(0), alignment_and_size(1)
    assert with_it[0] > without[0] + 0.1
    assert with_it[1] < without[1]


@pytest.mark.parametrize("sg", [0, 1])
def test_a_tiny_corpus_survives_many_epochs(sg):
    wv = SDWord2Vec(topical(4, n_words=16, n_sentences=12), sg=sg, min_count=1, epochs=500, workers=1).wv
    assert np.linalg.norm(wv.vectors, axis=1).min() > 0.1
    assert {int(key[1:]) % 4 for key, _ in wv.most_similar("w1", topn=3)} == {1}


def test_it_spares_the_vectors_that_the_user_stored(tmp_path):
    model = SDWord2Vec(sg=1, alpha=0.002, regularization=100, sample=0, sorted_vocab=0)
    model.build_vocab(LEE)
    model.wv["rain"] = stored = np.full(24, 0.3, np.float32)
    model.wv.sort_by_descending_frequency()
    model.make_cum_table()
    model.save(tmp_path / "model")
    model = SDWord2Vec.load(tmp_path / "model")
    assert np.flatnonzero(~model.wv._store.from_noise).tolist() == [model.wv.get_index("rain")]
    train_more(model, epochs=3)
    assert np.linalg.norm(model.wv["rain"][:24] - stored) < 0.1 * np.linalg.norm(stored)
