"""gensim's hooks for building a vocabulary, and their quirks."""

import logging
import math
import pickle
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np
from gensim import utils
from gensim.models import Word2Vec

from .._base.epochs import epochs_for
from .._base.limits import MAX_VOCABULARY
from .._base.settings import Range, check
from .._base.types import INTEGERS
from .._store.keys import has_digit_keys, has_integers
from .._store.ragged import RaggedRows
from .._text.corpus import as_keys, check_key_types, empty_corpus_error
from .._text.counting import RARE, Pruner, count_corpus, counting_progress, with_rare_words_shuffled
from .._train.vocabulary import ALWAYS_KEPT
from . import fresh_vocabulary
from .protocols import Model, Vectors
from .state import UNTRAINED, follows_the_corpus, weights_of

logger = logging.getLogger("sdgensim.word2vec")

SHOW_BAR = ContextVar("show_bar", default=False)  # gensim's build_vocab cannot pass it on to scan_vocab


def count_words(model: Model, sentences: Any, progress_per: int, trim_rule: Any) -> tuple[int, int]:
    """Count a corpus's words into `raw_vocab`, in place of gensim's `_scan_vocab`."""
    pruner = Pruner(model.max_vocab_size or math.inf, partial(utils.keep_vocab_item, trim_rule=trim_rule))
    logger.info("collecting all words and their counts")
    with counting_progress(SHOW_BAR.get(), progress_per) as progress:
        counts = count_corpus(sentences, int(model.workers), progress, pruner)
        progress.advance(counts.n_tokens)
    if not counts.n_tokens:
        raise empty_corpus_error()
    logger.info(
        "collected %i word types from a corpus of %i raw words and %i sentences", len(counts.words), *counts[1:3]
    )
    logger.info("the median pair of neighbouring words occurs %g times; in natural text, once", counts.repetition)
    model.raw_vocab, model._raw_repetition = counts.words, counts.repetition
    return counts.n_tokens, counts.n_sentences


def prepare_vocab(
    model: Model, update: bool, keep_raw_vocab: bool, trim_rule: Any, min_count: Any, sample: Any, dry_run: bool
) -> dict[str, Any]:
    if dry_run:  # on a scratch model, since gensim would still sort the vocabulary and rebuild its tables
        scratch = Word2Vec(min_count=model.min_count, max_final_vocab=model.max_final_vocab, sorted_vocab=0, negative=0)
        scratch.wv, scratch.raw_vocab, scratch.sample = model.wv, model.raw_vocab, model.sample
        return scratch.prepare_vocab(update, keep_raw_vocab, trim_rule, min_count, sample, dry_run)
    if len(model.raw_vocab) > MAX_VOCABULARY:
        raise ValueError(f"the vocabulary may hold {MAX_VOCABULARY:,} words; set `max_vocab_size`")
    weights, wv = weights_of(model, follow=update), model.wv
    if update:
        check(repetition=model.repetition)
        wv._check_keys()
        if wv._has_integer_keys or has_digit_keys(wv.index_to_key):
            check_key_types(model.raw_vocab, wv.key_to_index)
    weights.inputs.check_idle()
    if update and not len(weights.inputs):
        raise RuntimeError("there is no vocabulary to update; call build_vocab without `update=True` first")
    if not update:
        if len(weights.inputs):
            logger.warning("starting afresh with a new vocabulary; `update=True` would keep the trained vectors")
        weights.inputs.replace(RaggedRows.zeros(0, 0))
        wv.expandos, wv._has_integer_keys = {}, False
        wv.vectors_lockf = wv.vectors_lockf if len(wv.vectors_lockf) == 1 else np.ones(1, np.float32)
        model._forget_training()
        weights.fit_width(model.initial_size)
    wv._has_integer_keys |= has_integers(model.raw_vocab)
    trained = wv.expandos.get("count", np.zeros(0)) - wv.expandos.pop(UNTRAINED, 0)
    n_earlier = float(np.sum(wv.expandos.get("count", 0)))
    if (update or model.sorted_vocab) and (trim_rule is not None or (min_count or model.min_count) < RARE):
        model.raw_vocab = with_rare_words_shuffled(model.raw_vocab)
    if update or trim_rule is not None or not fresh_vocabulary.is_usual(model, sample or model.sample):
        report = Word2Vec.prepare_vocab(model, update, keep_raw_vocab, trim_rule, min_count, sample)
    else:
        report = fresh_vocabulary.prepare(model, keep_raw_vocab, min_count or model.min_count, sample or model.sample)
    model._is_filtered = trim_rule is not None or (update and model._is_filtered)
    share_earlier = n_earlier / (np.sum(wv.expandos.get("count", 0)) or 1)
    model.repetition = float(
        model.repetition**share_earlier * getattr(model, "_raw_repetition", 1) ** (1 - share_earlier)
    )
    if not keep_raw_vocab:
        model.__dict__.pop("_raw_repetition", None)
    if not update:
        _renew_keys(wv)
    # Words that the scan did not reach have no rate of subsampling, and gensim would never train them.
    wv.allocate_vecattrs(["count", "sample_int"], [int, np.uint32])
    wv.expandos["sample_int"][wv.expandos["sample_int"] == 0] = ALWAYS_KEPT
    choose_epochs(model)
    wv.expandos[UNTRAINED] = wv.expandos["count"].astype(np.float32)
    wv.expandos[UNTRAINED][: len(trained)] -= trained[: len(wv)]
    return report


def choose_epochs(model: Model) -> None:
    if follows_the_corpus(model):
        model.epochs = model._chosen_epochs = epochs_for(np.sum(model.wv.expandos.get("count", 0)))


def plain_counts(counts: dict[Any, Any]) -> dict[Any, Any]:
    """The counts without padding as a key.

    They become Python's own numbers, since gensim's sums would overflow NumPy's narrow ones.
    """
    if not {str, int}.issuperset(map(type, counts)):
        counts = {key: count for word, count in counts.items() for key in as_keys([word])}
    if set(map(type, counts.values())) <= {int}:
        return counts
    for word, count in counts.items():
        if count not in Range(0):
            raise ValueError(f"the count of {word!r} must be {Range(0)}, not {count!r}")
    return {word: int(count) if isinstance(count, INTEGERS) else float(count) for word, count in counts.items()}


def _renew_keys(wv: Vectors) -> None:
    """Make the words anew, side by side. Scattered among those that the scan dropped, they pin all its memory."""
    if set(map(type, wv.index_to_key)) == {str}:
        packed = pickle.dumps(wv.index_to_key)
        wv.index_to_key, wv.key_to_index = [], {}
        wv.index_to_key = pickle.loads(packed)
        wv.key_to_index = dict(zip(wv.index_to_key, range(len(wv.index_to_key)), strict=True))
