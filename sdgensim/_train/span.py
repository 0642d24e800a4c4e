"""Training on one span of text with threads: an epoch here, or a replica's part of a round on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from .._base.threads import ThreadPool
from .._kernels.learner import Learner, SharedState
from .._kernels.step import StepLearner
from .._kernels.tiles import TileLearner
from .._store.ragged import RaggedRows
from .._text.jobs import Job
from .growth import GrowthRule
from .plan import Plan
from .weights import Weights

SPARE_FLOATS = 1 << 18  # the least room for growth in a store, so that small models seldom pause


@dataclass
class Totals:
    tokens: int = 0  # in the jobs handed out so far
    sentences: float = 0
    trained_words: int = 0
    loss: float = 0
    jobs: int = 0

    def __add__(self, other: Totals) -> Totals:
        return Totals(*(ours + theirs for ours, theirs in zip(astuple(self), astuple(other), strict=True)))


class SpanSize(NamedTuple):
    """As far as the user has stated it."""

    sentences: float | None
    tokens: float | None

    def share(self, done: Totals) -> float:
        return min(done.sentences / self.sentences if self.sentences else done.tokens / (self.tokens or 1), 1)


class Pace(NamedTuple):
    """How the caller steers a span."""

    rate: Callable[[float], float]  # from the share that is done to the learning rate
    random: np.random.RandomState
    proceed: Callable[[Totals], bool] = lambda _: True  # is asked before each job


class JobResult(NamedTuple):
    trained_words: int
    loss: float
    full: set[str]  # the roles of the stores in which a row found no room to grow


def train_span(weights: Weights, plan: Plan, jobs: Iterable[Job], size: SpanSize, pace: Pace) -> Totals:
    """Train `weights` in place, where rows only grow. The calling thread reads the jobs."""
    totals, rule, learner = Totals(), GrowthRule(weights, plan), learner_for(plan)
    stores = {role: weights.by_role[role] for role in plan.effective_counts}

    def share_rows(full: Iterable[str]) -> SharedState:
        for role in full:
            rows = stores[role].trainable()
            stores[role].replace(rows.with_room(SPARE_FLOATS, rule.likely_lengths(rows, plan.effective_counts[role])))
        return SharedState(plan, {role: store.trainable() for role, store in stores.items()})

    def collect(jobs_results: Iterable[list[JobResult]]) -> set[str]:
        full: set[str] = set()
        for result in chain.from_iterable(jobs_results):
            totals.trained_words += result.trained_words
            totals.loss += result.loss
            totals.jobs += 1
            full |= result.full
        if (longest := shared.longest()) > weights.inputs.width:
            weights.set_width(longest)
        return full

    weights.covariances.cover(weights.longest)
    shared = share_rows(role for role, store in stores.items() if _is_crowded(store.trainable()))
    with ThreadPool[list[JobResult]](plan.settings.workers, plan.settings.queue_factor, lambda: shared.stop()) as pool:
        for job in jobs:
            if not pace.proceed(totals):
                break
            # The rate at the middle of the job, so that a corpus of a few jobs follows the schedule too.
            before = size.share(totals)
            totals.tokens += job.tokens
            totals.sentences += job.sentences
            alpha, seed = pace.rate((before + size.share(totals)) / 2), int(pace.random.randint(2**63, dtype=np.uint64))
            pool.submit(_train_job, learner, shared, job, rule, alpha, seed)
            if full := collect(pool.overflow()):
                full |= collect(pool.drain())
                shared.release()
                shared = share_rows(full)
        collect(pool.drain())
    return totals


def _is_crowded(rows: RaggedRows) -> bool:
    """With little room left, or with much memory in the places that growing rows have moved out of."""
    used = int(rows.used[0])
    return rows.room < max(used // 8, SPARE_FLOATS // 2) or rows.slots["capacity"].sum() < used * 7 / 8


def learner_for(plan: Plan) -> type[Learner]:
    """Tiles wherever they can serve. Their loss has no L2 term or sampled z, and a block must fill a register."""
    objective = plan.settings.objective
    general = objective.l2_penalty or objective.z_samples or objective.block_size % 8
    # On little text, CBOW with a tree fails gensim's own tests of quality when its updates are summed over tiles.
    is_small_tree = plan.tree is not None and not plan.settings.sg and not plan.is_large
    return StepLearner if general or is_small_tree else TileLearner


def _train_job(
    learner: type[Learner], shared: SharedState, job: Job, rule: GrowthRule, alpha: float, seed: int
) -> list[JobResult]:
    results: list[JobResult] = []

    def train(words: np.ndarray, alpha: float) -> int:
        # The worker asks and tells the rule itself. With many workers, the queue would keep growth far behind.
        n_trained, loss, moments = learner(shared, words, seed + len(results)).train(rule.thresholds(), alpha)
        rule.observe(moments)
        results.append(JobResult(n_trained, loss, shared.full()))
        return n_trained

    job.run(train, alpha)
    return results
