"""Rows as codes of a few bits an entry.

Entry j of row i is `scales[i] * (centres[j] + steps[j] * t * (1 + curve * t**2))`, where t is its code less the
middle of the codes. That cubic follows the best levels for a Gaussian closely, and needs no table in a kernel.
Rows may differ in their bits, and each number of bits has a codebook of its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._kernels import rows as row_kernels
from .._kernels import search as kernels
from .._kernels.lookup import RowReader
from .rows import Rows, stored_mask

CODE_BITS = (2, 3, 4, 8)
LARGEST_ENTRY = 1e15  # before a row's scale and after it, so that no sum of squares overflows


class Codebook(NamedTuple):
    bits: int
    curve: float
    centres: np.ndarray  # float32, for each dimension
    steps: np.ndarray

    @property
    def levels(self) -> np.ndarray:
        t = np.arange(2**self.bits, dtype=np.float32) - np.float32((2**self.bits - 1) / 2)
        return t * (1 + np.float32(self.curve) * t**2)

    def check(self, longest: int, largest_scale: float) -> None:
        if self.bits not in CODE_BITS:
            raise ValueError(f"codes have {CODE_BITS} bits, not {self.bits}")
        if any(each.dtype != np.float32 or each.ndim != 1 for each in (self.centres, self.steps)):
            raise ValueError("the codes' centres and steps must be lists of float32")
        if not longest <= len(self.centres) == len(self.steps):
            raise ValueError("some dimension has no centre or no step")
        with np.errstate(all="ignore"):
            widest = np.abs(self.steps).max(initial=0) * np.abs(self.levels).max()
            if not (np.abs(self.centres).max(initial=0) + widest) * largest_scale < LARGEST_ENTRY:
                raise ValueError(f"the codes stand for NaN, or for numbers beyond {LARGEST_ENTRY:g}")


class CodedRows(Rows):
    """Rows whose entries are quantised codes.

    Row i starts on the byte `offsets[i]` of `data`, and its codes fill the bytes from their lowest bits up.
    """

    def __init__(
        self,
        data: np.ndarray,
        offsets: np.ndarray,
        lengths: np.ndarray,
        bits: np.ndarray,
        scales: np.ndarray,
        books: Sequence[Codebook],
    ) -> None:
        self.data, self.scales, self.books = data, np.ascontiguousarray(scales), books
        self.offsets, self._lengths = np.ascontiguousarray(offsets), np.ascontiguousarray(lengths, np.int32)
        self.bits = np.ascontiguousarray(bits, np.uint8)

    @classmethod
    def from_flat(
        cls, data: np.ndarray, lengths: np.ndarray, bits: np.ndarray, scales: np.ndarray, books: Sequence[Codebook]
    ) -> CodedRows:
        """Make coded rows from codes that lie end to end.

        Whatever the arrays hold, no kernel can leave them afterwards.
        """
        if data.dtype != np.uint8 or scales.dtype != np.float32:
            raise ValueError("codes must be bytes, and their scales float32")
        if not lengths.shape == bits.shape == scales.shape == (len(lengths),) or lengths.min(initial=0) < 0:
            raise ValueError("the codes' bits or scales do not match their lengths")
        for book in books:
            book.check(lengths[bits == book.bits].max(initial=0), np.abs(scales).max(initial=1))
        known = [book.bits for book in books]
        if not known or len(set(known)) < len(known) or not np.isin(bits, known).all():
            raise ValueError("there must be one codebook for each number of bits")
        sizes = byte_counts(lengths, bits)
        if data.shape != (sizes.sum(),):
            raise ValueError("the codes do not match their lengths")
        return cls(data, np.cumsum(sizes) - sizes, lengths, bits, scales, books)

    @property
    def lengths(self) -> np.ndarray:
        return self._lengths

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.float32)

    @property
    def n_bytes(self) -> int:
        return int(byte_counts(self.lengths, self.bits).sum())

    @property
    def is_quantized(self) -> bool:
        return True

    def select(self, which: slice | np.ndarray = slice(None), limit: ArrayLike | None = None) -> CodedRows:
        lengths = self.lengths[which] if limit is None else np.minimum(self.lengths[which], limit)
        return CodedRows(self.data, self.offsets[which], lengths, self.bits[which], self.scales[which], self.books)

    @property
    def reader(self) -> RowReader:
        return RowReader(self)

    def padded(self, width: int) -> np.ndarray:
        return self.reader.matrix(np.arange(len(self), dtype=np.int64), width, False)

    def packed(self) -> CodedRows:
        sizes = byte_counts(self.lengths, self.bits)
        data, offsets = np.empty(sizes.sum(), np.uint8), np.cumsum(sizes) - sizes
        row_kernels.copy_runs(self.data, self.offsets, data, offsets, sizes.astype(np.int32))
        return CodedRows(data, offsets, self.lengths.copy(), self.bits.copy(), self.scales.copy(), self.books)

    def flat_codes(self) -> np.ndarray:
        """All rows' bytes end to end; this object's own array if they already lie so."""
        sizes = byte_counts(self.lengths, self.bits)
        return (
            self.data[: sizes.sum()] if np.array_equal(self.offsets, np.cumsum(sizes) - sizes) else self.packed().data
        )

    def dots(self, query: np.ndarray) -> np.ndarray:
        return self.scales * self._unscaled_dots(np.asarray(query, np.float32))

    def squares(self) -> np.ndarray:
        return self.scales**2 * self._unscaled_dots(None)

    def _unscaled_dots(self, query: np.ndarray | None) -> np.ndarray:
        parts = (
            kernels.code_dots(self.data, self.offsets, self.lengths * (self.bits == book.bits), book, query)
            for book in self.books
        )
        return reduce(np.add, parts)


def byte_counts(lengths: np.ndarray, bits: Any) -> np.ndarray:
    return (lengths.astype(np.int64) * np.asarray(bits, np.int64) + 7) // 8


def packed_codes(codes: np.ndarray, lengths: np.ndarray, bits: int) -> np.ndarray:
    """A matrix of codes as the bytes of its rows, end to end."""
    stored = np.pad(codes.astype(np.uint8) * stored_mask(lengths, codes.shape[1]), [(0, 0), (0, -codes.shape[1] % 8)])
    # Eight codes fill `bits` bytes. Each round closes the gap between two neighbouring runs of them.
    eights = stored.view("<u8")
    for run, low_halves in [(1, 0x00FF00FF00FF00FF), (2, 0x0000FFFF0000FFFF), (4, 0x00000000FFFFFFFF)]:
        low = eights & np.uint64(low_halves)
        eights = low | (eights ^ low) >> np.uint64(run * (8 - bits))
    rows = eights.view(np.uint8).reshape(*eights.shape, 8)[:, :, :bits].reshape(len(codes), eights.shape[1] * bits)
    return rows[stored_mask(byte_counts(lengths, bits), rows.shape[1])]
