"""When a row may grow, and what is trimmed."""

from __future__ import annotations

import os
from typing import NamedTuple

import numpy as np

from ._store import RaggedRows

SPAN = int(os.environ.get("SPAN", 24))
MEMORY = float(os.environ.get("MEMORY", 100_000))
PRIOR = float(os.environ.get("PRIOR", 200))
TRIM = float(os.environ.get("TRIM", 0))


class Gate(NamedTuple):
    uses_needed: np.ndarray  # by a row of each length, to grow
    width: int  # how many dimensions the kernels should observe
    ceiling: int


class GrowthRule:
    def __init__(self, moments: np.ndarray, dim_penalty: float, min_gain: float, ceiling: int, longest: int) -> None:
        self.moments, self.dim_penalty, self.min_gain, self.ceiling = moments, dim_penalty, min_gain, ceiling
        self._widen(longest)

    def _widen(self, longest: int) -> None:
        missing = longest + SPAN - self.moments.shape[1]
        if missing > 0:
            self.moments = np.pad(self.moments, [(0, 0), (0, missing)])

    def observe(self, moments: np.ndarray) -> None:
        recent = self.moments[:, : moments.shape[1]]
        recent *= np.exp(moments[0] / -MEMORY)
        recent += moments
        self._widen(int(np.count_nonzero(moments[0])))

    def covariances(self) -> np.ndarray:
        count, sum_w, sum_c, sum_wc = self.moments
        return (sum_wc - sum_w * sum_c / np.maximum(count, 1)) / (count + PRIOR)

    def gate(self) -> Gate:
        if not self.min_gain:
            return Gate(np.zeros(self.ceiling, np.float32), 1, self.ceiling)
        width = self.moments.shape[1]
        sums = np.convolve(self.covariances(), np.ones(SPAN))[:width]
        gains = sums / np.minimum(np.arange(1, width + 1), SPAN) - np.log(self.dim_penalty)
        uses_needed = np.zeros(width + 1, np.float32)
        uses_needed[1:] = np.minimum(self.min_gain / np.maximum(gains, 1e-30), 1e30)
        return Gate(uses_needed[: self.ceiling], width, self.ceiling)

    def trimmed_lengths(self, rows: RaggedRows, uses: np.ndarray, dim_step: int) -> np.ndarray:
        return rows.lengths
