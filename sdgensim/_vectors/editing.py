"""gensim's methods that write vectors and their attributes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .._base.types import KEY_TYPES
from .._text.corpus import check_key_types
from .keys import check_keys, has_digit_keys, note_keys, reorder_locks

if TYPE_CHECKING:
    from ..keyedvectors import SDKeyedVectors


def set_vecattr(self: SDKeyedVectors, key: Any, attr: str, val: Any) -> None:
    # gensim compares types and sizes at length each time, which was half of building a vocabulary.
    column = self.expandos.get(attr)
    if column is None or len(column) != len(self.index_to_key) or column.dtype != type(val):
        self.allocate_vecattrs([attr], [type(val)])
    self.expandos[attr][self.get_index(key)] = val


def add_vectors(
    self: SDKeyedVectors, keys: Any, weights: ArrayLike, extras: dict[str, Any] | None = None, replace: bool = False
) -> None:
    """Add keys with their vectors, each stored up to its last non-zero entry.

    Parameters
    ----------
    keys : list of keys
        The keys to add.
    weights : array of shape (len(keys), vector_size)
        Their vectors.
    extras : dict, optional
        From an attribute's name to one value for each key.
    replace : bool
        Overwrite the vectors of known keys, which otherwise stay.
    """
    if isinstance(keys, KEY_TYPES):
        keys, weights = [keys], np.reshape(weights, (1, -1))
    keys = list(keys)
    if not keys:
        return
    if len(self.row_store) > len(self):
        check_keys(self)
    if not self.has_integer_keys and has_digit_keys(self):
        check_key_types(keys, self.key_to_index)
    matrix = self.row_store.fitted(weights)
    extras = {name: np.asarray(values) for name, values in (extras or {}).items()}
    if any(len(values) != len(keys) for values in (matrix, *extras.values())):
        raise ValueError(f"there are {len(keys)} keys, so `weights` and each of `extras` need that many rows")
    places = {key: place for place, key in enumerate(keys) if replace or key not in self.key_to_index}
    new = {key: index for index, key in enumerate((key for key in places if key not in self.key_to_index), len(self))}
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


def add_vector(self: SDKeyedVectors, key: Any, vector: ArrayLike) -> int:
    """Store one vector, in a row reserved by the constructor's `count` if one is left.

    Parameters
    ----------
    key : str or int
        Its key.
    vector : array
        Of `vector_size` entries.

    Returns
    -------
    int
        The key's place in `index_to_key`.
    """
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


def sort_by_descending_frequency(self: SDKeyedVectors) -> None:
    """Put the keys, with their vectors and attributes, in the order of their counts."""
    if not len(self):
        return
    if len(self.row_store):
        check_keys(self)
    self.allocate_vecattrs()
    order = np.argsort(self.expandos["count"], kind="stable")[::-1]  # ties in gensim's order: the later first
    if len(self.row_store):
        self.row_store.reorder(order)
        reorder_locks(self, order, len(self))
    self.index_to_key = list(map(self.index_to_key.__getitem__, order.tolist()))
    self.key_to_index = {key: index for index, key in enumerate(self.index_to_key)}
    self.expandos = {name: values[order] for name, values in self.expandos.items()}
