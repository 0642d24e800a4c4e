import numpy as np
import pytest
from corpora import LEE, topical
from gensim.models import FastText, KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from sdgensim import SDKeyedVectors, SDWord2Vec


def vectors_of(matrix):
    vectors = SDKeyedVectors(matrix.shape[1])
    vectors.add_vectors([f"k{row}" for row in range(len(matrix))], matrix)
    vectors._known_in_order = True
    return vectors


@given(st.lists(st.integers(0, 50), min_size=1, max_size=30), st.floats(1, 60))
def test_the_budget_is_met_and_used_by_cutting_rows_short(lengths, budget):
    whole = vectors_of(np.random.default_rng(0).normal(size=(len(lengths), 50)) * (np.arange(50) < np.c_[lengths]))
    small = whole.compress(budget)
    assert min(budget * len(lengths), sum(lengths)) - 4 < small.lengths.sum() <= budget * len(lengths) + 1e-9
    assert whole.lengths.tolist() == lengths
    assert np.array_equal(small.lengths > 0, whole.lengths > 0)
    for key, length in zip(whole.index_to_key, small.lengths, strict=True):
        assert np.array_equal(small.get_vector(key, padded=False), whole[key][:length])


def test_faint_tails_and_rare_words_give_way_first():
    vectors = vectors_of(np.array([[1] * 16, [1] * 4 + [0.001] * 12, [1] * 16]))
    for key, count in [("k0", 10_000), ("k1", 10_000), ("k2", 1)]:
        vectors.set_vecattr(key, "count", count)
    assert vectors.compress(12).lengths.tolist() == [16, 4, 16]
    assert vectors.compress(8).lengths.tolist() == [16, 4, 4]


def test_a_compressed_model_keeps_its_neighbours():
    wv = SDWord2Vec(topical(128, n_sentences=4000), sg=1, sample=0, workers=1, initial_size=16).wv
    small = wv.compress(wv.lengths.mean() / 2)
    assert np.mean([int(small.most_similar(f"w{word}")[0][0][1:]) % 128 == word for word in range(128)]) > 0.95


@pytest.mark.parametrize("pca", [True, False])
def test_foreign_vectors_are_put_in_order_before_they_are_cut(pca):
    plain = KeyedVectors(16)
    plain.add_vectors(
        list("abcdefghijklmnopqrstuvwxyz"), np.random.default_rng(0).normal(size=(26, 16)) * ([0.01] * 12 + [1] * 4)
    )
    small = SDKeyedVectors.from_keyedvectors(plain, pca=pca).compress(4)
    assert small.similarity("a", "b") == pytest.approx(plain.similarity("a", "b"), abs=0.01)


def test_foreign_ngrams_are_rotated_with_their_words():
    theirs = FastText(LEE[:40], vector_size=32, bucket=20_000, sg=1, epochs=10, workers=1).wv
    whole = SDKeyedVectors.from_keyedvectors(theirs)
    small, asked = whole.compress(16), ["the", "police", "fire"]
    assert not whole.dims_in_order
    assert 1 - small.distances("goverment", asked) == pytest.approx(1 - whole.distances("goverment", asked), abs=0.01)


@pytest.mark.parametrize("budget", [0, -1, float("nan"), "8"])
def test_a_bad_budget_is_refused(model, budget):
    with pytest.raises(ValueError, match="mean_length"):
        model.wv.compress(budget)
