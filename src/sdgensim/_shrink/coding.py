"""Rotating, cutting and coding the rows of words or of n-grams.

All is decided on a sample, so rows that need a rotation are read once, and may lie on a disk.
"""

from __future__ import annotations

import numpy as np

from .._store.coded import Codebook, CodedRows
from .._store.ragged import RaggedRows
from .._store.rows import Rows
from .allocation import SAMPLE_FLOATS, Allocation, Allocator, reaches_of, sample_of, spectrum_of
from .quantization import codebook, encoded

# For each number of bits, the squared error that it leaves of a variance of 1.
ERRORS = {2: 0.1175, 3: 0.0345, 4: 0.0095, 8: 0.0001}
BLOCK = 8  # entries, which fill whole bytes at any number of bits
N_SCALES = 256
KEY_BYTES = 5  # what it saves to leave out an n-gram, beside its entries


def axes_of(rows: Rows, weights: np.ndarray, width: int) -> np.ndarray:
    return rows.select(sample_of(rows.lengths, weights, width)).packed().principal_axes(width).astype(np.float32)


class Table:
    """The rows of words or of n-grams, turned onto `axes` if there are any. Only n-grams may be `optional`."""

    def __init__(self, rows: Rows, weights: np.ndarray, width: int, axes: np.ndarray | None, optional: bool) -> None:
        self.rows, self.weights, self.width, self.axes, self.optional = rows, weights, width, axes, optional
        limits = rows.lengths if axes is None else np.where(rows.lengths > 0, width, 0)
        reaches, sample = reaches_of(rows, BLOCK) if axes is None else limits, sample_of(rows.lengths, weights, width)
        spectrum = spectrum_of(self._cut(sample, limits), width)
        self.allocator = Allocator(weights, limits, reaches, spectrum, ERRORS, BLOCK, KEY_BYTES * optional)

    def kept(self, lengths: np.ndarray) -> np.ndarray:
        """The numbers of the rows that are stored."""
        return np.flatnonzero(lengths) if self.optional else np.arange(len(lengths))

    def coded(self, allocation: Allocation) -> CodedRows:
        (lengths, bits), kept = allocation, self.kept(allocation.lengths)
        books = [self._codebook(np.flatnonzero(bits == each), lengths, each) for each in np.unique(bits).tolist()]
        data, scales, at = np.empty(allocation.sizes.sum(), np.uint8), np.empty(len(kept), np.float32), 0
        for start in range(0, len(kept), size := max(SAMPLE_FLOATS // 8 // self.width, 1)):
            which = kept[start : start + size]
            part = encoded(self._cut(which, lengths), bits[which], books)
            data[at : (at := at + len(part.data))], scales[start : start + size] = part.data, part.scales
        return CodedRows.from_flat(data, lengths[kept], bits[kept], _rounded(scales), books)

    def _codebook(self, which: np.ndarray, lengths: np.ndarray, bits: int) -> Codebook:
        """Fit a codebook to a sample of these rows, and the longest, which alone have the last dimensions."""
        sample = which[sample_of(lengths[which], self.weights[which], self.width)]
        longest = which[np.argsort(-lengths[which], kind="stable")[:256]]
        return codebook(self._cut(np.union1d(sample, longest), lengths), bits)

    def _cut(self, which: np.ndarray, lengths: np.ndarray) -> RaggedRows:
        rows, longest = self.rows.select(which), int(lengths[which].max(initial=0))
        matrix = rows.padded(longest) if self.axes is None else rows.padded(self.width) @ self.axes[:, :longest]
        return RaggedRows.from_matrix(matrix.astype(np.float32, copy=False), lengths[which])


def _rounded(scales: np.ndarray) -> np.ndarray:
    """Round the scales to so few distinct values, evenly spaced in their logarithms, that each takes one byte."""
    if not (positive := scales > 0).any():
        return scales
    logs = np.log(scales[positive].astype(np.float64))
    step = (np.ptp(logs) or 1) / (N_SCALES - 2)
    scales[positive] = np.exp(logs.min() + step * np.rint((logs - logs.min()) / step))
    return scales
