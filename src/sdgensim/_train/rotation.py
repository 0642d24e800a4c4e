"""Putting a new model's dimensions in order, early in its first run.

Dimensions that start together share the strongest directions, and z alone would take many epochs to sort them. A
rotation of all stores keeps every inner product of whole rows, and the short rows have most of their uses ahead.
"""

import numpy as np

from .._base.threads import uninterrupted
from .._store.ragged import RaggedRows
from .plan import Plan
from .weights import Weights


def is_untrained(weights: Weights) -> bool:
    """Whether all the rows that start as zeros still are. Any that were learned or given have axes that must stay."""
    return not any(store.trainable().values.any() for role, store in weights.by_role.items() if role != "inputs")


def rotate_to_principal_axes(weights: Weights, plan: Plan) -> None:
    commonest = np.argsort(-plan.effective_counts["inputs"], kind="stable")[: plan.policy.small_table]
    axes = weights.inputs.rows.select(commonest).principal_axes(weights.longest).astype(np.float32)

    def rotate(rows: RaggedRows) -> None:
        for which, matrix in rows.batches():
            turned = matrix @ axes[: matrix.shape[1], : matrix.shape[1]]
            RaggedRows.from_matrix(turned, rows.lengths[which]).copy_into(rows.select(which))

    def rotate_all() -> None:
        with weights.inputs.lock:
            for store in (weights.by_role[role] for role in plan.effective_counts):
                store.repack(store.trainable().slots["capacity"], rotate)

    uninterrupted(rotate_all)
