"""What the vectors are drawn towards when the text says little.

For each word, one pass over the corpus pulls its rows towards two Gaussian priors. The decay
draws w and c towards zero, so that more epochs converge instead of learning the text by heart.
The tie draws w towards `ratio` times c. Being neighbours is a symmetric relation, so the two
hold much the same signal, while their noise is independent and averages out.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._kernels.pages import paged_zeros

# Tuned for score on Wikipedia.
DECAY = 10
TIE = 25  # for a word of 100 uses; it grows with their fourth root
TIE_FADING = 0.6  # with this power of the epochs, which average the noise too; it costs analogies on inflection
RATIO = 1.5  # of the sizes of w and c, as skip-gram leaves them without a tie

FULL_STRENGTH_AT = 4_000_000  # uses of all words. The whole decay would flatten a much smaller corpus.
MOST_PULLS = 64  # on one word in a pass; a more frequent word gets as many, each that much stronger

PULL = np.dtype([(name, np.float32) for name in ("chance", "input_decay", "context_decay", "tie")])


class Prior(NamedTuple):
    pulls: np.ndarray  # for each word: the chance that a use brings a pull, and that pull at a learning rate of 1
    ratio: float


def strength_for(uses: np.ndarray) -> float:
    """1, or less in a small corpus."""
    return min(uses.sum(dtype=np.float64) / FULL_STRENGTH_AT, 1) ** 0.5


def make_prior(
    uses: np.ndarray, strengths: np.ndarray, rates: np.ndarray, pooled: float, summed: float = 1, epochs: int = 1
) -> Prior:
    """`rates` are the factors on the input rows' learning rate.

    A query is the mean of `pooled` rows, or the sum of `summed`.
    """
    # Each pooled row takes the whole gradient, which makes it this many times as large, and as noisy.
    pooled_size = pooled**0.5
    decay = DECAY / pooled_size * strength_for(uses)
    tie = TIE * pooled_size * epochs**-TIE_FADING
    uses = np.maximum(uses, 1)
    n_pulls = np.minimum(uses, MOST_PULLS)
    pulls = paged_zeros(len(uses), PULL)
    pulls["chance"] = n_pulls / uses * (strengths > 0)
    pulls["context_decay"] = strengths * decay / n_pulls
    pulls["input_decay"] = pulls["context_decay"] * rates
    pulls["tie"] = strengths * tie * (uses / 100) ** 0.25 / n_pulls
    return Prior(pulls, RATIO * pooled_size / summed**0.5)
