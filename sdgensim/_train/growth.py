"""When a row may grow, and what is trimmed. docs/model.md derives both.

A row stores a dimension if its effective count, times what that dimension gains a pair, comes to `min_gain`. A new
dimension takes long to show its gain, so rows grow on a forecast, and are trimmed on the measurement.
"""

import threading
from typing import NamedTuple

import numpy as np

from .._store.rows import Rows
from .plan import Plan
from .weights import Weights

USUAL_INFORMATION = 0.6  # log(1 + all covariances) at the end of a run on text; it only sizes the room for rows


class Thresholds(NamedTuple):
    counts: np.ndarray  # the effective count that a row of each length needs in order to grow
    width: int  # how many dimensions the kernels should observe
    max_length: int


class GrowthRule:
    def __init__(self, weights: Weights, plan: Plan) -> None:
        settings, self.policy = plan.settings, plan.policy
        self.stats, self.max_length = weights.covariances, weights.length_limit
        self.min_gain, self.block_size = settings.min_gain, settings.objective.block_size
        self.cost = self.policy.penalty_share * plan.dimension_cost
        self.margin, self.scale = 1 if settings.sg else self.policy.cbow_margin, plan.pooled**-self.policy.cbow_exponent
        self.scale *= self.policy.tree_scale if plan.noise is None else 1
        self._lock = threading.Lock()

    def observe(self, moments: np.ndarray) -> None:
        """Add a job's sums to the statistics. Any thread may call this and `thresholds`."""
        with self._lock:
            self.stats.add(moments, self.policy)

    def thresholds(self) -> Thresholds:
        if not self.min_gain:
            return Thresholds(np.zeros(self.max_length, np.float32), 1, self.max_length)
        with self._lock:
            width, total = self.stats.width, max(self._covariances().sum(), 0)
        gains = self.policy.forecast * np.log1p(total) / np.arange(1, width + 1) - self.cost
        counts = np.minimum(self.margin * self.min_gain / np.maximum(gains, 1e-30), 1e30).astype(np.float32)
        return Thresholds(counts[: self.max_length], width, self.max_length)

    def likely_lengths(self, rows: Rows, counts: np.ndarray) -> np.ndarray:
        """Where growth would end on ordinary text, but within four times each row's length."""
        if not self.min_gain:
            return rows.lengths
        gain = self.policy.forecast * max(np.log1p(max(self._covariances().sum(), 0)), USUAL_INFORMATION)
        last_to_pay = gain * counts / (self.margin * self.min_gain + self.cost * counts)
        lengths = -(-np.minimum(last_to_pay, 4 * rows.lengths).astype(np.int32) // self.block_size) * self.block_size
        return np.maximum(np.minimum(lengths, self.max_length), rows.lengths)

    def trimmed_lengths(self, rows: Rows, counts: np.ndarray) -> np.ndarray:
        """Each row's length up to its last block that gains `min_gain` a dimension."""
        if not self.min_gain or not len(rows):
            return rows.lengths
        size = self.block_size
        n_blocks = -(-rows.longest // size)
        covariances = np.pad(self._covariances(), (0, n_blocks * size))[: n_blocks * size]
        gains = covariances.reshape(n_blocks, size).mean(axis=1) - self.cost
        sums, weights = np.zeros((2, n_blocks))
        for which, squares in rows.block_squared_norms(size):
            sums[: squares.shape[1]] += counts[which] @ squares
            weights[: squares.shape[1]] += counts[which] @ (squares > 0)
        # A block that is smaller in this row than in the usual one adds that much less to its log-odds.
        gains_per_norm = gains * np.sqrt(weights / np.maximum(sums, 1e-30))
        lengths = np.zeros_like(rows.lengths)
        for which, squares in rows.block_squared_norms(size):
            pays = counts[which, None] * np.sqrt(squares) * gains_per_norm[: squares.shape[1]] >= self.min_gain
            lengths[which] = size * (pays * np.arange(1, squares.shape[1] + 1)).max(axis=1, initial=0)
        return np.minimum(lengths, rows.lengths)

    def _covariances(self) -> np.ndarray:
        return self.scale * self.stats.estimate(self.policy)
