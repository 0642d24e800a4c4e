"""gensim's `KeyedVectors`, with a store in place of its matrix."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from gensim.models import KeyedVectors
from numpy.typing import ArrayLike, DTypeLike

from .._base.types import INTEGERS, KEY_TYPES
from .._store.padded import Padded, checked_matrix
from .._store.ragged import RaggedRows
from .._store.rows import Rows
from .._store.store import Store
from .keys import check_keys

Vectors = TypeVar("Vectors", bound="StoredVectors")


class StoredVectors(KeyedVectors):
    """The attributes and the writing methods that gensim ties to a matrix.

    `row_store` is how the package's other objects reach the rows, and `has_integer_keys` is kept up by whatever
    adds keys. Neither is part of the public surface.
    """

    index_to_key: list[Any]
    key_to_index: dict[Any, int]
    expandos: dict[str, np.ndarray]
    next_index: int
    vectors_lockf: np.ndarray

    def __init__(
        self, vector_size: int, count: int = 0, dtype: DTypeLike = np.float32, mapfile_path: str | None = None
    ) -> None:
        if np.dtype(dtype).kind != "f":
            raise ValueError(f"`dtype` must be a floating-point type, not {np.dtype(dtype)}")
        self.row_store = Store(RaggedRows.zeros(0, 0), 0)
        self.has_integer_keys = False
        KeyedVectors.__init__(self, vector_size, 0, dtype, mapfile_path)
        self.index_to_key = [None] * count
        self.row_store.refresh(RaggedRows.zeros(count, 0, dtype))

    @property
    def vector_size(self) -> int:
        return self.row_store.width

    @vector_size.setter
    def vector_size(self, size: int) -> None:
        self.row_store.refresh(width=size)

    @property
    def vectors(self) -> np.ndarray:
        """The padded matrix, built on demand. What is written into it counts, until training makes it read-only."""
        return self.row_store.matrix()

    @vectors.setter
    def vectors(self, matrix: ArrayLike) -> None:
        self.row_store.write_all(checked_matrix(matrix))

    @property
    def norms(self) -> Any:
        return self.row_store.view.norms

    @norms.setter
    def norms(self, norms: np.ndarray | None) -> None:
        self.row_store.view.norms = norms

    def fill_norms(self, force: bool = False) -> None:
        view = self.row_store.view
        if force or view.norms is None:
            view.norms = view.rows.norms()

    def get_index(self, key: Any, default: int | None = None) -> int:
        """The key's row. An integer stands for a row only if no key is an integer."""
        index = self.key_to_index.get(key)
        if index is not None:
            return index
        is_row = isinstance(key, INTEGERS) and 0 <= key < len(self)
        if is_row and not self.has_integer_keys and not isinstance(self.index_to_key[key], INTEGERS):
            return int(key)
        if default is None:
            raise KeyError(f"Key '{key}' not present")
        return default

    def _view_of(self, key: Any) -> tuple[Padded, int]:
        """Where a key's vector is."""
        return self.row_store.view, self.get_index(key)

    def allocate_vecattrs(self, attrs: Sequence[str] | None = None, types: Any = None) -> None:
        if attrs is not None and "count" in attrs and "count" in self.expandos:  # whole and fractional counts may mix
            kinds = dict(zip(attrs, types, strict=False))
            kinds["count"] = np.result_type(self.expandos["count"], kinds["count"])
            self.expandos["count"], types = self.expandos["count"].astype(kinds["count"], copy=False), kinds.values()
        super().allocate_vecattrs(attrs, types)

    def set_vecattr(self, key: Any, attr: str, val: Any) -> None:
        # gensim compares types and sizes at length each time, which was half of building a vocabulary.
        column = self.expandos.get(attr)
        if column is None or len(column) != len(self.index_to_key) or column.dtype != type(val):
            self.allocate_vecattrs([attr], [type(val)])
        self.expandos[attr][self.get_index(key)] = val

    def add_vectors(
        self, keys: Any, weights: ArrayLike, extras: dict[str, Any] | None = None, replace: bool = False
    ) -> None:
        """Add keys with their vectors, each stored up to its last non-zero entry.

        Known keys keep their vector unless `replace` is true. `extras` maps attribute names to one value a key.
        """
        if isinstance(keys, KEY_TYPES):
            keys, weights = [keys], np.reshape(weights, (1, -1))
        keys = list(keys)
        if not keys:
            return
        if len(self.row_store) > len(self):
            check_keys(self)
        matrix = self.row_store.fitted(weights)
        extras = {name: np.asarray(values) for name, values in (extras or {}).items()}
        if any(len(values) != len(keys) for values in (matrix, *extras.values())):
            raise ValueError(f"there are {len(keys)} keys, so `weights` and each of `extras` need that many rows")
        places = {key: place for place, key in enumerate(keys) if replace or key not in self.key_to_index}
        new = {
            key: index for index, key in enumerate((key for key in places if key not in self.key_to_index), len(self))
        }
        indices = np.array([new[key] if key in new else self.key_to_index[key] for key in places], np.intp)
        chosen = list(places.values())
        self.row_store.write(indices, matrix[chosen])
        self.index_to_key.extend(new)
        self.key_to_index.update(new)
        note_keys(self, new)
        self.allocate_vecattrs()
        for name, values in extras.items():
            column = self.expandos.get(name, np.zeros(len(self), values.dtype))
            self.expandos[name] = column.astype(np.result_type(column, values), copy=False)
            self.expandos[name][indices] = values[chosen]

    def add_vector(self, key: Any, vector: ArrayLike) -> int:
        """Store one vector, in a row reserved by the constructor's `count` if one is left. Returns its index."""
        matrix = self.row_store.fitted(np.reshape(vector, (1, -1)))
        if self.next_index < len(self) and self.index_to_key[self.next_index] is None:
            self.row_store.write(np.array([self.next_index]), matrix)
            self.index_to_key[self.next_index], self.key_to_index[key] = key, self.next_index
            note_keys(self, [key])
            self.next_index += 1
        else:
            self.add_vectors([key], matrix)
            self.next_index = len(self)
        return self.key_to_index[key]

    def __setitem__(self, keys: Any, weights: ArrayLike) -> None:
        if not isinstance(keys, list):
            keys, weights = [keys], np.reshape(weights, (1, -1))
        self.add_vectors(keys, weights, replace=True)

    def resize_vectors(self, seed: int = 0) -> None:
        """Give a small random vector to each key that has none yet."""
        self.row_store.resize(len(self), self.vector_size, seed)
        self.allocate_vecattrs()

    def unit_normalize_all(self) -> None:
        self.row_store.normalise()

    def sort_by_descending_frequency(self) -> None:
        if not len(self):
            return
        if len(self.row_store):
            check_keys(self)
        self.allocate_vecattrs()
        order = np.argsort(self.expandos["count"], kind="stable")[::-1]  # ties in gensim's order: the later first
        if len(self.row_store):
            self.row_store.keep(order)
            if len(getattr(self, "vectors_lockf", ())) == len(self):
                self.vectors_lockf = self.vectors_lockf[order]
        self.index_to_key = [self.index_to_key[index] for index in order]
        self.key_to_index = {key: index for index, key in enumerate(self.index_to_key)}
        self.expandos = {name: values[order] for name, values in self.expandos.items()}


def note_keys(vectors: StoredVectors, keys: Iterable[Any]) -> None:
    vectors.has_integer_keys = vectors.has_integer_keys or any(
        issubclass(kind, INTEGERS) for kind in set(map(type, keys))
    )


def cover_locks(vectors: StoredVectors) -> None:
    """Where each key has a lock of its own, give new keys an open one."""
    if 1 < len(locks := vectors.vectors_lockf) < len(vectors):
        vectors.vectors_lockf = np.pad(locks, (0, len(vectors) - len(locks)), constant_values=1)


def unlock_attributes(vectors: StoredVectors) -> None:
    """Copy the small arrays that came read-only, as from a mapped file. The store does so for the rows, if need be."""
    vectors.expandos = {name: np.require(values, requirements="W") for name, values in vectors.expandos.items()}
    if getattr(vectors, "vectors_lockf", None) is not None:
        vectors.vectors_lockf = np.require(vectors.vectors_lockf, requirements="W")


def assemble(
    cls: Callable[[int], Vectors], keys: Sequence[Any], rows: Rows, width: int, expandos: dict[str, np.ndarray]
) -> Vectors:
    """New vectors that take `rows` as their own, and copy the rest."""
    vectors = cls(width)
    vectors.row_store.refresh(rows)
    _set_vocabulary(vectors, keys, expandos)
    note_keys(vectors, keys)
    return vectors


def rows_of(vectors: KeyedVectors) -> RaggedRows:
    """A copy of the rows of any gensim vectors."""
    check_keys(vectors)
    if isinstance(vectors, StoredVectors):
        return RaggedRows.copy_of(vectors.row_store.consistent_view().rows)
    return RaggedRows.from_matrix(checked_matrix(vectors.vectors))


def with_rows(cls: Callable[[int], Vectors], vectors: KeyedVectors, rows: Rows, width: int) -> Vectors:
    """New vectors with the keys, attributes and locks of any gensim vectors, and other rows."""
    result = assemble(cls, vectors.index_to_key, rows, width, vectors.expandos)
    if hasattr(vectors, "vectors_lockf"):
        result.vectors_lockf = np.array(vectors.vectors_lockf)
    return result


def plain_copy(vectors: StoredVectors, width: int | None) -> KeyedVectors:
    check_keys(vectors)
    view = vectors.row_store.consistent_view()
    plain = KeyedVectors(view.width if width is None else int(width))
    plain.vectors = view.rows.padded(plain.vector_size)
    _set_vocabulary(plain, vectors.index_to_key, vectors.expandos)
    return plain


def falling_counts(n_keys: int) -> np.ndarray:
    """What gensim makes up for keys without counts, so that an export keeps their order."""
    return np.arange(n_keys, 0, -1)


def _set_vocabulary(target: KeyedVectors, keys: Sequence[Any], expandos: dict[str, np.ndarray]) -> None:
    target.index_to_key = list(keys)
    target.key_to_index = dict(zip(keys, range(len(keys)), strict=True))
    target.key_to_index.pop(None, None)  # of reserved rows
    target.next_index = len(target.key_to_index)
    target.expandos = {name: copy.copy(values) for name, values in expandos.items()}
    target.allocate_vecattrs()
