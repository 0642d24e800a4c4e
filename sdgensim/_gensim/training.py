"""One call of `train`: its epochs, callbacks, learning rate and bookkeeping."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._base.settings import MAX_LEARNED_LENGTH
from .._kernels.loops import Loops
from .._store.ragged import RaggedRows
from .._text.corpus import Job, empty_corpus_error
from .._train.growth import Gate, GrowthRule
from .._train.plan import make_plan
from .._train.progress import Progress
from .._train.workers import Workers

if TYPE_CHECKING:
    from ..word2vec import SDWord2Vec

logger = logging.getLogger("sdgensim.word2vec")

SPARE_FLOATS = 1 << 18  # the least room for growth in a store, so that small models seldom pause


class Totals(NamedTuple):
    """The size of one epoch as the caller stated it, and the words trained before this call."""

    examples: float | None
    words: float | None
    head_start: float  # in epochs


class Outcome(NamedTuple):
    misjudged_tokens: int  # the true count, less the job's estimate
    trained_words: int
    loss: float
    moments: np.ndarray
    full_stores: list[RaggedRows]


@dataclass
class Tally:
    tokens: int = 0  # in the jobs handed out so far
    sentences: float = 0
    trained_words: int = 0
    loss: float = 0
    jobs: int = 0


class Training:
    def __init__(
        self,
        model: SDWord2Vec,
        jobs: Callable[[], Iterator[Job]],
        totals: Totals,
        queue_factor: int,
        callbacks: Sequence[Any],
        progress: Progress,
    ) -> None:
        self.model, self.jobs, self.totals, self.queue_factor = model, jobs, totals, queue_factor
        self.callbacks, self.progress = callbacks, progress
        self.total = Tally()
        self._prepare()
        # Whatever a row held before this call, from the user or from earlier training, is never trimmed.
        self.floors = {layer.rows: layer.rows.lengths.copy() for layer in self.plan.layers}

    def run(self) -> Tally:
        model = self.model
        try:
            self._call_back("on_train_begin")
            for epoch in range(model.epochs):
                if not model._stopping:
                    self._call_back("on_epoch_begin")
                if model._stopping:
                    break
                self._record(epoch, self._train_epoch(epoch))
                self._call_back("on_epoch_end")
            self._warn_at_limit()
            self._trim()
        finally:
            model._weights_changed()
            self.progress.close()
        return self.total

    def _prepare(self) -> None:
        model = self.model
        self.plan = make_plan(model)
        self.rule = GrowthRule(
            model._moments,
            dim_penalty=model.dim_penalty,
            min_gain=model.min_gain,
            pooled=self.plan.pooled,
            ceiling=model._ceiling or MAX_LEARNED_LENGTH,
            longest=max(layer.rows.longest for layer in self.plan.layers),
        )

    def _call_back(self, event: str) -> None:
        if not self.callbacks:
            return
        wv = self.model.wv
        writes = wv._writes
        for callback in self.callbacks:
            getattr(callback, event)(self.model)
        # A callback may have changed anything: settings, locks, the vectors themselves.
        self.model._check_settings()
        self._prepare()
        if self.model.wv is not wv or wv._writes != writes:
            self.floors.pop(wv._rows, None)

    def _train_epoch(self, epoch: int) -> Tally:
        model, tally = self.model, Tally()
        for layer in self.plan.layers:
            if layer.rows.room < SPARE_FLOATS // 2:
                layer.rows.make_room(SPARE_FLOATS)
        self.loops = Loops(self.plan)
        self.epoch_started = self.progress.elapsed
        workers: Workers[Outcome] = Workers(int(model.workers), self.queue_factor, stop=lambda: self.loops.stop())
        with workers:
            for job in self.jobs():
                if model._stopping:
                    break
                # The rate at the middle of the job, so that a corpus of a few jobs follows the schedule too.
                before = self._fraction(tally)
                tally.tokens += job.tokens
                tally.sentences += job.sentences
                alpha = model._get_next_alpha((before + self._fraction(tally)) / 2 + self.totals.head_start, epoch)
                seed = int(model.random.randint(2**63, dtype=np.uint64))
                workers.submit(_train_job, self.loops, job, self.rule.gate(), alpha, seed, model.compute_loss)
                if full_stores := self._collect(workers.overflow(), tally):
                    full_stores |= self._collect(workers.drain(), tally)
                    self.loops.release()
                    for store in full_stores:
                        store.make_room(SPARE_FLOATS)
                    self.loops = Loops(self.plan)
                self.progress.update(epoch, before, self.total.trained_words + tally.trained_words)
            self._collect(workers.drain(), tally)
        self.loops.release()
        if not model._stopping:
            self._check_totals(epoch, tally)
            self.progress.update(epoch, 1, self.total.trained_words + tally.trained_words)
        return tally

    def _collect(self, outcomes: Iterable[Outcome], tally: Tally) -> set[RaggedRows]:
        """Add up finished jobs, and return the stores that ran out of room."""
        full_stores = set()
        for outcome in outcomes:
            tally.tokens += outcome.misjudged_tokens
            tally.trained_words += outcome.trained_words
            tally.loss += outcome.loss
            tally.jobs += 1
            self.rule.observe(outcome.moments)
            self.model._moments = self.rule.moments
            full_stores.update(outcome.full_stores)
        return full_stores

    def _fraction(self, tally: Tally) -> float:
        if self.totals.examples:
            return min(tally.sentences / self.totals.examples, 1)
        return min(tally.tokens / (self.totals.words or 1), 1)

    def _check_totals(self, epoch: int, tally: Tally) -> None:
        if not tally.tokens:
            raise empty_corpus_error()
        for name, stated, seen in [
            ("example", self.totals.examples, round(tally.sentences)),
            ("raw word", self.totals.words, tally.tokens),
        ]:
            if stated and stated != seen:
                logger.warning("EPOCH %i: the %s count was given as %i, but came to %i", epoch, name, stated, seen)
        if not tally.trained_words:
            logger.warning("EPOCH %i: no word was trained: all were unknown, or dropped by `sample`", epoch)

    def _record(self, epoch: int, tally: Tally) -> None:
        model, seconds = self.model, max(self.progress.elapsed - self.epoch_started, 1e-6)
        self.total.tokens += tally.tokens
        self.total.trained_words += tally.trained_words
        self.total.jobs += tally.jobs
        model.total_train_time += seconds
        model.running_training_loss += tally.loss
        model._weights_changed()
        model.history.append(
            {
                "loss": tally.loss if model.compute_loss else None,
                "mean_length": float(model.wv._rows.lengths.mean()),
                "longest_length": model.wv._rows.longest,
            }
        )
        logger.info(
            "EPOCH %i: training on %i raw words (%i effective words) took %.1fs, %.0f effective words/s, %s",
            *(epoch, tally.tokens, tally.trained_words, seconds, tally.trained_words / seconds, self.progress.sizes()),
        )

    def _warn_at_limit(self) -> None:
        if not self.model._ceiling and any(layer.rows.longest == MAX_LEARNED_LENGTH for layer in self.plan.layers):
            warnings.warn(
                f"some vectors reached the limit of {MAX_LEARNED_LENGTH} dimensions and stopped growing. Raise "
                "`dim_penalty` or `min_gain` for shorter ones, or give a `vector_size` as the ceiling",
                stacklevel=4,
            )

    def _trim(self) -> None:
        # This reads the whole model, which a small update to a large one should not pay for.
        if self.total.tokens < len(self.model.wv):
            return
        step = self.plan.objective.dim_step
        # A new block can need many passes to find its covariance. In a loop of short calls it would never get them.
        on_trial = step if self.model.train_count else 0
        for rows, uses in self.plan.layers:
            floor = self.floors.get(rows)
            lengths = rows.lengths
            if floor is not None and len(floor) == len(rows):
                lengths = np.maximum(floor, self.rule.trimmed_lengths(rows, uses, step) + on_trial)
            rows.shorten(lengths)


def _train_job(loops: Loops, job: Job, gate: Gate, alpha: float, seed: int, wants_loss: bool) -> Outcome:
    words, tokens = job.encode()
    trained_words, loss, moments = loops.train(words, gate, alpha, seed, wants_loss)
    return Outcome(tokens - job.tokens, trained_words, loss, moments, loops.full_stores())
