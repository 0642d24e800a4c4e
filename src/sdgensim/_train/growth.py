"""When the model widens, and how far each row follows. docs/model.md has the rule."""

import math
import operator
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._base.limits import MAX_VECTOR_SIZE
from .._base.settings import INITIAL_SIZE
from .._store.ragged import rounded_up, training_capacities
from .plan import Plan
from .rotation import principal_axes, rotate
from .weights import OUTPUTS, ROLES, Weights

LEAST_STEP = 1 / 16  # of the width; each step copies the model, so smaller ones wait


class Observations(NamedTuple):
    """How often z has passed the end of the vectors, among some true pairs."""

    n_whole: float = 0  # pairs that have the whole width
    n_beyond: float = 0  # those whose draw of z passed it

    def plus(self, other: "Observations") -> "Observations":
        return Observations(*map(operator.add, self, other))


class Observer:
    """Is told what the jobs have seen, and may have the threads pause so that it can change the rows."""

    def observe(self, seen: Observations) -> None: ...
    def apply(self) -> None: ...

    def is_waiting(self) -> bool:
        """Whether it needs the jobs so far before another starts. It is asked once after each."""
        return False

    def is_due(self, share: float) -> bool:
        """Say whether it is time to call `apply`, with that share of the epoch done."""
        return False


class Growth(Observer):
    """Widens the model during a run, as far as z calls for and up to a budget, and rotates it once."""

    def __init__(self, owns_axes: Callable[[], bool] = lambda: True) -> None:
        """`owns_axes` is asked just before the rotation, since another thread may store a vector at any time."""
        self.may_rotate, self._owns_axes = False, owns_axes
        self._n_jobs, self._seen = 0, Observations()

    def begin_epoch(self, weights: Weights, plan: Plan, epoch: int, budget: float) -> None:
        """Start an epoch. Rows that were trimmed, or whose words have become commoner, get the width again."""
        self._weights, self._plan, self._budget, self._rotates = weights, plan, budget, False
        self._rotate_at = plan.policy.rotate_at * plan.settings.epochs - epoch
        self._limits = {role: length_limits(plan, role) for role in plan.effective_counts}
        # A new model's first job may be most of its corpus, so it does not wait for z to ask for a rare row's length,
        # unless the user has chosen a narrower start.
        size, is_start = plan.settings.objective.block_size, self.may_rotate and not epoch and plan.settings.min_gain
        start = min(plan.policy.least_length[0], budget) if is_start and weights.longest >= INITIAL_SIZE else 0
        width = max(weights.longest, int(start) // size * size)
        self._width = weights.length_limit if is_fixed(weights, plan) else min(width, weights.length_limit)
        self._lengthen()

    def observe(self, seen: Observations) -> None:
        self._seen = self._seen.plus(seen)

    def is_waiting(self) -> bool:
        """Wait after a run's first job, its second, its fourth and so on, or a short one would end before it knew."""
        self._n_jobs += 1
        return self._n_jobs.bit_count() == 1 and self._width < min(self._budget, self._weights.length_limit)

    def is_due(self, share: float) -> bool:
        self._rotates = self.may_rotate and share >= self._rotate_at
        return self._rotates or self._next_width() > self._width

    def apply(self) -> None:
        if self._rotates:
            self.may_rotate = False
            if self._owns_axes():
                rotate(self._weights, self._plan, principal_axes(self._weights, self._plan))
        if (width := self._next_width()) > self._width:
            self._width, self._seen = width, Observations()
            self._lengthen()

    def _next_width(self) -> int:
        size, wanted = self._plan.settings.objective.block_size, min(self._called_for(), self._budget)
        if wanted < self._width * (1 + LEAST_STEP):
            return self._width
        return min(round(wanted / size) * size, self._weights.length_limit)

    def _called_for(self) -> float:
        """The width that z calls for.

        Each draw past the end adds a block, until a share of only `min_gain` of the draws would pass it.
        """
        settings, seen = self._plan.settings, self._seen
        excess = (1 + seen.n_beyond) / (1 + settings.min_gain * seen.n_whole)
        dimensions = math.log(excess, settings.objective.dim_penalty)  # each makes z that much less likely to go on
        return self._width + min(dimensions, seen.n_beyond * settings.objective.block_size)

    def _lengthen(self) -> None:
        """Lengthen the rows to the width.

        With both sides at zero a new dimension's gradient would be zero for ever, so outputs start as noise.
        """
        settings, policy, size = self._plan.settings, self._plan.policy, self._plan.settings.objective.block_size
        for role, counts in self._plan.effective_counts.items():
            store, seed = self._weights.by_role[role], settings.seed * len(ROLES) + ROLES.index(role)
            lengths = np.maximum(store.trainable().lengths, np.minimum(self._limits[role], self._width))
            spread = policy.output_noise * self._plan.pooled**0.5 if role in OUTPUTS else 0
            spreads = spread * np.minimum(counts * settings.epochs / policy.noisy_count, 1) ** 0.5
            if not store.trainable().has_room_for(rounded_up(lengths, size)):
                store.repack(training_capacities(lengths, size))
            store.replace(store.trainable().lengthened(lengths, spreads, seed), max(store.width, self._width))


def width_budget(plan: Plan, is_first_run: bool) -> float:
    """The most that a run's text pays for. A first run can afford more, since it may cut what it does not need."""
    policy, min_gain, counts = plan.policy, plan.settings.min_gain, plan.effective_counts["inputs"]
    if not min_gain:
        return math.inf
    n_tokens = max(counts.sum(dtype=np.float64) / plan.repetition, policy.least_tokens * is_first_run)
    return min(policy.width_scale * (n_tokens / min_gain) ** policy.width_exponent, len(counts))


def is_fixed(weights: Weights, plan: Plan) -> bool:
    """Whether the user has chosen the width. With no `min_gain`, as in the paper, `vector_size` is only a ceiling."""
    return bool(weights.max_length and plan.settings.min_gain)


def length_limits(plan: Plan, role: str) -> np.ndarray:
    """How many dimensions each row's uses can pay for, at about a nat a use. A locked row gains none."""
    settings, counts, size = plan.settings, plan.effective_counts[role], plan.settings.objective.block_size
    limits = np.full(len(counts), MAX_VECTOR_SIZE)
    if settings.min_gain:
        limits = (counts / plan.repetition - plan.policy.unpaid_uses) / settings.min_gain // size * size
        # A graph's node has few links, but must be told from all its neighbours.
        least = np.clip(size * int(plan.repetition), *plan.policy.least_length)
        limits = np.maximum(limits, least * (counts >= 1))
        commonest = np.argsort(-counts, kind="stable")[: plan.policy.small_table]
        limits[commonest[counts[commonest] > 0]] = MAX_VECTOR_SIZE
    return np.clip(limits, 0, MAX_VECTOR_SIZE).astype(np.int32) * (role in OUTPUTS or plan.rates != 0)
