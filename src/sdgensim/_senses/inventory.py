"""The senses of all words as arrays, and what follows from them: vectors, and the senses of a text's tokens."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._encode.pooling import unit_rows
from .._store.ragged import RaggedRows
from .._store.view import View
from .._uses.contexts import ContextSpace
from .._uses.sampling import WINDOW

CONTEXT_GAIN = 0.3  # how far a token's vector moves from its word's towards its senses'
PIECE_TOKENS = 2048
SHARPNESS = 10  # of the softmax over a token's senses


class Inventory(NamedTuple):
    """The senses of all words.

    Word i has the senses `starts[i] : starts[i + 1]`, the commonest first. Words are given by their rows.
    """

    space: ContextSpace
    starts: np.ndarray
    shares: np.ndarray
    centres: np.ndarray  # each sense's mean context, as float16
    regression: np.ndarray  # from a word's mean context to its vector
    typical: np.ndarray  # for each sense, its typical context words, and then -1
    examples: np.ndarray  # for each sense, a use, with -1 outside the stretch of known words

    def senses_of(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The senses of some words, end to end, and for each its word's place among them."""
        sizes = self.starts[words + 1] - self.starts[words]
        owners = np.repeat(np.arange(len(words)), sizes)
        return (self.starts[words] - (np.cumsum(sizes) - sizes))[owners] + np.arange(len(owners)), owners

    def sense_rows(self, view: View, words: np.ndarray) -> RaggedRows:
        """Compute the vectors of some words' senses, each as long as its word's vector."""
        senses, owners = self.senses_of(words)
        centres, rows = self.centres[senses].astype(np.float32), view.rows.select(words[owners])
        shifts = centres - _sums_by_owner(self.shares[senses, None] * centres, owners)[owners]
        return RaggedRows.from_matrix(rows.padded(view.width) + shifts @ self.regression, rows.lengths)

    def posteriors(self, view: View, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For the senses of a sentence's known tokens: their numbers, their tokens' places, and their probabilities."""
        known = np.flatnonzero(tokens >= 0)
        terms = np.zeros((len(tokens), self.centres.shape[1]))
        terms[known] = self.space.terms(view.rows, tokens[known])
        contexts, padded = np.zeros_like(terms), np.pad(terms, [(WINDOW, WINDOW), (0, 0)])
        for at, others in enumerate(np.lib.stride_tricks.sliding_window_view(np.pad(tokens, WINDOW), len(tokens))):
            contexts += padded[at : at + len(tokens)] * (others != tokens)[:, None]
        senses, owners = self.senses_of(tokens[known])
        centres, contexts = unit_rows(self.centres[senses].astype(np.float32)), unit_rows(contexts)[known[owners]]
        # With no context to go by, the shares decide.
        odds = np.where(contexts.any(axis=1), np.exp(SHARPNESS * (centres * contexts).sum(axis=1)), self.shares[senses])
        return senses, known[owners], odds / _sums_by_owner(odds, owners)[owners]

    def disambiguated(self, view: View, tokens: np.ndarray) -> np.ndarray:
        senses, places, chances = self.posteriors(view, tokens)
        order = np.lexsort((-chances, places))
        best = order[np.flatnonzero(np.diff(places, prepend=-1))]
        result = np.full(len(tokens), -1)
        result[places[best]] = senses[best] - self.starts[tokens[places[best]]]
        return result

    def in_context(self, view: View, tokens: np.ndarray) -> np.ndarray:
        senses, places, chances = self.posteriors(view, tokens)
        known, owners = np.unique(places, return_inverse=True)
        shifts = _sums_by_owner((chances - self.shares[senses])[:, None] * self.centres[senses], owners)
        result = view.reader.matrix(tokens.astype(np.int64), view.width, False).astype(np.float32)
        result[known] += CONTEXT_GAIN * shifts @ self.regression
        return result


def in_pieces(function: Callable[[np.ndarray], np.ndarray], tokens: np.ndarray) -> np.ndarray:
    """A long text's result for each token, with little memory beyond that. A piece has the windows of its ends."""
    parts = []
    for start in range(0, len(tokens) or 1, PIECE_TOKENS):
        first = max(start - WINDOW, 0)
        parts.append(function(tokens[first : start + PIECE_TOKENS + WINDOW])[start - first :][:PIECE_TOKENS])
    return np.concatenate(parts)


def _sums_by_owner(values: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Sum the values that have the same owner. `owners` count up from 0, and skip none."""
    return np.add.reduceat(values, np.flatnonzero(np.diff(owners, prepend=-1))) if len(owners) else values
