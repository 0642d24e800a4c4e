"""An epoch as rounds, in which every chunk of the corpus counts once, whichever workers die or come."""

import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._text.jobs import BYTES_PER_TOKEN, job_tokens
from .._train.backend import Backend
from .._train.held_out import as_sentences
from .._train.merging import rate_scale_for
from .._train.plan import Plan
from .._train.span import SpanControl, SpanSize, Totals
from .._train.weights import Weights
from .pool import WorkerPool
from .replica import Setup, Span, held_out_of
from .rounds import Replicas
from .scan import CorpusScan
from .schedule import Round, rounds_left
from .tasks import WorkerLostError

logger = logging.getLogger("sdgensim.distributed")

MOST_SHARDS = 32  # a round has a task for each replica and shard
SAVING_SHARE = 0.1  # of the time, at most, goes into checkpoints within an epoch


@dataclass(frozen=True)
class EpochState:
    """How far an epoch has got."""

    done: np.ndarray  # for each chunk
    totals: Totals = field(default_factory=Totals)


class DaskBackend(Backend):
    """Trains each epoch on replicas of the model, one on each Dask worker.

    The client's weights are fetched from the replicas at the end of an epoch, and whenever `save` is due.
    """

    def __init__(
        self, pool: WorkerPool, scan: CorpusScan, save: Callable[[CorpusScan, EpochState], None] | None
    ) -> None:
        self.replicas, self.scan, self.save = Replicas(pool), scan, save
        self.size, self.epoch_tokens = SpanSize(None, scan.n_tokens), scan.n_tokens
        self.start: EpochState | None = None  # of the next epoch, in a run that is resumed

    def reset(self) -> None:
        self.replicas.n_rounds, self.lengths = None, ""

    def train_epoch(
        self, epoch: int, weights: Weights, plan: Plan, key_to_index: dict[Any, int], control: SpanControl
    ) -> Totals:
        share = self.scan.n_tokens / len(self.replicas.pool.members)
        size = BYTES_PER_TOKEN * job_tokens(plan.settings.batch_words, share, 1, plan.settings.workers)
        self.epoch, self.weights, self.control = epoch, weights, control
        self.setup = Setup(plan, key_to_index, size)
        start = self.start or EpochState(np.zeros(len(self.scan.chunks), bool))
        self._now = self._held = self._furthest = start  # the replicas', the client's, and the best so far
        self._left: deque[Round] | None = None
        self.start, self._next_save = None, 0.0
        while self.replicas.pool.retry(self._step):
            pass
        return self._now.totals

    def held_out(self) -> list[list[Any]]:
        """Collect the sentences that the last epoch left out.

        The workers read the corpus for it once more, since a checkpoint must hold none of the text.
        """
        pool, setup = self.replicas.pool, self.setup

        def ask() -> list[np.ndarray]:
            pool.refresh()
            [shared] = pool.scatter([setup])
            parts = filter(len, np.array_split(np.arange(len(self.scan.chunks)), sum(pool.members.values())))
            return pool.results([pool.submit(held_out_of, shared, self.scan.ranges(part)) for part in parts])

        return as_sentences(pool.retry(ask), setup.key_to_index)

    def _step(self) -> bool:
        """Train the next round, if there is one, and say whether there is more to do."""
        if self.replicas.n_rounds is None or self.replicas.pool.has_changed() or self._is_growth_due():
            self._regroup()
        if self._left is None:
            plan, n_replicas = self.setup.plan, len(self.replicas.pool.members)
            rounds = rounds_left(self.scan, self._now.done, n_replicas, self.epoch, plan.settings.epochs, plan.policy)
            self._left = deque(rounds)
        if self._left and self.control.proceed(self._now.totals):
            self._train(self._left.popleft())
            if self._left and self.save and time.monotonic() >= self._next_save:
                self._hold()
            return True
        self._hold()
        return False

    def _is_growth_due(self) -> bool:
        share = self.size.share(self._now.totals)
        return share < 1 and self.control.observer.is_due(share)

    def _regroup(self) -> None:
        """Give all the workers that there are the rows of one, or else the client's, and deal out the rest anew.

        The model grows here, since it is in one place.
        """
        if self._now is not self._held and not self._fetch():
            lost = self._now.totals.tokens - self._held.totals.tokens
            logger.warning("no worker has the weights any more, so the last %i tokens are trained again", lost)
            self._now = self._held
        if self._is_growth_due():
            self.replicas.n_rounds = None
            self.control.observer.apply()
        self._left = None
        self.replicas.send(self.weights, self.setup)

    def _fetch(self) -> bool:
        if fetched := self.replicas.fetch(self.weights):
            self._held = self._now
        return fetched

    def _hold(self) -> None:
        started = time.monotonic()
        if self._now is not self._held and not self._fetch():
            raise WorkerLostError("every worker has gone")
        if self.save:
            self.save(self.scan, self._held)
            self._next_save = started + (time.monotonic() - started) / SAVING_SHARE

    def _train(self, chunks: Round) -> None:
        now, tokens = self._now, self.scan.chunks["tokens"]
        done = now.done.copy()
        done[np.concatenate(list(chunks.values()))] = True
        first, last = (self.control.rate(tokens[mask].sum() / self.scan.n_tokens) for mask in (now.done, done))
        policy, n_shards = self.setup.plan.policy, min(len(self.replicas.pool.members), MOST_SHARDS)
        scale = rate_scale_for(len(chunks), first, policy)
        seeds = self.control.random.randint(2**32, size=len(chunks), dtype=np.uint32)
        rates = scale * first, scale * last
        spans = {
            replica: Span(self.scan.ranges(each), int(tokens[each].sum()), rates, int(seed), n_shards)
            for (replica, each), seed in zip(chunks.items(), seeds, strict=True)
        }
        reports, self.lengths = self.replicas.train(spans, scale), self.replicas.lengths
        for report in reports:
            self.control.observer.observe(report.seen)
        self._now = EpochState(done, sum((report.totals for report in reports), now.totals))
        if self._now.totals.tokens > self._furthest.totals.tokens:
            self._furthest = self._now
            self.replicas.pool.note_progress()
