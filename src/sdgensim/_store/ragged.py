"""Variable-length rows of floats in one flat array."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._base.limits import MAX_VECTOR_SIZE
from .._kernels import rows as kernels
from .._kernels import search
from .._kernels.lookup import RowReader
from .._kernels.pages import paged_zeros
from .rows import Rows, stored_mask

KERNEL_DTYPES = np.dtype(np.float32), np.dtype(np.float16)
SLOT = np.dtype([("offset", np.int64), ("length", np.int32), ("capacity", np.int32)])


class RaggedRows(Rows):
    """Rows of any length, in one array of floats.

    Row i is `values[offset : offset + length]` of `slots[i]`, and may grow in place up to its capacity.
    Everything from `used[0]` on is free; it is an array so that selections share it. An object keeps its
    arrays for life, and a change that needs others returns a new one, so no reader pairs old slots with new values.
    """

    def __init__(self, values: np.ndarray, slots: np.ndarray, used: np.ndarray) -> None:
        self.values, self.slots, self.used = values, slots, used

    @classmethod
    def from_flat(cls, values: np.ndarray, lengths: ArrayLike, capacities: ArrayLike | None = None) -> RaggedRows:
        slots = np.empty(np.size(lengths), SLOT)
        slots["length"] = lengths
        slots["capacity"] = lengths if capacities is None else capacities
        slots["offset"] = _starts(slots["capacity"])
        return cls(values, slots, np.array([slots["capacity"].sum(dtype=np.int64)]))

    @classmethod
    def zeros(cls, count: int, length: int, dtype: DTypeLike = np.float32) -> RaggedRows:
        return cls.from_flat(paged_zeros(count * length, dtype), np.full(count, length))

    @classmethod
    def from_matrix(cls, matrix: np.ndarray, lengths: np.ndarray | None = None) -> RaggedRows:
        """Take each row of a matrix up to its length; by default, up to its last non-zero entry."""
        lengths = significant_lengths(matrix) if lengths is None else lengths
        return cls.from_flat(matrix[stored_mask(lengths, matrix.shape[1])], lengths)

    @classmethod
    def copy_of(cls, rows: Rows) -> RaggedRows:
        """Any rows as floats, in order and with nothing between them."""
        packed = rows.packed()
        return packed if isinstance(packed, RaggedRows) else cls.from_flat(packed.flat(), packed.lengths)

    @property
    def lengths(self) -> np.ndarray:
        return self.slots["length"]

    @property
    def dtype(self) -> np.dtype:
        return self.values.dtype

    @property
    def room(self) -> int:
        """How many floats can be added without moving to a new array."""
        return len(self.values) - int(self.used[0]) if self.values.flags.writeable else 0

    def row(self, index: int) -> np.ndarray:
        offset = self.slots["offset"][index]
        return self.values[offset : offset + self.lengths[index]]

    def select(self, which: slice | np.ndarray = slice(None), limit: ArrayLike | None = None) -> RaggedRows:
        if limit is None:
            if isinstance(which, np.ndarray) and which.dtype.kind == "i":
                return RaggedRows(self.values, self.slots.take(which), self.used)  # indexing copies field by field
            return RaggedRows(self.values, self.slots[which], self.used)
        slots = self.slots[which].copy()
        slots["length"] = np.minimum(slots["length"], limit)
        return RaggedRows(self.values, slots, self.used)

    def padded(self, width: int) -> np.ndarray:
        matrix = np.zeros((len(self), width), self.dtype)
        places = np.arange(len(self), dtype=np.int64) * width
        lengths = np.minimum(self.lengths, int(width))
        kernels.copy_runs(self.values, self.slots["offset"], matrix.ravel(), places, lengths)
        return matrix

    def packed(self) -> RaggedRows:
        rows = self.select(limit=MAX_VECTOR_SIZE)  # with the lengths as they are now
        return rows.moved(paged_zeros(int(rows.lengths.sum(dtype=np.int64)), rows.dtype), rows.lengths)

    def flat(self) -> np.ndarray:
        """All rows end to end; the store's own array if they already lie so."""
        rows = self.select(limit=MAX_VECTOR_SIZE)  # with the lengths as they are now
        if np.array_equal(_starts(rows.lengths), rows.slots["offset"]):
            return rows.values[: rows.lengths.sum(dtype=np.int64)]
        return rows.packed().values

    @property
    def reader(self) -> Any:
        return RowReader(self) if self.dtype in KERNEL_DTYPES else super().reader

    def dots(self, query: np.ndarray, squares: np.ndarray | None = None) -> np.ndarray:
        if self.dtype not in KERNEL_DTYPES:
            return super().dots(query)
        slots, query = np.ascontiguousarray(self.slots), np.ascontiguousarray(query, np.float32)
        return search.dots(self.values, slots, query, squares)

    def dots_and_squares(self, query: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.dtype not in KERNEL_DTYPES:
            return super().dots_and_squares(query)
        return self.dots(query, squares := np.empty(len(self), np.float32)), squares

    def squares(self) -> np.ndarray:
        return self.dots_and_squares(np.zeros(self.longest))[1] if self.dtype in KERNEL_DTYPES else super().squares()

    def moved(self, values: np.ndarray, capacities: np.ndarray) -> RaggedRows:
        """The same rows, copied into `values`."""
        return self.copy_into(self.from_flat(values, self.lengths, capacities))

    @classmethod
    def with_capacities(cls, lengths: np.ndarray, capacities: np.ndarray, dtype: DTypeLike) -> RaggedRows:
        """Rows of zeros, which take no memory until they are written."""
        rows = cls.from_flat(paged_zeros(int(capacities.sum(dtype=np.int64)), dtype), lengths, capacities)
        (slots := paged_zeros(len(rows), SLOT))[:] = rows.slots
        return cls(rows.values, slots, rows.used)

    def copy_into(self, target: RaggedRows) -> RaggedRows:
        kernels.copy_runs(self.values, self.slots["offset"], target.values, target.slots["offset"], self.lengths)
        return target

    def aligned(self, block_size: int) -> RaggedRows:
        """Copy the rows into the layout that training needs."""
        capacities = training_capacities(self.lengths, block_size)
        return self.copy_into(self.with_capacities(self.lengths, capacities, self.dtype))

    def has_room_for(self, lengths: np.ndarray) -> bool:
        return self.values.flags.writeable and bool((lengths <= self.slots["capacity"]).all())

    def lengthened(self, lengths: np.ndarray, spreads: np.ndarray, seed: int) -> RaggedRows:
        """Lengthen the rows in place. Row i's new entries are noise within `spreads[i]` of zero."""
        assert self.has_room_for(lengths)
        (slots := paged_zeros(len(self), SLOT))[:] = self.slots
        slots["length"] = lengths
        longer = RaggedRows(self.values, slots, self.used)
        kernels.fill_with_noise(kernels.SharedRows(longer), self.lengths, spreads.astype(np.float32), seed)
        return longer

    def extended(self, count: int) -> RaggedRows:
        """The same rows, with empty ones added."""
        return RaggedRows(self.values, np.concatenate([self.slots, np.zeros(count, SLOT)]), self.used)

    def assigned(self, indices: np.ndarray, rows: RaggedRows) -> RaggedRows:
        """Replace the rows at `indices`, which must all differ. It is done in place if there is room."""
        needed, target = int(rows.lengths.sum(dtype=np.int64)), self
        if not self.values.flags.writeable or (self.outgrown(indices, rows).any() and needed > self.room):
            # Half as much again keeps the cost of adding rows one by one linear.
            size = needed + int(self.lengths.sum(dtype=np.int64)) * 3 // 2
            target = self.moved(paged_zeros(size, self.dtype), self.lengths)
        slots, moving = target.slots, target.outgrown(indices, rows)
        capacities = rows.lengths[moving]
        slots["offset"][indices[moving]] = target.used[0] + _starts(capacities)
        slots["capacity"][indices[moving]] = capacities
        target.used += capacities.sum(dtype=np.int64)
        slots["length"][indices] = rows.lengths
        values = rows.values.astype(self.dtype, copy=False)
        kernels.copy_runs(values, rows.slots["offset"], target.values, slots["offset"][indices], rows.lengths)
        return target

    def appended(self, rows: RaggedRows) -> RaggedRows:
        return self.extended(len(rows)).assigned(np.arange(len(self), len(self) + len(rows)), rows)

    def outgrown(self, indices: np.ndarray, rows: Rows) -> np.ndarray:
        """Which of `rows` do not fit where the rows at `indices` lie."""
        return rows.lengths > self.slots["capacity"][indices]


def kernel_rows(rows: Rows) -> Rows:
    """Rows that a `RowReader` can read: these, or a copy as float32."""
    if isinstance(rows.reader, RowReader):
        return rows
    return RaggedRows.from_flat(rows.flat().astype(np.float32), rows.lengths)


def significant_lengths(matrix: np.ndarray) -> np.ndarray:
    """The position of the last non-zero entry of each row, counted from 1."""
    if matrix[:, -1:].all():
        return np.full(len(matrix), matrix.shape[1], np.int32)
    non_zero = matrix[:, ::-1] != 0
    return np.where(non_zero.any(axis=1), matrix.shape[1] - non_zero.argmax(axis=1), 0).astype(np.int32)


def rounded_up(lengths: Any, size: int) -> Any:
    return -(-lengths // size) * size


def training_capacities(lengths: np.ndarray, block_size: int) -> np.ndarray:
    """Round lengths up to whole blocks for the kernels, and to whole cache lines for the threads."""
    return rounded_up(rounded_up(lengths, block_size), kernels.CACHE_LINE)


def _starts(sizes: np.ndarray) -> np.ndarray:
    return np.cumsum(sizes, dtype=np.int64) - sizes
