"""Weight decay, and a penalty that ties each word's input vector w to its context vector c.

The decay makes more epochs converge instead of overfitting. The tie works because being neighbours is a symmetric
relation: w and c hold much the same signal, while their noise is independent and averages out.
"""

import numpy as np

from .._kernels.pages import paged_zeros
from .policy import Policy

PENALTY = np.dtype([(name, np.float32) for name in ("chance", "input_decay", "context_decay", "tie")])


def decay_share(counts: np.ndarray, policy: Policy) -> float:
    """Return the factor on weight decay, which is 1, or less in a short run. `counts` are those of the whole run."""
    return min(counts.sum(dtype=np.float64) / policy.full_decay_at, 1) ** 0.5


def make_penalties(
    counts: np.ndarray, strengths: np.ndarray, rates: np.ndarray, pooled: float, epochs: int, policy: Policy
) -> np.ndarray:
    """For each word, the chance that an occurrence takes a step on its penalties, and that step at a rate of 1.

    `rates` are the factors on the input rows' learning rate, and a query is the mean of `pooled` rows.
    """
    # Each pooled row takes the whole gradient, which makes it larger, so the same decay would weigh more.
    decay = policy.weight_decay / pooled**policy.pooled_exponent * decay_share(counts * epochs, policy)
    tie = policy.tie / epochs  # since more epochs average out noise too
    counts = np.maximum(counts, 1)
    n_steps = np.minimum(counts, policy.penalty_steps)
    penalties = paged_zeros(len(counts), PENALTY)
    penalties["chance"] = n_steps / counts * (strengths > 0)
    penalties["context_decay"] = strengths * decay / n_steps
    penalties["input_decay"] = penalties["context_decay"] * rates
    penalties["tie"] = strengths * tie * (counts * epochs) ** policy.tie_exponent / n_steps
    return penalties
