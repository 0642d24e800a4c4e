"""When a row may grow, and what is trimmed.

Over true pairs, the covariance of w_j and c_j is what dimension j adds to their log-odds, and
log a is what the prior on z charges for it. A row stores a dimension if the difference, times
the row's uses in one pass over the corpus, comes to `min_gain`.

A dimension that is not stored yet has no covariance, and takes a long time to find one. So rows
grow on a forecast, and are trimmed on the measurement. The forecast for dimension j is
FORECAST * log(1 + total) / j, `total` being the sum over all dimensions. That sum estimates what a
word tells about its contexts, so it levels off with training and is 0 for shuffled text. The
logarithm is for small corpora, where learning the text by heart keeps raising it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._store.ragged import RaggedRows

FORECAST = 0.36  # tuned for score and size on Wikipedia
DILUTION = 0.6  # vectors make up for being averaged n at a time; n to this power of that is not counted
MEMORY = 100_000  # pairs; older ones fade, as the vectors that they saw have changed
DOUBT = 200  # pairs with no covariance, added so that a handful of real ones cannot open the gate
HEADROOM = 32  # dimensions past the longest observed pair that the gate covers


class Gate(NamedTuple):
    uses_needed: np.ndarray  # by a row of each length, to grow
    width: int  # how many dimensions the kernels should observe
    ceiling: int


class GrowthRule:
    """`moments` holds, for each dimension, the recent sums of 1, w_j, c_j and w_j c_j over true pairs."""

    def __init__(
        self, moments: np.ndarray, *, dim_penalty: float, min_gain: float, pooled: float, ceiling: int, longest: int
    ) -> None:
        self.moments, self.charge, self.min_gain, self.ceiling = moments, np.log(dim_penalty), min_gain, ceiling
        self.scale = pooled**-DILUTION
        self._widen(longest)

    def observe(self, moments: np.ndarray) -> None:
        recent = self.moments[:, : moments.shape[1]]
        recent *= np.exp(moments[0] / -MEMORY)
        recent += moments
        self._widen(int(np.count_nonzero(moments[0])))

    def gate(self) -> Gate:
        if not self.min_gain:
            return Gate(np.zeros(self.ceiling, np.float32), 1, self.ceiling)
        width = self.moments.shape[1]
        gains = FORECAST * np.log1p(max(self._covariances().sum(), 0)) / np.arange(1, width + 1) - self.charge
        uses_needed = np.minimum(self.min_gain / np.maximum(gains, 1e-30), 1e30).astype(np.float32)
        return Gate(uses_needed[: self.ceiling], width, self.ceiling)

    def trimmed_lengths(self, rows: RaggedRows, uses: np.ndarray, dim_step: int) -> np.ndarray:
        """Each row's length up to its last block that is worth `min_gain` a dimension."""
        if not self.min_gain:
            return rows.lengths
        n_blocks = -(-rows.longest // dim_step)
        covariances = np.pad(self._covariances(), (0, n_blocks * dim_step))[: n_blocks * dim_step]
        gains = covariances.reshape(n_blocks, dim_step).mean(axis=1) - self.charge
        squares, weights = np.zeros((2, n_blocks))
        for which, energies in rows.block_energies(dim_step):
            squares[: energies.shape[1]] += uses[which] @ energies
            weights[: energies.shape[1]] += uses[which] @ (energies > 0)
        # A block that is smaller in this row than in the usual one adds that much less to its log-odds.
        gains_per_norm = gains * np.sqrt(weights / np.maximum(squares, 1e-30))
        lengths = np.zeros_like(rows.lengths)
        for which, energies in rows.block_energies(dim_step):
            worth = uses[which, None] * np.sqrt(energies) * gains_per_norm[: energies.shape[1]] >= self.min_gain
            lengths[which] = dim_step * (worth * np.arange(1, energies.shape[1] + 1)).max(axis=1, initial=0)
        return np.minimum(lengths, rows.lengths)

    def _covariances(self) -> np.ndarray:
        count, sum_w, sum_c, sum_wc = self.moments
        return self.scale * (sum_wc - sum_w * sum_c / np.maximum(count, 1)) / (count + DOUBT)

    def _widen(self, longest: int) -> None:
        missing = longest + HEADROOM - self.moments.shape[1]
        if missing > 0:
            self.moments = np.pad(self.moments, [(0, 0), (0, missing)])
