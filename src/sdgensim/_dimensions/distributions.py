"""Distributions over z, and their modes."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from .._base.settings import Objective
from .._search.neighbours import nearest
from .._store.rows import Rows, divisors
from .._store.view import View
from . import DimDistribution
from .energies import blocks_in, log_weights

MODE_PROMINENCE = 0.02  # a peak must stand out by this share of the highest one


class Dimensions(NamedTuple):
    """The parts of a model that decide z. Words are given by their rows."""

    inputs: Rows
    contexts: Rows
    noise: np.ndarray
    objective: Objective

    def of_word(self, word: int) -> DimDistribution:
        return self._distribution(self._joint(word).sum(axis=0))

    def of_pairs(self, word: int, others: np.ndarray) -> DimDistribution:
        """The mean of skip-gram's p(z|w,c) over some contexts."""
        query = self.inputs.row(word)
        return self._posterior(query, query**2, others)

    def of_window(self, centre: int, window: np.ndarray, mean: bool) -> DimDistribution:
        """CBOW's one z for a centre word and its window."""
        rows = self.inputs.select(window)
        matrix, pool = rows.padded(rows.longest), np.mean if mean else np.sum
        return self._posterior(pool(matrix, axis=0), pool(matrix**2, axis=0), np.array([centre]))

    def expected_product(self, word: int, other: int) -> float:
        """The sum over j of P(z >= j | word, other as its context) times the product of their inputs' entries."""
        z = self.of_pairs(word, np.array([other]))
        rows = self.inputs.select(np.array([word, other])).padded(z.dims[-1])
        products = np.cumsum(rows[0] * rows[1], dtype=float)
        return float(products[z.dims - 1] @ z.probabilities + products[-1] * z.tail)

    def context_cosine(self, word: int, other: int) -> float:
        rows = self.contexts.select(np.array([word, other]))
        return float(np.dot(*rows.padded(rows.longest) / divisors(rows.norms())[:, None]))

    def modes(self, word: int, topn: int) -> Iterator[tuple[int, float, np.ndarray]]:
        """For each peak of p(z|w): its z, its probability and its leading contexts."""
        from scipy.signal import find_peaks  # here, since its 8 MB would otherwise count against every training run

        stored = self._joint(word)[:, :-1]
        curve = stored.sum(axis=0)
        # Zeros on both sides let the first and the last block be peaks.
        peaks = find_peaks(np.pad(curve, 1), prominence=MODE_PROMINENCE * curve.max())[0] - 1
        dips = [left + int(curve[left:right].argmin()) for left, right in pairwise(peaks)]
        own_peaks = stored.argmax(axis=1)
        for peak, (start, end) in zip(peaks, pairwise([0, *dips, len(curve)]), strict=False):
            members = np.setdiff1d(np.flatnonzero((start <= own_peaks) & (own_peaks < end)), word)
            # Height above the context's own average, or else "the" would lead everywhere.
            lift = stored[members, peak] - stored[members].mean(axis=1)
            dims = (int(peak) + 1) * self.objective.block_size
            yield dims, float(curve[start:end].sum()), members[np.argsort(-lift)[:topn]]

    def neighbours(self, word: int, dims: int, topn: int) -> Iterator[tuple[int, float]]:
        """A word's neighbours with all vectors truncated to `dims`, as z truncates them."""
        view, own = View(self.inputs, self.inputs.longest).cut(dims), np.array([word], np.int64)
        [rows], [cosines] = nearest(view, lambda _: view.rows.select(own).padded(view.width), own, topn)
        return zip(rows.tolist(), cosines.tolist(), strict=True)

    def _joint(self, word: int) -> np.ndarray:
        """p(c, z|w), proportional to q(c) exp s_z: a sampled softmax learns odds against its noise q."""
        row = self.inputs.row(word).astype(float)
        weights = log_weights(row, row**2, self.contexts, blocks_in(len(row), self.objective), self.objective)
        weights -= weights.max()  # in place, as it has an entry for each word and each z
        np.exp(weights, out=weights)
        weights *= self.noise[:, None]
        return np.divide(weights, weights.sum(), out=weights)

    def _posterior(self, query: np.ndarray, squares: np.ndarray, outputs: np.ndarray) -> DimDistribution:
        """The mean of p(z|w,c) over some contexts, up to the end of the longest row."""
        contexts = self.contexts.select(outputs)
        n_blocks = blocks_in(max(len(query), contexts.longest), self.objective)
        weights = log_weights(query, squares, contexts, n_blocks, self.objective)
        return self._distribution(softmax(weights, axis=1).mean(axis=0))

    def _distribution(self, probabilities: np.ndarray) -> DimDistribution:
        dims = self.objective.block_size * np.arange(1, len(probabilities))
        return DimDistribution(dims, probabilities[:-1], float(probabilities[-1]))
