"""What search, evaluation and export need of a set of rows, however it is stored."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

BATCH_FLOATS = 1 << 20  # how much is padded at once by whatever works through every row


class Rows(Protocol):
    """Read-only rows of numbers, each of its own length and taken to be zero beyond it.

    A form of storage gives the first five members. The others follow from them, and it may have faster ones.
    """

    @property
    def lengths(self) -> np.ndarray: ...

    @property
    def dtype(self) -> np.dtype: ...

    def select(self, which: slice | np.ndarray = slice(None), limit: ArrayLike | None = None) -> Rows:
        """Some rows, each cut at its `limit`, without a copy of their entries."""

    def padded(self, width: int) -> np.ndarray:
        """A new matrix of the rows, cut or filled with zeros to `width`."""

    def packed(self) -> Rows:
        """A copy, as floats or codes like these, with the rows in order and nothing between them."""

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def longest(self) -> int:
        return int(self.lengths.max(initial=0))

    @property
    def product_dtype(self) -> np.dtype:
        return np.result_type(self.dtype, np.float32)

    def describe_lengths(self) -> str:
        return f"mean length {self.lengths.mean():.1f}, longest {self.longest}"

    def as_of_now(self) -> Rows:
        """The rows at their present lengths, however training threads go on to grow them."""
        return self

    def row(self, index: int) -> np.ndarray:
        return self.select(slice(index, index + 1)).padded(self.lengths[index])[0]

    def flat(self) -> np.ndarray:
        """All rows end to end."""
        parts = [matrix[stored_mask(self.lengths[which], matrix.shape[1])] for which, matrix in self.batches()]
        return np.concatenate([np.zeros(0, self.dtype), *parts])

    def dots(self, query: np.ndarray) -> np.ndarray:
        """Each row's inner product with `query`."""
        products = np.empty(len(self), self.product_dtype)
        for which, matrix in self.batches(len(query)):
            products[which] = matrix.astype(products.dtype, copy=False) @ query
        return products

    def norms(self) -> np.ndarray:
        norms = np.empty(len(self), self.product_dtype)
        for which, matrix in self.batches():
            norms[which] = np.linalg.norm(matrix.astype(norms.dtype, copy=False), axis=1)
        return norms

    def equal_to(self, matrix: np.ndarray) -> np.ndarray:
        """For each row, whether it is that of `matrix`."""
        same = self.lengths <= matrix.shape[1]
        for which, rows in self.batches(matrix.shape[1]):
            same[which] &= (rows == matrix[which]).all(axis=1)
        return same

    def batches(self, width: int | None = None) -> Iterator[tuple[slice, np.ndarray]]:
        """The rows, a small padded matrix at a time. By default each is as wide as its longest row."""
        count = max(BATCH_FLOATS // max(width or self.longest, 1), 1)
        for start in range(0, len(self), count):
            batch = self.select(which := slice(start, start + count))
            yield which, batch.padded(batch.longest if width is None else width)

    def block_squared_norms(self, size: int) -> Iterator[tuple[slice, np.ndarray]]:
        """For a batch of rows at a time, the sum of squares of each run of `size` entries."""
        for which, matrix in self.batches():
            whole = np.pad(matrix, [(0, 0), (0, -matrix.shape[1] % size)])
            blocks = whole.reshape(len(whole), whole.shape[1] // size, size)
            yield which, np.einsum("ijk,ijk->ij", blocks, blocks, dtype=np.float64)

    def to_sparse(self, width: int) -> sparse.csr_matrix:
        """A copy that holds the stored entries alone. No row may be longer than `width`."""
        starts = np.concatenate([[0], np.cumsum(self.lengths, dtype=np.int64)])
        columns = np.arange(starts[-1]) - np.repeat(starts[:-1], self.lengths)
        return sparse.csr_matrix((self.flat().astype(self.product_dtype), columns, starts), shape=(len(self), width))


def stored_mask(lengths: np.ndarray, width: int) -> np.ndarray:
    """Which entries of a padded matrix are stored."""
    return np.arange(width) < lengths[:, None]
