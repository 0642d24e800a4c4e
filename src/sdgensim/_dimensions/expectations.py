"""E[z|w] of a whole vocabulary.

The sum over contexts is often ruled by a few that go with the word, which a sample would miss or overweigh. So each
word's leading contexts are searched for and summed exactly, and only the rest is sampled.
"""

import numpy as np
from scipy.special import logsumexp, softmax

from .._base.settings import Objective
from .._search.neighbours import likeliest
from .._store.rows import BATCH_FLOATS, Rows
from .energies import block_sums, blocks_in, log_tails

CONTEXT_DRAWS, LEADERS = 2048, 32  # which leave an error of a few percent at most
FEWEST_SEARCHED, SEARCHED_SHARE = 1 << 15, 1 / 8  # the commonest contexts, among which leaders are looked for
LEAST_CUT = 16  # dimensions


def expected_dims(rows: Rows, contexts: Rows, noise: np.ndarray, objective: Objective) -> np.ndarray:
    """E[z|w] of every row. It is exact if there are no more contexts than draws."""
    size, n_blocks = objective.block_size, blocks_in(rows.lengths, objective)
    sums = _Sums(contexts, noise, int(n_blocks.max()), objective)
    result = np.empty(len(rows))
    for count in np.unique(n_blocks):
        alike, width = np.flatnonzero(n_blocks == count), int(count) * size
        leaders = sums.leaders_of(rows.select(alike), width)
        n_batches = -(-len(alike) * max(4 * CONTEXT_DRAWS, leaders.shape[1] * width) // BATCH_FLOATS)
        for batch in np.array_split(np.arange(len(alike)), min(n_batches, len(alike))):
            words = rows.select(alike[batch]).padded(width).astype(np.float32)
            logs = np.logaddexp(sums.exact(words, leaders[batch]), sums.sampled(words, leaders[batch]))
            own_terms = block_sums(objective.l2_penalty * words**2 + np.log(objective.dim_penalty), objective)
            logs -= np.pad(own_terms.cumsum(axis=1), [(0, 0), (0, 1)], mode="edge")
            result[alike[batch]] = softmax(logs, axis=1) @ (size * np.arange(1, count + 2))
    return result


class _Sums:
    """Logarithms of sums over contexts of q(c) exp s_z, less the word's own terms: for each z, and then the tail."""

    def __init__(self, contexts: Rows, noise: np.ndarray, most_blocks: int, objective: Objective) -> None:
        drawn, shares = _sample_contexts(noise)
        n_searched = min(max(FEWEST_SEARCHED, int(SEARCHED_SHARE * len(noise))), np.count_nonzero(noise))
        kept = np.union1d(np.argsort(-noise, kind="stable")[:n_searched], drawn)
        self.contexts, self.log_noise, self.objective = contexts.select(kept), np.log(noise[kept]), objective
        self.tails = log_tails(self.contexts, most_blocks, objective).astype(np.float32)

        self.drawn = np.searchsorted(kept, drawn)
        self.columns = np.full(len(kept), len(drawn))  # in the sample, or one past it
        self.columns[self.drawn] = np.arange(len(drawn))
        matrix = self.contexts.select(self.drawn).padded(most_blocks * objective.block_size)
        self.blocks = np.ascontiguousarray(matrix.T).reshape(most_blocks, objective.block_size, len(drawn))
        costs = objective.l2_penalty * block_sums(matrix**2, objective).cumsum(axis=1)
        self.offsets = np.ascontiguousarray((np.log(shares)[:, None] - costs).T, np.float32)

    def leaders_of(self, words: Rows, width: int) -> np.ndarray:
        """The leading contexts, in order and with repeats.

        A context can lead at some z and be far behind later, so several are tried.
        """
        cuts = [width, *(width >> halvings for halvings in range(1, (width // LEAST_CUT).bit_length()))]
        found = [
            likeliest(words.select(limit=cut), self.contexts.select(limit=cut), self.log_noise, LEADERS) for cut in cuts
        ]
        return np.sort(np.hstack(found))

    def exact(self, words: np.ndarray, leaders: np.ndarray) -> np.ndarray:
        matrix = self.contexts.select(leaders.ravel()).padded(words.shape[1])
        terms = matrix * (np.repeat(words, leaders.shape[1], axis=0) - self.objective.l2_penalty * matrix)
        logs = block_sums(terms, self.objective).cumsum(axis=1)
        logs = np.column_stack([logs, logs[:, -1] + self.tails[leaders.ravel(), logs.shape[1]]])
        offsets = np.where(np.diff(leaders, prepend=-1), self.log_noise[leaders], -np.inf)  # a repeat adds nothing
        return logsumexp(logs.reshape(*leaders.shape, -1) + offsets[..., None].astype(np.float32), axis=1)

    def sampled(self, words: np.ndarray, leaders: np.ndarray) -> np.ndarray:
        """Estimate the sums over all contexts but the leaders, from the sampled ones."""
        products = np.zeros((len(words), len(self.drawn) + 1), np.float32)
        np.put_along_axis(products, self.columns[leaders], -1e30, axis=1)
        products, logs = products[:, :-1].copy(), []
        for block, part in enumerate(np.split(words, words.shape[1] // self.objective.block_size, axis=1)):
            products += part @ self.blocks[block]
            logs.append(_log_sum_exp(terms := products + self.offsets[block]))
        return np.column_stack([*logs, _log_sum_exp(terms + self.tails[self.drawn, len(logs)])]).astype(float)


def _sample_contexts(noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Contexts and their weights. Draws are evenly spaced quantiles of q, so a frequent word is never missed."""
    if len(noise) <= CONTEXT_DRAWS:
        return np.flatnonzero(noise), noise[noise > 0]
    draws = np.searchsorted(np.cumsum(noise), (np.arange(CONTEXT_DRAWS) + 0.5) / CONTEXT_DRAWS)
    drawn, counts = np.unique(draws, return_counts=True)
    return drawn, counts / CONTEXT_DRAWS


def _log_sum_exp(terms: np.ndarray) -> np.ndarray:
    """Compute log-sum-exp along the rows. This is the inner loop, and SciPy's takes several times as long."""
    shift = terms.max(axis=1)
    return shift + np.log(np.exp(terms - shift[:, None]).sum(axis=1))
