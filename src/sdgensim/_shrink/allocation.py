"""Sharing out a budget among rows, as lengths and bits. docs/methods.md has the method."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .._store.coded import byte_counts
from .._store.rows import Rows, divisors, stored_mask

# Tuned on gensim's CBOW and on ours, for the score, for twins and for neighbours.
WORD_POWER = 0.65  # a word weighs its count to this power if there is no room, and all weigh alike if all fit
CUT_BIAS = 0.5  # the cost of the norm that a cut takes, since short rows find each other and miss long ones

LEVELS = 8  # of weight, for each doubling
FAINT = 0.01  # the share of a row's squared norm that lies past its reach
SAMPLE_FLOATS = 1 << 23


class Allocation(NamedTuple):
    lengths: np.ndarray
    bits: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        """The sizes of the rows, in bytes."""
        return byte_counts(self.lengths, self.bits)


class Allocator:
    """Chooses each row's length and number of bits.

    A row takes the choice that minimises its weighted loss plus a price for each byte.
    Rows of like weight and reach choose together. `errors` has the squared error that each number of bits leaves of a
    variance of 1. With a `key_size`, a row may be left out, which saves that many bytes more.
    """

    def __init__(
        self,
        weights: np.ndarray,
        limits: np.ndarray,
        reaches: np.ndarray,
        spectrum: np.ndarray,
        errors: Mapping[int, float],
        block: int,
        key_size: int = 0,
    ) -> None:
        self.limits, self.block, width = limits, block, len(spectrum)
        levels = np.floor(-LEVELS * np.log2(np.maximum(weights / weights.max(), 1e-9))).astype(np.int64)
        _, first, self._group_of = np.unique(levels * (width + 1) + reaches, return_index=True, return_inverse=True)
        choices = np.append(np.arange(0 if key_size else block, width, block), width)
        self._lengths, self._bits = np.repeat(choices, len(errors)), np.tile(list(errors), len(choices))

        def kept(values: np.ndarray) -> np.ndarray:
            """For each group and choice, its share of these values, of which each dimension has one."""
            sums = np.append(0, np.cumsum(values))
            within_reach = np.minimum(sums[self._lengths] / divisors(sums[reaches[first], None]), 1)
            return (1 - FAINT) * within_reach + FAINT * self._lengths / width

        # A dimension adds the square of its variance to the variance of the cosines.
        worth = kept(spectrum**2) * (1 - np.tile(list(errors.values()), len(choices))) + CUT_BIAS * kept(spectrum)
        self._worth = worth * (np.bincount(self._group_of, weights) / np.bincount(self._group_of))[:, None]
        self._sizes = byte_counts(self._lengths, self._bits) + key_size * (self._lengths > 0)

    def at(self, price: float) -> Allocation:
        chosen = (self._worth - price * self._sizes).argmax(axis=1)[self._group_of]
        return Allocation(np.minimum(self._lengths[chosen], self.limits), self._bits[chosen])


def allocate(
    allocators: Sequence[Allocator], budget: float, size_of: Callable[[Sequence[Allocation]], float]
) -> list[Allocation]:
    """Find the plan that fits by bisection of the price, or the smallest plan if none fits.

    The first allocator's rows use up what is left.
    """
    low, high = -60.0, 20.0
    fits = [each.at(math.exp(high)) for each in allocators]
    for _ in range(20):
        tried = [each.at(math.exp((low + high) / 2)) for each in allocators]
        if size_of(tried) <= budget:
            high, fits = (low + high) / 2, tried
        else:
            low = (low + high) / 2
    (lengths, bits), larger, spare = fits[0], allocators[0].at(math.exp(low)), budget - size_of(fits)
    spent = np.append(0, np.cumsum(larger.sizes - fits[0].sizes))
    n_rows = np.count_nonzero(np.maximum.accumulate(spent[1:]) <= spare)
    lengths[:n_rows], bits[:n_rows] = larger.lengths[:n_rows], larger.bits[:n_rows]
    if spare > 0 and n_rows < len(lengths):
        n_blocks = int((spare - spent[n_rows]) * 8 / bits[n_rows] / allocators[0].block)
        lengths[n_rows] = min(lengths[n_rows] + n_blocks * allocators[0].block, allocators[0].limits[n_rows])
    return fits


def word_weights(shares: np.ndarray, room: float) -> np.ndarray:
    """Weigh the words, with a sum of 1. `room` is the share of the words' entries that could be kept."""
    weights = shares ** (WORD_POWER * (1 - min(room, 1)))
    return weights / weights.sum()


def sample_of(lengths: np.ndarray, weights: np.ndarray, width: int) -> np.ndarray:
    """Rows at even steps of the cumulative weight, and the longest."""
    if len(lengths) <= (size := max(SAMPLE_FLOATS // max(width, 1), 1024)):
        return np.arange(len(lengths))
    steps = np.searchsorted(np.cumsum(weights), (np.arange(size) + 0.5) / size * weights.sum())
    return np.union1d(steps, [lengths.argmax(), weights.argmax()])


def spectrum_of(rows: Rows, width: int) -> np.ndarray:
    """Each dimension's variance among the unit rows that reach it."""
    matrix = rows.padded(width).astype(np.float32, copy=False)
    matrix /= divisors(np.linalg.norm(matrix, axis=1, keepdims=True))
    counts = np.maximum(stored_mask(rows.lengths, width).sum(axis=0), 1)
    means = matrix.sum(axis=0, dtype=np.float64) / counts
    return np.maximum(np.einsum("ij,ij->j", matrix, matrix, dtype=np.float64) / counts - means**2, 0)


def reaches_of(rows: Rows, block: int) -> np.ndarray:
    """Find each row's reach: the length that holds all but `FAINT` of its squared norm."""
    return rows.lengths_keeping(1 - FAINT, block)
