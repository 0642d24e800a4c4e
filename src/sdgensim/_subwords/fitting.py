"""A ridge regression from each word's n-grams to its vector, and the mix of the two. docs/methods.md has the steps."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from .._base.frequencies import word_counts
from .._base.limits import check_rotatable
from .._base.threads import ThreadPool, n_processors
from .._store.contents import Contents, Subwords
from .._store.ragged import RaggedRows
from .._store.rows import divisors
from .._text.ngrams import common_ngrams, index_ngrams, sizes_between

# Tuned on German and Russian.
FEWEST_WORDS, SMALL_TABLE = 5, 30_000  # that must share an n-gram; rarer ones fill a small vocabulary's table
HALF_TRUSTED = 20  # a word with this count has half a common word's weight
RIDGE, N_STEPS = 2, 6
WHITENED_WORDS, WHITENING = 30_000, 0.375  # the commonest, and the power of their covariance that is divided out
COLUMNS_AT_ONCE = 32

# From a word's count to the weight of its n-grams, beside 1 for its own vector.
MIXES: dict[str, Callable[[np.ndarray], Any]] = {
    "full": lambda _: 1 / 0.7,
    "light": lambda counts: 140 / (counts + 100),
}


def with_subwords(words: Contents, earlier: Subwords, mix: str, kept: Any = False, locked: Any = False) -> Contents:
    """The words mixed with their n-grams, and those as `subwords`, which have the settings of `earlier`.

    The words of the mask `kept` stay as they are, and so do the n-grams of `earlier` that are `locked`.
    """
    kept, width = np.broadcast_to(kept, len(words.keys)), words.used_width
    ngrams, members = _table_for(words, earlier, np.any(locked))
    if not members.nnz:
        return words._replace(subwords=earlier._replace(ngrams=ngrams))
    counts, targets = word_counts(words.keys, words.counts), _unit(words.rows.padded(width).astype(np.float32))
    # If most words stay, the n-grams must be in their space. Otherwise all move to one that tells words apart better.
    may_move = 2 * kept.sum() < len(kept)
    if may_move:  # a few words' mean is mostly noise, so it is shrunk
        targets = _unit(targets - (targets.sum(axis=0, dtype=float) / (len(targets) + 10)).astype(np.float32))
    n_members = np.maximum(np.diff(members.indptr), 1).astype(np.float32)
    vectors = _regression(sparse.diags(n_members**-0.5) @ members, counts / (counts + HALF_TRUSTED), targets)
    commonest = np.argsort(-counts, kind="stable")[:WHITENED_WORDS]
    if may_move:
        vectors = vectors @ _whitening(members[commonest] @ vectors / n_members[commonest, None] ** 0.5)
    # An unknown word is the mean of its n-grams, and should be about as long as a known one.
    norm = 1 if may_move else _typical(words.rows.select(np.flatnonzero(kept)).norms())
    vectors *= norm / _typical(np.linalg.norm(members[commonest] @ vectors, axis=1) / n_members[commonest])
    if np.any(locked):
        rows = np.flatnonzero(np.broadcast_to(locked, len(vectors)))
        vectors[rows] = ngrams.rows.select(rows).padded(width)
    sums = _unit(members @ vectors)
    sums *= np.reshape(MIXES[mix](counts), (-1, 1))
    sums += targets
    lengths, staying = np.where(kept, words.rows.lengths.clip(0, width), width), np.flatnonzero(kept)
    mixed = RaggedRows.from_matrix(_unit(sums) * np.float32(norm), lengths)
    mixed = mixed.assigned(staying, RaggedRows.copy_of(words.rows.select(staying, width)))
    fitted = RaggedRows.from_flat(vectors.ravel(), np.full(len(vectors), width))
    return words._replace(rows=mixed, subwords=earlier._replace(ngrams=ngrams._replace(rows=fitted, width=words.width)))


def worth_fitting(words: Sequence[Any], sizes: range, most: int) -> tuple[list[str], np.ndarray, Any]:
    return common_ngrams(words, sizes, most, FEWEST_WORDS, SMALL_TABLE)


def _table_for(words: Contents, earlier: Subwords, keeps_keys: Any) -> tuple[Contents, Any]:
    """The n-grams, and a matrix that marks each word's. New ones have no vectors yet."""
    sizes = sizes_between(earlier.min_n, earlier.max_n, earlier.bucket)
    if keeps_keys:
        return earlier.ngrams, index_ngrams(words.keys, sizes, earlier.ngrams.numbers())
    keys, counts, members = worth_fitting(words.keys, sizes, earlier.bucket)
    return Contents(keys, RaggedRows.zeros(len(keys), 0), words.width, {"count": counts}), members


def _regression(features: Any, weights: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """G that minimises the sum of weight |target - features G|² + RIDGE |G|², by preconditioned conjugate gradients."""
    back = (sparse.diags(weights.astype(np.float32)) @ features).T.tocsr()
    diagonal = np.asarray(back.multiply(features.T).sum(axis=1)).reshape(-1, 1) + np.float32(RIDGE)
    result = np.zeros((features.shape[1], targets.shape[1]), np.float32)

    def solve(start: int) -> None:
        solution = result[:, start : start + COLUMNS_AT_ONCE]
        residual = back @ targets[:, start : start + COLUMNS_AT_ONCE]
        direction = residual / diagonal
        size = _column_products(residual, direction)
        for _ in range(N_STEPS):
            image = back @ (features @ direction) + RIDGE * direction
            step = size / divisors(_column_products(direction, image))
            solution += step * direction
            residual -= step * image
            scaled, earlier_size = residual / diagonal, size
            size = _column_products(residual, scaled)
            direction = scaled + size / divisors(earlier_size) * direction

    with ThreadPool[None](n_processors()) as pool:  # each column is a problem of its own
        list(pool.map(solve, range(0, targets.shape[1], COLUMNS_AT_ONCE)))
    return result


def _whitening(sums: np.ndarray) -> np.ndarray:
    """Compute the matrix that partly whitens the n-grams' vectors.

    The regression keeps mostly the strong directions, while the weak ones tell similar spellings apart.
    """
    check_rotatable(sums.shape[1])
    centred = sums - sums.mean(axis=0, dtype=float)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    variances = variances.clip(0)
    return (axes * divisors(variances + variances.mean() / 10) ** -WHITENING @ axes.T).astype(np.float32)


def _column_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", first, second)


def _unit(matrix: np.ndarray) -> np.ndarray:
    """Scale each row to a norm of 1, in place."""
    matrix /= divisors(np.sqrt(np.einsum("ij,ij->i", matrix, matrix)))[:, None]
    return matrix


def _typical(norms: np.ndarray) -> float:
    return float(np.median(norms[norms > 0])) if norms.any() else 1
