"""Rows seen as a matrix of one width."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._base.limits import MAX_VECTOR_SIZE
from .rows import Rows, divisors


class View:
    """A snapshot of a store's rows, width and norms.

    A change to the store makes a new view, unless this one is `live`, in which case its rows change under it.
    """

    def __init__(self, rows: Rows, width: int, *, live: bool = False) -> None:
        self.rows, self.width, self.live = rows, width, live
        self.uncut = rows  # with the entries that a narrower width hides
        self.norms: np.ndarray | None = None  # as gensim's attribute: None until a search needs them
        self._divisors: tuple[np.ndarray, np.ndarray] | None = None  # with the norms that they came from

    @cached_property
    def reader(self) -> Any:
        return self.rows.reader

    def divisors(self) -> np.ndarray:
        if (norms := self.norms) is None:
            norms = self.norms = self.rows.norms()
        if (known := self._divisors) is None or known[0] is not norms:
            known = self._divisors = norms, divisors(norms)
        return known[1]

    def cosines(self, unit_query: np.ndarray, which: slice | np.ndarray = slice(None)) -> np.ndarray:
        rows, query = self.rows.select(which), resized(unit_query, self.width)
        if not self.live:
            return rows.dots(query) / self.divisors()[which]
        dots, squares = rows.dots_and_squares(query)
        check_finite(squares)
        return dots / divisors(np.sqrt(squares))

    def cut(self, width: int) -> View:
        """A view of the first dimensions."""
        return View(self.rows.select(limit=min(width, self.width)), min(width, self.width), live=self.live)

    def equals(self, other: View) -> bool:
        same_shape = self.width == other.width and np.array_equal(self.rows.lengths, other.rows.lengths)
        return same_shape and np.array_equal(self.rows.flat(), other.rows.flat())

    # A `DenseView` has more to do for the rest.

    def packed(self) -> tuple[Rows, np.ndarray]:
        """The rows as a store keeps them, and those that the user has written in place since the last call."""
        return self.rows, np.zeros(0, np.intp)

    def overwrite(self, indices: np.ndarray, matrix: np.ndarray) -> bool:
        """Write rows into the user's matrix, and say whether there is one."""
        return False

    def is_abandoned(self) -> bool:
        """Count a search, and say whether the rows would now be better packed."""
        return False

    def retire(self) -> None:
        """Called when training has outdated this view."""


def resized(vector: np.ndarray, width: int) -> np.ndarray:
    return vector[:width] if len(vector) >= width else np.pad(vector, (0, width - len(vector)))


def checked_matrix(weights: ArrayLike, dtype: DTypeLike | None = None) -> np.ndarray:
    """What a user gave as vectors, as a matrix of `dtype`; by default of its own kind of float."""
    matrix = np.asarray(weights, dtype)
    if matrix.dtype.kind != "f":
        matrix = matrix.astype(np.float32)
    if matrix.ndim != 2 or matrix.shape[1] > MAX_VECTOR_SIZE:
        raise ValueError(f"vectors must be the rows of a matrix at most {MAX_VECTOR_SIZE} wide, not {matrix.shape}")
    check_finite(matrix)
    return matrix


def check_finite(rows: np.ndarray) -> None:
    if not (finite := np.isfinite(rows)).all():
        raise ValueError(
            f"the vectors hold NaN or numbers too large for {rows.dtype}, first in row "
            f"{np.unravel_index(finite.argmin(), finite.shape)[0]}; replace or drop those rows"
        )
