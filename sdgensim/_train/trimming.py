"""Cutting the rows, once a run has ended, to what it has shown them to need."""

import numpy as np

from .._store.ragged import RaggedRows
from .._store.store import Store
from .plan import Plan
from .span import growth_rule, layers
from .weights import Weights

# A new block can need many passes to find its covariance, and in a loop of short runs it would never get them.
# So there it is kept, if the block before it is worth this many times its price.
AMPLE = 6

Floors = dict[str, np.ndarray]  # by role, the lengths below which no row is trimmed


class Trimmer:
    """Made before the run. Whatever a row held then, from the user or from earlier training, is never trimmed."""

    def __init__(self, weights: Weights, floors: Floors | None = None) -> None:
        """`floors` are those of a run that is being resumed."""
        stores = weights.by_role
        if floors is None:
            floors = {role: store.trainable().lengths.copy() for role, store in stores.items()}
        self._before = {stores[role]: (floor, stores[role].writes) for role, floor in floors.items()}

    def floors(self, weights: Weights) -> Floors:
        return {role: floor for role, store in weights.by_role.items() if (floor := self._floor(store)) is not None}

    def trim(self, weights: Weights, plan: Plan, *, repeated: bool, pack: bool) -> None:
        """`repeated` says that earlier runs had the same text, and `pack` gives the spare memory back."""
        rule = growth_rule(weights, plan)
        for store, uses in layers(weights, plan):
            rows = store.trainable()
            lengths = rows.lengths.copy()
            if (floor := self._floor(store)) is not None:
                grown = np.flatnonzero(lengths > floor)
                needed = rule.trimmed_lengths(rows.select(grown), uses[grown])
                if repeated:
                    ample = rule.trimmed_lengths(rows.select(grown), uses[grown] / AMPLE)
                    needed = np.maximum(needed, ample + rule.block_size)
                lengths[grown] = np.maximum(floor[grown], needed)
            trimmed = rows.select(limit=lengths)
            store.refresh(RaggedRows.copy_of(trimmed) if pack else trimmed)

    def _floor(self, store: Store) -> np.ndarray | None:
        """None if the user has stored rows since, which might be any of them."""
        floor, writes = self._before.get(store, (None, None))
        return floor if writes == store.writes else None
