"""Products of queries with all rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from .._store.padded import Padded
from .._store.rows import Rows


def cosine_distances(view: Padded, query: np.ndarray, which: slice | np.ndarray) -> np.ndarray:
    return 1 - view.dots(query, which) / (view.divisors(which) * (np.linalg.norm(query) or 1))


def cosmul_scores(
    view: Padded, positive: Sequence[np.ndarray], negative: Sequence[np.ndarray], which: slice
) -> np.ndarray:
    """Levy and Goldberg's 3CosMul."""
    divisors = view.divisors(which)

    def product(queries: Sequence[np.ndarray]) -> Any:
        return np.prod([view.dots(query, which) / divisors / 2 + 0.5 for query in queries], axis=0)

    return product(positive) / (product(negative) + np.float32(1e-6))


def centre_chances(window: np.ndarray, contexts: Rows, *, mean: bool) -> np.ndarray:
    """The chance of each word in the middle of a window of vectors, by a softmax of inner products."""
    return softmax(contexts.dots(window.sum(axis=0) / (len(window) if mean else 1)))


def weighted_sums(counts: Any, view: Padded) -> np.ndarray:
    """`counts` times the padded matrix, reading only the rows that occur."""
    if np.ndim(counts) != 2 or np.shape(counts)[1] != len(view.rows):
        raise ValueError(f"`counts` needs a column for each of the {len(view.rows)} keys, not shape {np.shape(counts)}")
    counts = sparse.csr_matrix(counts)
    used, columns = np.unique(counts.indices, return_inverse=True)
    narrow = sparse.csr_matrix((counts.data, columns, counts.indptr), shape=(counts.shape[0], len(used)))
    return (narrow @ view.rows.select(used).to_sparse(view.width)).toarray()
