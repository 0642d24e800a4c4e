"""E[z|w] of a whole vocabulary."""

import numpy as np
from scipy.special import softmax

from .._base.settings import Objective
from .._store.rows import BATCH_FLOATS, Rows
from .energies import block_sums, blocks_in, log_tails

CONTEXT_DRAWS = 4096  # docs/dimensions.md gives the error that this leaves


def expected_dims(rows: Rows, contexts: Rows, noise: np.ndarray, objective: Objective) -> np.ndarray:
    """E[z|w] of every row, over a fixed sample of the contexts."""
    size, l2 = objective.block_size, objective.l2_penalty
    drawn, shares = _sample_contexts(noise)
    contexts = contexts.select(drawn)
    n_blocks = blocks_in(rows.lengths, objective)
    most = int(n_blocks.max())
    matrix = contexts.padded(most * size)
    tails = log_tails(contexts, most, objective).astype(np.float32)
    context_terms = -l2 * block_sums(matrix**2, objective).cumsum(axis=1) + np.log(shares)[:, None]
    blocks = np.ascontiguousarray(matrix.T).reshape(most, size, len(contexts))

    result = np.empty(len(rows))
    for count in np.unique(n_blocks):
        alike = np.flatnonzero(n_blocks == count)
        for batch in np.array_split(alike, -(-len(alike) * len(contexts) * 4 // BATCH_FLOATS)):
            words = rows.select(batch).padded(count * size).astype(np.float32)
            products = np.zeros((len(batch), len(contexts)), np.float32)
            logs = np.empty((len(batch), count + 1))
            for block in range(count):
                products += words[:, block * size : (block + 1) * size] @ blocks[block]
                logs[:, block] = _log_sum_exp(terms := products + context_terms[:, block].astype(np.float32))
            logs[:, -1] = _log_sum_exp(terms + tails[:, count])
            own_terms = -block_sums(l2 * words**2 + np.log(objective.dim_penalty), objective).cumsum(axis=1)
            logs += np.pad(own_terms, [(0, 0), (0, 1)], mode="edge")
            result[batch] = softmax(logs, axis=1) @ (size * np.arange(1, count + 2))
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
