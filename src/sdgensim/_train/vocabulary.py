"""What training needs to know of the words."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

ALWAYS_KEPT = 2**32 - 1  # as a chance of surviving subsampling


class Tree(NamedTuple):
    """The tree of the hierarchical softmax.

    Word i's path from the root is `nodes[starts[i] : starts[i + 1]]`, and likewise its `codes`.
    """

    starts: np.ndarray
    nodes: np.ndarray
    codes: np.ndarray

    @classmethod
    def from_paths(cls, points: np.ndarray, codes: np.ndarray) -> Tree:
        """Make the tree from each word's own arrays of nodes and of codes."""
        starts = np.cumsum([0, *map(len, points)], dtype=np.int64)
        tree = cls(starts, np.concatenate(list(points)).astype(np.int32), np.concatenate(list(codes)).astype(np.uint8))
        if len(tree.codes) != len(tree.nodes) or ((tree.nodes < 0) | (tree.nodes >= len(points))).any():
            raise ValueError("the Huffman tree does not fit the vocabulary; call create_binary_tree()")
        return tree


class Vocabulary(NamedTuple):
    """What training needs to know of the words. The arrays have an entry for each, in the order of the rows."""

    key_to_index: dict[Any, int]
    counts: np.ndarray
    keep_chances: np.ndarray  # in 2**32, of surviving subsampling
    noise: np.ndarray | None  # the chance of being drawn as a negative
    regularized: np.ndarray  # false where the user has stored the row
    locks: np.ndarray = np.ones(1)  # gensim's `vectors_lockf`: one factor for all words, or one for each
    tree: Tree | None = None
    own_locks: np.ndarray = np.ones(1)  # fastText's `vectors_vocab_lockf`, likewise
    repetition: float = 1  # how often the corpus repeats itself
    untrained: np.ndarray | None = None  # the part of `counts` whose text no run has trained yet
    was_trained: bool = False


def cumulative_noise(counts: np.ndarray, exponent: float, domain: int = 2**31 - 1) -> np.ndarray:
    """gensim's `cum_table`. A word that was never counted counts once."""
    # In logarithms, so that no exponent overflows.
    shares = softmax(exponent * np.log(np.where(counts > 0, counts, 1))) if len(counts) else counts
    return np.round(np.cumsum(shares) * domain).astype(np.uint32)


def noise_shares(cumulative: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """The share of the negative samples that some words have, or that all have."""
    rows = np.arange(len(cumulative)) if rows is None else rows
    steps = cumulative[rows].astype(np.float64) - np.where(rows > 0, cumulative[rows - 1], 0)
    if not (steps >= 0).all() or not 0 < cumulative[-1] < np.inf:
        raise ValueError("`cum_table` must rise from word to word; call make_cum_table()")
    return steps / cumulative[-1]
