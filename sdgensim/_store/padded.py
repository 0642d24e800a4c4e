"""Rows seen as a matrix of one width."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._base.limits import MAX_VECTOR_SIZE
from .rows import Rows


class Padded:
    """Rows, a width, and what has been derived from the two. A change to either gets a new one."""

    def __init__(self, rows: Rows, width: int) -> None:
        self.rows, self.width = rows, width
        self.norms: np.ndarray | None = None  # as gensim's attribute: None until `divisors` is first asked for
        self._divisors: tuple[np.ndarray, np.ndarray] | None = None  # with the norms that they came from

    def vector(self, index: int, *, unit: bool = False, padded: bool = True) -> np.ndarray:
        """A read-only copy of one row."""
        row = self._row(index, padded)
        vector = np.zeros(self.width if padded else len(row), row.dtype)
        vector[: len(row)] = row
        if unit:
            vector /= np.linalg.norm(vector.astype(self.rows.product_dtype, copy=False)) or 1
        return read_only(vector)

    def unit_matrix(self) -> np.ndarray:
        matrix = self.rows.padded(self.width)
        matrix /= self.divisors()[:, None]
        return matrix

    def divisors(self, which: slice | np.ndarray = slice(None)) -> np.ndarray:
        """The norms, with 1 for an all-zero row: its cosine with anything is then 0, not NaN."""
        if self.norms is None:
            self.norms = self.rows.norms()
        if self._divisors is None or self._divisors[0] is not self.norms:
            self._divisors = self.norms, np.where(self.norms == 0, 1, self.norms)
        return self._divisors[1][which]

    def dots(self, query: ArrayLike, which: slice | np.ndarray = slice(None)) -> np.ndarray:
        if np.shape(query) != (self.width,):
            raise ValueError(f"the vectors have {self.width} entries, but the query has shape {np.shape(query)}")
        return self.rows.select(which).dots(np.asarray(query))

    def cut(self, dims: int) -> Padded:
        """The first `dims` dimensions."""
        return Padded(self.rows.select(limit=min(dims, self.width)), min(dims, self.width))

    def _row(self, index: int, padded: bool) -> np.ndarray:
        return self.rows.row(index)[: self.width]  # training may have lengthened it a moment ago


def read_only(array: np.ndarray) -> np.ndarray:
    array.setflags(write=False)
    return array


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
