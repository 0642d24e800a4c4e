"""Training on one span of text, which is all that training is."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np

from .._base.threads import ThreadPool
from .._kernels.learner import Learner, SharedState
from .._kernels.step import StepLearner
from .._kernels.tiles import TileLearner
from .._store.store import Store
from .._text.jobs import Job, Text
from .growth import GrowthRule, Thresholds
from .plan import Plan
from .subwords import taken_apart
from .weights import Weights

SPARE_FLOATS = 1 << 18  # the least room for growth in a store, so that small models seldom pause

Rates = Callable[[float], float]  # from the share of the span that is done to the learning rate


@dataclass
class Totals:
    tokens: int = 0  # in the jobs handed out so far
    sentences: float = 0
    trained_words: int = 0
    loss: float = 0
    jobs: int = 0

    def __add__(self, other: Totals) -> Totals:
        return Totals(*(ours + theirs for ours, theirs in zip(astuple(self), astuple(other), strict=True)))


GoOn = Callable[[Totals], bool]  # whether to train further, after so much


class Outcome(NamedTuple):
    trained_words: int
    loss: float
    moments: np.ndarray
    full: list[bool]  # for each store in use, whether a row found no room to grow


def train_span(
    weights: Weights,
    plan: Plan,
    text: Text,
    rates: Rates,
    seed: int | np.random.RandomState,
    go_on: GoOn = lambda _: True,
) -> Totals:
    """Train `weights` in place on one pass over `text`. With one worker, a seed repeats it bit for bit.

    The calling thread reads the text, and asks `go_on` before each job. Rows only grow here; `trim` ends a run.
    """
    random = seed if isinstance(seed, np.random.RandomState) else np.random.RandomState(seed)
    with in_training(weights, plan) as trained:
        return _train(trained, plan, text, rates, random, go_on)


@contextmanager
def in_training(weights: Weights, plan: Plan) -> Iterator[Weights]:
    """The weights as the kernels train them. Meanwhile others may read them, but not move their rows."""
    with taken_apart(weights, plan.spelling) as trained:
        stores = [store for store, _ in layers(trained, plan)]
        try:
            for store in stores:
                store.begin_training()
            yield trained
        finally:
            trained.refresh(max(trained.inputs.width, trained.longest))
            for store in stores:
                store.in_training = False


def _train(
    weights: Weights,
    plan: Plan,
    text: Text,
    rates: Rates,
    random: np.random.RandomState,
    go_on: GoOn,
) -> Totals:
    tally, settings, learner = Totals(), plan.settings, learner_for(plan)
    span = _Span(weights, plan, [store for store, _ in layers(weights, plan)], tally)
    workers: ThreadPool[Outcome] = ThreadPool(settings.workers, settings.queue_factor, stop=lambda: span.shared.stop())
    with workers:
        for job in text.jobs:
            if not go_on(tally):
                break
            # The rate at the middle of the job, so that a corpus of a few jobs follows the schedule too.
            before = text.share(tally.tokens, tally.sentences)
            tally.tokens += job.tokens
            tally.sentences += job.sentences
            alpha = rates((before + text.share(tally.tokens, tally.sentences)) / 2)
            job_seed = int(random.randint(2**63, dtype=np.uint64))
            workers.submit(_train_job, learner, span.shared, job, span.rule.gate(), alpha, job_seed)
            if full := span.collect(workers.overflow()):
                span.make_room(full | span.collect(workers.drain()))
        span.collect(workers.drain())
    return tally


def learner_for(plan: Plan) -> type[Learner]:
    """Tiles wherever they can serve. Their loss has no tree, L2 term or sampled z, and a block must fill a register."""
    objective = plan.settings.objective
    general = plan.tree is not None or objective.l2_penalty or objective.z_samples or objective.block_size % 8
    return StepLearner if general else TileLearner


def layers(weights: Weights, plan: Plan) -> list[tuple[Store, np.ndarray]]:
    """The stores that `plan` trains, each with the uses of its rows in one pass over the corpus."""
    context_uses = None if plan.noise is None else plan.uses
    paired = zip(
        (weights.inputs, weights.contexts, weights.nodes, weights.ngrams),
        (plan.uses, context_uses, plan.node_uses, plan.ngram_uses),
        strict=True,
    )
    return [(store, uses) for store, uses in paired if store is not None and uses is not None]


def growth_rule(weights: Weights, plan: Plan) -> GrowthRule:
    return GrowthRule(weights.evidence, plan.settings, plan.pooled, weights.length_limit)


class _Span:
    """The calling thread's state."""

    def __init__(self, weights: Weights, plan: Plan, stores: list[Store], tally: Totals) -> None:
        self.weights, self.plan, self.stores, self.tally = weights, plan, stores, tally
        self.rule = growth_rule(weights, plan)
        weights.evidence.cover(weights.longest)
        self._start(store for store in self.stores if store.trainable().room < SPARE_FLOATS // 2)

    def collect(self, outcomes: Iterable[Outcome]) -> set[Store]:
        """Add up finished jobs, and return the stores that ran out of room."""
        full: set[Store] = set()
        for outcome in outcomes:
            self.tally.trained_words += outcome.trained_words
            self.tally.loss += outcome.loss
            self.tally.jobs += 1
            self.weights.evidence.add(outcome.moments)
            full.update(store for store, is_full in zip(self.stores, outcome.full, strict=True) if is_full)
        if (longest := self.shared.longest()) > self.weights.inputs.width:
            self.weights.refresh(longest)
        return full

    def make_room(self, stores: Iterable[Store]) -> None:
        """No job may be running."""
        self.shared.release()
        self._start(stores)

    def _start(self, cramped: Iterable[Store]) -> None:
        for store in cramped:
            store.refresh(store.trainable().with_room(SPARE_FLOATS))
        self.shared: SharedState = SharedState(self.plan, *(store.trainable() for store in self.stores))


def _train_job(
    learner: type[Learner], shared: SharedState, job: Job, gate: Thresholds, alpha: float, seed: int
) -> Outcome:
    trained_words, loss, moments = learner(shared, job.encode(), seed).train(gate, alpha)
    return Outcome(trained_words, loss, moments, shared.full())
