"""Making vectors smaller after training."""

import numpy as np

from ._store import RaggedRows


def compressed_lengths(rows: RaggedRows, counts: np.ndarray | None, mean_length: float) -> np.ndarray:
    raise NotImplementedError


def principal_axes(rows: RaggedRows, width: int) -> np.ndarray:
    """A rotation whose columns are the directions of the unit-length rows, the strongest first."""
    moments = np.zeros((width, width))
    for _, matrix in rows.batches(width):
        unit = matrix / np.maximum(np.linalg.norm(matrix.astype(np.float64), axis=1, keepdims=True), 1e-30)
        moments += unit.T @ unit
    return np.linalg.eigh(moments).eigenvectors[:, ::-1]
