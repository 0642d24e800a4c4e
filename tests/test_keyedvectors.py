import copy
import tracemalloc

import numpy as np
import pytest
from corpora import WORDSIM
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from rigs import QUERIES, assert_alike, twins

from sdgensim import SDKeyedVectors
from sdgensim._store.contents import Contents
from sdgensim._store.dense import DenseView
from sdgensim._store.ragged import RaggedRows


@given(st.lists(st.integers(2, 40), min_size=5, max_size=30), st.integers(0, 99), st.sampled_from(["f4", "f8"]))
def test_queries_answer_as_padded_rows_do(lengths, seed, dtype):
    ours, theirs = twins(lengths, seed, dtype)
    assert ours.lengths.tolist() == lengths
    for query in QUERIES:
        assert_alike(query(ours), query(copy.deepcopy(theirs)))  # gensim rescales float64 rows as it answers
    assert not isinstance(ours._store.view, DenseView)
    assert_alike(ours.get_normed_vectors(), theirs.get_normed_vectors())


def test_nothing_but_the_whole_matrix_builds_it(tmp_path):
    keys = ["man", "woman", "king", "queen", "tiger", "cat", "boy", "girl", *(f"k{row}" for row in range(2000))]
    rows = RaggedRows.from_flat(np.random.default_rng(0).random(8 * len(keys), "f4"), [8] * len(keys))
    wv = SDKeyedVectors._from_contents(Contents(keys, rows, 20_000, {}))
    wv.wmdistance(["k0"], ["k1"])  # imports its library
    tracemalloc.start()
    for query in QUERIES:
        query(wv)
    wv.evaluate_word_pairs(WORDSIM)
    wv.evaluate_word_analogies(datapath("questions-words.txt"))
    wv.save(tmp_path / "saved")
    KeyedVectors.load(str(tmp_path / "saved"))
    wv.save_word2vec_format(tmp_path / "exported", binary=True)
    assert SDKeyedVectors.load_word2vec_format(tmp_path / "exported", binary=True).lengths.max() == 8
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * len(keys) * 20_000 / 4


def test_a_cut_off_searches_the_first_dimensions():
    ours, theirs = twins([3, 9, 20, 14, 6, 17])
    cut = KeyedVectors(7)
    cut.add_vectors(theirs.index_to_key, theirs.vectors[:, :7])
    assert_alike(ours.most_similar(["k2", ours["k3"]], dims=7), cut.most_similar(["k2", cut["k3"]]))
    assert_alike(ours.most_similar("k2", dims=999), theirs.most_similar("k2"))
    with pytest.raises(ValueError, match="dims"):
        ours.most_similar("k2", dims=0)


def set_one(kv):
    kv["k1"] = np.arange(kv.vector_size, dtype=np.float32)


def assign_all(kv):
    kv.vectors = kv.vectors[::-1] * 2


def sort(kv):
    for row, key in enumerate(kv.index_to_key):
        kv.set_vecattr(key, "count", row // 2)
    kv.sort_by_descending_frequency()


@pytest.mark.parametrize(
    "write",
    [
        set_one,
        assign_all,
        sort,
        lambda kv: kv.add_vectors(["k0", "new"], np.eye(2, kv.vector_size) - 0.1),
        lambda kv: kv.add_vectors(["k0", "new"], np.eye(2, kv.vector_size) - 0.1, replace=True),
        lambda kv: kv.unit_normalize_all(),
    ],
)
def test_writes_land_and_leave_nothing_stale(write):
    ours, theirs = twins([3, 9, 20, 14, 6])
    ours.most_similar(ours.vectors[0])  # fills both caches
    write(ours)
    write(theirs)
    theirs.fill_norms(force=True)
    assert ours.index_to_key == theirs.index_to_key
    assert_alike(ours.vectors, theirs.vectors)
    assert_alike(ours.most_similar("k2"), theirs.most_similar("k2"))


def test_reserved_rows_extras_and_resizing():
    wv = SDKeyedVectors(3, count=2)
    assert [wv.add_vector(key, [1, value, 0]) for key, value in zip("abc", [0, 2, 3], strict=True)] == [0, 1, 2]
    assert wv.lengths.tolist() == [1, 2, 2]
    wv.add_vectors(["d"], [[0, 0, 4]], extras={"colour": ["red"]})
    assert wv.get_vecattr("d", "colour") == "red"
    wv.index_to_key.append("e")
    wv.resize_vectors()
    assert wv.lengths.tolist() == [1, 2, 2, 3, 3]


def test_writing_into_a_copy_fails_loudly():
    ours, _ = twins([3, 4])
    for array in (ours["k0"], ours.lengths):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


@pytest.mark.parametrize(
    ("weights", "cause"), [([[1, 2]], "vector_size"), ([[np.nan] * 6], "NaN"), (np.ones((2, 6)), "1 keys")]
)
def test_bad_vectors_are_refused_before_anything_changes(weights, cause):
    ours, _ = twins([3, 4])
    with pytest.raises(ValueError, match=cause):
        ours.add_vectors(["new"], weights)
    assert len(ours) == len(ours.lengths) == 2


def test_an_all_zero_row_gives_no_nan():
    ours, _ = twins([3, 0, 4])
    assert dict(ours.most_similar("k0"))["k1"] == 0
    assert np.isfinite([*ours.distances("k1"), *ours.get_normed_vectors().ravel(), ours.similarity("k0", "k1")]).all()


def test_integer_keys_are_keys_and_never_positions():
    wv = SDKeyedVectors(2)
    wv.add_vectors(["pad", 2, 50, 60], [[1, 0], [0, 1], [1, 1], [1, 2]])
    assert wv[2].tolist() == [0, 1]
    assert 0 not in wv
    assert wv.most_similar_cosmul(50, restrict_vocab=4)[0][0] == wv.most_similar(50)[0][0] == 60


def test_pca_orders_dimensions_and_keeps_similarities():
    _, plain = twins([30] * 200)
    plain.vectors[:, 17] *= 9
    ordered = SDKeyedVectors.from_keyedvectors(plain, pca=True)
    assert_alike(ordered.most_similar("k0"), plain.most_similar("k0"))
    assert (np.diff((ordered.get_normed_vectors() ** 2).sum(axis=0)) < 1e-4).all()


def test_analogies_score_as_gensims(model):
    questions = datapath("questions-words.txt")
    assert model.wv.evaluate_word_analogies(questions) == model.wv.to_keyedvectors().evaluate_word_analogies(questions)
