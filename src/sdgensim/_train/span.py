"""Training on one span of text with threads: an epoch here, or a replica's part of a round on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from .._base.threads import ThreadPool
from .._kernels.learner import Learner, SharedState
from .._kernels.step import StepLearner
from .._kernels.tiles import TileLearner
from .._text.jobs import Job
from .growth import Observations, Observer
from .held_out import split_off
from .plan import Plan
from .weights import Weights


@dataclass
class Totals:
    tokens: int = 0  # in the jobs handed out so far
    sentences: float = 0
    trained_words: int = 0
    loss: float = 0
    jobs: int = 0
    known_words: int = 0  # before subsampling
    lone_words: int = 0  # those that are the only known word of their sentence
    held_out_words: int = 0

    def __add__(self, other: Totals) -> Totals:
        return Totals(*(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))


class SpanSize(NamedTuple):
    """The size of a span, as far as the user has stated it."""

    sentences: float | None
    tokens: float | None

    def share(self, done: Totals) -> float:
        return min(done.sentences / self.sentences if self.sentences else done.tokens / (self.tokens or 1), 1)


class SpanControl(NamedTuple):
    """How the caller steers a span."""

    rate: Callable[[float], float]  # from the share that is done to the learning rate
    random: np.random.RandomState
    proceed: Callable[[Totals], bool]  # is asked before each job
    observer: Observer


class JobResult(NamedTuple):
    totals: Totals
    seen: Observations
    held_out: np.ndarray


def train_span(
    weights: Weights, plan: Plan, jobs: Iterable[Job], size: SpanSize, control: SpanControl,
    keep: Callable[[np.ndarray], None] = lambda _: None,
) -> Totals:  # fmt: skip
    """Train `weights` in place. The calling thread reads the jobs, and gives `keep` what they hold out."""
    totals, learner, observer = Totals(), learner_for(plan), control.observer

    def share_rows() -> SharedState:
        return SharedState(plan, {role: weights.by_role[role].trainable() for role in plan.effective_counts})

    def collect(jobs_results: Iterable[list[JobResult]]) -> None:
        nonlocal totals
        for result in chain.from_iterable(jobs_results):
            totals += result.totals
            observer.observe(result.seen)
            keep(result.held_out)

    shared = share_rows()
    with ThreadPool[list[JobResult]](plan.settings.workers, plan.settings.queue_factor, lambda: shared.stop()) as pool:
        for job in jobs:
            if not control.proceed(totals):
                break
            if observer.is_due(size.share(totals)):
                collect(pool.drain())
                shared.release()
                observer.apply()
                shared = share_rows()
            # The rate at the middle of the job, so that a corpus of a few jobs follows the schedule too.
            before = size.share(totals)
            totals.tokens += job.tokens
            totals.sentences += job.sentences
            alpha, seed = (
                control.rate((before + size.share(totals)) / 2),
                int(control.random.randint(2**63, dtype=np.uint64)),
            )
            pool.submit(_train_job, learner, shared, job, alpha, seed, plan.held_out_share)
            collect(pool.drain() if observer.is_waiting() else pool.overflow())
        collect(pool.drain())
    return totals


def learner_for(plan: Plan) -> type[Learner]:
    """Choose the kernel, which is tiles wherever they can serve.

    Their loss has no L2 term or sampled z, and a block must fill a register.
    """
    objective = plan.settings.objective
    general = objective.l2_penalty or objective.z_samples or objective.block_size % 8
    return StepLearner if general else TileLearner


def _train_job(
    learner: type[Learner], shared: SharedState, job: Job, alpha: float, seed: int, held_out_share: float
) -> list[JobResult]:
    results: list[JobResult] = []

    def train(words: np.ndarray, alpha: float) -> int:
        lengths = np.diff(np.flatnonzero(words < 0), prepend=-1) - 1  # of the sentences
        totals = Totals(jobs=1, known_words=int(lengths.sum()), lone_words=int(np.count_nonzero(lengths == 1)))
        sample = split_off(words, held_out_share) if held_out_share else words[:0].copy()
        n_trained, totals.loss, *seen = learner(shared, words, seed + len(results)).train(alpha)
        totals.trained_words, totals.held_out_words = n_trained, int(np.count_nonzero(sample >= 0))
        results.append(JobResult(totals, Observations(*seen), sample))
        return n_trained

    job.run(train, alpha)
    return results
