"""Vectors as a plain value, which the public classes hand down and make new vectors from."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.frequencies import falling_counts, word_shares
from .._text.tokenization import Tokenization
from .rows import Rows


class Contents(NamedTuple):
    keys: Sequence[Any]  # None for a row that is only set aside
    rows: Rows
    width: int
    attributes: Mapping[str, np.ndarray]  # gensim's `expandos`
    subwords: Subwords | None = None
    in_order: bool = False  # the dimensions are, by importance
    tokenization: Tokenization = Tokenization()

    @property
    def counts(self) -> np.ndarray | None:
        return self.attributes.get("count")

    @property
    def used_width(self) -> int:
        """The width without the padding."""
        return min(max(self.rows.longest, self.subwords.ngrams.rows.longest if self.subwords else 1), self.width)

    def shares(self) -> np.ndarray:
        return word_shares(self.keys, self.counts)

    def numbers(self) -> dict[Any, int]:
        numbers = dict(zip(self.keys, range(len(self.keys)), strict=True))
        numbers.pop(None, None)
        return numbers

    def with_rows(self, change: Callable[[Contents], Rows]) -> Contents:
        """The same contents with a change made to the rows of the words, and to those of the n-grams."""
        subwords = self.subwords and self.subwords._replace(ngrams=self.subwords.ngrams.with_rows(change))
        return self._replace(rows=change(self), subwords=subwords)

    def packed(self) -> Contents:
        """The same contents, with rows that share no memory with these."""
        return self.with_rows(lambda part: part.rows.packed())

    def selected(self, rows: np.ndarray) -> Contents:
        attributes = {name: values[rows] for name, values in self.attributes.items()}
        keys = [self.keys[row] for row in rows.tolist()]
        return self._replace(keys=keys, rows=self.rows.select(rows), attributes=attributes)

    def named(self, numbers: dict[Any, int]) -> Contents:
        """The same contents, with only the rows that their keys lead to."""
        if len(self.rows) == len(self.keys) and list(numbers) == self.keys:
            return self
        return self.selected(np.array([row for row, key in enumerate(self.keys) if numbers.get(key) == row], np.intp))

    def most_frequent(self, n_words: int) -> Contents:
        if n_words < len(shares := self.shares()) and not np.ptp(shares):
            raise ValueError(
                "`words` keeps the most frequent words, but these vectors do not say which those are: their counts are "
                "equal, or missing with the keys in alphabetical order. Give their `counts`, which in Python is "
                "load_word2vec_format's fvocab"
            )
        kept = self.selected(np.sort(np.argsort(-shares, kind="stable")[:n_words]))
        if np.array_equal(self.attributes.get("count", ()), falling_counts(len(self.keys))):
            return kept._replace(attributes={**kept.attributes, "count": falling_counts(len(kept.keys))})
        return kept


class Subwords(NamedTuple):
    ngrams: Contents
    min_n: int
    max_n: int
    bucket: int
