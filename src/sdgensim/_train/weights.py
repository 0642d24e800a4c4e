"""Everything that training changes."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from .._base.limits import MAX_LEARNED_LENGTH
from .._base.threads import Lock
from .._store.ragged import SLOT, RaggedRows
from .._store.store import Store

ROLES = "inputs", "contexts", "nodes"
OUTPUTS = "contexts", "nodes"


@dataclass(eq=False)
class Weights:
    """The one owner of a model's rows. A model's `wv` shows `inputs`."""

    inputs: Store  # the word vectors
    contexts: Store | None = None  # the output vectors of negative sampling
    nodes: Store | None = None  # those of the hierarchical softmax
    max_length: int | None = None  # the user's `vector_size`
    keys: list[Any] = field(default_factory=list)  # whose rows the contexts are, in order
    lock: Lock = field(default_factory=Lock)  # held by the thread that trains
    trainer: Any = None  # the one that is running

    @property
    def by_role(self) -> dict[str, Store]:
        return {role: store for role in ROLES if (store := getattr(self, role)) is not None}

    @property
    def length_limit(self) -> int:
        return self.max_length or MAX_LEARNED_LENGTH

    @property
    def longest(self) -> int:
        return max(store.rows.longest for store in self.by_role.values())

    @property
    def padded_width(self) -> int:
        """The width of vectors which the user has made wider than their rows, or else 0."""
        return self.inputs.width if len(self.inputs) and self.inputs.width > self.longest else 0

    def initial_length(self, initial_size: int) -> int:
        return min(initial_size, self.max_length or initial_size)

    @contextmanager
    def in_training(self) -> Iterator[None]:
        """Let the kernels change the rows in place. Meanwhile others may read them, but not move them."""
        with ExitStack() as stack:
            stack.callback(lambda: self.set_width(max(self.inputs.width, self.longest)))
            for store in self.by_role.values():
                stack.enter_context(store.training())
            yield

    def forget_outputs(self) -> None:
        self.contexts = self.nodes = None

    def cover(
        self, n_words: int, initial_size: int, seed: int | None, *, negative: bool, hs: bool, spread: float = 1
    ) -> None:
        """Give rows to the words that have none: noise as inputs, and zeros in each kind of output that is used."""
        length, padded_to = self.initial_length(initial_size), self.padded_width
        self.inputs.resize(n_words, length, seed, spread)
        self.contexts = _covering(self.contexts, n_words, length, negative)
        self.nodes = _covering(self.nodes, n_words, length, hs)
        self.fit_width(max(initial_size, padded_to))

    def fit_width(self, least: int) -> None:
        """Make the width of all stores `max_length` or, without that, the longest row."""
        self.inputs.learned_width = self.max_length is None
        self.set_width(max(self.max_length or least, self.longest))

    def set_width(self, width: int) -> None:
        for store in self.by_role.values():
            store.set_width(width)

    def estimated_bytes(self, store: Store | None, n_words: int, initial_size: int) -> int:
        """The bytes for that many rows of a store's present mean length."""
        mean_length = store.rows.lengths.mean() if store else self.initial_length(initial_size)
        return round(n_words * (4 * mean_length + SLOT.itemsize))


def _covering(store: Store | None, n_words: int, length: int, wanted: bool) -> Store | None:
    if store is not None and len(store) <= n_words:
        store.append(RaggedRows.zeros(n_words - len(store), length))
        return store
    return Store(RaggedRows.zeros(n_words, length), length) if wanted else store
