"""Choosing the text that a first run holds out. A piece's own words decide, so every epoch and replica agree."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from .policy import Policy

PIECE = 16  # tokens; a longer sentence is several, so that the sample comes from all over the corpus
GOLDEN = np.uint32(0x9E3779B1)  # 2**32 over the golden ratio, as in Knuth's multiplicative hash


def held_out_share(counts: np.ndarray, policy: Policy) -> float:
    most_share, most_tokens = policy.held_out
    return min(most_share, most_tokens / max(float(counts.sum()), 1))


def split_off(words: np.ndarray, share: float) -> np.ndarray:
    """Take about that share of the pieces out of some encoded sentences, and return them as sentences."""
    ends = np.flatnonzero(words < 0)
    lengths = np.diff(ends, prepend=-1) - 1
    n_pieces = -(-lengths // PIECE)
    if not n_pieces.any():
        return words[:0]
    starts = np.repeat(ends - lengths, n_pieces) + PIECE * ranks_within(n_pieces)
    sizes = np.minimum(np.repeat(ends, n_pieces) - starts, PIECE)
    # A sum does not depend on the order, which users shuffle in baskets. The -1 that ends a sentence adds 0.
    hashes = _mixed(np.add.reduceat(_mixed((words + 1).view(np.uint32)), starts, dtype=np.uint32))
    chosen = hashes < share * 2**32
    sizes = sizes[chosen]
    places = np.repeat(starts[chosen], sizes) + ranks_within(sizes)
    sample = np.insert(words[places], np.cumsum(sizes), -1)
    words[places] = -1
    return sample


def as_sentences(samples: Iterable[np.ndarray], key_to_index: dict[Any, int]) -> list[list[Any]]:
    """The samples as sentences, with keys in place of their numbers, which a callback may change."""
    keys, words = {number: key for key, number in key_to_index.items()}, np.concatenate([[-1], *samples])
    numbers, ends = words.tolist(), np.flatnonzero(words < 0).tolist()
    return [[keys[number] for number in numbers[start + 1 : end]] for start, end in pairwise(ends)]


def ranks_within(sizes: np.ndarray) -> np.ndarray:
    """0 to n - 1 for each size n, end to end."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def _mixed(numbers: np.ndarray) -> np.ndarray:
    numbers = numbers * GOLDEN
    return (numbers ^ numbers >> 15) * GOLDEN
