"""Rows that wait in a temporary file, for vectors that need not fit in memory."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._base.files import temporary_file
from .ragged import RaggedRows, significant_lengths
from .rows import Rows, stored_mask


class Spool:
    """A matrix in a temporary file. Only what is being read is mapped, since mapped pages count as memory."""

    def __init__(self, width: int, dtype: DTypeLike) -> None:
        self.file, self.width, self.dtype = temporary_file(), width, np.dtype(dtype)
        weakref.finalize(self, self.file.raw.close)

    def read(self, rows: np.ndarray) -> np.ndarray:
        matrix = np.empty((len(rows), self.width), self.dtype)
        runs = pairwise([0, *(np.flatnonzero(np.diff(rows) != 1) + 1).tolist(), len(rows)])
        for start, end in runs if matrix.size else ():
            offset = int(rows[start]) * matrix.strides[0]
            matrix[start:end] = np.memmap(self.file, self.dtype, "r", offset, (end - start, self.width))
        return matrix


class SpooledRows(Rows):
    def __init__(self, spool: Spool, places: np.ndarray, lengths: np.ndarray) -> None:
        self.spool, self.places, self._lengths = spool, places, lengths

    @property
    def lengths(self) -> np.ndarray:
        return self._lengths

    @property
    def dtype(self) -> np.dtype:
        return self.spool.dtype

    def select(self, which: slice | np.ndarray = slice(None), limit: ArrayLike | None = None) -> SpooledRows:
        lengths = self.lengths[which] if limit is None else np.minimum(self.lengths[which], limit)
        return SpooledRows(self.spool, self.places[which], lengths)

    def padded(self, width: int) -> np.ndarray:
        matrix = self.spool.read(self.places)[:, :width]
        if (self.lengths < matrix.shape[1]).any():
            matrix = matrix * stored_mask(self.lengths, matrix.shape[1])
        return np.pad(matrix, [(0, 0), (0, width - matrix.shape[1])]) if width > matrix.shape[1] else matrix

    def packed(self) -> RaggedRows:
        return RaggedRows.from_flat(self.flat(), self.lengths)


def gathered(matrices: Iterable[np.ndarray], width: int, dtype: DTypeLike, on_disk: bool) -> Rows:
    """Collect the rows of some matrices, each up to its last non-zero entry."""
    if not on_disk:
        rows = RaggedRows.zeros(0, 0, dtype)
        for matrix in matrices:
            rows = rows.appended(RaggedRows.from_matrix(matrix))
        return rows
    spool, parts = Spool(width, dtype), [np.zeros(0, np.int32)]
    for matrix in matrices:
        spool.file.write(np.ascontiguousarray(matrix, dtype).ravel().data)
        parts.append(significant_lengths(matrix))
    spool.file.flush()
    return SpooledRows(spool, np.arange(len(lengths := np.concatenate(parts))), lengths)
