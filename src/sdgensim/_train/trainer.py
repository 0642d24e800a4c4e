"""One run of training, from taking the lock to trimming the rows."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from .._base.limits import MAX_LEARNED_LENGTH, MAX_ROTATED_WIDTH
from .._base.progress import Progress
from .._base.settings import Settings
from .._text.corpus import empty_corpus_error, lone_words_error
from .backend import Backend
from .growth import Growth
from .plan import make_plan
from .policy import Policy
from .rotation import is_untrained
from .span import SpanControl, Totals
from .subwords import in_training
from .trimming import Trimmer
from .updates import Damper, brings_new_words, is_update
from .vocabulary import Vocabulary
from .weights import Weights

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
    """To resume a run, set `epoch`, `totals`, `trimmer` and `is_new` before `train`."""

    def __init__(self, weights: Weights, vocabulary: Vocabulary, policy: Policy, backend: Backend) -> None:
        self.weights, self.vocabulary, self.policy, self.backend = weights, vocabulary, policy, backend
        self.epoch, self.totals, self.trimmer = 0, Totals(), Trimmer(weights)
        self.is_new = not vocabulary.was_trained and is_untrained(weights)
        self._growth, self._stopping, self._padded_width = Growth(self._owns_axes), False, weights.padded_width

    def train(
        self, settings: Settings, schedule: Schedule, random: np.random.RandomState, listener: Listener | None = None
    ) -> Totals:
        """With one worker, the same `random` repeats a run bit for bit."""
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
        """Between epochs."""
        self.backend.reset()
        self.vocabulary, self._plan = (
            vocabulary,
            make_plan(settings, vocabulary, self.policy, self.backend.epoch_tokens),
        )

    def _run(self, schedule: Schedule, random: np.random.RandomState, listener: Listener) -> None:
        listener.on_train_begin()
        settings, damper = self._plan.settings, self._damper()
        self._growth.may_rotate = self.is_new and self.weights.length_limit <= MAX_ROTATED_WIDTH
        with Progress(
            settings.report_delay, settings.progress, self._lengths, total=settings.epochs, **BAR
        ) as progress:
            while self.epoch < settings.epochs and not self._stopping:
                listener.on_epoch_begin()
                if not self._stopping:
                    listener.on_epoch_end(*self._train_epoch(schedule, random, progress))
                    self.epoch += 1
            if not self.weights.max_length and self.weights.longest == MAX_LEARNED_LENGTH:
                warnings.warn(
                    f"some vectors reached the limit of {MAX_LEARNED_LENGTH} dimensions and stopped growing. Raise "
                    "`dim_penalty` or `min_gain` for shorter ones, or give a `vector_size` as the ceiling",
                    stacklevel=6,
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
        with in_training(self.weights, self._plan) as weights:
            self._growth.begin_epoch(
                weights, self._plan, epoch, is_new_text=not epoch and self.vocabulary.untrained is not None
            )
            control = SpanControl(lambda share: schedule(share, epoch), random, proceed, self._growth)
            totals = backend.train_epoch(epoch, weights, self._plan, self.vocabulary.key_to_index, control)
        if not self._stopping:
            self._check(totals)
            backend.epoch_tokens = totals.tokens
            progress.advance(epoch + 1)
        self.totals += totals
        self.weights.fit_width(max(self._plan.settings.initial_size, self._padded_width))
        seconds = max(progress.elapsed - started, 1e-6)
        logger.info(
            "EPOCH %i: training on %i raw words (%i effective words) took %.1fs, %.0f effective words/s, %s",
            *(epoch, totals.tokens, totals.trained_words, seconds, totals.trained_words / seconds, self._lengths()),
        )
        return totals, seconds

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
        """The user has stored or locked no row, and has not asked for the paper's model."""
        is_unwritten = self.trimmer.min_lengths().keys() == self.weights.by_role.keys()
        locks = *self._plan.rates.values(), self.vocabulary.locks
        is_free = self.weights.inputs.from_noise.all() and all(map(np.all, locks))
        return bool(is_unwritten and is_free and self._plan.settings.min_gain)

    def _lengths(self) -> str:
        return self.backend.lengths or self.weights.inputs.rows.describe_lengths()
