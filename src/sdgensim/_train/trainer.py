"""One run of training, from taking the lock to trimming the rows."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from .._base.limits import MAX_LEARNED_LENGTH, MAX_ROTATED_WIDTH
from .._base.printing import warn
from .._base.progress import Progress
from .._base.settings import Settings
from .._text.corpus import empty_corpus_error, lone_words_error
from .._text.jobs import sentence_jobs
from .._text.reader import TokenIndex
from .backend import Backend
from .growth import Growth, Observer, width_budget
from .held_out import held_out_share
from .plan import make_plan
from .policy import Policy
from .rotation import is_untrained, principal_axes, rotate
from .span import SpanControl, SpanSize, Totals, train_span
from .trimming import Trimmer
from .updates import Damper, brings_new_words, is_update
from .vocabulary import Vocabulary
from .weights import Weights
from .width_curve import NEGLIGIBLE_GAIN, WidthCurve, measure

logger = logging.getLogger("sdgensim.word2vec")

BAR = {"desc": "training", "bar_format": "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"}

MOST_ALONE = 0.99  # of the tokens; short of all, since a file of unsplit lines has a stray space here and there

Schedule = Callable[[float, int], float]  # from the share of an epoch that is done, and its number, to the rate


def linear_schedule(start: float, end: float, epochs: int) -> Schedule:
    return lambda share, epoch: max(end, start - (start - end) * ((epoch + share) / epochs))


class Listener:
    """Hears of a run's progress on the calling thread, and may `stop` or `reconfigure` the trainer."""

    def on_train_begin(self) -> None: ...
    def on_epoch_begin(self) -> None: ...
    def on_epoch_end(self, totals: Totals, seconds: float) -> None: ...


@contextmanager
def reserved(weights: Weights) -> Iterator[None]:
    """Keep other threads from training these weights. A caller may hold this while it prepares a `Trainer`."""
    locked = weights.lock.acquire(blocking=False)
    try:
        if not locked or weights.trainer is not None:
            raise RuntimeError("this model is already training; wait for that call of train() to return")
        yield
    finally:
        if locked:
            weights.lock.release()


class Trainer:
    """Runs the epochs of one call of `train`. To go on from an earlier run, set its `curve` before `train`.

    To resume a run, also set `epoch`, `totals`, `trimmer`, `is_new`, `may_rotate` and `holds_out`.
    """

    def __init__(self, weights: Weights, vocabulary: Vocabulary, policy: Policy, backend: Backend) -> None:
        self.weights, self.vocabulary, self.policy, self.backend = weights, vocabulary, policy, backend
        self.epoch, self.totals, self.trimmer = 0, Totals(), Trimmer(weights)
        self.is_new = self.may_rotate = self.holds_out = not vocabulary.was_trained and is_untrained(weights)
        self.curve: WidthCurve | None = None
        self._growth, self._stopping, self._padded_width = Growth(self._owns_axes), False, weights.padded_width

    def train(
        self, settings: Settings, schedule: Schedule, random: np.random.RandomState, listener: Listener | None = None
    ) -> Totals:
        """Train the weights. With one worker, the same `random` repeats a run bit for bit."""
        with reserved(self.weights):
            self.reconfigure(settings, self.vocabulary)
            self.weights.trainer = self
            try:
                self._run(schedule, random, listener or Listener())
            finally:
                self.weights.trainer = None
                self.weights.fit_width(max(self._plan.settings.initial_size, self._padded_width))
        return self.totals

    def stop(self) -> None:
        """End the run early and normally. Any thread may call it."""
        self._stopping = True

    def reconfigure(self, settings: Settings, vocabulary: Vocabulary) -> None:
        """Take new settings and a new vocabulary. It may only be called between epochs."""
        self.backend.reset()
        self.vocabulary, self._plan = (
            vocabulary,
            make_plan(settings, vocabulary, self.policy, self.backend.epoch_tokens),
        )

    def _run(self, schedule: Schedule, random: np.random.RandomState, listener: Listener) -> None:
        listener.on_train_begin()
        settings, damper = self._plan.settings, self._damper()
        self._growth.may_rotate = self.may_rotate and self.weights.length_limit <= MAX_ROTATED_WIDTH
        is_measured = settings.epochs >= self.policy.least_epochs and not self.weights.max_length
        self.holds_out = self.holds_out and is_measured and self._owns_axes()
        with Progress(
            settings.report_delay, settings.progress, self._lengths, total=settings.epochs, **BAR
        ) as progress:
            while self.epoch < settings.epochs and not self._stopping:
                listener.on_epoch_begin()
                if not self._stopping:
                    listener.on_epoch_end(*self._train_epoch(schedule, random, progress))
                    self.epoch += 1
            if self.holds_out and self.epoch:  # the run was stopped early
                self._end_holding_out(self.epoch, schedule(0, self.epoch), random)
            if self.is_new:
                self._warn_if_nothing_was_learned()
            if not self.weights.max_length and self.weights.longest == MAX_LEARNED_LENGTH:
                warn(
                    f"some vectors reached the limit of {MAX_LEARNED_LENGTH} dimensions and stopped growing. Raise "
                    "`dim_penalty` or `min_gain` for shorter ones, or fix the width with `vector_size`"
                )
            if self.totals.tokens:
                self.backend.epoch_tokens = min(self.backend.epoch_tokens, self.totals.tokens)
                if damper:
                    damper.damp()
                # Packing copies the whole model, which a small update to a large one should not pay for.
                self.trimmer.trim(self._plan, pack=self.totals.tokens >= len(self.vocabulary.counts))

    def _damper(self) -> Damper | None:
        if not is_update(self.vocabulary, self.backend.epoch_tokens):
            return None
        replayed = min(self.backend.replayed_tokens, self.backend.epoch_tokens)
        return Damper(self.weights.inputs, self.vocabulary, replayed, self.policy.damping)

    def _train_epoch(
        self, schedule: Schedule, random: np.random.RandomState, progress: Progress
    ) -> tuple[Totals, float]:
        epoch, backend, started = self.epoch, self.backend, progress.elapsed

        def proceed(done: Totals) -> bool:
            if progress.advance(epoch + (share := backend.size.share(done))):
                speed = (self.totals.trained_words + done.trained_words) / progress.elapsed
                logger.info(
                    "EPOCH %i - PROGRESS: at %.2f%%, %.0f words/s, %s", epoch, 100 * share, speed, self._lengths()
                )
            return not self._stopping

        self._growth.may_rotate &= self._owns_axes()  # a lock counts even if it is lifted later
        plan = self._plan._replace(held_out_share=held_out_share(self.vocabulary.counts, self.policy) * self.holds_out)
        with self.weights.in_training():
            self._growth.begin_epoch(self.weights, plan, epoch, self._budget())
            control = SpanControl(lambda share: schedule(share, epoch), random, proceed, self._growth)
            totals = backend.train_epoch(epoch, self.weights, plan, self.vocabulary.key_to_index, control)
        if not self._stopping:
            self._check(totals)
            backend.epoch_tokens = totals.tokens
            progress.advance(epoch + 1)
        totals.loss /= 1 - totals.held_out_words / (totals.known_words + 1)  # so that all epochs' losses compare
        self.totals += totals
        if self.holds_out and 2 * (epoch + 1) >= plan.settings.epochs and not self._stopping:
            self._end_holding_out(epoch + 1, schedule(1, epoch), random)
        self.weights.fit_width(max(self._plan.settings.initial_size, self._padded_width))
        seconds = max(progress.elapsed - started, 1e-6)
        logger.info(
            "EPOCH %i: training on %i raw words (%i effective words) took %.1fs, %.0f effective words/s, %s",
            *(epoch, totals.tokens, totals.trained_words, seconds, totals.trained_words / seconds, self._lengths()),
        )
        return totals, seconds

    def _budget(self) -> float:
        """Return the most that the width may be. A measured width grows only with the square root of the text."""
        budget = width_budget(self._plan, self.is_new or self.curve is not None)
        if self.curve is None or not self._plan.settings.min_gain:
            return budget
        return min(budget, self.curve.width * (self.vocabulary.counts.sum() / self.curve.n_tokens) ** 0.5)

    def _end_holding_out(self, n_epochs: int, alpha: float, random: np.random.RandomState) -> None:
        """Measure the width and cut to it. Then train the sample once for each of the epochs that have left it out."""
        plan, sample, self.holds_out = self._plan, self.backend.held_out(), False
        if 2 * n_epochs >= self.policy.least_epochs and self._owns_axes() and self.weights.longest <= MAX_ROTATED_WIDTH:
            axes = principal_axes(self.weights, plan)
            if curve := measure(self.weights, plan, self.vocabulary, sample, axes):
                logger.info("the held-out gain peaks at %i dimensions, so the width is %i", curve.peak, curve.width)
                if curve.width < len(axes):
                    rotate(self.weights, plan, axes[:, : curve.width])
                self.curve = curve
        jobs = sentence_jobs(sample * n_epochs, TokenIndex(self.vocabulary.key_to_index), plan.settings.batch_words)
        control = SpanControl(lambda _: alpha, random, lambda _: True, Observer())
        with self.weights.in_training():
            self._growth.begin_epoch(self.weights, plan, self.epoch, budget=0)
            self.totals.trained_words += train_span(self.weights, plan, jobs, SpanSize(None, 1), control).trained_words
        self.backend.reset()

    def _warn_if_nothing_was_learned(self) -> None:
        n_tokens = self.vocabulary.counts.sum()
        if self.curve and self.curve.gains.max() < NEGLIGIBLE_GAIN:
            cause = "its vectors predict held-out text no better than the words' frequencies do"
        elif n_tokens < self.policy.tiny_corpus and self.vocabulary.repetition < 2:
            cause = f"the words of its vocabulary have only {n_tokens:,.0f} uses"
        else:
            return
        warn(f"this corpus is too small to learn from, or too random: {cause}. Use more text, or pretrained vectors")

    def _check(self, totals: Totals) -> None:
        if not totals.tokens:
            raise empty_corpus_error()
        if totals.lone_words > MOST_ALONE * totals.known_words and brings_new_words(self.vocabulary, totals.tokens):
            raise lone_words_error(totals.lone_words, totals.known_words)
        counted = round(totals.sentences), totals.tokens
        for name, stated, seen in zip(("example", "raw word"), self.backend.size, counted, strict=True):
            if stated and stated != seen:
                logger.warning("EPOCH %i: the %s count was given as %i, but came to %i", self.epoch, name, stated, seen)
        if not totals.trained_words:
            logger.warning("EPOCH %i: no word was trained: all were unknown, or dropped by `sample`", self.epoch)

    def _owns_axes(self) -> bool:
        """Say whether the rows may be rotated: the user has stored or locked none, and it is not the paper's model."""
        is_unwritten = self.trimmer.min_lengths().keys() == self.weights.by_role.keys()
        is_free = self.weights.inputs.from_noise.all() and self._plan.rates.all() and np.all(self.vocabulary.locks)
        return bool(is_unwritten and is_free and self._plan.settings.min_gain)

    def _lengths(self) -> str:
        return self.backend.lengths or self.weights.inputs.rows.describe_lengths()
