"""How many dimensions a word uses: p(z|w), its modes and its mean."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class DimDistribution:
    """A distribution over z, the number of dimensions in use.

    Attributes
    ----------
    dims : numpy.ndarray
        The values of z up to the stored length: the multiples of `dim_step`.
    probabilities : numpy.ndarray
        The probability of each.
    tail : float
        The probability of all larger z together. With `probabilities` it sums to 1.
    """

    __module__ = "sdgensim"  # for pickles

    dims: np.ndarray
    probabilities: np.ndarray
    tail: float

    @property
    def expected(self) -> float:
        """E[z], with the tail counted one step past the stored length."""
        return float(self.dims @ self.probabilities + (self.dims[-1] + self.dims[0]) * self.tail)


@dataclass(frozen=True)
class DimMode:
    """A peak of p(z|w).

    Attributes
    ----------
    dims : int
        The z at the peak.
    probability : float
        The probability between the dips on either side of it.
    neighbours : list of (key, float)
        The word's nearest neighbours when all vectors are truncated to `dims`.
    contexts : list of key
        The context words that give the peak most of its height, among those whose own p(z|w,c) peaks there.
    """

    __module__ = "sdgensim"

    dims: int
    probability: float
    neighbours: list[tuple[Any, float]]
    contexts: list[Any]
