"""A permutation test for the distance between a word's mean contexts in two corpora. docs/methods.md has the formulas.

Only products between different blocks count, so neither sampling noise nor one document's habits add to the distance.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import comb
from scipy.stats import false_discovery_control

FALSE_DISCOVERY_RATE = 0.05
FEWEST_BLOCKS = 3  # on each side, that a word must be in to be tested
NULL_SIZE, SHUFFLES = 1_000_000, (100, 2000)  # the values in the pooled null, and the fewest and most for one word
# A word that few blocks have cannot reach a high statistic, so it would make the others' null too narrow.
STRATA = 5, 10, 15  # the numbers of blocks, on the side with fewer, at which each further null starts
STEP, N_BINS = 0.002, 50_000  # of the null's histogram; no statistic passes the root of the number of pairs of blocks


class Distances(NamedTuple):
    """How far the usage of each of some words differs between the corpora."""

    changes: np.ndarray
    statistics: np.ndarray  # the squared distance over its standard error
    least_p: np.ndarray  # the p-value of the most extreme of all splits of the word's blocks; 1 if it is not tested
    strata: np.ndarray  # which null the word is compared with

    @classmethod
    def untested(cls, n_words: int) -> "Distances":
        return cls(np.zeros(n_words), np.zeros(n_words), np.ones(n_words), np.zeros(n_words, np.intp))


def n_shuffles_for(n_words: int) -> int:
    return int(np.clip(NULL_SIZE // max(n_words, 1), *SHUFFLES))


def distances_of(
    means: np.ndarray, sizes: np.ndarray, sides: np.ndarray, n_shuffles: int, random: np.random.Generator
) -> tuple[Distances, np.ndarray]:
    """Some words' distances, and each stratum's histogram of their statistics when the blocks are shuffled.

    `means` has each word's mean context in each block, and `sizes` the number of uses behind each mean.
    """
    n_first, n_second = ((sizes[:, sides == side] > 0).sum(axis=1) for side in (0, 1))
    tested = np.minimum(n_first, n_second) >= FEWEST_BLOCKS
    means, weights = means[tested], np.sqrt(sizes[tested], dtype=np.float32)

    def mean_by(weights: np.ndarray) -> np.ndarray:
        return np.einsum("wb,wbd->wd", weights, means) / weights.sum(axis=1, keepdims=True)

    splits = np.vstack([sides, random.permuted(np.tile(sides, (n_shuffles, 1)), axis=1)])
    distances, errors = _distances(means - mean_by(weights)[:, None], weights, splits)
    statistics = distances / np.where(errors > 0, errors, np.inf)
    # |a|² + |b|² is the squared distance plus 2 a.b. The error keeps a noisy estimate from reaching the top.
    products = np.einsum("wd,wd->w", mean_by(weights * (sides == 0)), mean_by(weights * (sides == 1)))
    distance, found = distances[:, 0].clip(0), Distances.untested(len(sizes))
    found.changes[tested] = distance / np.maximum(distance + 2 * products.clip(0) + 2 * errors[:, 0], 1e-12)
    found.statistics[tested] = statistics[:, 0]
    found.least_p[tested] = 1 / comb(n_first + n_second, n_first)[tested]
    found.strata[:] = np.digitize(np.minimum(n_first, n_second), STRATA)
    bins = (found.strata[tested, None] * N_BINS + _bins(statistics[:, 1:]))[errors[:, 1:] > 0]
    return found, np.bincount(bins, minlength=(len(STRATA) + 1) * N_BINS).reshape(-1, N_BINS)


def p_values_of(found: Distances, null: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All words' p-values, and which of them pass Benjamini and Hochberg's procedure.

    One word's shuffles are too few for a false discovery rate, so `null` is the sum of all words' histograms.
    """
    as_high = 1 + np.cumsum(null[:, ::-1], axis=1)[:, ::-1]
    p_values = np.maximum(as_high[found.strata, _bins(found.statistics)] / as_high[found.strata, 0], found.least_p)
    tested, significant = found.least_p < 1, np.zeros(len(p_values), bool)
    significant[tested] = false_discovery_control(p_values[tested]) <= FALSE_DISCOVERY_RATE
    return p_values, significant


def _distances(residuals: np.ndarray, weights: np.ndarray, splits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each word and each split of the blocks, aa + bb - 2 ab and its standard error.

    aa is the weighted mean product of two blocks of the first side. If the sides do not differ, the products are
    uncorrelated and have a mean of 0, so the variance of their weighted sum is the sum of the terms' squares.
    """
    one, other = np.triu_indices(weights.shape[1], 1)
    pair_weights = weights[:, one] * weights[:, other]
    terms = pair_weights * (residuals @ residuals.transpose(0, 2, 1))[:, one, other]
    shape = len(weights), len(splits)
    distances, variances, is_defined = np.zeros(shape), np.zeros(shape), np.ones(shape, bool)
    for n_in_second, factor in enumerate((1, -2, 1)):
        pairs = (splits[:, one] + splits[:, other] == n_in_second).T.astype(np.float32)
        totals = pair_weights @ pairs
        is_defined &= totals > 0
        scale = factor / np.maximum(totals, 1)
        distances += scale * (terms @ pairs)
        variances += scale**2 * (terms**2 @ pairs)
    return distances, np.sqrt(variances) * is_defined


def _bins(statistics: np.ndarray) -> np.ndarray:
    return (statistics / STEP + N_BINS / 2).clip(0, N_BINS - 1).astype(np.intp)
