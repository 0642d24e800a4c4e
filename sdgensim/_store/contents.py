"""Vectors as a plain value, which the public classes hand down and make new vectors from."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .rows import Rows

ZIPF_OFFSET = 2.7  # Mandelbrot's, for English


class Contents(NamedTuple):
    keys: Sequence[Any]  # None for a row that is only set aside
    rows: Rows
    width: int
    attributes: Mapping[str, np.ndarray]  # gensim's `expandos`
    subwords: Subwords | None = None
    in_order: bool = False  # the dimensions are, by importance

    @property
    def counts(self) -> np.ndarray | None:
        return self.attributes.get("count")

    def numbers(self) -> dict[Any, int]:
        numbers = dict(zip(self.keys, range(len(self.keys)), strict=True))
        numbers.pop(None, None)
        return numbers

    def with_rows(self, change: Callable[[Contents], Rows]) -> Contents:
        """For the words, and for the n-grams."""
        subwords = self.subwords and self.subwords._replace(ngrams=self.subwords.ngrams.with_rows(change))
        return self._replace(rows=change(self), subwords=subwords)

    def packed(self) -> Contents:
        """With rows that share no memory with these."""
        return self.with_rows(lambda part: part.rows.packed())

    def selected(self, rows: np.ndarray) -> Contents:
        attributes = {name: values[rows] for name, values in self.attributes.items()}
        keys = [self.keys[row] for row in rows.tolist()]
        return self._replace(keys=keys, rows=self.rows.select(rows), attributes=attributes)

    def named(self, numbers: dict[Any, int]) -> Contents:
        """Only the rows that their keys lead to."""
        if len(self.rows) == len(self.keys) and list(numbers) == self.keys:
            return self
        return self.selected(np.array([row for row, key in enumerate(self.keys) if numbers.get(key) == row], np.intp))

    def most_frequent(self, n_words: int) -> Contents:
        shares = word_shares(self.counts, len(self.keys))
        kept = self.selected(np.sort(np.argsort(-shares, kind="stable")[:n_words]))
        if np.array_equal(self.attributes.get("count", ()), falling_counts(len(self.keys))):
            return kept._replace(attributes={**kept.attributes, "count": falling_counts(len(kept.keys))})
        return kept


class Subwords(NamedTuple):
    ngrams: Contents
    min_n: int
    max_n: int
    bucket: int


def falling_counts(n_keys: int) -> np.ndarray:
    """What gensim makes up for keys without counts, so that an export keeps their order."""
    return np.arange(n_keys, 0, -1)


def word_shares(counts: np.ndarray | None, n_words: int) -> np.ndarray:
    """Each word's share of the corpus. Without real counts, Zipf's law gives it from the rank."""
    known = np.zeros(0) if counts is None else np.resize(counts, n_words).astype(np.float64)
    known = np.where(np.isfinite(known) & (known > 0), known, 0)
    is_made_up = 2 * np.count_nonzero(np.diff(known) == -1) > np.count_nonzero(known)  # gensim counts n, ..., 2, 1
    if is_made_up or not known.any():
        known = 1 / (np.arange(1, n_words + 1) + ZIPF_OFFSET)
    known[known == 0] = known[known > 0].min(initial=np.inf)
    return known / known.sum()
