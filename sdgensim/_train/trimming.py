"""Cutting the rows, once a run has ended, to what it has shown them to need."""

import numpy as np

from .._store.ragged import RaggedRows
from .plan import Plan
from .span import growth_rule, layers
from .weights import Weights


class Trimmer:
    """Made before the run. Whatever a row held then, from the user or from earlier training, is never trimmed."""

    def __init__(self, weights: Weights) -> None:
        self._before = {store: (store.writes, store.rows.lengths.copy()) for store in weights.stores}

    def trim(self, weights: Weights, plan: Plan, *, continued: bool) -> None:
        """`continued` says that this was not the weights' first run."""
        # A new block can need many passes to find its covariance. In a loop of short runs it would never get them.
        spare_block = plan.settings.objective.block_size if continued else 0
        rule = growth_rule(weights, plan)
        for store, uses in layers(weights, plan):
            lengths = store.rows.lengths
            writes, floor = self._before.get(store, (None, lengths))
            if writes == store.writes:  # or else the user has stored rows since, which might be any of them
                lengths = np.maximum(floor, rule.trimmed_lengths(store.rows, uses) + spare_block)
            store.refresh(RaggedRows.copy_of(store.rows.select(limit=lengths)))
