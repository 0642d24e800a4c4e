"""The space in which the contexts of a word's uses are compared."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._base.frequencies import word_shares
from .._encode.pooling import Pooling
from .._store.rows import Rows
from .._store.view import View, resized

MOST_DIMENSIONS = 96  # of a context's vector


class ContextSpace(NamedTuple):
    """The space in which contexts are compared.

    A context is encoded as a text is, but only half whitened, or grammar would weigh as much as topic.
    """

    factors: np.ndarray
    mean: np.ndarray
    projection: np.ndarray

    @classmethod
    def fit(cls, view: View, counts: np.ndarray, idf: float = 0) -> ContextSpace:
        """Fit the space to a vocabulary.

        With an `idf` above 0, all words have that weight. Otherwise rare words weigh more.
        """
        used = View(view.rows, min(max(view.rows.longest, 1), view.width))
        factors, mean, whitening = Pooling.fit(used, word_shares(range(len(counts)), counts), idf)
        precisions, axes = np.linalg.eigh(whitening @ whitening.T)
        projection = np.pad((axes * precisions**0.25)[:, :MOST_DIMENSIONS], [(0, view.width - used.width), (0, 0)])
        return cls(factors, resized(mean, view.width).astype(np.float32), projection.astype(np.float32))

    def terms(self, rows: Rows, words: slice | np.ndarray) -> np.ndarray:
        """What each of these words adds to a context."""
        return Pooling(self.factors[words], self.mean, self.projection).whitened_terms(rows.select(words))
