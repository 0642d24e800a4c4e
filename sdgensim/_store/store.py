"""One set of vectors through all its changes."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .padded import Padded, checked_matrix
from .ragged import RaggedRows, significant_lengths
from .rows import Rows


class Store:
    """The input, context or tree vectors. Every change goes through here, and drops what was derived from them.

    Attributes
    ----------
    view : Padded
        The rows as they are now. It is replaced in one assignment, so that Ctrl-C cannot leave half of a change.
    learned_width : bool
        The width follows the rows, so vectors of any width may be written.
    writes : int
        Counts what the user has stored, so that training can tell it from its own work.
    in_training : bool
        Threads are changing the rows and their lengths right now.
    """

    def __init__(
        self, rows: Rows, width: int, *, learned_width: bool = False, from_noise: np.ndarray | None = None
    ) -> None:
        self.view = Padded(rows, width)
        self.learned_width = learned_width
        self.writes = 0
        self.in_training = False
        self._from_noise = np.zeros(0, bool) if from_noise is None else from_noise  # False past its end

    def __len__(self) -> int:
        return len(self.rows)

    def __getstate__(self) -> dict[str, Any]:
        rows = self.snapshot()
        return {**vars(self), "view": Padded(rows, max(self.width, rows.longest)), "in_training": False}

    @property
    def rows(self) -> Rows:
        return self.view.rows

    @property
    def width(self) -> int:
        return self.view.width

    @property
    def from_noise(self) -> np.ndarray:
        """For each row, whether it holds only what training made of a random start, and nothing of the user's."""
        known = self._from_noise[: len(self)]
        return np.pad(known, (0, len(self) - len(known)))

    def snapshot(self) -> Rows:
        """The rows end to end, for saving."""
        rows = self.rows.as_of_now()
        if not isinstance(rows, RaggedRows):
            return rows.packed()
        return RaggedRows.from_flat(
            np.array(rows.flat()) if self.in_training else np.asarray(rows.flat()), rows.lengths
        )

    def steady(self) -> Padded:
        """A view that holds still, for whatever reads all rows: in the middle of an epoch, a copy."""
        view = self.view
        return Padded(RaggedRows.copy_of(view.rows.select(limit=view.width)), view.width) if self.in_training else view

    def check_idle(self) -> None:
        if self.in_training:
            raise RuntimeError(
                "vectors cannot be added, moved or lengthened in the middle of an epoch; do it in a callback, "
                "or after train() has returned"
            )

    def refresh(self, rows: Rows | None = None, width: int | None = None) -> None:
        """Note a change that was not the user's."""
        self.view = Padded(self.rows if rows is None else rows, self.width if width is None else width)

    def ragged(self) -> RaggedRows:
        """The rows, in the form that can be changed in place."""
        rows = self.rows
        if not isinstance(rows, RaggedRows):
            self.refresh(rows := RaggedRows.copy_of(rows))
        return rows

    def trainable(self) -> RaggedRows:
        """The rows, in the form that the kernels take."""
        rows = self.ragged()
        if rows.dtype != np.float32:
            self.refresh(rows := RaggedRows(rows.values.astype(np.float32), rows.slots, rows.used))
        return rows

    def fitted(self, weights: ArrayLike) -> np.ndarray:
        """`weights` as a matrix that `write` takes."""
        matrix = checked_matrix(weights, self.rows.dtype)
        if matrix.shape[1] != self.width and not self.learned_width:
            raise ValueError(f"the vectors have {matrix.shape[1]} entries, but `vector_size` is {self.width}")
        return matrix

    def write(self, indices: np.ndarray, matrix: np.ndarray) -> None:
        """Store rows up to their last non-zero entries. Indices past the end add rows."""
        changed = ~self._holds(indices, matrix)
        indices, matrix = indices[changed], matrix[changed]
        if not len(indices) and matrix.shape[1] <= self.width:
            return
        rows, new = self.ragged(), RaggedRows.from_matrix(matrix)
        if (missing := indices.max(initial=-1) + 1 - len(rows)) > 0:
            self.check_idle()
            rows = rows.extended(missing)
        if not self.in_training:
            self._written(rows.assigned(indices, new), max(self.width, matrix.shape[1]))
        elif rows.outgrown(indices, new).any():
            self.check_idle()
        else:
            rows.assigned(indices, new)  # in place, where the threads see it
            self.writes += 1
        self._from_noise[indices[indices < len(self._from_noise)]] = False

    def write_all(self, matrix: np.ndarray) -> None:
        self.check_idle()
        kept = np.flatnonzero(self._holds(np.arange(len(matrix)), matrix))
        if len(kept) == len(self) and (matrix.shape, matrix.dtype) == ((len(self), self.width), self.rows.dtype):
            return
        lengths, from_noise = significant_lengths(matrix), np.zeros(len(matrix), bool)
        lengths[kept], from_noise[kept] = self.rows.lengths[kept], self.from_noise[kept]
        self._written(RaggedRows.from_matrix(matrix, lengths), matrix.shape[1])
        self._from_noise = from_noise

    def keep(self, order: np.ndarray) -> None:
        """Keep only these rows, in this order."""
        self.check_idle()
        from_noise = self.from_noise[order]
        self._written(RaggedRows.copy_of(self.rows.select(order)))
        self._from_noise = from_noise

    def rearrange(self, order: np.ndarray, length: int) -> None:
        """As `keep`, where -1 stands for a new row of `length` zeros."""
        new = (order < 0) | (order >= len(self))
        order = np.where(new, len(self) - 1 + np.cumsum(new), order)
        self.add_zeros(int(new.sum()), length)
        self.keep(order)

    def normalise(self) -> None:
        self.check_idle()
        rows = RaggedRows.copy_of(self.rows)
        rows.values /= np.repeat(self.view.divisors(), rows.lengths)
        self._written(rows)

    def add_zeros(self, count: int, length: int) -> None:
        self.check_idle()
        self._written(self.ragged().appended(RaggedRows.zeros(count, length)))

    def add_noise(self, count: int, length: int, seed: int | None) -> None:
        self.check_idle()
        # The row count is in the seed so that words added later do not repeat the first words' noise.
        random = np.random.default_rng(None if seed is None else [seed, len(self)])
        noise = RaggedRows.zeros(count, length)
        random.random(dtype=np.float32, out=noise.values)
        noise.values -= 0.5
        noise.values /= length / 2
        from_noise = np.append(self.from_noise, np.ones(count, bool))
        self._written(self.ragged().appended(noise))
        self._from_noise = from_noise

    def resize(self, count: int, length: int, seed: int | None) -> None:
        """Drop rows from the end, or add rows of `length` random entries, until there are `count`."""
        if count < len(self):
            self.keep(np.arange(count))
        elif count > len(self):
            self.add_noise(count - len(self), length, seed)

    def _holds(self, indices: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """Which rows of `matrix` are stored at their `indices` already. To write those again changes nothing."""
        same, places = np.zeros(len(indices), bool), np.flatnonzero(indices < len(self))
        stored = self.rows.select(indices[places])
        for which, rows in stored.batches(matrix.shape[1]):
            same[places[which]] = (rows == matrix[places[which]]).all(axis=1)
        same[places] &= stored.lengths <= matrix.shape[1]
        return same

    def _written(self, rows: Rows, width: int | None = None) -> None:
        self.writes += 1
        self.refresh(rows, width)
