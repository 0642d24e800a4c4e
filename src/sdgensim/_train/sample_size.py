"""A word's subsampled count estimates how much data we have on it. But a run may have only a part of the text."""

import numpy as np


def own_counts(counts: np.ndarray, untrained: np.ndarray | None, epoch_tokens: float) -> np.ndarray:
    """The counts in this run's text: the part that no run has trained yet, or else that text's share of all."""
    share = counts * min(epoch_tokens / max(counts.sum(), 1), 1)
    return share if untrained is None else np.maximum(share, untrained)


def still_untrained(untrained: np.ndarray, epoch_tokens: float) -> np.ndarray | None:
    """What is left after a run, which may have covered only a part of the text that was counted."""
    left = 1 - epoch_tokens / max(untrained.sum(dtype=np.float64), 1)
    return untrained * np.float32(left) if left > 0.01 else None
