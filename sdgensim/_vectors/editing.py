"""gensim's methods that write vectors and their attributes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .._base.types import KEY_TYPES
from .keys import check_keys, note_keys

if TYPE_CHECKING:
    from ..keyedvectors import SDKeyedVectors


def set_vecattr(wv: SDKeyedVectors, key: Any, attr: str, val: Any) -> None:
    # gensim compares types and sizes at length each time, which was half of building a vocabulary.
    column = wv.expandos.get(attr)
    if column is None or len(column) != len(wv.index_to_key) or column.dtype != type(val):
        wv.allocate_vecattrs([attr], [type(val)])
    wv.expandos[attr][wv.get_index(key)] = val


def add_vectors(
    wv: SDKeyedVectors, keys: Any, weights: ArrayLike, extras: dict[str, Any] | None = None, replace: bool = False
) -> None:
    """Add keys with their vectors, each stored up to its last non-zero entry.

    Known keys keep their vector unless `replace` is true. `extras` maps attribute names to one value a key.
    """
    if isinstance(keys, KEY_TYPES):
        keys, weights = [keys], np.reshape(weights, (1, -1))
    keys = list(keys)
    if not keys:
        return
    if len(wv.row_store) > len(wv):
        check_keys(wv)
    matrix = wv.row_store.fitted(weights)
    extras = {name: np.asarray(values) for name, values in (extras or {}).items()}
    if any(len(values) != len(keys) for values in (matrix, *extras.values())):
        raise ValueError(f"there are {len(keys)} keys, so `weights` and each of `extras` need that many rows")
    places = {key: place for place, key in enumerate(keys) if replace or key not in wv.key_to_index}
    new = {key: index for index, key in enumerate((key for key in places if key not in wv.key_to_index), len(wv))}
    indices = np.array([new[key] if key in new else wv.key_to_index[key] for key in places], np.intp)
    chosen = list(places.values())
    wv.row_store.write(indices, matrix[chosen])
    wv.index_to_key.extend(new)
    wv.key_to_index.update(new)
    note_keys(wv, new)
    wv.allocate_vecattrs()
    for name, values in extras.items():
        column = wv.expandos.get(name, np.zeros(len(wv), values.dtype))
        wv.expandos[name] = column.astype(np.result_type(column, values), copy=False)
        wv.expandos[name][indices] = values[chosen]


def add_vector(wv: SDKeyedVectors, key: Any, vector: ArrayLike) -> int:
    """Store one vector, in a row reserved by the constructor's `count` if one is left. Returns its index."""
    matrix = wv.row_store.fitted(np.reshape(vector, (1, -1)))
    if wv.next_index < len(wv) and wv.index_to_key[wv.next_index] is None:
        wv.row_store.write(np.array([wv.next_index]), matrix)
        wv.index_to_key[wv.next_index], wv.key_to_index[key] = key, wv.next_index
        note_keys(wv, [key])
        wv.next_index += 1
    else:
        wv.add_vectors([key], matrix)
        wv.next_index = len(wv)
    return wv.key_to_index[key]


def sort_by_descending_frequency(wv: SDKeyedVectors) -> None:
    if not len(wv):
        return
    if len(wv.row_store):
        check_keys(wv)
    wv.allocate_vecattrs()
    order = np.argsort(wv.expandos["count"], kind="stable")[::-1]  # ties in gensim's order: the later first
    if len(wv.row_store):
        wv.row_store.reorder(order)
        if len(getattr(wv, "vectors_lockf", ())) == len(wv):
            wv.vectors_lockf = wv.vectors_lockf[order]
    wv.index_to_key = [wv.index_to_key[index] for index in order]
    wv.key_to_index = {key: index for index, key in enumerate(wv.index_to_key)}
    wv.expandos = {name: values[order] for name, values in wv.expandos.items()}
