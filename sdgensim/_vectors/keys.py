"""Keeping keys, their numbers, their attributes and their rows in step. gensim lets users edit each by hand."""

from collections.abc import Iterable, Sequence
from itertools import count
from operator import eq
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from .._base.types import INTEGERS

UNKNOWN = -1
SAMPLED_KEYS = 16


class KeyList:
    """An attribute that is a list whatever was assigned, such as the result of `np.delete`. Reading it runs no code."""

    def __set__(self, vectors: KeyedVectors, keys: Any) -> None:
        as_list = keys if isinstance(keys, list) else keys.tolist() if hasattr(keys, "tolist") else list(keys)
        vars(vectors)["index_to_key"] = as_list


def has_digit_keys(vectors: KeyedVectors) -> bool:
    """Whether most keys are ids such as "11", where an integer is far likelier to mean one of them than a row."""
    keys = vectors.index_to_key
    sample = [key for key in keys[:: len(keys) // SAMPLED_KEYS + 1] if key is not None]
    return 2 * sum(isinstance(key, str) and key.isdecimal() for key in sample) > len(sample)


def empty_rows(vectors: KeyedVectors) -> list[int]:
    """Those that were set aside, and have no key yet."""
    keys = vectors.index_to_key
    may_have_any = len(vectors.key_to_index) != len(keys) or None in keys[-1:]
    return [row for row, key in enumerate(keys) if key is None] if may_have_any else []


def miscount(vectors: KeyedVectors, complete: bool = False) -> str | None:
    """What would let an index leave the rows, if anything. Unless `complete`, there may be no rows yet."""
    n_rows = len(vectors.row_store if hasattr(vectors, "row_store") else vectors.vectors)
    if n_rows != len(vectors) and (n_rows or complete):
        return f"`index_to_key` has {len(vectors)} keys, but there are {n_rows} vectors"
    indices = vectors.key_to_index.values()
    if indices and not 0 <= min(indices) <= max(indices) < len(vectors):
        return "`key_to_index` names a row that does not exist"
    return None


def check_keys(vectors: KeyedVectors, complete: bool = False) -> None:
    """Raise if keys no longer lead to their own rows. A key may be hidden, or have another name too."""
    keys, numbers = vectors.index_to_key, vectors.key_to_index
    problem = miscount(vectors, complete)
    if not problem and (list(numbers) != list(keys) or not all(map(eq, numbers.values(), count()))):  # which is seldom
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


def note_keys(vectors: KeyedVectors, keys: Iterable[Any]) -> None:
    vectors.has_integer_keys = vectors.has_integer_keys or any(
        issubclass(kind, INTEGERS) for kind in set(map(type, keys))
    )


def cover_locks(vectors: KeyedVectors, name: str = "vectors_lockf") -> None:
    """Where each key has a lock of its own, give new keys an open one."""
    if 1 < len(locks := getattr(vectors, name)) < len(vectors):
        setattr(vectors, name, np.pad(locks, (0, len(vectors) - len(locks)), constant_values=1))


def reorder_locks(vectors: KeyedVectors, order: np.ndarray, n_before: int) -> None:
    for name in ("vectors_lockf", "vectors_vocab_lockf"):
        if len(locks := getattr(vectors, name, ())) == n_before:
            setattr(vectors, name, np.asarray(locks)[order])


def unlock_attributes(vectors: KeyedVectors) -> None:
    """Copy the small arrays that came read-only, as from a mapped file. The store does so for the rows, if need be."""
    vectors.expandos = {name: np.require(values, requirements="W") for name, values in vectors.expandos.items()}
    if getattr(vectors, "vectors_lockf", None) is not None:
        vectors.vectors_lockf = np.require(vectors.vectors_lockf, requirements="W")
