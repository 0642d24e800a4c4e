"""s_z, the unnormalised log-probability of each z, for many contexts at once."""

from typing import Any

import numpy as np

from .._base.settings import Objective
from .._store.rows import Rows


def blocks_in(length: Any, objective: Objective) -> Any:
    return np.maximum(-(-length // objective.block_size), 1)


def log_weights(
    query: np.ndarray, squares: np.ndarray, contexts: Rows, n_blocks: int, objective: Objective
) -> np.ndarray:
    """s_z of one query with each context, for the first `n_blocks` values of z and then their tail lump."""
    width = n_blocks * objective.block_size
    query, squares = (np.pad(part, (0, width))[:width] for part in (query, squares))
    result = np.empty((len(contexts), n_blocks + 1))
    for which, matrix in contexts.batches(width):
        terms = matrix * query.astype(float) - objective.l2_penalty * (squares + matrix**2)
        result[which, :-1] = block_sums(terms - np.log(objective.dim_penalty), objective).cumsum(axis=1)
        result[which, -1] = result[which, -2] + log_tails(contexts.select(which), n_blocks, objective)[:, n_blocks]
    return result


def block_sums(matrix: np.ndarray, objective: Objective) -> np.ndarray:
    return matrix.reshape(len(matrix), -1, objective.block_size).sum(axis=2)


def log_tails(contexts: Rows, n_blocks: int, objective: Objective) -> np.ndarray:
    """Column b: log sum of exp(s_z - s_l) over z > l, for a word that ends at block b.

    Past the word's end only the context's L2 term is left, and past the context's end a geometric series.
    """
    penalty = objective.block_size * np.log(objective.dim_penalty)
    n_blocks = max(n_blocks, blocks_in(contexts.longest, objective))
    tails = np.full((len(contexts), n_blocks + 1), -penalty - np.log(-np.expm1(-penalty)))
    if objective.l2_penalty:
        costs = objective.l2_penalty * block_sums(contexts.padded(n_blocks * objective.block_size) ** 2, objective)
        for block in reversed(range(n_blocks)):
            tails[:, block] = np.logaddexp(0, tails[:, block + 1]) - penalty - costs[:, block]
    return tails
