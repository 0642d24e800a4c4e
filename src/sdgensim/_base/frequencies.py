"""How common words are, as far as their counts or their order can tell."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

ZIPF_OFFSET = 2.7  # Mandelbrot's, for English
RAREST = 5  # the usual `min_count`
SAMPLED_KEYS, FEWEST_KEYS = 64, 10  # so many are in order by chance once in 3.6 million times


def falling_counts(n_keys: int) -> np.ndarray:
    """What gensim makes up for keys without counts, so that an export keeps their order."""
    return np.arange(n_keys, 0, -1)


def word_counts(keys: Sequence[Any], counts: np.ndarray | None) -> np.ndarray:
    """Each word's count.

    Without real counts, Zipf's law gives them from the ranks. In alphabetical order, all are equal.
    """
    known = np.zeros(0) if counts is None else np.resize(counts, len(keys)).astype(np.float64)
    known = np.where(np.isfinite(known) & (known > 0), known, 0)
    if 2 * np.count_nonzero(np.diff(known) == -1) > np.count_nonzero(known) or not known.any():  # they are made up
        by_rank = RAREST * (len(keys) + ZIPF_OFFSET) / (np.arange(1, len(keys) + 1) + ZIPF_OFFSET)
        return np.full(len(keys), by_rank.mean()) if is_alphabetical(keys) else by_rank
    return np.where(known > 0, known, known[known > 0].min())


def word_shares(keys: Sequence[Any], counts: np.ndarray | None) -> np.ndarray:
    """Each word's share of the corpus."""
    return (known := word_counts(keys, counts)) / known.sum()


def is_alphabetical(keys: Sequence[Any]) -> bool:
    """Whether the keys are sorted.

    That may be by code points, or as a dictionary sorts, whatever the case and the punctuation.
    """
    sample = [key for key in keys[:: len(keys) // SAMPLED_KEYS + 1] if isinstance(key, str)]
    letters = [re.sub(r"[\W_]", "", key.casefold()) for key in sample if key.isascii()]
    folded = [key.casefold() for key in sample]
    return any(len(each) >= FEWEST_KEYS and each == sorted(each) for each in (sample, folded, letters))
