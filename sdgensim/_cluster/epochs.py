"""An epoch as rounds, in which every chunk of the corpus counts once, whichever workers die or come."""

from __future__ import annotations

import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from .._train.growth import CovarianceStats, summed_moments
from .._train.merging import rate_scale_for
from .._train.span import GoOn, Rates, Totals
from .._train.weights import Weights
from .replica import Setup, Span
from .rounds import Replicas
from .scan import CorpusScan
from .schedule import Round, rounds_left
from .tasks import WorkerLostError

logger = logging.getLogger("sdgensim.distributed")

MOST_SHARDS = 32  # a round has a task for each replica and share
SAVING_SHARE = 0.1  # of the time, at most, goes into checkpoints within an epoch


@dataclass(frozen=True)
class EpochState:
    """How far an epoch has got."""

    done: np.ndarray  # for each chunk
    evidence: np.ndarray
    tally: Totals = field(default_factory=Totals)


@dataclass
class Epoch:
    """`weights` are the client's, with words and n-grams apart. They are fetched at the end, and for `save`."""

    number: int
    replicas: Replicas
    scan: CorpusScan
    weights: Weights
    setup: Setup
    rates: Rates
    random: np.random.RandomState
    go_on: GoOn
    save: Callable[[EpochState], None] | None

    def run(self, start: EpochState | None) -> Totals:
        start = start or EpochState(np.zeros(len(self.scan.chunks), bool), self.weights.evidence.moments)
        self._now = self._held = self._furthest = start  # the replicas', the client's, and the best so far
        self._left: deque[Round] | None = None
        self._next_save = 0.0
        while self.replicas.pool.retry(self._step):
            pass
        return self._now.tally

    def _step(self) -> bool:
        """Whether there is more to do."""
        if self.replicas.n_rounds is None or self.replicas.pool.has_changed():
            self._regroup()
        if self._left is None:
            n_replicas, epochs = len(self.replicas.pool.members), self.setup.plan.settings.epochs
            self._left = deque(rounds_left(self.scan, self._now.done, n_replicas, self.number, epochs))
        if self._left and self.go_on(self._now.tally):
            self._train(self._left.popleft())
            if self._left and self.save and time.monotonic() >= self._next_save:
                self._hold()
            return True
        self._hold()
        return False

    def _regroup(self) -> None:
        """Give all the workers that there are the rows of one, or else the client's, and deal out the rest anew."""
        if self._now is not self._held and not self._fetch():
            lost = self._now.tally.tokens - self._held.tally.tokens
            logger.warning("no worker has the weights any more, so the last %i tokens are trained again", lost)
            self._now = self._held
        self._left = None
        self.replicas.send(self.weights, self.setup)

    def _fetch(self) -> bool:
        if fetched := self.replicas.fetch(self.weights):
            self._held, self.weights.evidence.moments = self._now, self._now.evidence.copy()
        return fetched

    def _hold(self) -> None:
        started = time.monotonic()
        if self._now is not self._held and not self._fetch():
            raise WorkerLostError("every worker has gone")
        if self.save:
            self.save(self._held)
            self._next_save = started + (time.monotonic() - started) / SAVING_SHARE

    def _train(self, chunks: Round) -> None:
        now, tokens = self._now, self.scan.chunks["tokens"]
        done = now.done.copy()
        done[np.concatenate(list(chunks.values()))] = True
        first, last = (self.rates(tokens[mask].sum() / self.scan.n_tokens) for mask in (now.done, done))
        rate_scale, n_shards = rate_scale_for(len(chunks), first), min(len(self.replicas.pool.members), MOST_SHARDS)
        rates, seeds = (
            (rate_scale * first, rate_scale * last),
            self.random.randint(2**32, size=len(chunks), dtype=np.uint32),
        )
        spans = {
            partition: Span(self.scan.ranges(each), int(tokens[each].sum()), rates, int(seed), now.evidence, n_shards)
            for (partition, each), seed in zip(chunks.items(), seeds, strict=True)
        }
        reports = self.replicas.train(spans, rate_scale)
        evidence = CovarianceStats(now.evidence.copy())
        evidence.add(summed_moments([report.evidence for report in reports]))
        self._now = EpochState(done, evidence.moments, sum((report.tally for report in reports), now.tally))
        if self._now.tally.tokens > self._furthest.tally.tokens:
            self._furthest = self._now
            self.replicas.pool.note_progress()
