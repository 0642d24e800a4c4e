"""What any SDKeyedVectors offers for sparse categories."""

import numpy as np
import pytest
from corpora import topical
from scipy import sparse

from sdgensim import SDKeyedVectors, SDWord2Vec
from sdgensim._store.dense import DenseView


@pytest.fixture
def ragged():
    vectors = SDKeyedVectors(9)
    vectors.add_vectors(
        list("abcde"), np.random.default_rng(0).normal(size=(5, 9)) * (np.arange(9) < np.c_[[3, 0, 7, 1, 5]])
    )
    return vectors


def test_the_sparse_matrix_is_a_copy_of_what_is_stored(ragged):
    matrix = ragged.to_sparse()
    assert matrix.nnz == ragged.lengths.sum()
    assert np.array_equal(matrix.toarray(), ragged.vectors)
    matrix.data[:] = 0
    assert ragged["a"].any()


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.coo_array, list])
def test_embed_is_the_dense_product(ragged, form):
    counts = [[0, 0, 1, 0, 0], [2, 1, 0, 0, 3], [0, 0, 0, 0, 0]]
    product = ragged.embed(form(counts))
    assert not isinstance(ragged._store.view, DenseView)
    np.testing.assert_allclose(product, counts @ ragged.vectors, rtol=1e-6)


def test_embed_depends_only_on_the_rows_that_occur(ragged):
    """So its gradient is as sparse as its input."""
    counts, moves = np.array([[0, 0, 1, 0, 0], [2, 0, 0, 0, 3]]), np.random.default_rng(0).normal(size=(5, 9))
    before, rows = ragged.embed(counts), [0, 2, 4]
    ragged.vectors += moves
    np.testing.assert_allclose(ragged.embed(counts) - before, counts[:, rows] @ moves[rows], atol=1e-5)


def test_embed_refuses_another_vocabulary(ragged):
    with pytest.raises(ValueError, match="5 keys"):
        ragged.embed(np.ones((2, 4)))


def test_groups_recover_topics():
    wv = SDWord2Vec(topical(8, n_words=128, n_sentences=1000), sg=1, sample=0, workers=1).wv
    groups = wv.group_keys(8)
    assert len({(int(key[1:]) % 8, group) for key, group in zip(wv.index_to_key, groups, strict=True)}) == 8
    assert list(dict.fromkeys(groups)) == list(range(8))
    for n_groups in (0, 129):
        with pytest.raises(ValueError, match="n_groups"):
            wv.group_keys(n_groups)
