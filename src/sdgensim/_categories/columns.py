"""A fitted column: its values' numbers, and the vector or group of each number."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import get_config

from .._store.ragged import RaggedRows
from .._store.rows import Rows
from .tables import UNKNOWN, Categories, Table

# By default a small table gets more passes, so that about this many cells are trained in all.
CELLS_TO_TRAIN, FEWEST_EPOCHS, MOST_EPOCHS = 3_000_000, 3, 30


class Column(NamedTuple):
    categories: Categories
    rows: Rows
    groups: np.ndarray | None

    @property
    def width(self) -> int:
        return self.rows.longest if self.groups is None else 1

    def lengths(self) -> dict[Any, int]:
        numbers = self.categories.numbers
        return dict(zip(numbers, self.rows.lengths[list(numbers.values())].tolist(), strict=True))

    def encode(self, values: list[Any]) -> Rows:
        numbers = self.categories.look_up(values)
        if self.groups is not None:
            groups = np.where(numbers == UNKNOWN, UNKNOWN, self.groups[numbers])
            return RaggedRows.from_flat(groups.astype(np.float32), np.ones(len(groups)))
        return self.rows.select(numbers, limit=np.where(numbers == UNKNOWN, 0, self.width))


def as_sentences(table: Table, categories: list[Categories]) -> tuple[np.ndarray, list[range]]:
    """The table with a token in each cell, and the tokens of each column, which no other column has."""
    tokens, ranges = np.empty(table.shape, np.int32), [range(0)]
    for place, column in enumerate(categories):
        tokens[:, place] = ranges[-1].stop + column.look_up(table.values(place))
        ranges.append(range(ranges[-1].stop, int(tokens[:, place].max()) + 1))
    return tokens, ranges[1:]


def automatic_epochs(n_cells: int) -> int:
    return int(np.clip(CELLS_TO_TRAIN // n_cells, FEWEST_EPOCHS, MOST_EPOCHS))


def narrowed(rows: Rows) -> RaggedRows:
    """A copy of one column's vectors, in no more dimensions than they need."""
    if len(rows) >= rows.longest:
        return RaggedRows.copy_of(rows)
    # n vectors span n dimensions at most. QR turns them into those, keeping all their inner products.
    return RaggedRows.from_matrix(np.linalg.qr(rows.padded(rows.longest).T).R.T)


def side_by_side(table: Table, columns: list[Column]) -> np.ndarray:
    result, end = np.empty((len(table), sum(column.width for column in columns)), np.float32), 0
    for place, column in enumerate(columns):
        start, end = end, end + column.width
        for which, matrix in column.encode(table.values(place)).batches(end - start):
            result[which, start:end] = matrix
    return result


def sparse_side_by_side(table: Table, columns: list[Column]) -> Any:
    parts = [column.encode(table.values(place)).to_sparse(column.width) for place, column in enumerate(columns)]
    kind = sparse.csr_array if get_config().get("sparse_interface") == "sparray" else sparse.csr_matrix
    return kind(sparse.hstack(parts, format="csr"))
