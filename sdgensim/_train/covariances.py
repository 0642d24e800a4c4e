"""The covariance of w_j and c_j over true pairs, which is what dimension j adds to their log-odds."""

from collections.abc import Sequence

import numpy as np

from .policy import Policy

HEADROOM = 32  # dimensions past the longest row that are observed, for rows to grow into


class CovarianceStats:
    """`moments` holds, for each dimension, the recent sums of 1, w_j, c_j and w_j c_j."""

    def __init__(self, moments: np.ndarray | None = None) -> None:
        self.moments = np.zeros((4, 0)) if moments is None else moments

    @property
    def width(self) -> int:
        return self.moments.shape[1]

    def add(self, moments: np.ndarray, policy: Policy) -> None:
        self._widen(moments.shape[1])
        recent = self.moments[:, : moments.shape[1]]
        recent *= np.exp(moments[0] / -policy.covariance_memory)
        recent += moments
        self.cover(int(np.count_nonzero(moments[0])))

    def cover(self, length: int) -> None:
        """Make room for what rows of that length may grow into."""
        self._widen(length + HEADROOM)

    def estimate(self, policy: Policy) -> np.ndarray:
        count, sum_w, sum_c, sum_wc = self.moments
        return (sum_wc - sum_w * sum_c / np.maximum(count, 1)) / (count + policy.covariance_prior)

    def _widen(self, width: int) -> None:
        if width > self.width:
            self.moments = np.pad(self.moments, [(0, 0), (0, width - self.width)])


def summed_moments(parts: Sequence[np.ndarray]) -> np.ndarray:
    """The sum of moments of any widths."""
    width = max(part.shape[1] for part in parts)
    return sum((np.pad(part, [(0, 0), (0, width - part.shape[1])]) for part in parts), np.zeros((4, width)))
