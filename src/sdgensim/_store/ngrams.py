"""The n-grams' rows beside the words'. Only the sum of a word's own row and its n-grams' mean is stored."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._kernels.ngrams import add_means
from .._kernels.rows import SharedRows
from .._text.ngrams import NgramIndex, index_ngrams
from .ragged import RaggedRows
from .rows import Rows
from .store import Store
from .view import View


def with_means(rows: Rows, words: np.ndarray, ngrams: RaggedRows, index: NgramIndex, sign: int) -> RaggedRows:
    """A copy of the rows of `words`, with the mean of each one's n-grams added or taken away."""
    copy = RaggedRows.copy_of(rows)
    add_means(SharedRows(copy), words.astype(np.int64), SharedRows(ngrams), index, sign)
    return copy


def plus_means(words: Rows, ngrams: Rows, index: NgramIndex, sign: int) -> RaggedRows:
    """Likewise for all words, and for rows of any type."""
    own, others = (RaggedRows.from_flat(rows.flat().astype(np.float32), rows.lengths) for rows in (words, ngrams))
    return with_means(own, np.arange(len(own)), others, index, sign)


def mean_of(view: View, rows: np.ndarray, width: int) -> np.ndarray:
    """As far as any of them is stored."""
    length = min(view.rows.select(rows).longest, width)
    return view.reader.matrix(rows, length, False).sum(axis=0, dtype=np.float32) / len(rows)


class NgramState:
    """What is kept about the n-grams, and never saved."""

    def __init__(self) -> None:
        self._indexed: Any = None  # the words, sizes and n-grams for which `_index` holds
        self._watched: Any = None  # the state of the store in which `_before` were its rows

    def index(self, words: Sequence[Any], sizes: range, ngrams: list[str], numbers: dict[str, int]) -> NgramIndex:
        """It takes seconds to build."""
        if self._indexed != (words, sizes, ngrams):
            self._index, self._indexed = index_ngrams(words, sizes, numbers), (list(words), sizes, list(ngrams))
        return self._index

    def expect_writes(self, ngrams: Store) -> None:
        """To adjust the words afterwards takes the earlier n-grams."""
        if not self._is_watching(ngrams) and not ngrams.in_training:
            self._before, self._watched = RaggedRows.copy_of(ngrams.rows), (ngrams, ngrams.n_trainings, len(ngrams))

    def included(self, ngrams: Store) -> Rows:
        """The n-grams' rows that the words' vectors include."""
        return self._before if self._is_watching(ngrams) else ngrams.rows

    def adjust(self, words: Store, ngrams: Store, index: Callable[[], NgramIndex]) -> None:
        """Add to the words what the user has written into the n-grams."""
        if not self._is_watching(ngrams):
            return
        before, now = self._before, RaggedRows.copy_of(ngrams.rows)
        if not (np.array_equal(before.lengths, now.lengths) and np.array_equal(before.values, now.values)):
            lengths = words.rows.select(limit=words.width).lengths
            zeros = RaggedRows.from_flat(np.zeros(lengths.sum()), lengths)
            change, old = (plus_means(zeros, each, index(), 1) for each in (now, before))
            change.values -= old.values
            moved = np.flatnonzero(change.squares())
            words.write(moved, words.rows.select(moved).padded(words.width) + change.select(moved).padded(words.width))
            self._before = now

    def _is_watching(self, ngrams: Store) -> bool:
        return self._watched == (ngrams, ngrams.n_trainings, len(ngrams))
