import numpy as np
import pytest
from corpora import topical
from rigs import twins

from sdgensim import SDWord2Vec
from sdgensim._search import neighbours
from sdgensim._store.dense import DenseView


@pytest.fixture
def vectors(monkeypatch):
    monkeypatch.setattr(neighbours, "ROW_FLOATS", 3000)  # several blocks, and several jobs
    monkeypatch.setattr(neighbours, "QUERY_FLOATS", 7000)
    return twins(np.random.default_rng(0).integers(3, 70, 301).tolist())[0]


@pytest.mark.threads
@pytest.mark.parametrize("bits", [None, 4, 16])
@pytest.mark.parametrize("topn", [1, 10, 1000])
def test_nearest_is_a_sorted_product_in_float64(variant, vectors, bits, topn):
    vectors = vectors if bits is None else vectors.quantize(bits)
    indices, cosines = vectors.nearest(vectors.index_to_key, topn)
    assert not isinstance(vectors._store.view, DenseView)
    unit = vectors.vectors.astype(float) / np.linalg.norm(vectors.vectors.astype(float), axis=1, keepdims=True)
    expected = unit @ unit.T - 3 * np.eye(len(unit))
    np.testing.assert_allclose(cosines, -np.sort(-expected, axis=1)[:, : min(topn, 300)], atol=1e-5)
    np.testing.assert_allclose(cosines, np.take_along_axis(expected, indices, axis=1), atol=1e-5)


def test_keys_and_vectors_find_what_most_similar_finds(vectors):
    for queries in (["k7", "k2"], vectors[["k7", "k2"]] * 3, list(vectors[["k7", "k2"]])):
        for query, indices, cosines in zip(queries, *vectors.nearest(queries, topn=5), strict=True):
            keys, expected = zip(*vectors.most_similar([query], topn=5), strict=True)
            assert [vectors.index_to_key[index] for index in indices] == list(keys)
            assert cosines == pytest.approx(expected, abs=1e-5)


def test_equal_rows_come_in_order_and_a_zero_row_gives_no_nan(vectors):
    vectors[["k250", "k100", "k30"]] = vectors[["k5"] * 3]
    vectors["k9"] = np.zeros(vectors.vector_size)
    assert vectors.nearest("k100", topn=2)[0].tolist() == [[5, 30]]
    assert [key for key, _ in vectors.most_similar("k100", topn=2)] == ["k5", "k30"]
    assert not vectors.nearest("k9")[1].any()


def test_no_queries_and_bad_ones(vectors):
    assert vectors.nearest([])[0].shape == (0, 10)
    assert vectors.nearest(["k1"], topn=0)[0].shape == (1, 0)
    with pytest.raises(KeyError, match="missing"):
        vectors.nearest(["k1", "missing"])
    with pytest.raises(ValueError, match="entries"):
        vectors.nearest(np.ones((2, 3)))
    with pytest.raises(ValueError, match="NaN"):
        vectors.nearest(np.full((1, vectors.vector_size), np.nan))


@pytest.mark.threads
@pytest.mark.parametrize(("topn", "sg"), [(0, 1), (7, 0), (7, 1), (10_000, 1)])
def test_recommend_is_a_sorted_product_with_the_contexts_and_the_noise(variant, vectors, model, topn, sg):
    wv, random = model.wv, np.random.default_rng(0)
    model.sg = sg
    baskets = [random.choice(wv.index_to_key[:200], size).tolist() for size in random.integers(30, size=150)]
    indices, scores = model.recommend(([*basket, "xyzzy"] for basket in baskets), topn)
    noise = wv.expandos["count"] ** 0.75
    assert indices.shape == (150, min(topn, len(wv)))
    for basket, found, its_scores in zip(baskets, indices, scores, strict=True):
        odds = model.syn1neg @ wv[basket].sum(axis=0) / len(basket) ** (0.5 if sg else 1) if basket else 0
        expected = np.log(noise / noise.sum()) + odds
        expected[[wv.get_index(key) for key in basket]] = -np.inf
        np.testing.assert_allclose(its_scores, -np.sort(-expected)[:topn], atol=1e-4)
        np.testing.assert_allclose(its_scores, np.append(expected, -np.inf)[found], atol=1e-4)


def test_recommend_finds_what_comes_along_where_cosine_finds_substitutes():
    kinds = [int(basket[0][1:]) for basket in topical(8, n_words=80, n_sentences=3000)]
    baskets = [[f"printer{kind % 8}-{kind // 8}", f"ink{kind % 8}"] for kind in kinds]
    model = SDWord2Vec(baskets, sg=1, sample=0, regularization=0, epochs=20)
    indices, _ = model.recommend([[f"printer{kind}-0"] for kind in range(8)], topn=1)
    assert [model.wv.index_to_key[index] for index in indices[:, 0]] == [f"ink{kind}" for kind in range(8)]
    assert model.wv.most_similar("printer3-0")[0][0].startswith("printer3")
    assert model.recommend([])[0].shape == (0, 10)
    with pytest.raises(TypeError, match="list of tokens"):
        model.recommend(["printer3-0"])
