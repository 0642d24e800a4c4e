"""Cutting the rows, once a run has ended, to the blocks that hold nearly all of their own norms."""

import math

import numpy as np

from .._store.ragged import RaggedRows
from .growth import is_fixed
from .plan import Plan
from .weights import OUTPUTS, Weights


class Trimmer:
    """Trims the rows, and is made before the run.

    No row ends shorter than it was then, and none that the user stored or locked is cut.
    """

    def __init__(self, weights: Weights, min_lengths: dict[str, np.ndarray] | None = None) -> None:
        """Note the rows' lengths before the run. `min_lengths`, by role, are those of a run that is being resumed."""
        self._weights, stores = weights, weights.by_role
        if min_lengths is None:
            min_lengths = {role: store.trainable().lengths.copy() for role, store in stores.items()}
        self._before = {
            (stores[role], stores[role].writes): lengths for role, lengths in min_lengths.items() if role in stores
        }

    def min_lengths(self) -> dict[str, np.ndarray]:
        """Return each store's lengths from before the run, below which no row is trimmed.

        A store is left out if the user has written rows since the start, which might be any of them.
        """
        now = {role: (store, store.writes) for role, store in self._weights.by_role.items()}
        return {role: self._before[state] for role, state in now.items() if state in self._before}

    def trim(self, plan: Plan, *, pack: bool) -> None:
        """Trim the rows, and with `pack` free their memory.

        Outputs lose only what no input reaches, so that training can go on where it ended.
        """
        weights, longest = self._weights, 0
        trimmed = self.min_lengths() if plan.settings.min_gain and not is_fixed(weights, plan) else {}
        for role in sorted(plan.effective_counts, key=OUTPUTS.__contains__):
            store = weights.by_role[role]
            if role in trimmed:
                needed = longest if role in OUTPUTS else _needed(store.trainable(), trimmed[role], plan)
                is_kept = role not in OUTPUTS and (plan.rates == 0) | ~store.from_noise
                limits = np.where(is_kept, store.rows.lengths, np.maximum(trimmed[role], needed))
                store.replace(store.trainable().select(limit=limits))
            if pack and len(store.trainable().values) > store.rows.lengths.sum(dtype=np.int64):
                store.repack(store.rows.lengths)
            longest = longest or store.rows.longest


def _needed(rows: RaggedRows, least: np.ndarray, plan: Plan) -> np.ndarray:
    """Find the length that each row needs.

    A row keeps exp(-`min_gain`) of its squared norm, and so a cosine of exp(-`min_gain` / 2) with what it was.
    """
    lengths, grown, settings = np.zeros_like(least), np.flatnonzero(rows.lengths > least), plan.settings
    lengths[grown] = rows.select(grown).lengths_keeping(math.exp(-settings.min_gain), settings.objective.block_size)
    return lengths
