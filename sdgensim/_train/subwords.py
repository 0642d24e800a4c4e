"""Training with n-grams. A word's vector is its own row plus the mean of its n-grams' rows, cut at its own length.

Only that sum is stored, so that all else treats it as any other vector. The own rows exist while a span trains.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .._kernels.ngrams import add_means
from .._kernels.rows import SharedRows
from .._store.ragged import RaggedRows
from .._store.rows import Rows
from .._store.store import Store
from .._text.ngrams import NgramIndex
from .weights import Weights


def with_means(rows: Rows, words: np.ndarray, ngrams: RaggedRows, spelling: NgramIndex, sign: int) -> RaggedRows:
    """A copy of the rows of `words`, with the mean of each one's n-grams added or taken away."""
    copy = RaggedRows.copy_of(rows)
    add_means(SharedRows(copy), words.astype(np.int64), SharedRows(ngrams), spelling, sign)
    return copy


class ComposedRows(Rows):
    """The words' vectors in the middle of a span, worked out whenever they are read."""

    def __init__(self, own: Store, ngrams: Store, spelling: NgramIndex) -> None:
        self.own, self.ngrams, self.spelling, self.words = own, ngrams, spelling, np.arange(len(own))

    @property
    def lengths(self) -> np.ndarray:
        return self.own.rows.lengths

    @property
    def dtype(self) -> np.dtype:
        return self.own.rows.dtype

    def select(self, which: slice | np.ndarray = slice(None), limit: ArrayLike | None = None) -> RaggedRows:
        own = self.own.rows.select(which, limit)
        return with_means(own, self.words[which], self.ngrams.trainable(), self.spelling, 1)

    def padded(self, width: int) -> np.ndarray:
        return self.select().padded(width)

    def packed(self) -> RaggedRows:
        return self.select()

    as_of_now = packed


@contextmanager
def taken_apart(weights: Weights, spelling: NgramIndex | None) -> Iterator[Weights]:
    """The weights with the words' own rows as their inputs. Meanwhile the real inputs show the sums."""
    if spelling is None or weights.ngrams is None or weights.apart:
        yield weights
        return
    inputs, ngrams = weights.inputs, weights.ngrams
    try:
        inputs.begin_training()
        own = with_means(inputs.rows, np.arange(len(inputs)), ngrams.trainable(), spelling, -1)
        apart = replace(weights, inputs=Store(own, inputs.width), apart=True)
        inputs.refresh(ComposedRows(apart.inputs, ngrams, spelling))
        yield apart
    finally:
        inputs.refresh(inputs.rows.packed(), max(inputs.width, weights.longest))
        inputs.in_training = False
