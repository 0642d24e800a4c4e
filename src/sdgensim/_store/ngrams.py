"""gensim's view of a word as a row of its own plus the mean of its n-grams' rows. We store only that sum."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._text.ngrams import index_ngrams
from .ragged import RaggedRows
from .rows import Rows
from .store import Store
from .view import View


def plus_means(words: Rows, ngrams: Rows, members: Any, sign: int) -> RaggedRows:
    """A copy of the words' rows, with the mean of each one's n-grams added or taken away as far as it is stored."""
    if members.shape[0] < len(words) or members.shape[1] > len(ngrams):
        raise ValueError("the words or the n-grams do not match their vectors")
    result = RaggedRows.with_capacities(words.lengths, words.lengths, np.float32)
    for which, matrix in words.batches():
        used = np.unique((part := members[which][: len(matrix)]).indices)
        means = part[:, used] @ ngrams.select(used).padded(matrix.shape[1]).astype(np.float32)
        means /= sign * np.maximum(np.diff(part.indptr), 1)[:, None]
        RaggedRows.from_matrix(matrix.astype(np.float32) + means, words.lengths[which]).copy_into(result.select(which))
    return result


def mean_of(view: View, rows: np.ndarray, width: int) -> np.ndarray:
    """The mean of some rows, as far as any of them is stored."""
    length = min(view.rows.select(rows).longest, width)
    return view.reader.matrix(rows, length, False).sum(axis=0, dtype=np.float32) / len(rows)


class NgramState:
    """What is kept about the n-grams, and never saved."""

    def __init__(self) -> None:
        self._indexed: Any = None  # the words, sizes and n-grams for which `_index` holds
        self._watched: Any = None  # the state of the store in which `_before` were its rows

    def index(self, words: Sequence[Any], sizes: range, ngrams: list[str], numbers: dict[str, int]) -> Any:
        """Return the matrix of each word's n-grams. It is cached, since it takes seconds to build."""
        if self._indexed != (words, sizes, ngrams):
            self._index, self._indexed = index_ngrams(words, sizes, numbers), (list(words), sizes, list(ngrams))
        return self._index

    def expect_writes(self, ngrams: Store) -> None:
        """Keep a copy of the n-grams, which is needed to adjust the words after a write."""
        if not self._is_watching(ngrams):
            self._before, self._watched = RaggedRows.copy_of(ngrams.rows), (ngrams, len(ngrams))

    def included(self, ngrams: Store) -> Rows:
        """The n-grams' rows that the words' vectors include."""
        return self._before if self._is_watching(ngrams) else ngrams.rows

    def adjust(self, words: Store, ngrams: Store, index: Callable[[], Any]) -> None:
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
        return self._watched == (ngrams, len(ngrams))
