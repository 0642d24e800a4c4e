"""One call of `train` as gensim's users know it: its checks, epochs, callbacks, log lines and counters."""

from __future__ import annotations

import logging
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from .._base.limits import MAX_LEARNED_LENGTH
from .._base.settings import check
from .._base.types import FilePath, Sentences
from .._text.corpus import empty_corpus_error
from .._text.jobs import Corpus, Text
from .._train.credit import still_untrained
from .._train.plan import Plan
from .._train.progress import Progress, sizes_of
from .._train.span import GoOn, Rates, Totals, train_span
from .._train.trimming import Trimmer
from .corpora import source_of
from .model import UNTRAINED, WeightedModel

logger = logging.getLogger("sdgensim.word2vec")

QUEUE_FACTOR = 2  # gensim's default

EpochTrainer = Callable[["Call", int, Rates, GoOn], Totals]  # trains the epoch of that number


class StatedCorpus(Protocol):
    """A corpus here or on a cluster, with its size as far as that was stated."""

    @property
    def n_sentences(self) -> float | None: ...

    @property
    def n_tokens(self) -> float | None: ...

    def forget_vocabulary(self) -> None: ...


@dataclass
class Call:
    """What lasts from the start of `train` to its end."""

    corpus: StatedCorpus
    pass_tokens: float  # as stated, and after an epoch as counted
    callbacks: list[Any]
    progress: Progress
    plan: Plan
    trimmer: Trimmer
    head_start: float = 0  # the epochs' worth of words that were trained before this call
    first_epoch: int = 0  # of a call that resumes another
    total: Totals = field(default_factory=Totals)
    stopping: bool = False


class Training(WeightedModel):
    _call: Call | None = None

    epochs: int
    alpha: float
    min_alpha: float
    compute_loss: bool

    def _train(
        self,
        corpus_iterable: Sentences | None,
        corpus_file: FilePath | None,
        total_examples: int | None,
        total_words: int | None,
        epochs: int | None,
        start_alpha: float | None,
        end_alpha: float | None,
        word_count: int,
        queue_factor: int,
        report_delay: float,
        compute_loss: bool | None,
        callbacks: Sequence[Any],
        progress: bool,
    ) -> tuple[int, int]:
        self._check_idle()
        if epochs is None:
            raise ValueError("`epochs` must be given; the usual value is epochs=model.epochs")
        check(epochs=epochs, start_alpha=start_alpha, end_alpha=end_alpha, word_count=word_count)
        check(total_examples=total_examples, total_words=total_words)
        check(queue_factor=queue_factor, report_delay=report_delay)
        self._check_corpus_sanity(corpus_iterable, corpus_file, passes=epochs)
        total_examples, total_words = total_examples or None, total_words or None
        if total_words is None and (total_examples is None or corpus_file is not None):
            raise ValueError(
                "the learning rate needs the size of the corpus: give total_words=model.corpus_total_words or, "
                "for an iterable, total_examples=model.corpus_count"
            )
        self._check_settings()
        self._check_trainable()
        compute_loss = self.compute_loss if compute_loss is None else bool(compute_loss)
        tokens_a_sentence = self.corpus_total_words / (self.corpus_count or math.inf) or math.inf
        pass_tokens = total_words or (total_examples or 1) * tokens_a_sentence
        source = source_of(corpus_iterable, corpus_file)
        corpus = Corpus(source, total_examples if corpus_file is None else None, total_words)
        call = self._new_call(
            corpus, pass_tokens, epochs, compute_loss, callbacks, progress, queue_factor, report_delay
        )
        call.head_start = word_count / (total_words or self.corpus_total_words or math.inf)

        def train_epoch(call: Call, _: int, rates: Rates, go_on: GoOn) -> Totals:
            text = corpus.text(self.wv.key_to_index, int(self.batch_words), call.pass_tokens)
            return train_span(self._weights, call.plan, text, rates, self.random, go_on)

        # Nothing above has changed the model, so a refusal leaves it as it was.
        self.epochs, self.compute_loss, self.running_training_loss = int(epochs), compute_loss, 0.0
        self.alpha, self.min_alpha = start_alpha or self.alpha, self.min_alpha if end_alpha is None else end_alpha
        self._announce()
        return self._run(call, train_epoch)

    def _new_call(
        self,
        corpus: StatedCorpus,
        pass_tokens: float,
        epochs: int,
        compute_loss: bool,
        callbacks: Sequence[Any],
        show_bar: bool,
        queue_factor: int = QUEUE_FACTOR,
        report_delay: float = 1.0,
    ) -> Call:
        plan = self._plan(queue_factor, compute_loss, pass_tokens, epochs)
        progress = Progress(int(epochs), self._sizes, report_delay, show_bar)
        return Call(corpus, pass_tokens, list(callbacks), progress, plan, Trimmer(self._weights))

    def _run(self, call: Call, train_epoch: EpochTrainer) -> tuple[int, int]:
        self._call = call
        try:
            self._run_epochs(call, train_epoch)
        finally:
            self._call = None
            self._weights.fit_width(self.initial_size)
            call.progress.close()
        self._log_train_end(call.total.tokens, call.total.trained_words, call.progress.elapsed, call.total.jobs)
        self.train_count += 1
        for callback in call.callbacks:
            callback.on_train_end(self)
        return call.total.trained_words, call.total.tokens

    def _request_stop(self) -> None:
        if call := self._call:
            call.stopping = True

    def _sizes(self) -> str:
        return sizes_of(self._weights.inputs.rows.lengths)

    def _check_idle(self) -> None:
        if self._call is not None:
            raise RuntimeError("this model is already training; wait for that call of train() to return")

    def _check_trainable(self) -> None:
        if not self.wv.key_to_index:
            raise RuntimeError(
                "you must first build vocabulary before training the model. If build_vocab has run, no word "
                f"occurred `min_count` ({self.min_count}) times: lower it, or use more text"
            )
        if self.hs and self.negative:
            logger.warning("Both hierarchical softmax and negative sampling are activated. Was negative=0 meant?")

    def _announce(self) -> None:
        if self.alpha > self.min_alpha_yet_reached:
            logger.warning("Effective 'alpha' higher than previous training cycles")
        self.add_lifecycle_event(
            "train",
            msg=f"training model with {self.workers} workers on {len(self.wv)} vocabulary, using sg={self.sg} "
            f"hs={self.hs} sample={self.sample} negative={self.negative} window={self.window} "
            f"shrink_windows={self.shrink_windows} min_gain={self.min_gain} dim_penalty={self.dim_penalty} "
            f"l2_penalty={self.l2_penalty} dim_step={self.dim_step} z_samples={self.z_samples}",
        )

    def _run_epochs(self, call: Call, train_epoch: EpochTrainer) -> None:
        self._call_back(call, "on_train_begin")
        for epoch in range(call.first_epoch, self.epochs):
            if not call.stopping:
                self._call_back(call, "on_epoch_begin")
            if call.stopping:
                break
            self._run_epoch(call, epoch, train_epoch)
            self._call_back(call, "on_epoch_end")
        if not self._weights.ceiling and self._weights.longest == MAX_LEARNED_LENGTH:
            warnings.warn(
                f"some vectors reached the limit of {MAX_LEARNED_LENGTH} dimensions and stopped growing. Raise "
                "`dim_penalty` or `min_gain` for shorter ones, or give a `vector_size` as the ceiling",
                stacklevel=5,
            )
        if call.total.tokens:
            self._trim(call)

    def _trim(self, call: Call) -> None:
        expandos, pass_tokens = dict(self.wv.expandos), min(call.pass_tokens, call.total.tokens)
        self._plan_again(call, pass_tokens)  # the old plan and word table would add to packing's peak of memory
        repeated = UNTRAINED not in expandos and bool(self.train_count) and 2 * pass_tokens > expandos["count"].sum()
        # Packing copies the whole model, which a small update to a large one should not pay for.
        call.trimmer.trim(self._weights, call.plan, repeated=repeated, pack=call.total.tokens >= len(self.wv))
        if UNTRAINED in expandos and (left := still_untrained(expandos.pop(UNTRAINED), pass_tokens)) is not None:
            expandos[UNTRAINED] = left
        self.wv.expandos = expandos  # in one step, since another thread may be going through them

    def _call_back(self, call: Call, event: str) -> None:
        if not call.callbacks:
            return
        for callback in call.callbacks:
            getattr(callback, event)(self)
        # A callback may have changed anything: settings, locks, the vectors and their order.
        self._check_settings()
        self._plan_again(call, call.pass_tokens)

    def _plan_again(self, call: Call, pass_tokens: float) -> None:
        call.corpus.forget_vocabulary()
        call.plan = self._plan(call.plan.settings.queue_factor, self.compute_loss, pass_tokens)

    def _run_epoch(self, call: Call, epoch: int, train_epoch: EpochTrainer) -> None:
        size = Text((), call.corpus.n_sentences, call.corpus.n_tokens)

        def rate(share: float) -> float:
            return self._get_next_alpha(share + call.head_start, epoch)

        def go_on(tally: Totals) -> bool:
            share = size.share(tally.tokens, tally.sentences)
            call.progress.update(epoch, share, call.total.trained_words + tally.trained_words)
            return not call.stopping

        started = call.progress.elapsed
        tally = train_epoch(call, epoch, rate, go_on)
        if not call.stopping:
            _check_totals(call.corpus, epoch, tally)
            call.pass_tokens = tally.tokens
            call.progress.update(epoch, 1, call.total.trained_words + tally.trained_words)
        self._record(call, epoch, tally, max(call.progress.elapsed - started, 1e-6))

    def _record(self, call: Call, epoch: int, tally: Totals, seconds: float) -> None:
        call.total += tally
        self.total_train_time += seconds
        self.running_training_loss += tally.loss
        self._weights.fit_width(self.initial_size)
        rows = self._weights.inputs.rows
        loss = tally.loss if self.compute_loss else None
        self.history.append({"loss": loss, "mean_length": float(rows.lengths.mean()), "longest_length": rows.longest})
        logger.info(
            "EPOCH %i: training on %i raw words (%i effective words) took %.1fs, %.0f effective words/s, %s",
            *(epoch, tally.tokens, tally.trained_words, seconds, tally.trained_words / seconds, call.progress.sizes()),
        )


def _check_totals(corpus: StatedCorpus, epoch: int, tally: Totals) -> None:
    if not tally.tokens:
        raise empty_corpus_error()
    for name, stated, seen in [
        ("example", corpus.n_sentences, round(tally.sentences)),
        ("raw word", corpus.n_tokens, tally.tokens),
    ]:
        if stated and stated != seen:
            logger.warning("EPOCH %i: the %s count was given as %i, but came to %i", epoch, name, stated, seen)
    if not tally.trained_words:
        logger.warning("EPOCH %i: no word was trained: all were unknown, or dropped by `sample`", epoch)
