"""Cutting the rows, once a run has ended, to what it has shown them to need."""

import numpy as np

from .._store.ragged import RaggedRows
from .growth import GrowthRule
from .plan import Plan
from .weights import Weights


class Trimmer:
    """Made before the run. Whatever a row held then, from the user or from earlier training, is never trimmed."""

    def __init__(self, weights: Weights, min_lengths: dict[str, np.ndarray] | None = None) -> None:
        """`min_lengths`, by role, are those of a run that is being resumed."""
        self._weights, stores = weights, weights.by_role
        if min_lengths is None:
            min_lengths = {role: store.trainable().lengths.copy() for role, store in stores.items()}
        self._before = {(stores[role], stores[role].writes): lengths for role, lengths in min_lengths.items()}

    def min_lengths(self) -> dict[str, np.ndarray]:
        """A store is left out if the user has written rows since the start, which might be any of them."""
        now = {role: (store, store.writes) for role, store in self._weights.by_role.items()}
        return {role: self._before[state] for role, state in now.items() if state in self._before}

    def trim(self, plan: Plan, *, repeated: bool, pack: bool, update: bool = False) -> None:
        """Earlier runs had the same text if `repeated`, and more of other text if `update`. `pack` frees memory."""
        # All lengths first, so that the peak of memory has one packed copy and nothing else.
        by_role = {role: self._lengths(plan, role, repeated, update) for role in plan.effective_counts}
        for role, lengths in by_role.items():
            store = self._weights.by_role[role]
            store.replace(store.trainable().select(limit=lengths))
            if pack:
                store.replace(RaggedRows.copy_of(store.rows))

    def _lengths(self, plan: Plan, role: str, repeated: bool, update: bool) -> np.ndarray:
        rule, rows = GrowthRule(self._weights, plan), self._weights.by_role[role].trainable()
        lengths, counts = rows.lengths.copy(), plan.effective_counts[role]
        if (least := self.min_lengths().get(role)) is not None:
            grown = np.flatnonzero(lengths > least)
            needed = rule.trimmed_lengths(rows.select(grown), counts[grown])
            if repeated or update:  # a new block can need many epochs to show its gain, and would never get them
                ample = rule.trimmed_lengths(rows.select(grown), counts[grown] / plan.policy.spare_block_margin)
                needed = np.maximum(needed, ample + rule.block_size)
            if update:  # too little text to measure on, so the forecast stands where other rows have led the way
                needed = np.maximum(needed, least.max(initial=0))
            lengths[grown] = np.maximum(least[grown], needed)
        return lengths
