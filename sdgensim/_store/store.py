"""One set of vectors through all its changes."""

from __future__ import annotations

import threading
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .lent import Loan
from .padded import Padded, checked_matrix, read_only
from .ragged import RaggedRows, significant_lengths
from .rows import Rows

PATIENCE = 16  # searches of a matrix that nobody holds, which cost about as much as packing it again
_LENDING = threading.RLock()  # so that no thread is handed a matrix whose loan another is ending


class Store:
    """The input, context or tree vectors. Every change goes through here, and drops what was derived from them.

    Attributes
    ----------
    view : Padded
        The rows as they are now. It is replaced in one assignment, so that Ctrl-C cannot leave half of a change.
        Once the user has asked for the `matrix`, it is a `Loan`.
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
        known = np.pad(known, (0, len(self) - len(known)))
        return known & ~view.rows.changed() if isinstance(view := self.view, Loan) else known

    def snapshot(self) -> Rows:
        """The rows end to end, for saving."""
        rows = self.rows.as_of_now()
        if not isinstance(rows, RaggedRows):  # codes, or a lent matrix
            return rows.packed()
        return RaggedRows.from_flat(
            np.array(rows.flat()) if self.in_training else np.asarray(rows.flat()), rows.lengths
        )

    def consistent_view(self) -> Padded:
        """A view that holds still, for whatever reads all rows: of a lent matrix or in mid-epoch, a copy."""
        view = self.view
        if self.in_training or isinstance(view, Loan):
            return Padded(view.rows.select(limit=view.width).packed(), view.width)
        return view

    def searched(self) -> Padded:
        """As `consistent_view`, for one query. A lent matrix is read as it lies, until it seems to be done with."""
        with _LENDING, suppress(ValueError):  # with NaN in it, it stays out to be mended
            if isinstance(loan := self.view, Loan):
                loan.searches += 1
                if loan.searches > PATIENCE and loan.held is None:
                    self.refresh(self._packed())
        return self.consistent_view() if self.in_training else self.view

    def matrix(self) -> np.ndarray:
        """The padded rows, which are the truth from now on. In the middle of an epoch, a read-only copy."""
        with _LENDING:
            if self.in_training:
                view = self.view
                return read_only(view.rows.as_of_now().padded(view.width))
            if not isinstance(self.view, Loan):
                self.view = Loan(self.view)
            return self.view.hand_out()

    def begin_training(self) -> None:
        with _LENDING:
            self.refresh(self.trainable())
            self.in_training = True

    def check_idle(self) -> None:
        if self.in_training:
            raise RuntimeError(
                "vectors cannot be added, moved or lengthened in the middle of an epoch; do it in a callback, "
                "or after train() has returned"
            )

    def refresh(self, rows: Rows | None = None, width: int | None = None) -> None:
        """Note a change that was not the user's. A matrix that it outdates is locked, so that no write is lost."""
        with _LENDING:
            view, width = self.view, self.width if width is None else width
            if isinstance(view, Loan) and rows is None and width == view.width:
                return
            self.view = Padded(self._packed() if rows is None else rows, width)
            if isinstance(view, Loan) and (held := view.held) is not None:
                read_only(held)

    def ragged(self) -> RaggedRows:
        """The rows, in the form that can be changed in place. A lent matrix does not follow such changes."""
        rows = self._packed()
        if not isinstance(rows, RaggedRows):
            self.refresh(rows := RaggedRows.copy_of(rows))
        return rows

    def trainable(self) -> RaggedRows:
        """The rows, in the form that the kernels take."""
        if self.in_training and not isinstance(self.rows, RaggedRows):
            return RaggedRows.copy_of(self.rows)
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
        with _LENDING:
            loan = self.view
            if isinstance(loan, Loan) and indices.max(initial=-1) < len(self) and matrix.shape[1] <= self.width:
                loan.rows.matrix[indices] = np.pad(matrix, [(0, 0), (0, self.width - matrix.shape[1])])
                loan.norms = None
                return
        changed = ~self._holds(indices, matrix)
        indices, matrix = indices[changed], matrix[changed]
        if not len(indices) and matrix.shape[1] <= self.width:
            return
        if not isinstance(self.rows, RaggedRows):  # such as sums of words and n-grams, which cannot be written in place
            self.check_idle()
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
        if isinstance(loan := self.view, Loan):
            if matrix is loan.held:  # as after `vectors -= mean`
                loan.norms = None
                return
            self.view = Padded(loan.rows.earlier, loan.width)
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
        if isinstance(loan := self.view, Loan):
            loan.rows.matrix[:], loan.norms = loan.unit_matrix(), None
            return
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
        same[places] = self.rows.select(indices[places]).equal_to(matrix[places])
        return same

    def _packed(self) -> Rows:
        """The rows, with whatever was written into a lent matrix. That stays lent."""
        if not isinstance(loan := self.view, Loan):
            return loan.rows
        if (changed := loan.rows.changed()).any():
            rows = loan.rows.rewritten(changed)
            self._from_noise = self._from_noise[: len(self)] & ~changed[: len(self._from_noise)]
            self.writes += 1
            loan.rows.earlier = rows
        return loan.rows.earlier

    def _written(self, rows: Rows, width: int | None = None) -> None:
        """As in gensim, a matrix from before such a change is the user's own."""
        self.writes += 1
        self.view = Padded(rows, self.width if width is None else width)
