"""What the vectors are drawn towards when the text says little.

For each word, one pass over the corpus takes a gradient step on two Gaussian priors. The decay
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
RATIO = 1.5  # of the sizes of w and c, as skip-gram leaves them without a tie

FULL_STRENGTH_AT = 4_000_000  # uses of all words. The whole decay would flatten a much smaller corpus.
MOST_STEPS = 64  # for one word in a pass; a more frequent word takes as many, each that much longer

PULL = np.dtype([(name, np.float32) for name in ("chance", "input_decay", "context_decay", "tie")])


class Prior(NamedTuple):
    pulls: np.ndarray  # for each word: the chance that a use takes a step, and that step at a learning rate of 1
    ratio: float


def make_prior(uses: np.ndarray, strengths: np.ndarray, rates: np.ndarray, pooled: float) -> Prior:
    """`rates` are the factors on the input rows' learning rate, and a query is the mean of `pooled` rows."""
    # Each pooled row takes the whole step, which makes it this many times as large, and as noisy.
    swelling = pooled**0.5
    decay = DECAY / swelling * min(uses.sum(dtype=np.float64) / FULL_STRENGTH_AT, 1) ** 0.5
    uses = np.maximum(uses, 1)
    steps = np.minimum(uses, MOST_STEPS)
    pulls = paged_zeros(len(uses), PULL)
    pulls["chance"] = steps / uses * (strengths > 0)
    pulls["context_decay"] = strengths * decay / steps
    pulls["input_decay"] = pulls["context_decay"] * rates
    pulls["tie"] = strengths * TIE * swelling * (uses / 100) ** 0.25 / steps
    return Prior(pulls, RATIO * swelling)
