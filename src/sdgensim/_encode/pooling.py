"""From word vectors to a text's vector: a weighted sum, centred and whitened. docs/methods.md has the formulas.

Centring and whitening are linear, so they apply once to the sum, and the rows can stay ragged or coded.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from .._base.limits import check_rotatable
from .._store.rows import Rows, divisors
from .._store.view import View, check_finite

# Tuned on STS-B's dev set and SciFact's training queries. Both are flat over a factor of three in each.
TEXT_TOKENS = 100
RIDGE = 0.1  # times the mean variance, added to each variance before whitening


class Pooling(NamedTuple):
    factors: np.ndarray  # for each row, those of `factors_for`
    mean: np.ndarray
    whitening: np.ndarray  # triangular, so the first dimensions of a result depend only on the first of the rows

    @classmethod
    def fit(cls, view: View, shares: np.ndarray, idf: np.ndarray | float = 0) -> Pooling:
        """Fit the words' weights, the mean and the whitening.

        The view should have no padding, since the cost grows with the square of the width.
        `idf` is 0 where it was not counted.
        """
        check_rotatable(view.width)
        # Else it is the inverse document frequency if a text of n tokens has the word with a chance of np / (1 + np).
        weights = np.where(idf > 0, idf, np.log1p(1 / (TEXT_TOKENS * shares)))
        factors = factors_for(view.rows, weights)
        # A word adds to the mean of a sum in proportion to p w, and to its covariance in proportion to p w**2.
        mean, covariance = np.zeros(view.width), np.zeros((view.width, view.width))
        for which, matrix in view.rows.batches(view.width):
            mean += (shares[which] * factors[which, 0]) @ matrix
        mean /= shares @ weights
        for which, matrix in view.rows.batches(view.width):
            terms = _terms(matrix, factors[which], mean) * np.sqrt(shares[which, None])
            covariance += terms.T @ terms
        covariance += (RIDGE * np.trace(covariance) / max(view.width, 1) or 1) * np.eye(view.width)
        whitening = solve_triangular(np.linalg.cholesky(covariance), np.eye(view.width), lower=True).T
        return cls(factors, mean, whitening)

    def whitened_terms(self, rows: Rows) -> np.ndarray:
        """What each row adds to a text, whose vector is the direction of their sum."""
        table = np.empty((len(rows), self.whitening.shape[1]), np.float32)
        for which, matrix in rows.batches(len(self.mean)):
            table[which] = _terms(matrix, self.factors[which], self.mean) @ self.whitening
        return table

    def finish(self, sums: np.ndarray) -> np.ndarray:
        """The texts' vectors, from the result of `add_terms`.

        It works in float64, so that the way in which BLAS divides a batch leaves no trace.
        """
        return unit_rows((sums[:, :-1] - sums[:, -1:] * self.mean) @ self.whitening).astype(np.float32)


def idf_of(keys: Iterable[Any], texts: Iterable[list[Any]], phrases: frozenset[str]) -> np.ndarray:
    """Count each key's inverse document frequency.

    A word's count alone hides that it comes in bursts, in few texts, which makes it worth searching for.
    """
    holding, n_texts = Counter[Any](), 0
    for text in texts:
        holding.update({*text, *(word for phrase in phrases.intersection(text) for word in phrase.split("_"))})
        n_texts += 1
    return np.log1p([n_texts / max(holding[key], 1) for key in keys]).astype(np.float32)


def with_spellings(vectors: np.ndarray, known_weights: np.ndarray, spellings: np.ndarray) -> np.ndarray:
    """Append the result of `add_spellings` to the texts' vectors.

    The word vectors count as far as they cover the text.
    """
    coverage = known_weights / divisors(spellings[:, -1])
    return unit_rows(np.hstack([vectors * coverage[:, None], unit_rows(spellings[:, :-1])]))


def factors_for(rows: Rows, weights: np.ndarray) -> np.ndarray:
    """The factor on each row, and its weight, which is the factor on the mean that is taken from it.

    A norm tells how specific a word is, but also how often it was trained, so only its root is kept.
    """
    check_finite(norms := rows.norms())
    return np.column_stack([weights / np.sqrt(divisors(norms)), weights]).astype(np.float32)


def _terms(matrix: np.ndarray, factors: np.ndarray, mean: np.ndarray) -> np.ndarray:
    return matrix * factors[:, :1] - mean * factors[:, 1:]


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    return matrix / divisors(np.sqrt(np.einsum("ij,ij->i", matrix, matrix)))[:, None]
