"""`shrink`, the order of dimensions, and `neighbour_overlap`."""

import pickle
import re

import numpy as np
import pytest
from corpora import LEE
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from sdgensim import SDFastText, SDKeyedVectors


def foreign(n_words=2000, width=64):
    """With a falling spectrum, hidden by a rotation."""
    random, plain = np.random.default_rng(0), KeyedVectors(width)
    matrix = random.normal(size=(n_words, width)) / np.arange(1, width + 1) ** 0.7
    plain.add_vectors(
        [f"k{row}" for row in range(n_words)], matrix @ np.linalg.qr(random.normal(size=(width, width)))[0]
    )
    return plain


def size_of(vectors, folder):
    vectors.save_safetensors(folder / "v.safetensors")
    return (folder / "v.safetensors").stat().st_size


@pytest.fixture(scope="module")
def kinds(trained_once):
    subwords = SDFastText(LEE[:100], sg=1, epochs=5, workers=1).wv
    few = [SDKeyedVectors.from_keyedvectors(foreign(*shape)) for shape in [(2000, 64), (3, 300), (500, 5)]]
    return [trained_once.wv, trained_once.wv.quantize(8), subwords, *few]


@pytest.mark.filterwarnings("ignore:at this size")
@given(st.integers(0, 5), st.floats(-3, 0.5))
def test_the_file_fits_or_the_least_size_is_named(kinds, tmp_path_factory, kind, exponent):
    wv, megabytes = kinds[kind], 10**exponent
    try:
        small = wv.shrink(megabytes)
    except ValueError as error:
        least = float(re.search(r"at least ([\d.]+) MB", str(error))[1])
        small, megabytes = wv.shrink(least), least if least > megabytes else 0
    assert size_of(small, tmp_path_factory.mktemp("shrunk")) <= 1e6 * megabytes
    assert small.index_to_key == wv.index_to_key
    assert np.isfinite(small.vectors).all()
    assert small.lengths.min() > 0


def test_it_uses_the_room_and_beats_compress_on_rare_words(tmp_path):
    wv = SDKeyedVectors.from_keyedvectors(foreign())
    wv.expandos["count"] = 10**6 // np.arange(1, len(wv) + 1)
    cut = SDKeyedVectors.from_keyedvectors(wv, pca=True).compress(24).quantize(4)
    small, size = wv.shrink(size_of(cut, tmp_path) / 1e6), size_of(cut, tmp_path)
    assert size_of(small, tmp_path) > 0.95 * size
    assert wv.neighbour_overlap(small)[1000:].mean() > wv.neighbour_overlap(cut)[1000:].mean()
    assert np.array_equal(SDKeyedVectors.load(tmp_path / "v.safetensors").vectors, small.vectors)


def test_with_room_for_all_it_is_a_plain_copy(model):
    same = model.wv.shrink(100)
    assert np.array_equal(same.vectors, model.wv.vectors)
    same["fire"] = same["police"]
    assert not np.array_equal(model.wv["fire"], model.wv["police"])


def test_words_keeps_the_most_frequent_and_their_ngrams(kinds):
    wv = pickle.loads(pickle.dumps(kinds[2]))
    wv.set_vecattr(wv.index_to_key[-1], "count", 10**6)
    few = wv.shrink(words=10)
    assert few.index_to_key == [*wv.index_to_key[:9], wv.index_to_key[-1]]
    assert np.array_equal(few["goverment"], wv["goverment"])
    small, typos = wv.shrink(0.15), ["goverment", "palestinain", "austrlia"]
    assert np.allclose(
        [small.similarity(typo, "the") for typo in typos], [wv.similarity(typo, "the") for typo in typos], atol=0.05
    )


def test_vectors_know_whether_their_dimensions_are_in_order(model, tmp_path):
    theirs = SDKeyedVectors.from_keyedvectors(foreign(200))
    ordered = [model.wv, model.wv.compress(8), SDKeyedVectors.from_keyedvectors(theirs, pca=True), theirs.shrink(0.01)]
    for wv, expected in [(theirs, False), *((each, True) for each in ordered)]:
        size_of(wv, tmp_path)
        copies = [wv.quantize(4), pickle.loads(pickle.dumps(wv)), SDKeyedVectors.load(tmp_path / "v.safetensors")]
        for copy in (wv, wv.vectors_for_all(wv.index_to_key[:9]), *copies):
            assert copy.dims_in_order == expected
    with pytest.raises(ValueError, match="no order of importance"):
        theirs.most_similar("k0", dims=4)
    model.wv.vectors -= model.wv.vectors.mean(axis=0)  # the rows are now the user's, and show their order themselves
    assert SDKeyedVectors.from_keyedvectors(model.wv.to_keyedvectors()).most_similar("fire", dims=4)


def test_rare_words_lose_bits_before_they_lose_dimensions(tmp_path):
    (wv := SDKeyedVectors(64)).add_vectors(list(range(4000)), np.random.default_rng(0).normal(size=(4000, 64)))
    wv.expandos["count"] = 10**6 // np.arange(1, len(wv) + 1)
    small = wv.shrink(0.85 * size_of(wv.quantize(3), tmp_path) / 1e6)
    rows = small._store.rows
    assert (np.diff(rows.bits.astype(int)) <= 0).mean() > 0.99
    assert rows.bits[0] > rows.bits[-1] == 2
    assert set(rows.lengths[rows.bits > 2]) == {64}
    assert np.mean(rows.lengths[rows.bits == 2] == 64) > 0.9
    size_of(small, tmp_path)
    for copy in (small, pickle.loads(pickle.dumps(small)), SDKeyedVectors.load(tmp_path / "v.safetensors")):
        padded = copy.to_keyedvectors()
        assert np.array_equal(padded.vectors, small[small.index_to_key])
        np.testing.assert_allclose(copy.most_similar(0, topn=None), padded.most_similar(0, topn=None), atol=1e-5)


def test_neighbour_overlap_is_that_of_most_similar_among_shared_keys():
    plain = foreign(120)
    wv = SDKeyedVectors.from_keyedvectors(plain)
    other = wv.quantize(2).vectors_for_all(plain.index_to_key[:19:-1]).to_keyedvectors()
    shared = plain.vectors_for_all(other.index_to_key)
    expected = [
        len(dict(shared.most_similar(key)).keys() & dict(other.most_similar(key))) / 10
        for key in plain.index_to_key[20:]
    ]
    assert wv.neighbour_overlap(other).tolist() == [0] * 20 + expected
    assert 0.3 < np.mean(expected) < 0.95
    assert wv.neighbour_overlap(plain, ["k3"], topn=500).tolist() == [1]


@pytest.mark.parametrize("arguments", [{}, {"megabytes": 0}, {"megabytes": "5"}, {"words": 0}])
def test_bad_arguments_are_refused(trained_once, arguments):
    with pytest.raises(ValueError, match=r"megabytes|words"):
        trained_once.wv.shrink(**arguments)
