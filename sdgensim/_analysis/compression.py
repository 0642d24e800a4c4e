"""Making vectors smaller after training."""

import numpy as np

from .._store.rows import Rows
from .._store.spooled import gathered
from .pooling import unit_rows

BLOCK = 4  # floats dropped at a time


def lengths_within(rows: Rows, counts: np.ndarray | None, mean_length: float) -> np.ndarray:
    """Lengths within the budget that keep each row's first block, and then the blocks of most worth.

    A block's worth is its norm, times the root of its word's count, over its position. The position is
    there because a cosine with a shorter row cannot use the block, and the later it is, the more are shorter.
    """
    if not len(rows) or rows.lengths.mean() <= mean_length:
        return rows.lengths
    size = BLOCK if mean_length >= BLOCK else 1
    weights = np.ones(len(rows)) if counts is None else np.sqrt(np.maximum(np.resize(counts, len(rows)), 1))
    parts = []
    for which, energies in rows.block_squared_norms(size):
        positions = np.arange(energies.shape[1])
        # A block can only go after those behind it, so it is worth at least what they are.
        norms = np.maximum.accumulate(np.sqrt(energies)[:, ::-1], axis=1)[:, ::-1]
        worth = np.where(positions, norms * weights[which, None] / (positions + 1), np.inf)
        floats = np.minimum(rows.lengths[which, None] - size * positions, size)
        stored = floats > 0
        parts.append((worth[stored], floats[stored], which.start + np.nonzero(stored)[0]))
    worth, floats, owners = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(-worth, kind="stable")
    kept = order[np.cumsum(floats[order]) <= mean_length * len(rows)]
    return np.bincount(owners[kept], floats[kept], len(rows)).astype(np.int32)


def principal_axes(rows: Rows, width: int) -> np.ndarray:
    """The directions of the rows' unit vectors as columns, the strongest first."""
    moments = np.zeros((width, width))
    for _, matrix in rows.batches(width):
        unit = unit_rows(matrix.astype(np.float64))
        moments += unit.T @ unit
    return np.linalg.eigh(moments).eigenvectors[:, ::-1]


def rotated(rows: Rows, axes: np.ndarray) -> Rows:
    parts = (matrix @ axes.astype(matrix.dtype) for _, matrix in rows.batches(len(axes)))
    return gathered(parts, axes.shape[1], rows.dtype, on_disk=False)
