"""The methods of `SDWord2Vec` that show how words use their dimensions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._analysis import DimDistribution, DimMode
from .._analysis import distributions as _analysis
from .._base.settings import Objective, check
from .._store.ragged import RaggedRows
from .._train.plan import noise_weights
from ..keyedvectors import KEY_TYPES, SDKeyedVectors


class DimensionMethods:
    wv: SDKeyedVectors
    sg: int
    cbow_mean: int
    cum_table: Any
    _contexts: RaggedRows | None

    @property
    def _objective(self) -> Objective:
        raise NotImplementedError

    def dim_distribution(self, word: Any, context: Any = None) -> DimDistribution:
        """How many dimensions a word uses: p(z|w), or p(z|w,c) in a context.

        `context` is a word, or a sentence as a list of words; unknown ones and `word` itself are left
        out of a sentence. Skip-gram gives each pair its own z, so a sentence's result is the mean over
        its words. CBOW has one z for a centre word and its window, and the context is that window.
        """
        if context is None:
            return _analysis.as_distribution(self._joint(word).sum(axis=0), self._objective)
        contexts, index = self._context_rows(), self.wv.get_index(word)
        others = self._known_context(context, index)
        if self.sg:
            query = self.wv._rows.row(index)
            squares, outputs = query**2, others
        else:
            window = self.wv._rows.select(others)
            matrix, pool = window.padded(window.longest), np.mean if self.cbow_mean else np.sum
            query, squares, outputs = pool(matrix, axis=0), pool(matrix**2, axis=0), np.array([index])
        chances = _analysis.posterior(query, squares, contexts.select(outputs), self._objective)
        return _analysis.as_distribution(chances, self._objective)

    def expected_dims(self, word: Any = None) -> Any:
        """E[z] under p(z|w): exactly for one word, or by default for every word, in index order.

        For all words of a large vocabulary the contexts are sampled, the same ones each time. With the
        defaults that is good to about 2%; with `from_paper` CBOW, frequent words can be far off.
        """
        if word is not None:
            return self.dim_distribution(word).expected
        contexts = self._context_rows()
        return _analysis.expected_dims(self.wv._rows, contexts, noise_weights(self.cum_table), self._objective)

    def dim_modes(self, word: Any, topn: int = 5) -> list[DimMode]:
        """The peaks of p(z|w) within the stored length, in order, each with `topn` neighbours and contexts."""
        check(topn=topn)
        found = []
        for block, probability, contexts in _analysis.modes(self._joint(word), topn):
            dims = (block + 1) * self._objective.dim_step
            neighbours = self.wv.most_similar([word], topn=topn, dims=dims)
            found.append(DimMode(dims, probability, neighbours, [self.wv.index_to_key[row] for row in contexts]))
        return found

    def dim_table(self) -> dict[str, Any]:
        """Columns `word`, `count`, `length` and `expected_dims`, as `pandas.DataFrame` takes them."""
        expected = self.expected_dims()
        return {
            "word": list(self.wv.index_to_key),
            "count": self.wv.expandos["count"].copy(),
            "length": self.wv.lengths.copy(),
            "expected_dims": expected,
        }

    def _joint(self, word: Any) -> np.ndarray:
        contexts, row = self._context_rows(), self.wv.get_vector(word, padded=False)
        return _analysis.joint(row.astype(float), contexts, noise_weights(self.cum_table), self._objective)

    def _context_rows(self) -> RaggedRows:
        if self._contexts is None or not 0 < len(self._contexts) == len(self.wv):
            raise RuntimeError(
                "p(z|w) needs a context vector for every word: train with `negative` above 0, and after adding "
                "vectors call build_vocab(corpus, update=True)"
            )
        return self._contexts

    def _known_context(self, context: Any, word_index: int) -> np.ndarray:
        if isinstance(context, str) and context not in self.wv and len(context.split()) > 1:
            context = context.split()
        if isinstance(context, KEY_TYPES):
            return np.array([self.wv.get_index(context)])
        words: Iterable[Any] = context
        known = [index for word in words if (index := self.wv.get_index(word, -1)) not in (-1, word_index)]
        if not known:
            raise KeyError(f"the context {context!r} has no other word that is in the vocabulary")
        return np.array(known)
