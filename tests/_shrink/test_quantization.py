import copy
import pickle

import numpy as np
import pytest
from corpora import FIXTURES, train_more
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from rigs import QUERIES, assert_alike, twins

from sdgensim import SDKeyedVectors
from sdgensim._store.coded import CodedRows

BITS = [2, 3, 4, 8]


@pytest.mark.parametrize(("bits", "error"), [(2, 0.118), (3, 0.035), (4, 0.0097), (8, 1e-4), (16, 1e-7)])
def test_gaussian_entries_lose_about_what_theory_allows(bits, error):
    plain = KeyedVectors(64)
    plain.add_vectors(range(2000), np.random.default_rng(0).normal(size=(2000, 64)) * np.linspace(1, 2, 64) + 0.2)
    coded = SDKeyedVectors.from_keyedvectors(plain).quantize(bits)
    assert np.mean((coded.vectors - plain.vectors) ** 2) / plain.vectors.var() < 1.1 * error
    np.testing.assert_allclose(np.linalg.norm(coded.vectors, axis=1), np.linalg.norm(plain.vectors, axis=1), rtol=1e-3)


@given(st.lists(st.integers(2, 70), min_size=5, max_size=30), st.integers(0, 99), st.sampled_from(BITS))
def test_codes_answer_as_their_floats_do_without_a_matrix(lengths, seed, bits):
    coded = twins(lengths, seed)[0].quantize(bits)
    plain = coded.to_keyedvectors()
    assert coded.lengths.tolist() == lengths
    assert len(coded._store.rows.data) == sum(-(-length * bits // 8) for length in lengths)
    if len(np.unique(plain.get_normed_vectors().round(3), axis=0)) == len(lengths):  # or else ties decide
        for query in QUERIES:
            assert_alike(query(coded), query(plain))
    assert isinstance(coded._store.rows, CodedRows)


@pytest.mark.parametrize("bits", BITS)
def test_the_kernel_agrees_with_a_product_in_float64(variant, bits):
    rows = twins(list(range(70)))[0].quantize(bits)._store.rows
    query = np.random.default_rng(0).normal(size=71)
    for some in (rows, rows.select(np.array([69, 3, 0])), rows.select(limit=21), rows.select(limit=21).packed()):
        matrix = some.padded(71).astype(float)
        np.testing.assert_allclose(some.dots(query), matrix @ query, atol=1e-4)
        np.testing.assert_allclose(some.dots(query[:13]), matrix[:, :13] @ query[:13], atol=1e-4)
        np.testing.assert_allclose(some.norms(), np.linalg.norm(matrix, axis=1), atol=1e-4)


def test_it_composes_with_compress_in_either_order(model):
    for small in (model.wv.compress(16).quantize(4), model.wv.quantize(4).compress(16)):
        assert len(small._store.rows.data) <= 8 * len(small)
        assert small.similarity("israeli", "army") == pytest.approx(
            model.wv.compress(16).similarity("israeli", "army"), abs=0.1
        )


def test_a_write_and_training_go_back_to_floats(model):
    coded = model.wv.quantize(8)
    written, before = copy.deepcopy(coded), coded["the"]
    written["war"] = np.ones(written.vector_size)
    assert written["war"].tolist() == [1] * written.vector_size
    assert np.array_equal(written["the"], before)
    model.wv = coded
    train_more(model)
    assert not np.array_equal(model.wv["the"][:8], before[:8])


@pytest.mark.parametrize("sep_limit", [0, 10**9])
def test_a_pickle_keeps_the_codes(model, tmp_path, sep_limit):
    (coded := model.wv.quantize(3)).save(tmp_path / "coded", sep_limit=sep_limit)
    for loaded in (SDKeyedVectors.load(tmp_path / "coded", mmap="r"), pickle.loads(pickle.dumps(coded))):
        assert isinstance(loaded._store.rows, CodedRows)
        assert np.array_equal(loaded.vectors, coded.vectors)


def test_the_codes_of_format_3_always_load():
    """Never regenerate these files: they stand for what users have saved."""
    expected = KeyedVectors.load_word2vec_format(str(FIXTURES / "format-3.codes.txt"))
    for name in ("format-3.codes", "vectors-1.safetensors"):
        loaded = SDKeyedVectors.load(FIXTURES / name)
        assert loaded.index_to_key == expected.index_to_key
        np.testing.assert_allclose(loaded.vectors, expected.vectors, atol=1e-6)


@pytest.mark.parametrize("lengths", [[0, 0], [1], [3, 0, 3]])
def test_hardly_any_entries_give_no_nan(lengths):
    floats = twins(lengths)[0]
    np.testing.assert_allclose(floats.quantize(8).vectors, floats.vectors, atol=0.03)
    assert len(SDKeyedVectors(5).quantize()) == 0


def test_what_cannot_be_coded_says_why(model):
    with pytest.raises(ValueError, match="`bits` must be"):
        model.wv.quantize(5)
    model.wv["war"] = np.full(model.vector_size, 1e6)
    with pytest.raises(ValueError, match="use 8"):
        model.wv.quantize(16)
