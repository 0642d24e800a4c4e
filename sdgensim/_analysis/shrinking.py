"""Choosing the rotation, the lengths and the bits that lose least within a size. docs/methods.md has the method.

All is decided on a sample, so the rows themselves are read once, and may lie on a disk.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from .._search.neighbours import nearest
from .._store.coded import CodedRows, byte_counts
from .._store.ragged import RaggedRows
from .._store.rows import Rows, divisors, stored_mask
from .._store.view import View
from .compression import principal_axes
from .quantization import codebook, encoded

# For each number of bits, the squared error that it leaves of a variance of 1.
ERRORS = {2: 0.1175, 3: 0.0345, 4: 0.0095, 8: 0.0001}
BLOCK = 8  # entries, which fill whole bytes at any number of bits
SAMPLE_FLOATS = 1 << 23
LEVELS = 8  # of weight, for each doubling; the rows of one level get one length
N_QUERIES = 1000
N_SCALES = 256
KEY_BYTES = 5  # what it saves to leave out an n-gram, beside its entries


class Table:
    """The rows of words or of n-grams, with what each is worth. Only n-grams may be `optional`."""

    def __init__(self, rows: Rows, weights: np.ndarray, optional: bool = False) -> None:
        self.rows, self.weights, self.optional = rows, weights, optional
        self.level_of = np.floor(LEVELS * np.log2(np.maximum(weights / weights.max(initial=0), 1e-9))).astype(np.intp)
        self.level_of -= self.level_of.min(initial=0)
        sizes = np.bincount(self.level_of)
        self.level_weights = np.bincount(self.level_of, weights) / np.maximum(sizes, 1)

    def sample(self, width: int) -> np.ndarray:
        """Rows at even steps of the cumulative weight, and the longest."""
        if len(self.rows) <= (size := max(SAMPLE_FLOATS // max(width, 1), 1024)):
            return np.arange(len(self.rows))
        steps = np.searchsorted(np.cumsum(self.weights), (np.arange(size) + 0.5) / size * self.weights.sum())
        return np.union1d(steps, [self.rows.lengths.argmax(), self.weights.argmax()])


def shares_by_length(values: np.ndarray) -> np.ndarray:
    """For each length from 0, the share of these values, one a dimension, that a row keeps."""
    return np.append(0, np.cumsum(values)) / (values.sum() or 1)


class Shrinker:
    def __init__(self, tables: Sequence[Table], width: int, rotate: bool) -> None:
        self.tables, self.width, self.samples = tables, width, [table.sample(width) for table in tables]
        self.sampled = [table.rows.select(sample).packed() for table, sample in zip(tables, self.samples, strict=True)]
        self.axes = principal_axes(self.sampled[0], width).astype(np.float32) if rotate else None
        self.limits = [np.where(table.rows.lengths > 0, width, 0) if rotate else table.rows.lengths for table in tables]
        self.spectra = [self._spectrum(*each) for each in zip(self.sampled, self.samples, self.limits, strict=True)]

    def lengths(self, bits: int, price: float) -> list[np.ndarray]:
        """Those whose weighted share of the variance is highest, less `price` for each byte."""
        choices, result = np.append(np.arange(0, self.width, BLOCK), self.width), []
        costs = byte_counts(choices, bits) + KEY_BYTES * (choices > 0)
        for table, spectrum, limits in zip(self.tables, self.spectra, self.limits, strict=True):
            gains = table.level_weights[:, None] * shares_by_length(spectrum)[choices] - price * costs
            first = 0 if table.optional else min(1, len(choices) - 1)
            result.append(np.minimum(choices[first + gains[:, first:].argmax(axis=1)][table.level_of], limits))
        return result

    def best_within(
        self, budget: float, size_of: Callable[[list[np.ndarray], int], int]
    ) -> tuple[int, list[np.ndarray]] | None:
        """The bits and the lengths. `size_of` takes lengths and bits, and must not fall as they rise."""
        # The most bits first, so that they win a tie.
        plans = [(bits, self._longest_within(budget, bits, size_of)) for bits in sorted(ERRORS, reverse=True)]
        return max(((bits, plan) for bits, plan in plans if plan), key=lambda each: self._worth(*each), default=None)

    def coded(self, number: int, lengths: np.ndarray, bits: int) -> CodedRows:
        """The rows of one table. An optional one leaves out those of no length."""
        table, sample = self.tables[number], np.union1d(self.samples[number], np.argsort(-lengths, kind="stable")[:256])
        book = codebook(self._cut(table.rows.select(sample), lengths[sample]), bits)
        kept = np.flatnonzero(lengths) if table.optional else np.arange(len(lengths))
        data, scales, at = np.empty(byte_counts(lengths, bits).sum(), np.uint8), np.empty(len(kept), np.float32), 0
        for start in range(0, len(kept), size := max(SAMPLE_FLOATS // 8 // self.width, 1)):
            which = kept[start : start + size]
            part = encoded(self._cut(table.rows.select(which), lengths[which]), book)
            data[at : (at := at + len(part.data))], scales[start : start + size] = part.data, part.scales
        return CodedRows.from_flat(data, lengths[kept], _rounded(scales), book)

    def _longest_within(
        self, budget: float, bits: int, size_of: Callable[[list[np.ndarray], int], int]
    ) -> list[np.ndarray]:
        """By bisection of the price. Rows from the next longer plan then use up what is left."""
        low, high = -40.0, 5.0
        if size_of(fits := self.lengths(bits, math.exp(high)), bits) > budget:
            return []
        for _ in range(18):
            if size_of(tried := self.lengths(bits, math.exp(middle := (low + high) / 2)), bits) <= budget:
                high, fits = middle, tried
            else:
                low = middle
        extra = self.lengths(bits, math.exp(low))[0] - fits[0]
        costs = np.cumsum(byte_counts(fits[0] + extra, bits) - byte_counts(fits[0], bits))
        fits[0] = fits[0] + extra * (costs <= budget - size_of(fits, bits))
        return fits

    def _worth(self, bits: int, lengths: list[np.ndarray]) -> float:
        """The share of neighbours that the sampled words keep, plus the weighted variance that the n-grams keep."""
        rows = self._cut(self.sampled[0], lengths[0][self.samples[0]])
        found = _neighbours(encoded(rows, codebook(rows, bits)))
        kept = (found[:, :, None] == self._true_neighbours[:, None, :]).sum() / max(found.size, 1)
        parts = zip(self.tables[1:], self.spectra[1:], lengths[1:], strict=True)
        return kept + sum(table.weights @ shares_by_length(spectrum)[each] for table, spectrum, each in parts) * (
            1 - ERRORS[bits]
        )

    @cached_property
    def _true_neighbours(self) -> np.ndarray:
        return _neighbours(self.sampled[0])

    def _cut(self, rows: Rows, lengths: np.ndarray) -> RaggedRows:
        longest = int(lengths.max(initial=0))
        matrix = rows.padded(longest) if self.axes is None else rows.padded(self.width) @ self.axes[:, :longest]
        return RaggedRows.from_matrix(matrix.astype(np.float32, copy=False), lengths)

    def _spectrum(self, rows: Rows, sample: np.ndarray, limits: np.ndarray) -> np.ndarray:
        """Each dimension's variance among the unit rows that reach it."""
        matrix = self._cut(rows, limits[sample]).padded(self.width)
        matrix /= divisors(np.linalg.norm(matrix, axis=1, keepdims=True))
        counts = np.maximum(stored_mask(limits[sample], self.width).sum(axis=0), 1)
        means = matrix.sum(axis=0, dtype=np.float64) / counts
        return np.einsum("ij,ij->j", matrix, matrix, dtype=np.float64) / counts - means**2


def _neighbours(rows: Rows) -> np.ndarray:
    """The ten nearest, for rows at even steps."""
    asked, view = np.arange(0, len(rows), len(rows) // N_QUERIES + 1, dtype=np.int64), View(rows, max(rows.longest, 1))
    return nearest(view, lambda which: rows.select(asked[which]).padded(view.width), asked, 10)[0]


def _rounded(scales: np.ndarray) -> np.ndarray:
    """To so few distinct values, evenly spaced in their logarithms, that each takes one byte."""
    if not (positive := scales > 0).any():
        return scales
    logs = np.log(scales[positive].astype(np.float64))
    step = (np.ptp(logs) or 1) / (N_SCALES - 2)
    scales[positive] = np.exp(logs.min() + step * np.rint((logs - logs.min()) / step))
    return scales
