"""From keys to vectors."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np

from .._base.frequencies import falling_counts
from .._base.types import KEY_TYPES
from .._store.contents import Contents
from .._store.ragged import RaggedRows
from .._store.view import View, resized
from .._text.corpus import check_not_string


class Lookup(NamedTuple):
    """One state of the keys and the rows, even if training widens the vectors meanwhile.

    The last three fields say what a key means, which n-grams or a user's subclass may change.
    """

    view: View
    width: int  # of the vectors that the user gives
    keys: Sequence[Any]
    numbers: dict[Any, int]
    is_plain: bool  # a key of `numbers` has just its row as its vector
    has_vector: Callable[[Any], bool]
    row_of: Callable[..., int]
    vector_of: Callable[[Any], np.ndarray]

    def cut(self, dims: int, *, every_row: bool) -> Lookup:
        """The look-up with its vectors truncated to the first dimensions.

        Unless `every_row` is to be searched, none is touched.
        """
        view = self.view
        return self._replace(view=view.cut(dims) if every_row else View(view.rows, min(dims, view.width)))

    def matrix(self, keys: Sequence[Any], *, unit: bool = False) -> np.ndarray:
        numbers, view = self.numbers if self.is_plain else {}, self.view
        rows = [numbers.get(key, -1) for key in keys]
        matrix = view.reader.matrix(np.array(rows, np.int64), view.width, unit)
        for place in [place for place, row in enumerate(rows) if row == -1] if -1 in rows else ():
            vector = resized(self.vector_of(keys[place]), view.width)
            matrix[place] = normalized(vector) if unit else vector
        return matrix

    def query(self, term: Any) -> np.ndarray:
        """A key's unit vector, or the user's own vector."""
        if isinstance(term, KEY_TYPES):
            return self.matrix([term], unit=True)[0]
        if (query := np.asarray(term)).shape != (self.width,):
            raise ValueError(f"the vectors have {self.width} entries, but the query has shape {query.shape}")
        return query

    def mean(self, terms: Any, weights: Any, unit: bool, ignore_missing: bool) -> np.ndarray:
        """The weighted mean of some keys and vectors. `unit` first scales the keys' vectors to a norm of 1."""
        check_not_string(terms)
        if len(terms) == 0:
            raise ValueError("cannot compute mean with no input")
        weights = [1] * len(terms) if weights is None else list(weights)
        if len(weights) != len(terms):
            raise ValueError("keys and weights array must have same number of elements")
        numbers, keys, key_weights, given = self.numbers, [], [], []
        for term, weight in zip(terms, weights, strict=True):
            if isinstance(term, np.ndarray):
                given.append((self.query(term), weight))
            elif term in numbers or self.has_vector(term):
                keys.append(term)
                key_weights.append(weight)
            elif not ignore_missing:
                raise KeyError(f"Key '{term}' not present in vocabulary")
        matrix, total = self.matrix(keys, unit=unit), sum(map(abs, key_weights))
        mean = np.array(key_weights, matrix.dtype) @ matrix
        for vector, weight in given:
            mean += weight * resized(vector, self.view.width)
            total += abs(weight)
        return mean / float(total or 1)

    def contents(self, keys: list[Any], attributes: Mapping[str, np.ndarray]) -> Contents:
        """A copy for some keys. One that has no row gets attributes of 0."""
        rows, width = np.array([self.row_of(key, -1) for key in keys], np.intp), self.view.width
        kept = {name: values[rows] for name, values in attributes.items()}
        for values in kept.values():
            values[rows < 0] = 0
        is_stored = (rows >= 0).all()
        copy = self.view.rows.select(rows, width).packed() if is_stored else RaggedRows.from_matrix(self.matrix(keys))
        return Contents(keys, copy, width, {"count": falling_counts(len(keys)), **kept})

    def candidate_rows(self, candidates: Any) -> np.ndarray:
        """The candidates' rows in rising order, each once. It reads no other key."""
        keys = listed_candidates(candidates)
        rows = np.unique(np.array([self.row_of(key, -1) for key in keys], np.int64))
        check_any_known(keys, rows := rows[rows >= 0])
        return rows

    def empty_rows(self) -> list[int]:
        """The rows that were set aside, and have no key yet."""
        may_have_any = len(self.numbers) != len(self.keys) or None in self.keys[-1:]
        return [row for row, key in enumerate(self.keys) if key is None] if may_have_any else []


def normalized(vector: np.ndarray) -> np.ndarray:
    vector = vector.astype(np.result_type(vector, np.float32), copy=False)
    return vector / (np.sqrt(vector @ vector) or 1)


def listed_candidates(candidates: Any) -> list[Any]:
    if isinstance(candidates, str | bytes) or not isinstance(candidates, Iterable) or hasattr(candidates, "columns"):
        raise TypeError(f"`candidates` must be a list of keys, not {candidates!r:.60}")
    keys = candidates.tolist() if isinstance(candidates, np.ndarray) else list(candidates)
    if keys and isinstance(keys[0], bool | np.bool_):
        raise TypeError("`candidates` must be a list of keys, not a mask; use it to select from `index_to_key`")
    return keys


def check_any_known(keys: list[Any], known: Sized) -> None:
    if keys and not len(known):
        raise KeyError(f"none of the `candidates` is in the vocabulary; the first is {keys[0]!r}")
