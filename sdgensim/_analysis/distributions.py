"""Distributions over z, their expectations and their modes, on arrays."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import softmax

from .._base.settings import Objective
from .._store.ragged import BATCH_FLOATS, RaggedRows
from . import DimDistribution

CONTEXT_DRAWS = 4096  # for E[z] of all words; docs/dimensions.md gives the error that this leaves
MODE_PROMINENCE = 0.02  # a peak must stand out by this share of the highest one


def blocks_in(length: Any, objective: Objective) -> Any:
    return np.maximum(-(-length // objective.dim_step), 1)


def log_weights(
    query: np.ndarray, squares: np.ndarray, contexts: RaggedRows, n_blocks: int, objective: Objective
) -> np.ndarray:
    """s_z of one query with each context, for the first `n_blocks` values of z and then their tail lump."""
    width = n_blocks * objective.dim_step
    query, squares = (np.pad(part, (0, width))[:width] for part in (query, squares))
    result = np.empty((len(contexts), n_blocks + 1))
    for which, matrix in contexts.batches(width):
        terms = matrix * query.astype(float) - objective.l2_penalty * (squares + matrix**2)
        result[which, :-1] = _block_sums(terms - np.log(objective.dim_penalty), objective).cumsum(axis=1)
        result[which, -1] = result[which, -2] + _log_tails(contexts.select(which), n_blocks, objective)[:, n_blocks]
    return result


def as_distribution(probabilities: np.ndarray, objective: Objective) -> DimDistribution:
    dims = objective.dim_step * np.arange(1, len(probabilities))
    return DimDistribution(dims, probabilities[:-1], float(probabilities[-1]))


def joint(row: np.ndarray, contexts: RaggedRows, noise: np.ndarray, objective: Objective) -> np.ndarray:
    """p(c, z|w), proportional to q(c) exp s_z: a sampled softmax learns odds against its noise q."""
    weights = log_weights(row, row**2, contexts, blocks_in(len(row), objective), objective)
    weights = np.exp(weights - weights.max()) * noise[:, None]
    return weights / weights.sum()


def posterior(query: np.ndarray, squares: np.ndarray, contexts: RaggedRows, objective: Objective) -> np.ndarray:
    """The mean of p(z|w,c) over some contexts, up to the end of the longest row."""
    n_blocks = blocks_in(max(len(query), contexts.longest), objective)
    return softmax(log_weights(query, squares, contexts, n_blocks, objective), axis=1).mean(axis=0)


def modes(chances: np.ndarray, topn: int) -> Iterator[tuple[int, float, np.ndarray]]:
    """For each peak of p(z|w), given p(c, z|w): its block, its probability and its leading contexts."""
    from scipy.signal import find_peaks  # here, since its 8 MB would otherwise count against every training run

    stored = chances[:, :-1]
    curve = stored.sum(axis=0)
    # Zeros on both sides let the first and the last block be peaks.
    peaks = find_peaks(np.pad(curve, 1), prominence=MODE_PROMINENCE * curve.max())[0] - 1
    dips = [left + int(curve[left:right].argmin()) for left, right in pairwise(peaks)]
    own_peaks = stored.argmax(axis=1)
    for peak, (start, end) in zip(peaks, pairwise([0, *dips, len(curve)]), strict=False):
        members = np.flatnonzero((start <= own_peaks) & (own_peaks < end))
        # Height above the context's own average, or else "the" would lead everywhere.
        lift = stored[members, peak] - stored[members].mean(axis=1)
        yield int(peak), float(curve[start:end].sum()), members[np.argsort(-lift)[:topn]]


def expected_dims(rows: RaggedRows, contexts: RaggedRows, noise: np.ndarray, objective: Objective) -> np.ndarray:
    """E[z|w] of every row, over a fixed sample of the contexts."""
    step, l2 = objective.dim_step, objective.l2_penalty
    drawn, shares = _sample_contexts(noise)
    contexts = contexts.select(drawn)
    n_blocks = blocks_in(rows.lengths, objective)
    most = int(n_blocks.max())
    matrix = contexts.padded(most * step)
    tails = _log_tails(contexts, most, objective).astype(np.float32)
    context_terms = -l2 * _block_sums(matrix**2, objective).cumsum(axis=1) + np.log(shares)[:, None]
    blocks = np.ascontiguousarray(matrix.T).reshape(most, step, len(contexts))

    result = np.empty(len(rows))
    for count in np.unique(n_blocks):
        alike = np.flatnonzero(n_blocks == count)
        for batch in np.array_split(alike, -(-len(alike) * len(contexts) * 4 // BATCH_FLOATS)):
            words = rows.select(batch).padded(count * step).astype(np.float32)
            products = np.zeros((len(batch), len(contexts)), np.float32)
            logs = np.empty((len(batch), count + 1))
            for block in range(count):
                products += words[:, block * step : (block + 1) * step] @ blocks[block]
                logs[:, block] = _log_sum_exp(terms := products + context_terms[:, block].astype(np.float32))
            logs[:, -1] = _log_sum_exp(terms + tails[:, count])
            own_terms = -_block_sums(l2 * words**2 + np.log(objective.dim_penalty), objective).cumsum(axis=1)
            logs += np.pad(own_terms, [(0, 0), (0, 1)], mode="edge")
            result[batch] = softmax(logs, axis=1) @ (step * np.arange(1, count + 2))
    return result


def _sample_contexts(noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Contexts and their weights. Draws are evenly spaced quantiles of q, so a frequent word is never missed."""
    if len(noise) <= CONTEXT_DRAWS:
        return np.flatnonzero(noise), noise[noise > 0]
    draws = np.searchsorted(np.cumsum(noise), (np.arange(CONTEXT_DRAWS) + 0.5) / CONTEXT_DRAWS)
    drawn, counts = np.unique(draws, return_counts=True)
    return drawn, counts / CONTEXT_DRAWS


def _log_sum_exp(terms: np.ndarray) -> np.ndarray:
    """Along the rows. SciPy's, with its checks, takes several times as long, and this is the inner loop."""
    shift = terms.max(axis=1)
    return shift + np.log(np.exp(terms - shift[:, None]).sum(axis=1))


def _block_sums(matrix: np.ndarray, objective: Objective) -> np.ndarray:
    return matrix.reshape(len(matrix), -1, objective.dim_step).sum(axis=2)


def _log_tails(contexts: RaggedRows, n_blocks: int, objective: Objective) -> np.ndarray:
    """Column b: log sum of exp(s_z - s_l) over z > l, for a word that ends at block b.

    Past the word's end only the context's L2 term is left, and past the context's end a geometric series.
    """
    penalty = objective.dim_step * np.log(objective.dim_penalty)
    n_blocks = max(n_blocks, blocks_in(contexts.longest, objective))
    tails = np.full((len(contexts), n_blocks + 1), -penalty - np.log(-np.expm1(-penalty)))
    if objective.l2_penalty:
        costs = objective.l2_penalty * _block_sums(contexts.padded(n_blocks * objective.dim_step) ** 2, objective)
        for block in reversed(range(n_blocks)):
            tails[:, block] = np.logaddexp(0, tails[:, block + 1]) - penalty - costs[:, block]
    return tails
