"""gensim keeps keys, numbers and rows in separate attributes, which users edit by hand. Do they still agree?"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

UNKNOWN = -1


def miscount(vectors: KeyedVectors) -> str | None:
    """What would let an index leave the rows, if anything."""
    n_rows = len(vectors.row_store if hasattr(vectors, "row_store") else vectors.vectors)
    if n_rows not in (0, len(vectors)):
        return f"`index_to_key` has {len(vectors)} keys, but there are {n_rows} vectors"
    indices = vectors.key_to_index.values()
    if indices and not 0 <= min(indices) <= max(indices) < len(vectors):
        return "`key_to_index` names a row that does not exist"
    return None


def check_keys(vectors: KeyedVectors) -> None:
    """Raise if keys no longer lead to their own rows. A key may be hidden, or have another name too."""
    keys, numbers = vectors.index_to_key, vectors.key_to_index
    problem = miscount(vectors)
    if not problem:
        strays = (key for index, key in enumerate(keys) if keys[numbers.get(key, index)] != key)
        problem = next((f"`key_to_index` gives {key!r} the row of another key" for key in strays), None)
    if problem:
        raise ValueError(
            f"the keys and the vectors are inconsistent: {problem}. A key that is deleted by hand must go from "
            "`index_to_key`, `key_to_index` (numbered anew) and `vectors` alike; wv.vectors_for_all(keys_to_keep, "
            "copy_vecattrs=True) does all that"
        )


def earlier_rows(earlier: Sequence[Any], keys: Sequence[Any], *, may_be_renamed: bool) -> np.ndarray:
    """Where each of `keys` stood in an earlier list, or UNKNOWN."""
    places = {key: index for index, key in enumerate(earlier)}
    rows = np.array([places.get(key, UNKNOWN) for key in keys], np.intp)
    in_place = np.arange(len(keys))
    if may_be_renamed and len(keys) == len(earlier) and ((rows == in_place) | (rows == UNKNOWN)).all():
        return in_place
    return rows
