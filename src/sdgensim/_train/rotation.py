"""Putting a new model's dimensions in order, early in its first run.

Dimensions that start together share the strongest directions, and z alone would take many epochs to sort them. A
rotation of all stores keeps every inner product of whole rows, and the short rows have most of their uses ahead.
"""

import numpy as np

from .._base.threads import uninterrupted
from .._store.ragged import RaggedRows
from .plan import Plan
from .weights import OUTPUTS, Weights


def is_untrained(weights: Weights) -> bool:
    """Whether no output has learned anything, or was given by the user, whose axes would have to stay."""
    return not any(store.trainable().values.any() for role, store in weights.by_role.items() if role in OUTPUTS)


def principal_axes(weights: Weights, plan: Plan) -> np.ndarray:
    commonest = np.argsort(-plan.effective_counts["inputs"], kind="stable")[: plan.policy.small_table]
    return weights.inputs.rows.select(commonest).principal_axes(weights.longest).astype(np.float32)


def rotate(weights: Weights, plan: Plan, axes: np.ndarray) -> None:
    """Rotate all stores onto the columns of `axes`. If those are fewer than the dimensions, the rest are cut off."""
    width = axes.shape[1]

    def rotate_rows(rows: RaggedRows) -> None:
        for which, matrix in rows.batches():
            turned = matrix @ axes[: matrix.shape[1], : matrix.shape[1]]
            padded = np.pad(turned, [(0, 0), (0, matrix.shape[1] - turned.shape[1])])
            RaggedRows.from_matrix(padded, rows.lengths[which]).copy_into(rows.select(which))

    def rotate_all() -> None:
        with weights.inputs.lock:
            for store in (weights.by_role[role] for role in plan.effective_counts):
                store.repack(store.trainable().slots["capacity"], rotate_rows)
                if width < len(axes):
                    store.replace(store.trainable().select(limit=width))

    uninterrupted(rotate_all)
