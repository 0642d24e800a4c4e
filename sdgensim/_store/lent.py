"""A padded matrix that the user has asked for, and may write into at any time."""

from __future__ import annotations

import weakref

import numpy as np
from numpy.typing import ArrayLike

from .padded import Padded, check_finite
from .ragged import RaggedRows, significant_lengths
from .rows import Rows


class MatrixRows(Rows):
    """The rows of a matrix. Those that still equal their `earlier` ones keep their lengths."""

    def __init__(self, matrix: np.ndarray, earlier: Rows) -> None:
        self.matrix, self.earlier = matrix, earlier

    def __len__(self) -> int:
        return len(self.matrix)

    @property
    def lengths(self) -> np.ndarray:
        return self._lengths(self.changed())

    @property
    def dtype(self) -> np.dtype:
        return self.matrix.dtype

    def changed(self) -> np.ndarray:
        """For each row, whether it has been written."""
        return ~self.earlier.equal_to(self.matrix)

    def select(self, which: slice | np.ndarray = slice(None), limit: ArrayLike | None = None) -> Rows:
        if np.ndim(limit):  # type: ignore[arg-type]
            return self.select(which).packed().select(limit=limit)
        return MatrixRows(self.matrix[which, slice(limit)], self.earlier.select(which, limit))

    def padded(self, width: int) -> np.ndarray:
        return np.pad(self.matrix[:, :width], [(0, 0), (0, max(width - self.matrix.shape[1], 0))])

    def packed(self) -> Rows:
        changed = self.changed()
        return self.rewritten(changed) if changed.any() else self.earlier.packed()

    def rewritten(self, changed: np.ndarray) -> RaggedRows:
        check_finite(self.matrix)
        return RaggedRows.from_matrix(self.matrix, self._lengths(changed))

    def dots(self, query: np.ndarray) -> np.ndarray:
        return self.matrix @ query.astype(self.product_dtype, copy=False)

    def norms(self) -> np.ndarray:
        return np.sqrt(np.einsum("ij,ij->i", self.matrix, self.matrix, dtype=self.product_dtype))

    def _lengths(self, changed: np.ndarray) -> np.ndarray:
        lengths = self.earlier.lengths.copy()
        lengths[changed] = significant_lengths(self.matrix[changed])
        return lengths


class Loan(Padded):
    """The view while the matrix is the truth. It remembers nothing, since it cannot know what was written."""

    rows: MatrixRows

    def __init__(self, view: Padded) -> None:
        super().__init__(MatrixRows(view.rows.padded(view.width), view.rows), view.width)
        self.norms = view.norms
        self.searches = 0  # since the matrix was last asked for
        self._handed_out: weakref.ref[np.ndarray] | None = None

    @property
    def held(self) -> np.ndarray | None:
        """What `hand_out` gave, if the user still has it or a part of it."""
        return None if self._handed_out is None else self._handed_out()

    def hand_out(self) -> np.ndarray:
        self.searches = 0
        if (matrix := self.held) is None:
            # By way of a buffer, so that the user's slices keep this array alive, and not ours.
            self._handed_out = weakref.ref(matrix := np.asarray(self.rows.matrix.data))
        return matrix

    def divisors(self, which: slice | np.ndarray = slice(None)) -> np.ndarray:
        norms = self.rows.select(which).norms()
        check_finite(norms)
        return np.where(norms == 0, 1, norms)

    def _row(self, index: int, padded: bool) -> np.ndarray:
        return self.rows.matrix[index] if padded else self.rows.row(index)
