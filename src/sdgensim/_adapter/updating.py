"""The first half of an update: counting the new text, and extending the vocabulary."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from gensim import utils

from .._base.epochs import epochs_for
from .._base.threads import with_value
from .._base.types import FilePath
from .._text.counting import with_rare_words_shuffled
from .._text.replay import Replay
from .._text.tokenization import Tokenization
from .._train.span import SpanSize
from .corpora import corpus_or_files, cut_as_trained
from .protocols import Model
from .state import check_settings, weights_of
from .vectors import lock_names
from .vocabulary import SHOW_BAR


class NewText(NamedTuple):
    """The text of an update as training takes it, once its words are in the vocabulary."""

    sentences: Any
    corpus_file: FilePath | None
    size: SpanSize
    replay: Replay | None


def count_and_extend(
    model: Model, sentences: Any, corpus_file: Any, replay: Any, epochs: int | None, trim_rule: Any, progress: bool
) -> NewText:
    """Count the new text, add its words to the model, and sample the earlier text."""
    check_settings(model)
    tokenization = getattr(model.wv, "tokenization", Tokenization())
    sentences, corpus_file = cut_as_trained(tokenization, sentences, corpus_file)
    earlier, sample = None if replay is None else corpus_or_files(tokenization, replay), None
    with with_value(SHOW_BAR, progress), _undone_on_failure(model):
        n_tokens, n_sentences = model.scan_vocab(sentences, corpus_file, trim_rule=trim_rule)
        unknown = [word for word in model.raw_vocab if word not in model.wv.key_to_index]
        if earlier is None:
            _extend_vocabulary(model, dict.fromkeys(unknown, 0), trim_rule)
        else:
            n_wanted = n_tokens * int(epochs or model.epochs or epochs_for(n_tokens))
            sample = _extend_with_replay(model, unknown, earlier, n_wanted, trim_rule)
    model.corpus_total_words, model.corpus_count = n_tokens, n_sentences
    model.min_alpha_yet_reached = model.alpha  # the rate is meant to start again
    return NewText(sentences, corpus_file, SpanSize(n_sentences, n_tokens), sample)


def _extend_with_replay(model: Model, unknown: list[Any], corpus: Any, n_tokens: int, trim_rule: Any) -> Replay:
    """Sample the earlier text, and extend the vocabulary with the counts from that same pass.

    The earlier text is read once, so the unknown words have numbers of their own until some of them enter.
    """
    wv, n_known = model.wv, len(model.wv)
    numbers = wv.key_to_index | {word: number for number, word in enumerate(unknown, n_known)}
    sample = Replay(corpus, numbers, n_tokens, model.random.randint(2**31))
    if not sample.n_tokens:
        raise ValueError("`replay` gave no tokens; if it is an iterator that has been read before, pass a list")
    counts = sample.counts[n_known:]
    if n_known and model._is_filtered and trim_rule is None:  # such a word was frequent enough, and was left out
        counts = np.where(counts < model.min_count, counts, 0)
    _extend_vocabulary(model, dict(zip(unknown, counts.tolist(), strict=False)), trim_rule)
    sample.renumber(np.array([*range(n_known), *(wv.key_to_index.get(word, -1) for word in unknown)]))
    return sample


def _extend_vocabulary(model: Model, earlier_counts: dict[Any, int], trim_rule: Any) -> None:
    """Add the words whose new and earlier uses together are enough.

    `earlier_counts` has the unknown words of the new text. Known words stay, however rare they are in it.
    """
    known, counts, is_update = model.wv.key_to_index, model.raw_vocab, len(model.wv) > 0
    totals = with_rare_words_shuffled({word: counts[word] + earlier for word, earlier in earlier_counts.items()})
    entering = [
        word for word, total in totals.items() if utils.keep_vocab_item(word, total, model.min_count, trim_rule)
    ]
    if model.max_final_vocab:
        entering = sorted(entering, key=totals.__getitem__, reverse=True)[: max(model.max_final_vocab - len(known), 0)]
    kept = {word: count for word, count in counts.items() if word in known} | {word: totals[word] for word in entering}
    model.raw_vocab, is_filtered = kept, trim_rule is not None or (is_update and model._is_filtered)
    model.prepare_vocab(is_update, trim_rule=lambda *_: utils.RULE_KEEP)
    model._is_filtered = is_filtered
    model.prepare_weights(is_update)


@contextmanager
def _undone_on_failure(model: Model) -> Iterator[None]:
    """Restore the model if the `with` block fails. It only appends keys and rows, so dropping those is enough."""
    weights, wv = weights_of(model), model.wv
    attributes = {
        name: getattr(model, name) for name in ("cum_table", "_is_filtered", "repetition", "epochs", "_chosen_epochs")
    }
    n_keys, expandos = len(wv), {name: each.copy() for name, each in wv.expandos.items()}
    locks = {name: getattr(wv, name) for name in lock_names(wv)}
    sizes, keys = [(store, len(store)) for store in weights.by_role.values()], weights.keys
    try:
        yield
    except BaseException:
        del wv.index_to_key[n_keys:]
        wv.key_to_index = {key: index for key, index in wv.key_to_index.items() if index < n_keys}
        vars(wv).update(locks, expandos=expandos)
        for store, size in sizes:
            if len(store) > size:
                store.reorder(np.arange(size))
        model.__dict__.update(attributes, raw_vocab=defaultdict(int))
        model.__dict__.pop("_raw_repetition", None)
        weights.keys = keys
        raise
