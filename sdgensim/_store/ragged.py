"""Variable-length rows in one flat array."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse

from .._kernels import rows as _rows
from .._kernels.pages import paged_copy, paged_zeros

SLOT = np.dtype([("offset", np.int64), ("length", np.int32), ("capacity", np.int32)])
BATCH_FLOATS = 1 << 20  # how much is padded at once by the methods that work through every row


class RaggedRows:
    """Rows of floats, each of its own length and taken to be zero beyond it.

    Row i is `values[offset : offset + length]` of `slots[i]`, and may grow in place up to its
    capacity. Everything from `used[0]` on is free; it is an array so that the kernels can move it.
    """

    def __init__(self, values: np.ndarray, lengths: ArrayLike, capacities: ArrayLike | None = None) -> None:
        self.values = values
        self.slots = np.empty(np.size(lengths), SLOT)
        self.slots["length"] = lengths
        self.slots["capacity"] = lengths if capacities is None else capacities
        self.slots["offset"] = np.cumsum(self.slots["capacity"], dtype=np.int64) - self.slots["capacity"]
        self.used = np.array([self.slots["capacity"].sum(dtype=np.int64)])

    @classmethod
    def zeros(cls, count: int, length: int, dtype: DTypeLike = np.float32) -> RaggedRows:
        return cls(paged_zeros(count * length, dtype), np.full(count, length))

    @classmethod
    def from_matrix(cls, matrix: np.ndarray) -> RaggedRows:
        """Each row up to its last non-zero entry."""
        lengths = significant_lengths(matrix)
        return cls(matrix[np.arange(matrix.shape[1]) < lengths[:, None]], lengths)

    def __len__(self) -> int:
        return len(self.slots)

    @property
    def lengths(self) -> np.ndarray:
        return self.slots["length"]

    @property
    def longest(self) -> int:
        return int(self.lengths.max(initial=0))

    @property
    def room(self) -> int:
        """How many floats can be added without moving to a new array."""
        return len(self.values) - int(self.used[0]) if self.values.flags.writeable else 0

    def row(self, index: int) -> np.ndarray:
        offset, length, _ = self.slots[index].item()
        return self.values[offset : offset + length]

    def select(self, which: slice | np.ndarray = slice(None), limit: ArrayLike | None = None) -> RaggedRows:
        """Some rows, each cut at its `limit`, on the same values. For reading only."""
        view = RaggedRows.__new__(RaggedRows)
        view.values, view.used, view.slots = self.values, self.used, self.slots[which]
        if limit is not None:
            view.slots = view.slots.copy()
            view.slots["length"] = np.minimum(view.lengths, limit)
        return view

    def padded(self, width: int) -> np.ndarray:
        """The rows as a matrix, cut or filled with zeros to `width`."""
        matrix = np.zeros((len(self), width), self.values.dtype)
        places = np.arange(len(self), dtype=np.int64) * width
        lengths = np.minimum(self.lengths, int(width))
        _rows.copy_runs(self.values, self.slots["offset"], matrix.ravel(), places, lengths)
        return matrix

    def to_sparse(self, width: int) -> sparse.csr_matrix:
        """A copy that holds the stored entries alone. No row may be longer than `width`."""
        starts = np.concatenate([[0], np.cumsum(self.lengths, dtype=np.int64)])
        columns = RaggedRows(np.arange(width, dtype=np.int32), self.lengths, capacities=0).packed().values
        values = self.packed().values.astype(np.result_type(self.values, np.float32), copy=False)
        return sparse.csr_matrix((values, columns, starts), shape=(len(self), width))

    def batches(self, width: int | None = None) -> Iterator[tuple[slice, np.ndarray]]:
        """The rows, a small padded matrix at a time. By default each is as wide as its longest row."""
        count = max(BATCH_FLOATS // max(width or self.longest, 1), 1)
        for start in range(0, len(self), count):
            batch = self.select(which := slice(start, start + count))
            yield which, batch.padded(batch.longest if width is None else width)

    def block_energies(self, size: int) -> Iterator[tuple[slice, np.ndarray]]:
        """For a batch of rows at a time, the sum of squares of each run of `size` entries."""
        for which, matrix in self.batches():
            whole = np.pad(matrix, [(0, 0), (0, -matrix.shape[1] % size)])
            blocks = whole.reshape(len(whole), whole.shape[1] // size, size)
            yield which, np.einsum("ijk,ijk->ij", blocks, blocks, dtype=np.float64)

    def dots(self, query: np.ndarray) -> np.ndarray:
        """Each row's inner product with `query`."""
        if self.values.dtype == np.float32:
            return _rows.dots(self.values, np.ascontiguousarray(self.slots), np.ascontiguousarray(query, np.float32))
        products = np.empty(len(self), np.result_type(self.values, np.float32))
        for which, matrix in self.batches(len(query)):
            products[which] = matrix.astype(products.dtype) @ query
        return products

    def norms(self) -> np.ndarray:
        norms = np.empty(len(self), np.result_type(self.values, np.float32))
        for which, matrix in self.batches():
            norms[which] = np.linalg.norm(matrix.astype(norms.dtype, copy=False), axis=1)
        return norms

    def packed(self) -> RaggedRows:
        """A copy with the rows in order and nothing between them."""
        return self._copied_into(np.zeros(self.lengths.sum(dtype=np.int64), self.values.dtype), self.lengths)

    def flat(self) -> np.ndarray:
        """All rows end to end; the store's own array if they already lie so."""
        starts = np.cumsum(self.lengths, dtype=np.int64) - self.lengths
        if np.array_equal(starts, self.slots["offset"]):
            return self.values[: self.lengths.sum(dtype=np.int64)]
        return self.packed().values

    def make_room(self, spare: int = 0) -> None:
        """Move to a new array with free space at its end. In a large one, each row starts on a cache line."""
        capacities = -(-self.lengths // _rows.CACHE_LINE) * _rows.CACHE_LINE
        size = int(capacities.sum(dtype=np.int64))
        moved = self._copied_into(paged_zeros(size + size // 8 + spare, self.values.dtype), capacities)
        moved.slots = paged_copy(moved.slots)
        self._become(moved)

    def shorten(self, lengths: np.ndarray) -> None:
        """Cut the rows, and give back all the memory that they do not fill."""
        self._become(self.select(limit=lengths).packed())

    def extend(self, count: int) -> None:
        """Add empty rows."""
        self.slots = np.concatenate([self.slots, np.zeros(count, SLOT)])

    def assign(self, indices: np.ndarray, rows: RaggedRows) -> None:
        """Replace the rows at `indices`, which must all differ."""
        moving = rows.lengths > self.slots["capacity"][indices]
        needed = int(rows.lengths.sum(dtype=np.int64))
        if not self.values.flags.writeable or (moving.any() and needed > self.room):
            # Half as much again keeps the cost of adding rows one by one linear.
            size = needed + int(self.lengths.sum(dtype=np.int64)) * 3 // 2
            self._become(self._copied_into(paged_zeros(size, self.values.dtype), self.lengths))
            moving = rows.lengths > self.slots["capacity"][indices]
        capacities = rows.lengths[moving]
        self.slots["offset"][indices[moving]] = self.used[0] + np.cumsum(capacities, dtype=np.int64) - capacities
        self.slots["capacity"][indices[moving]] = capacities
        self.used += capacities.sum(dtype=np.int64)
        self.slots["length"][indices] = rows.lengths
        values = rows.values.astype(self.values.dtype, copy=False)
        _rows.copy_runs(values, rows.slots["offset"], self.values, self.slots["offset"][indices], rows.lengths)

    def append(self, rows: RaggedRows) -> None:
        self.extend(len(rows))
        self.assign(np.arange(len(self) - len(rows), len(self)), rows)

    def _copied_into(self, values: np.ndarray, capacities: np.ndarray) -> RaggedRows:
        copy = RaggedRows(values, self.lengths, capacities)
        _rows.copy_runs(self.values, self.slots["offset"], values, copy.slots["offset"], self.lengths)
        return copy

    def _become(self, other: RaggedRows) -> None:
        self.__dict__ = other.__dict__  # one assignment, so that Ctrl-C cannot leave half of each


def significant_lengths(matrix: np.ndarray) -> np.ndarray:
    """The position of the last non-zero entry of each row, counted from 1."""
    if not matrix.shape[1]:
        return np.zeros(len(matrix), np.int32)
    non_zero = matrix[:, ::-1] != 0
    return np.where(non_zero.any(axis=1), matrix.shape[1] - non_zero.argmax(axis=1), 0).astype(np.int32)
