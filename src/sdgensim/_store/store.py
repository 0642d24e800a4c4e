"""One set of vectors through all its changes."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._base.threads import Lock, uninterrupted
from .._kernels.pages import pages_of
from .dense import DenseView
from .ragged import RaggedRows, significant_lengths
from .rows import Rows, read_only
from .view import View, checked_matrix

MOVED_PARTS = 32  # of a store, each of which is freed as soon as it has been moved


class Store:
    """The input, context, tree or n-gram vectors. Every change goes through here. A store is in one of three states:

    - Packed, to begin with. The rows are floats or codes, and only this class's methods change them.
    - Dense, after `matrix()`. The user's matrix is the truth, until it is abandoned or training begins.
    - In training, inside `training()`. Threads change the rows in place, and nothing may move them.

    Readers take `view` and need no lock: it is replaced in one assignment, so not even Ctrl-C leaves half a change.
    """

    def __init__(self, rows: Rows, width: int, *, learned_width: bool = False, from_noise: Any = ()) -> None:
        self.view = View(rows, width)
        self.learned_width = learned_width  # the width follows the rows, so vectors of any width may be written
        self.writes = 0  # counts what the user has stored, so that training can tell it from its own work
        self._from_noise = np.array(from_noise, bool)  # False past its end
        self.in_training, self.n_trainings = False, 0  # for others to read
        self.lock = Lock()  # held by writers, and by whoever needs several stores to be on the same axes

    def __len__(self) -> int:
        return len(self.rows)

    def __getattr__(self, name: str) -> View:
        """Make a reader wait while `repack` runs. There is no `view` then, so the look-up ends here."""
        if name != "view" or "lock" not in vars(self):
            raise AttributeError(name)
        with self.lock:
            return vars(self)[name]

    def __getstate__(self) -> dict[str, Any]:
        rows, from_noise = self.snapshot(), self.from_noise
        return vars(Store(rows, max(self.width, rows.longest), learned_width=self.learned_width, from_noise=from_noise))

    @property
    def rows(self) -> Rows:
        return self.view.rows

    @property
    def width(self) -> int:
        return self.view.width

    @property
    def from_noise(self) -> np.ndarray:
        """For each row, whether it holds only what training made of a random start, and nothing of the user's."""
        self._packed()
        known = self._from_noise[: len(self)]
        return np.pad(known, (0, len(self) - len(known)))

    def mark_as_users(self) -> None:
        """From now on every row counts as one that the user has stored."""
        with self.lock:
            self._from_noise, self.writes = np.zeros(0, bool), self.writes + 1

    def snapshot(self) -> Rows:
        """Rows that hold still, for whatever reads them all. Unless the store is packed, that is a copy."""
        view = self.view
        return view.rows.packed() if view.live else view.rows

    def consistent_view(self) -> View:
        """A snapshot at the store's width."""
        view = self.view
        return View(view.rows.select(limit=view.width).packed(), view.width) if view.live else view

    def view_for_search(self) -> View:
        if self.view.is_abandoned():
            with self.lock, suppress(ValueError):  # with NaN in it, the matrix stays, to be mended
                if self.view.is_abandoned():  # no other thread has asked for it meanwhile
                    self.replace(self._packed())
        return self.view

    def matrix(self) -> np.ndarray:
        """Hand out the padded matrix, which holds the current values from now on. Training gives a read-only copy."""
        with self.lock:
            if self.in_training:
                return read_only(self.rows.padded(self.width))
            self.view = view = self.view if isinstance(self.view, DenseView) else DenseView(self.view)
            return view.hand_out()

    def trainable(self) -> RaggedRows:
        """The rows as the kernels take them. A dense matrix does not follow what is then done to them."""
        with self.lock:
            rows = self._floats()
            if rows.dtype != np.float32:
                self.replace(rows := RaggedRows(rows.values.astype(np.float32), rows.slots, rows.used))
            return rows

    @contextmanager
    def training(self) -> Iterator[None]:
        try:
            with self.lock:
                self.replace(self.trainable())
                self.view.live = self.in_training = True
                self.n_trainings += 1
            yield
        finally:
            with self.lock:
                if self.in_training:
                    self.view, self.in_training = View(self.rows, max(self.width, self.rows.longest)), False

    def check_idle(self) -> None:
        if self.in_training:
            raise RuntimeError(
                "vectors cannot be added, moved or lengthened in the middle of an epoch; do it in a callback, "
                "or after train() has returned"
            )

    def replace(self, rows: Rows, width: int | None = None) -> None:
        """Replace the rows, without counting that as a write by the user."""
        with self.lock:
            earlier, self.view = self.view, View(rows, self.width if width is None else width, live=self.in_training)
            earlier.retire()

    def repack(self, capacities: np.ndarray, change: Callable[[RaggedRows], None] = lambda _: None) -> None:
        """Move the rows to a new array, and `change` them there before anyone sees them. It is not the user's change.

        Unless a reader still holds the old array, that is freed as it is read, so that the memory does not double.
        """

        def move() -> None:
            with self.lock:
                rows, width = self.trainable(), self.width
                target = RaggedRows.with_capacities(rows.lengths, capacities, rows.dtype)
                pages, held = pages_of(rows.values), weakref.ref(rows.values)
                if pages is not None:  # through an array of our own, so that `held` shows who else has it
                    rows = RaggedRows(np.frombuffer(pages, rows.dtype), rows.slots, rows.used)
                vars(self).pop("view").retire()
                try:
                    for start in range(0, len(rows), size := len(rows) // MOVED_PARTS + 1):
                        rows.select(part := slice(start, start + size)).copy_into(target.select(part))
                        if pages is not None and held() is None:
                            pages.release(rows.dtype.itemsize * int(rows.slots["offset"][start:].min()))
                    change(target)
                finally:
                    self.view = View(target, width, live=self.in_training)

        uninterrupted(move)

    def set_width(self, width: int) -> None:
        """Change the width. In training it only grows.

        A narrower width hides entries, which come back unless rows are changed first.
        """
        with self.lock:
            if self.in_training:
                self.replace(self.rows, max(width, self.width))
            elif width != self.width:
                rows = self._packed() if self.view.live else self.view.uncut
                self.replace(rows.select(limit=width) if rows.longest > width else rows, width)
                self.view.uncut = rows

    def fitted(self, weights: ArrayLike) -> np.ndarray:
        """`weights` as a matrix that `write` takes."""
        matrix = checked_matrix(weights, self.rows.dtype)
        if matrix.shape[1] != self.width and not self.learned_width:
            raise ValueError(f"the vectors have {matrix.shape[1]} entries, but `vector_size` is {self.width}")
        return matrix

    def write(self, indices: np.ndarray, matrix: np.ndarray) -> None:
        """Store rows up to their last non-zero entries. Indices past the end add rows."""
        with self.lock:
            if self.view.overwrite(indices, matrix):
                return
            changed = ~self._holds(indices, matrix)
            indices, new = indices[changed], RaggedRows.from_matrix(matrix[changed])
            if not len(indices) and matrix.shape[1] <= self.width:
                return
            rows, missing = self._floats(), max(indices.max(initial=-1) + 1 - len(self), 0)
            if rows is not self.rows or missing or rows.outgrown(indices, new).any():
                self.check_idle()  # or else they are written in place, where the threads see them
            self._stored(
                (rows.extended(missing) if missing else rows).assigned(indices, new), max(self.width, matrix.shape[1])
            )
            self._from_noise[indices[indices < len(self._from_noise)]] = False

    def write_all(self, matrix: np.ndarray) -> None:
        with self.lock:
            self.check_idle()
            if isinstance(view := self.view, DenseView):
                if matrix.__array_interface__ == view.matrix.__array_interface__:  # as after `vectors -= mean`
                    view.norms = None
                    return
                self.view = View(view.rows.original, view.width)
            kept = np.flatnonzero(self._holds(np.arange(len(matrix)), matrix))
            if len(kept) == len(self) and (matrix.shape, matrix.dtype) == ((len(self), self.width), self.rows.dtype):
                return
            lengths, from_noise = significant_lengths(matrix), np.zeros(len(matrix), bool)
            lengths[kept], from_noise[kept] = self.rows.lengths[kept], self.from_noise[kept]
            self._stored(RaggedRows.from_matrix(matrix, lengths), matrix.shape[1], from_noise)

    def reorder(self, order: np.ndarray, length: int = 0) -> None:
        """Keep only these rows, in this order. A number that is no row stands for a new one of `length` zeros."""
        with self.lock:
            self.check_idle()
            if (new := (order < 0) | (order >= len(self))).any():
                order = np.where(new, len(self) - 1 + np.cumsum(new), order)
                self.append(RaggedRows.zeros(int(new.sum()), length))
            self._stored(RaggedRows.copy_of(self.rows.select(order)), self.width, self.from_noise[order])

    def normalize(self) -> None:
        with self.lock:
            self.check_idle()
            rows = RaggedRows.copy_of(self.rows)
            rows.values /= np.repeat(View(rows, self.width).divisors(), rows.lengths)
            if not (self.view.live and self.view.overwrite(np.arange(len(rows)), rows.padded(self.width))):
                self._stored(rows, self.width)

    def append(self, rows: RaggedRows, *, is_noise: bool = False) -> None:
        with self.lock:
            self.check_idle()
            from_noise = np.append(self.from_noise, np.full(len(rows), is_noise))
            self._stored(self._floats().appended(rows), max(self.width, rows.longest), from_noise)

    def resize(self, count: int, length: int, seed: int | None, spread: float = 1) -> None:
        """Drop rows from the end, or add random ones, until there are `count`. Entries are within `spread` of zero."""
        if count < len(self):
            self.reorder(np.arange(count))
        elif count > len(self):
            # The row count is in the seed so that words added later do not repeat the first words' noise.
            random = np.random.default_rng(None if seed is None else [seed, len(self)])
            noise = RaggedRows.zeros(count - len(self), length)
            random.random(dtype=np.float32, out=noise.values)
            noise.values -= 0.5
            noise.values /= max(length, 1 / spread) / 2
            self.append(noise, is_noise=True)

    def _holds(self, indices: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """Which rows of `matrix` are stored at their `indices` already. To write those again changes nothing."""
        same, places = np.zeros(len(indices), bool), np.flatnonzero(indices < len(self))
        same[places] = self.rows.select(indices[places]).equal_to(matrix[places])
        return same

    def _packed(self) -> Rows:
        """Return the rows with whatever was written into a dense matrix. That matrix stays in use."""
        with self.lock:
            rows, written = self.view.packed()
            self._from_noise[written[written < len(self._from_noise)]] = False
            self.writes += len(written) > 0
            return rows

    def _floats(self) -> RaggedRows:
        """The rows in the form that can be changed in place. In training, that may be a copy."""
        if not isinstance(rows := self._packed(), RaggedRows):
            rows = RaggedRows.copy_of(rows)
            if not self.in_training:
                self.replace(rows)
        return rows

    def _stored(self, rows: Rows, width: int, from_noise: np.ndarray | None = None) -> None:
        """Record a write by the user. As in gensim, a matrix from before it no longer belongs to the store."""
        self.writes += 1
        self.view = View(rows, width, live=self.in_training)
        self._from_noise = self._from_noise if from_noise is None else from_noise
