"""gensim's hooks for building a vocabulary."""

from __future__ import annotations

import itertools
import logging
import math
import pickle
from contextvars import ContextVar
from typing import Any

import numpy as np
from gensim import utils
from scipy.special import softmax

from .._base.limits import MAX_VOCABULARY
from .._base.settings import Range
from .._base.types import INTEGERS, FilePath
from .._store.ragged import RaggedRows
from .._text import corpus
from .._text.counting import Progress, count_files, count_sentences
from .._text.files import TextFiles
from . import stand_ins
from .corpora import source_of
from .keys import check_keys
from .model import UNTRAINED, WeightedModel
from .vectors import StoredVectors, note_keys

logger = logging.getLogger("sdgensim.word2vec")

ALWAYS_KEPT = 2**32 - 1  # as a word's `sample_int`

_SHOWS_COUNTING = ContextVar("shows_counting", default=False)  # gensim's build_vocab cannot pass it on


class Vocabulary(WeightedModel):
    def _check_corpus_sanity(self, corpus_iterable: Any = None, corpus_file: Any = None, passes: int = 1) -> None:
        corpus.check_corpus(corpus_iterable, corpus_file, passes)

    def _build_vocab(self, sentences: Any, corpus_file: FilePath | None, trim_rule: Any, progress: bool) -> None:
        earlier = _SHOWS_COUNTING.set(progress)
        try:
            self.build_vocab(sentences, corpus_file, trim_rule=trim_rule)
        finally:
            _SHOWS_COUNTING.reset(earlier)

    def scan_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: FilePath | None = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: Any = None,
    ) -> tuple[int, int]:
        source, most_words = source_of(corpus_iterable, corpus_file or None), self.max_vocab_size or math.inf
        rising_counts = itertools.count(1)

        def prune(words: dict[Any, int]) -> None:
            utils.prune_vocab(words, next(rising_counts), trim_rule=trim_rule)

        logger.info("collecting all words and their counts")
        counts, progress = None, Progress(progress_per, _SHOWS_COUNTING.get())
        try:
            if isinstance(source, TextFiles):
                counts = count_files(source, int(workers or self.workers), progress, most_words)
            counts = counts or count_sentences(source, progress, most_words, prune)
        finally:
            progress.close(counts)
        if not counts.n_tokens:
            raise corpus.empty_corpus_error()
        self.raw_vocab: dict[Any, int] = counts.words
        logger.info(
            "collected %i word types from a corpus of %i raw words and %i sentences", len(counts.words), *counts[1:]
        )
        return counts.n_tokens, counts.n_sentences

    def build_vocab_from_freq(self, word_freq: dict[Any, Any], *args: Any, **kwargs: Any) -> None:
        """gensim's `build_vocab_from_freq`. The counts may be any kinds of numbers."""
        super().build_vocab_from_freq(_plain_counts(word_freq), *args, **kwargs)

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: Any = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, Any]:
        if len(self.raw_vocab) > MAX_VOCABULARY:
            raise ValueError(f"the vocabulary may hold {MAX_VOCABULARY:,} words; set `max_vocab_size`")
        if dry_run:
            return stand_ins.dry_run(self, update, keep_raw_vocab, trim_rule, min_count, sample)
        if update:
            check_keys(self.wv)
            self._follow_keys()
        self._adopt_vectors()
        wv = self.wv
        wv.row_store.check_idle()
        if update and not len(wv.row_store):
            raise RuntimeError("there is no vocabulary to update; call build_vocab without `update=True` first")
        if not update:
            self._start_afresh()
        note_keys(wv, self.raw_vocab)
        trained = wv.expandos.get("count", np.zeros(0)) - wv.expandos.pop(UNTRAINED, 0)
        report = super().prepare_vocab(update, keep_raw_vocab, trim_rule, min_count, sample)
        if not update:
            _renew_keys(wv)
        # Words that the scan did not reach have no rate of subsampling, and gensim would never train them.
        wv.allocate_vecattrs(["count", "sample_int"], [int, np.uint32])
        wv.expandos["sample_int"][wv.expandos["sample_int"] == 0] = ALWAYS_KEPT
        wv.expandos[UNTRAINED] = wv.expandos["count"].astype(np.float32)
        wv.expandos[UNTRAINED][: len(trained)] -= trained[: len(wv)]
        return report

    def add_null_word(self) -> None:
        if "\0" not in self.wv.key_to_index:
            super().add_null_word()

    def make_cum_table(self, domain: int = 2**31 - 1) -> None:
        counts = self.wv.expandos.get("count", np.zeros(0))
        # In logarithms, so that no exponent overflows. A word that was never counted counts once.
        weights = softmax(self.ns_exponent * np.log(np.where(counts > 0, counts, 1))) if len(counts) else counts
        self.cum_table = np.round(np.cumsum(weights) * domain).astype(np.uint32)

    def create_binary_tree(self) -> None:
        self.wv.expandos.update(stand_ins.huffman_paths(self.wv.expandos.get("count"), len(self.wv)))

    def _start_afresh(self) -> None:
        wv = self.wv
        if len(wv.row_store):
            logger.warning("starting afresh with a new vocabulary; `update=True` would keep the trained vectors")
        wv.row_store.refresh(RaggedRows.zeros(0, 0))
        wv.expandos, wv.has_integer_keys = {}, False
        wv.vectors_lockf = wv.vectors_lockf if len(wv.vectors_lockf) == 1 else np.ones(1, np.float32)
        self._forget_training()
        self._weights.fit_width(self.initial_size)


def _plain_counts(counts: dict[Any, Any]) -> dict[Any, Any]:
    """As Python's own numbers: gensim adds them up, and NumPy's narrow ones would overflow."""
    if set(map(type, counts.values())) <= {int}:
        return counts
    for word, count in counts.items():
        if not Range(0).holds(count):
            raise ValueError(f"the count of {word!r} must be {Range(0)}, not {count!r}")
    return {word: int(count) if isinstance(count, INTEGERS) else float(count) for word, count in counts.items()}


def _renew_keys(wv: StoredVectors) -> None:
    """Make the words anew, side by side. Scattered among those that the scan dropped, they pin all its memory."""
    if all(type(key) is str for key in wv.index_to_key):
        packed = pickle.dumps(wv.index_to_key)
        wv.index_to_key, wv.key_to_index = [], {}
        wv.index_to_key = pickle.loads(packed)
        wv.key_to_index = {key: index for index, key in enumerate(wv.index_to_key)}
