"""s_z, the unnormalised log-probability of each z, for many contexts at once."""

from typing import Any

import numpy as np

from .._base.settings import Objective
from .._store.rows import BATCH_FLOATS, Rows


def blocks_in(length: Any, objective: Objective) -> Any:
    return np.maximum(-(-length // objective.block_size), 1)


def log_weights(
    query: np.ndarray, squares: np.ndarray, contexts: Rows, n_blocks: int, objective: Objective
) -> np.ndarray:
    """s_z of one query with each context, for the first `n_blocks` values of z and then their tail lump."""
    width = n_blocks * objective.block_size
    query, squares = (np.pad(part, (0, width))[:width].astype(float) for part in (query, squares))
    result = np.empty((len(contexts), n_blocks + 1))
    for which, matrix in contexts.select(limit=width).batches():
        stored = blocks_in(matrix.shape[1], objective)  # past these, the contexts add nothing
        matrix = np.pad(matrix, [(0, 0), (0, stored * objective.block_size - matrix.shape[1])])
        terms = matrix * (query[: matrix.shape[1]] - objective.l2_penalty * matrix.astype(float))
        result[which, :stored] = block_sums(terms, objective).cumsum(axis=1)
        result[which, stored:] = result[which, stored - 1, None]
    own_terms = objective.l2_penalty * squares + np.log(objective.dim_penalty)
    result[:, :-1] -= block_sums(own_terms[None], objective).cumsum()
    result[:, -1] = result[:, -2] + _log_tails_at(contexts, n_blocks, objective)
    return result


def block_sums(matrix: np.ndarray, objective: Objective) -> np.ndarray:
    return matrix.reshape(len(matrix), -1, objective.block_size).sum(axis=2)


def log_tails(contexts: Rows, n_blocks: int, objective: Objective) -> np.ndarray:
    """Column b: log sum of exp(s_z - s_l) over z > l, for a word that ends at block b.

    Past the word's end only the context's L2 term is left, and past the context's end a geometric series.
    """
    penalty = objective.block_size * np.log(objective.dim_penalty)
    n_blocks = max(n_blocks, blocks_in(contexts.longest, objective))
    tails = np.full((len(contexts), n_blocks + 1), _geometric_tail(objective))
    if objective.l2_penalty:
        costs = objective.l2_penalty * block_sums(contexts.padded(n_blocks * objective.block_size) ** 2, objective)
        for block in reversed(range(n_blocks)):
            tails[:, block] = np.logaddexp(0, tails[:, block + 1]) - penalty - costs[:, block]
    return tails


def _log_tails_at(contexts: Rows, block: int, objective: Objective) -> np.ndarray:
    """One column of `log_tails`, with no work for the contexts that have ended by then."""
    tails = np.full(len(contexts), _geometric_tail(objective))
    if objective.l2_penalty:
        longer = np.flatnonzero(contexts.lengths > block * objective.block_size)
        count = max(BATCH_FLOATS // max(contexts.longest, 1), 1)
        for start in range(0, len(longer), count):
            batch = longer[start : start + count]
            tails[batch] = log_tails(contexts.select(batch), block, objective)[:, block]
    return tails


def _geometric_tail(objective: Objective) -> float:
    penalty = objective.block_size * np.log(objective.dim_penalty)
    return -penalty - np.log(-np.expm1(-penalty))
