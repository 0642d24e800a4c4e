"""What a whole model can answer, and its vectors alone cannot."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
from gensim import matutils

from .._analysis.distributions import Dimensions
from .._analysis.neighbours import companions
from .._analysis.search import centre_chances
from .._base.settings import check
from .._base.types import KEY_TYPES, Sentences
from .._store.store import Store
from .._text.corpus import checked_sentences
from .._text.reader import TokenIndex
from .._train.scoring import score_sentences
from .model import WeightedModel

logger = logging.getLogger("sdgensim.word2vec")


class Inference(WeightedModel):
    def score(
        self,
        sentences: Sentences,
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> np.ndarray:
        """The log-probability of each of the first `total_sentences` sentences. It needs `hs=1`."""
        check(total_sentences=total_sentences, chunksize=chunksize, queue_factor=queue_factor)
        if not self.hs or not self.wv.key_to_index:
            raise RuntimeError("score() needs a model trained with hs=1")
        self._check_settings()
        scored = checked_sentences(islice(sentences, int(total_sentences)))
        encoded = map(TokenIndex(self.wv.key_to_index).encode, ([sentence] for sentence in scored))
        return score_sentences(self._weights, self._plan(queue_factor, True), encoded, int(chunksize), report_delay)

    def predict_output_word(self, context_words_list: Iterable[Any], topn: int = 10) -> list[tuple[Any, float]] | None:
        """The likeliest centre words for a context, by gensim's softmax of inner products; None if no word is known."""
        self._follow_keys()
        contexts = self._weights.contexts
        if not self.negative or contexts is None:
            raise RuntimeError("predict_output_word() needs a model trained with negative sampling (`negative` > 0)")
        known = [word for word in context_words_list if word in self.wv]
        if not known:
            logger.warning("all the context words are out of the vocabulary")
            return None
        chances = centre_chances(self.wv[known], contexts.rows, mean=bool(self.cbow_mean))
        return [(self.wv.index_to_key[index], chances[index]) for index in matutils.argsort(chances, topn, True)]

    def _recommend(self, baskets: Sentences, topn: int) -> tuple[np.ndarray, np.ndarray]:
        inputs, contexts = self._paired_stores("recommend()")
        numbers = self.wv.key_to_index
        known = [[numbers[key] for key in basket if key in numbers] for basket in checked_sentences(baskets)]
        # Negative sampling learns each key's odds against the noise, so the noise gives its commonness back.
        log_noise = np.log(np.maximum(self._noise(), np.finfo(np.float32).tiny))
        # CBOW learns from the mean. Skip-gram's keys would add up if each told something new; the root is between.
        overlap = 0.5 if self.sg else 1
        return companions(inputs.searched(), contexts.consistent_view().rows, log_noise, known, overlap, topn)

    def _dimensions(self) -> Dimensions:
        inputs, contexts = self._paired_stores("p(z|w)")
        return Dimensions(
            inputs.consistent_view().rows, contexts.consistent_view().rows, self._noise(), self._objective()
        )

    def _paired_stores(self, purpose: str) -> tuple[Store, Store]:
        self._follow_keys()
        self._adopt_vectors()
        inputs, contexts = self._weights.inputs, self._weights.contexts
        if contexts is None or self.cum_table is None or not 0 < len(contexts) == len(self.wv):
            raise RuntimeError(
                f"{purpose} needs a context vector for every word: train with `negative` above 0, and after adding "
                "vectors call build_vocab(corpus, update=True)"
            )
        return inputs, contexts

    def _known_context(self, context: Any, word_index: int) -> np.ndarray:
        """The rows of a word, or of a sentence's other known words."""
        if isinstance(context, str) and context not in self.wv and len(context.split()) > 1:
            context = context.split()
        if isinstance(context, KEY_TYPES):
            return np.array([self.wv.get_index(context)])
        known = [index for word in context if (index := self.wv.get_index(word, -1)) not in (-1, word_index)]
        if not known:
            raise KeyError(f"the context {context!r} has no other word that is in the vocabulary")
        return np.array(known)
