"""How much a word's uses count for. They stand for the evidence about it, which is not always the same thing."""

import numpy as np

# In natural text of any size, the median word is used under three times as often as the rarest one that is kept.
TYPICAL_MEDIAN = 3
LEAST_CUT_OFF = 5  # gensim's `min_count`; a lower one says nothing about the text
LEAST_KNOWN_SHARE = 0.95
REPETITION_POWER = 1.25  # tuned on walks over a graph
MOST_REPETITION = 40  # so that a closed catalogue with a great deal of evidence still gains from it

SMALL_VOCABULARY = 10_000  # words, whose vectors take a few MB at any length
MOST_DISCOUNT = 5


def own_counts(counts: np.ndarray, untrained: np.ndarray | None, pass_tokens: float) -> np.ndarray:
    """The counts of a run's own text, whose passes have `pass_tokens` each.

    They are the part of `counts` that no run has met yet, or else that text's share of all of them.
    """
    share = counts * min(pass_tokens / max(counts.sum(), 1), 1)
    return share if untrained is None else np.maximum(share, untrained)


def still_untrained(untrained: np.ndarray, pass_tokens: float) -> np.ndarray | None:
    """What is left after a run, which may have covered only a part of the text that was counted."""
    left = 1 - pass_tokens / max(untrained.sum(dtype=np.float64), 1)
    return untrained * np.float32(left) if left > 0.01 else None


def repetition(uses: np.ndarray, min_count: float, known_share: float) -> float:
    """How often a corpus goes over the same ground, as walks over a graph do. It shows in the want of rare words.

    `known_share` of its tokens are in the vocabulary.
    """
    if known_share < LEAST_KNOWN_SHARE:  # it has rare words, which a rule has dropped
        return 1
    excess = float(np.median(uses)) / (TYPICAL_MEDIAN * max(min_count, LEAST_CUT_OFF))
    return min(max(excess, 1) ** REPETITION_POWER, MOST_REPETITION)


def discount(n_words: int) -> float:
    """By how much a dimension is cheaper in a model so small that its size hardly matters."""
    return float(np.clip(SMALL_VOCABULARY / n_words, 1, MOST_DISCOUNT))
