"""What search, evaluation and export need of a set of rows, however it is stored."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .._base.limits import check_rotatable

BATCH_FLOATS = 1 << 20  # how much is padded at once by whatever works through every row


class Rows(Protocol):
    """Read-only rows of numbers, each of its own length and taken to be zero beyond it.

    Each kind of storage gives the first five members. The others follow from them, and it may have faster ones.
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
    def n_bytes(self) -> int:
        """The size of the entries, in bytes."""
        return self.dtype.itemsize * int(self.lengths.sum(dtype=np.int64))

    @property
    def is_quantized(self) -> bool:
        return self.dtype == np.float16

    @property
    def product_dtype(self) -> np.dtype:
        return np.result_type(self.dtype, np.float32)

    def describe_lengths(self) -> str:
        return f"mean length {self.lengths.mean():.1f}, longest {self.longest}"

    @property
    def reader(self) -> Any:
        """A reader for look-ups. Whoever makes many should keep it."""
        return Reader(self)

    def row(self, index: int) -> np.ndarray:
        one = self.select(np.array([index]))
        return one.padded(one.longest)[0]

    def flat(self) -> np.ndarray:
        """All rows end to end."""
        parts = [matrix[stored_mask(self.lengths[which], matrix.shape[1])] for which, matrix in self.batches()]
        return np.concatenate([np.zeros(0, self.dtype), *parts])

    def dots(self, query: np.ndarray) -> np.ndarray:
        """Each row's inner product with `query`."""
        products = np.empty(len(self), self.product_dtype)
        for which, matrix in self.select(limit=len(query)).batches():
            products[which] = matrix @ query[: matrix.shape[1]]
        return products

    def squares(self) -> np.ndarray:
        """Each row's inner product with itself."""
        squares = np.empty(len(self), self.product_dtype)
        for which, matrix in self.batches():
            squares[which] = np.einsum("ij,ij->i", matrix, matrix)
        return squares

    def dots_and_squares(self, query: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`dots` and `squares` up to the query's length, from one reading of rows that may be changing."""
        rows = self.select(limit=len(query)).packed()
        return rows.dots(query), rows.squares()

    def norms(self) -> np.ndarray:
        return np.sqrt(self.squares())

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

    def lengths_keeping(self, share: float, size: int) -> np.ndarray:
        """For each row, the fewest blocks of `size` entries that hold that share of its squared norm, as a length."""
        lengths = np.zeros(len(self), np.int32)
        for which, squares in self.block_squared_norms(size):
            tails = np.cumsum(squares[:, ::-1], axis=1)
            lengths[which] = size * (tails > (1 - share) * tails[:, -1:]).sum(axis=1)
        return np.minimum(lengths, self.lengths)

    def principal_axes(self, width: int) -> np.ndarray:
        """The directions of the rows' unit vectors as columns, the strongest first."""
        check_rotatable(width)
        units = (
            matrix / divisors(np.linalg.norm(matrix.astype(np.float64), axis=1, keepdims=True))
            for _, matrix in self.batches(width)
        )
        if 2 * len(self) < width:  # rows x width² steps, where eigenvectors take width³
            return np.linalg.svd(np.concatenate([np.zeros((1, width)), *units])).Vh.T
        moments = np.zeros((width, width))
        for unit in units:
            moments += unit.T @ unit
        return np.linalg.eigh(moments).eigenvectors[:, ::-1]

    def to_sparse(self, width: int) -> sparse.csr_matrix:
        """A copy that holds the stored entries alone. No row may be longer than `width`."""
        starts = np.concatenate([[0], np.cumsum(self.lengths, dtype=np.int64)])
        columns = np.arange(starts[-1]) - np.repeat(starts[:-1], self.lengths)
        return sparse.csr_matrix((self.flat().astype(self.product_dtype), columns, starts), shape=(len(self), width))


class Reader:
    """The plain form of `RowReader` in _kernels/lookup.pyx, for the rows that it cannot read."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def vector(self, index: int, width: int, unit: bool) -> np.ndarray:
        return read_only(self.matrix(np.array([index]), width, unit)[0])

    def matrix(self, indices: np.ndarray, width: int, unit: bool) -> np.ndarray:
        matrix = np.zeros((len(indices), width), self.rows.dtype)
        matrix[indices != -1] = self.rows.select(indices[indices != -1]).padded(width)
        return matrix / divisors(np.linalg.norm(matrix, axis=1, keepdims=True)) if unit else matrix


def divisors(norms: np.ndarray) -> np.ndarray:
    """The norms with 1 for an all-zero row, whose cosine with anything is then 0, and not NaN."""
    return np.where(norms == 0, 1, norms)


def read_only(array: np.ndarray) -> np.ndarray:
    array.setflags(write=False)
    return array


def stored_mask(lengths: np.ndarray, width: int) -> np.ndarray:
    """Which entries of a padded matrix are stored."""
    return np.arange(width) < lengths[:, None]
