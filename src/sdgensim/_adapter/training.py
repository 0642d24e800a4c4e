"""One call of `train` as gensim's users know it: its checks, callbacks, lifecycle events and counters."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Sequence
from typing import Any

from .._base.types import FilePath, Sentences
from .._text.replay import Replay
from .._train.backend import Backend, ThreadBackend
from .._train.policy import Policy
from .._train.sample_size import still_untrained
from .._train.span import SpanSize, Totals
from .._train.trainer import Listener, Trainer
from .corpora import source_of
from .hooks import HookedBackend, call_override, is_overridden, refuse_overrides
from .protocols import Model
from .state import UNTRAINED, adapt

logger = logging.getLogger("sdgensim.word2vec")

LOGGED = ("sg", "hs", "sample", "negative", "window", "shrink_windows", "min_gain", "dim_penalty", "dim_step")


def thread_backend(
    model: Model, sentences: Sentences | None, corpus_file: FilePath | None, stated: SpanSize, replay: Replay | None
) -> ThreadBackend:
    size = SpanSize(stated.sentences or None if corpus_file is None else None, stated.tokens or None)
    if size == (None, None):
        raise ValueError(
            "the learning rate needs the size of the corpus: give total_words=model.corpus_total_words or, "
            "for an iterable, total_examples=model.corpus_count"
        )
    tokens_a_sentence = (model.corpus_total_words or 0) / (model.corpus_count or math.inf) or math.inf
    expected_tokens = size.tokens or (size.sentences or 1) * tokens_a_sentence
    if is_overridden(model, "_do_train_job"):
        if replay:
            raise NotImplementedError(
                "`replay` cannot go through an override of `_do_train_job`; leave one of them out"
            )
        return HookedBackend(model, source_of(None, corpus_file) if corpus_file else sentences, size, expected_tokens)
    return ThreadBackend(source_of(sentences, corpus_file), size, expected_tokens, replay)


class ModelRun(Listener):
    """Runs a `Trainer` for a model. `options` are the `Settings` that this call gives."""

    def __init__(self, model: Model, backend: Backend, callbacks: Sequence[Any], **options: Any) -> None:
        refuse_overrides(model)
        self.model, self.callbacks, self.options = model, list(callbacks), options
        weights, self.settings, vocabulary = adapt(model, **options)
        self.trainer = Trainer(weights, vocabulary, Policy(), backend)
        self.trainer.curve = model.width_curve
        self.started = time.perf_counter()

    def train(self, head_start: float, **attributes: Any) -> None:
        """Run the trainer on the model's corpus.

        `head_start` epochs count as done. `attributes` are set on the model once nothing can refuse the call.
        """
        model, self.attributes = self.model, attributes
        if model.hs and model.negative:
            logger.warning("Both hierarchical softmax and negative sampling are activated. Was negative=0 meant?")
        next_alpha = model._get_next_alpha
        totals = self.trainer.train(
            self.settings, lambda share, epoch: next_alpha(share + head_start, epoch), model.random, self
        )
        model.width_curve = self.trainer.curve
        if totals.tokens and UNTRAINED in (expandos := dict(model.wv.expandos)):
            if (left := still_untrained(expandos.pop(UNTRAINED), self.trainer.backend.epoch_tokens)) is not None:
                expandos[UNTRAINED] = left
            model.wv.expandos = expandos  # in one step, since another thread may be going through them
        seconds = time.perf_counter() - self.started
        model.add_lifecycle_event(
            "train",
            msg=f"training on {totals.tokens} raw words ({totals.trained_words} effective words) took {seconds:.1f}s, "
            f"{totals.trained_words / seconds:.0f} effective words/s",
        )
        call_override(model, "_log_train_end", totals.tokens, totals.trained_words, seconds, totals.jobs)
        model.train_count += 1
        call_override(model, "_clear_post_train")

    def finish(self) -> tuple[int, int]:
        """Call the last callbacks, and return what `train` returns. The lock is free, so they may train again."""
        for callback in self.callbacks:
            callback.on_train_end(self.model)
        return self.trainer.totals.trained_words, self.trainer.totals.tokens

    def on_train_begin(self) -> None:
        model = self.model
        for name in ("epochs", "compute_loss"):  # from now on a callback may change them
            setattr(model, name, self.options.pop(name, getattr(model, name)))
        for name, value in self.attributes.items():
            setattr(model, name, value)
        if model.alpha > model.min_alpha_yet_reached:
            logger.warning("Effective 'alpha' higher than previous training cycles")
        used = " ".join(f"{name}={getattr(model, name)}" for name in LOGGED)
        message = f"training model with {model.workers} workers on {len(model.wv)} vocabulary, using {used}"
        model.add_lifecycle_event("train", msg=message)
        self._call_back("on_train_begin")

    def on_epoch_begin(self) -> None:
        self._call_back("on_epoch_begin")

    def on_epoch_end(self, totals: Totals, seconds: float) -> None:
        model, rows = self.model, self.trainer.weights.inputs.rows
        model.width_curve = self.trainer.curve
        model.total_train_time += seconds
        model.running_training_loss += totals.loss
        loss = totals.loss if model.compute_loss else None
        model.history.append({"loss": loss, "mean_length": float(rows.lengths.mean()), "longest_length": rows.longest})
        stated, counted = self.trainer.backend.size, (totals.tokens, self.trainer.backend.size.tokens)
        report = self.trainer.epoch, round(totals.sentences), stated.sentences, *counted, totals.trained_words
        call_override(model, "_log_epoch_end", *report, seconds, stated.sentences is None)
        self._call_back("on_epoch_end")

    def _call_back(self, event: str) -> None:
        for callback in self.callbacks:
            getattr(callback, event)(self.model)
        if self.callbacks:  # they may have changed anything: settings, locks, the vectors and their order
            self.trainer.reconfigure(*adapt(self.model, **self.options)[1:])
