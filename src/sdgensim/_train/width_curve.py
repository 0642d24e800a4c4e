"""How well the first d principal dimensions predict held-out text, and the width that follows from that."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_expit

from .held_out import PIECE, ranks_within
from .plan import Plan, subsampled
from .vocabulary import Vocabulary
from .weights import Weights

FEWEST_PIECES = 60  # distinct ones, below which the curve would be noise
NEGLIGIBLE_GAIN = 0.005  # nats a token, or half a percent of perplexity
BATCH, N_NEGATIVES = 512, 256  # tokens, and the contexts from which they estimate the softmax's denominator
DIMS = [1, 2, *(factor << power for power in range(12) for factor in (3, 4))]


@dataclass(frozen=True, eq=False)
class WidthCurve:
    """What held-out text showed of a model's dimensions, halfway through its first run.

    Attributes
    ----------
    dims : numpy.ndarray
        Some numbers of leading dimensions, from 1 to the width at which the model was training.
    gains : numpy.ndarray
        For each, how much better those dimensions predict a held-out token than the words' frequencies alone do. It is
        a difference of log-likelihoods, in nats.
    peak : int
        The fewest dimensions whose gain is within 0.005 nats of the highest.
    width : int
        The width at which training went on. Trimming may then have shortened every vector.
    n_tokens : float
        The size of the corpus. If updates add to it, the width may grow again.
    """

    dims: np.ndarray
    gains: np.ndarray
    peak: int
    width: int
    n_tokens: float


def measure(
    weights: Weights, plan: Plan, words: Vocabulary, sample: list[list[Any]], axes: np.ndarray
) -> WidthCurve | None:
    """The curve for the columns of `axes`, or None if the sample is too small."""
    numbers, random, width = words.key_to_index, np.random.default_rng(plan.settings.seed), len(axes)
    pieces = sorted({tuple(numbers[key] for key in piece if key in numbers) for piece in sample})
    tokens, windows = _windows(pieces, plan, random)
    if len(pieces) < FEWEST_PIECES or len(tokens) < FEWEST_PIECES:
        return None
    dims = [*(each for each in DIMS if each < width), width]
    gains = _gains(weights, plan, words, tokens, windows, axes, dims, random)
    peak, size = dims[np.argmax(gains >= gains.max() - NEGLIGIBLE_GAIN)], plan.settings.objective.block_size
    kept = max(int(plan.policy.headroom * peak) // size * size, size, plan.settings.initial_size)
    return WidthCurve(np.array(dims), gains, peak, min(kept, width), float(words.counts.sum()))


def _windows(pieces: list[tuple[int, ...]], plan: Plan, random: np.random.Generator) -> tuple[np.ndarray, Any]:
    """The tokens that subsampling leaves and that have a neighbour, and a matrix of their neighbours' weights."""
    tokens = np.array([word for piece in pieces for word in piece], np.intp)
    owners = np.repeat(np.arange(len(pieces)), [len(piece) for piece in pieces])
    kept = random.random(len(tokens)) * 2**32 <= plan.keep_chances[tokens]
    kept &= np.bincount(owners[kept], minlength=len(pieces))[owners] > 1
    tokens, owners, window = tokens[kept], owners[kept], plan.settings.window
    matrix = sparse.csr_matrix((len(tokens), len(tokens)), dtype=np.float32)
    for distance in range(1, min(window + 1, PIECE, len(tokens))):
        weight = 1 - plan.settings.shrink_windows * (distance - 1) / window
        matrix += sparse.diags(np.float32(weight) * (owners[distance:] == owners[:-distance]), distance)
    matrix += matrix.T
    return tokens, matrix


def _gains(
    weights: Weights, plan: Plan, words: Vocabulary, tokens: np.ndarray, windows: Any, axes: np.ndarray,
    dims: list[int], random: np.random.Generator,
) -> np.ndarray:  # fmt: skip
    """Compute the mean gain in log-likelihood of the held-out tokens, for each of `dims`."""
    settings, counts = plan.settings, subsampled(words.counts, plan.keep_chances).astype(float)
    means, itself = sparse.diags(1 / windows.sum(axis=1).A1) @ windows, sparse.identity(len(tokens), "f4", "csr")
    # Skip-gram's token predicts each word of its window, and CBOW's window predicts its token.
    sources, targets = (itself, means) if settings.sg else (means if settings.cbow_mean else windows, itself)

    def rotated(role: str, which: np.ndarray) -> np.ndarray:
        return weights.by_role[role].rows.select(which).padded(len(axes)) @ axes

    # The mean query only predicts the words' frequencies, and in ordered text those of the part that was trained last.
    # So the true frequencies take its place.
    queries, total = sources @ rotated("inputs", tokens), np.zeros(len(dims))
    queries -= queries.mean(axis=0)
    batches = [slice(start, start + BATCH) for start in range(0, len(tokens), BATCH)]
    if words.noise is not None:
        # log p(c|q) = log p(c) + q.c - log of the mean of exp q.k, for contexts k that are drawn by their frequency.
        total += _up_to_each(dims, queries * (targets @ rotated("contexts", tokens))).sum(axis=0, dtype=float)
        quantiles = (np.arange(N_NEGATIVES) + random.random((len(batches), N_NEGATIVES))) / N_NEGATIVES
        drawn = np.searchsorted(np.cumsum(counts)[:-1], quantiles * counts.sum())  # stratified, for less noise
        for batch, negatives in zip(batches, drawn, strict=True):
            total -= _log_mean_exp(queries[batch], rotated("contexts", negatives), dims)
    elif words.tree is not None:
        starts, nodes, codes = words.tree
        through = np.repeat(counts, np.diff(starts))
        zeros, ones = (np.bincount(nodes, through * (codes == code)) + 1e-9 for code in (0, 1))
        for batch in batches:
            pairs = targets[batch].tocoo()
            depths = starts[tokens[pairs.col] + 1] - starts[tokens[pairs.col]]
            steps = np.repeat(starts[tokens[pairs.col]], depths) + ranks_within(depths)
            distinct, places = np.unique(nodes[steps], return_inverse=True)
            products = queries[batch][np.repeat(pairs.row, depths)] * rotated("nodes", distinct)[places]
            signs, odds = 1.0 - 2 * codes[steps, None], np.log(zeros / ones)[nodes[steps], None]
            gains = log_expit(signs * (odds + _up_to_each(dims, products))) - log_expit(signs * odds)
            total += np.repeat(pairs.data, depths) @ gains
    return total / len(tokens)


def _up_to_each(dims: list[int], products: np.ndarray) -> np.ndarray:
    return np.add.reduceat(products, [0, *dims[:-1]], axis=1).cumsum(axis=1)


def _log_mean_exp(queries: np.ndarray, negatives: np.ndarray, dims: list[int]) -> np.ndarray:
    """The log of the mean of exp q.k over the negatives. It is summed over the queries, for each of `dims`."""
    scores, sums = np.zeros((len(queries), len(negatives)), np.float32), []
    for start, end in pairwise([0, *dims]):
        scores += queries[:, start:end] @ negatives[:, start:end].T
        sums.append(np.log(np.exp(scores.clip(-80, 80)).mean(axis=1)).sum(dtype=float))
    return np.array(sums)
