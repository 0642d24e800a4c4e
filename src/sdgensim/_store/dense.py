"""A padded matrix that the user has asked for, and may write into at any time."""

from __future__ import annotations

import warnings
import weakref
import zlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._base.threads import ThreadPool, n_processors
from .ragged import RaggedRows, significant_lengths
from .rows import Rows, read_only
from .view import View, check_finite

FLOATS_PER_THREAD = 1 << 22
SEARCHES_BEFORE_PACKING = 16  # of a matrix that nobody holds; they cost about as much as packing it again


class DenseRows(Rows):
    """The `full` rows of a matrix. Those that still equal their `original` ones keep their lengths."""

    def __init__(self, full: RaggedRows, original: Rows) -> None:
        self.full, self.original = full, original

    def __len__(self) -> int:
        return len(self.full)

    @property
    def lengths(self) -> np.ndarray:
        return self.compared()[0]

    @property
    def dtype(self) -> np.dtype:
        return self.full.dtype

    @property
    def reader(self) -> Any:
        return self.full.reader

    def compared(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's length, and whether it has been written."""
        lengths, written = self.original.lengths.copy(), np.zeros(len(self), bool)
        for which, matrix in self.full.batches():
            differs = written[which] = ~self.original.select(which).equal_to(matrix)
            lengths[which][differs] = significant_lengths(matrix[differs])
        return lengths, written

    def select(self, which: slice | np.ndarray = slice(None), limit: ArrayLike | None = None) -> DenseRows:
        return DenseRows(self.full.select(which, limit), self.original.select(which, limit))

    def padded(self, width: int) -> np.ndarray:
        return self.full.padded(width)

    def packed(self) -> Rows:
        lengths, written = self.compared()
        if not written.any():  # so codes stay codes
            return self.original.packed()
        check_finite(self.full.dots(np.zeros(self.full.longest)))
        return self.full.select(limit=lengths).packed()

    def dots(self, query: np.ndarray) -> np.ndarray:
        return self.full.dots(query)

    def dots_and_squares(self, query: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Share the reading between threads if there is much of it, as BLAS does for gensim."""
        if (n_threads := min(len(self) * len(query) // FLOATS_PER_THREAD, n_processors())) < 2:
            return self.full.dots_and_squares(query)
        size = -(-len(self) // n_threads)
        parts = (self.full.select(slice(start, start + size)) for start in range(0, len(self), size))
        with ThreadPool[Any](n_threads) as pool:
            return tuple(np.hstack(list(pool.map(lambda part: part.dots_and_squares(query), parts))))


class DenseView(View):
    """A store's view while the user holds its matrix, which then has the current values."""

    rows: DenseRows

    def __init__(self, view: View) -> None:
        self.matrix = view.rows.padded(view.width)
        full = RaggedRows.from_flat(self.matrix.ravel(), np.full(len(self.matrix), view.width))
        super().__init__(DenseRows(full, view.rows), view.width, live=True)
        self.norms, self._searches = view.norms, 0
        self._held: weakref.WeakValueDictionary[Any, Any] = weakref.WeakValueDictionary()

    def hand_out(self) -> np.ndarray:
        self._searches = 0
        if (matrix := self._held.get("matrix")) is None:
            # By way of a buffer, so that all that the user derives from it keeps this base alive, and not our array.
            base = self._held.setdefault("base", np.asarray(self.matrix.data))
            matrix = self._held["matrix"] = base.view(Matrix)
            matrix.family = self._held
        return matrix

    def packed(self) -> tuple[Rows, np.ndarray]:
        if len(written := np.flatnonzero(self.rows.compared()[1])):
            self.rows.original = self.rows.packed()
        return self.rows.original, written

    def overwrite(self, indices: np.ndarray, matrix: np.ndarray) -> bool:
        if fits := indices.max(initial=-1) < len(self.matrix) and matrix.shape[1] <= self.width:
            self.matrix[indices], self.norms = np.pad(matrix, [(0, 0), (0, self.width - matrix.shape[1])]), None
        return fits

    def is_abandoned(self) -> bool:
        self._searches += 1
        return self._searches > SEARCHES_BEFORE_PACKING and not self._held

    def retire(self) -> None:
        """Make the user's matrix read-only, since a write would now be lost.

        NumPy's plain views of it are out of reach, so a write into one gets a warning.
        """
        for array in list(self._held.values()):
            read_only(array)
        if (base := self._held.get("base")) is not None:
            weakref.finalize(base, _warn_if_written, self.matrix, zlib.crc32(self.matrix.data))


class Matrix(np.ndarray):
    """An array that lists its views in `family`. What is computed from it, or pickled, is a plain one."""

    family: Any = None

    def __array_finalize__(self, parent: Any) -> None:
        if getattr(parent, "family", None) is not None and np.may_share_memory(self, parent):
            self.family = parent.family
            self.family[id(self)] = self

    def __array_wrap__(self, array: Any, *_: Any) -> Any:
        if getattr(array, "family", None) is not None:  # the result of an operation in place
            return array
        return np.asarray(array) if array.ndim else array[()]  # NumPy 1 has already made it a Matrix

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.asarray(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def _warn_if_written(matrix: np.ndarray, checksum: int) -> None:
    if zlib.crc32(matrix.data) != checksum:
        warnings.warn(
            "a write into vectors from before training had no effect; ask the model for them again", stacklevel=2
        )
