"""When a row may grow, and what is trimmed.

Over true pairs, the covariance of w_j and c_j is what dimension j adds to their log-odds, and a
share of log a is what z's penalty charges for it. A row stores a dimension if the difference, times
the row's uses in one pass over the corpus, comes to `min_gain`.

A dimension that is not stored yet has no covariance, and takes a long time to find one. So rows
grow on a forecast, and are trimmed on the measurement. The forecast for dimension j is
FORECAST * log(1 + total) / j, `total` being the sum over all dimensions. That sum estimates what a
word tells about its contexts, so it levels off with training and is 0 for shuffled text. The
logarithm is for small corpora, where learning the text by heart keeps raising it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._base.settings import Settings
from .._store.rows import Rows

FORECAST = 0.36  # tuned for score and size on Wikipedia
MEMORY = 100_000  # pairs; older ones fade, as the vectors that they saw have changed
NULL_PAIRS = 200  # with no covariance, added so that a handful of real ones cannot open the gate
HEADROOM = 32  # dimensions past the longest observed pair that the gate covers


class Thresholds(NamedTuple):
    counts: np.ndarray  # by a row of each length, to grow
    width: int  # how many dimensions the kernels should observe
    max_length: int


class CovarianceStats:
    """`moments` holds, for each dimension, the recent sums of 1, w_j, c_j and w_j c_j over true pairs."""

    def __init__(self, moments: np.ndarray | None = None) -> None:
        self.moments = np.zeros((4, 0)) if moments is None else moments

    @property
    def width(self) -> int:
        return self.moments.shape[1]

    def add(self, moments: np.ndarray) -> None:
        self._widen(moments.shape[1])
        recent = self.moments[:, : moments.shape[1]]
        recent *= np.exp(moments[0] / -MEMORY)
        recent += moments
        self.cover(int(np.count_nonzero(moments[0])))

    def cover(self, length: int) -> None:
        """Make room for what rows of that length may grow into."""
        self._widen(length + HEADROOM)

    def covariances(self) -> np.ndarray:
        count, sum_w, sum_c, sum_wc = self.moments
        return (sum_wc - sum_w * sum_c / np.maximum(count, 1)) / (count + NULL_PAIRS)

    def _widen(self, width: int) -> None:
        if width > self.width:
            self.moments = np.pad(self.moments, [(0, 0), (0, width - self.width)])


def summed_moments(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Of any widths."""
    width = max(part.shape[1] for part in parts)
    return sum((np.pad(part, [(0, 0), (0, width - part.shape[1])]) for part in parts), np.zeros((4, width)))


class GrowthRule:
    def __init__(self, evidence: CovarianceStats, settings: Settings, pooled: float, ceiling: int) -> None:
        self.evidence, self.min_gain, self.ceiling = evidence, settings.min_gain, ceiling
        self.charge = settings.pricing.charged * np.log(settings.objective.dim_penalty)
        self.block_size, self.caution = settings.objective.block_size, 1 if settings.sg else settings.pricing.caution
        self.scale = pooled**-settings.pricing.dilution

    def gate(self) -> Thresholds:
        if not self.min_gain:
            return Thresholds(np.zeros(self.ceiling, np.float32), 1, self.ceiling)
        width = self.evidence.width
        gains = FORECAST * np.log1p(max(self._covariances().sum(), 0)) / np.arange(1, width + 1) - self.charge
        uses_needed = np.minimum(self.caution * self.min_gain / np.maximum(gains, 1e-30), 1e30).astype(np.float32)
        return Thresholds(uses_needed[: self.ceiling], width, self.ceiling)

    def trimmed_lengths(self, rows: Rows, uses: np.ndarray) -> np.ndarray:
        """Each row's length up to its last block that is worth `min_gain` a dimension."""
        if not self.min_gain or not len(rows):
            return rows.lengths
        size = self.block_size
        n_blocks = -(-rows.longest // size)
        covariances = np.pad(self._covariances(), (0, n_blocks * size))[: n_blocks * size]
        gains = covariances.reshape(n_blocks, size).mean(axis=1) - self.charge
        squares, weights = np.zeros((2, n_blocks))
        for which, energies in rows.block_squared_norms(size):
            squares[: energies.shape[1]] += uses[which] @ energies
            weights[: energies.shape[1]] += uses[which] @ (energies > 0)
        # A block that is smaller in this row than in the usual one adds that much less to its log-odds.
        gains_per_norm = gains * np.sqrt(weights / np.maximum(squares, 1e-30))
        lengths = np.zeros_like(rows.lengths)
        for which, energies in rows.block_squared_norms(size):
            worth = uses[which, None] * np.sqrt(energies) * gains_per_norm[: energies.shape[1]] >= self.min_gain
            lengths[which] = size * (worth * np.arange(1, energies.shape[1] + 1)).max(axis=1, initial=0)
        return np.minimum(lengths, rows.lengths)

    def _covariances(self) -> np.ndarray:
        return self.scale * self.evidence.covariances()
