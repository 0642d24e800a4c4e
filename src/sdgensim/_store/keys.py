"""Checks on keys, their numbers and their rows. gensim lets users edit each by hand."""

from collections.abc import Iterable, Sequence
from itertools import count
from operator import eq
from typing import Any

import numpy as np

from .._base.types import INTEGERS, is_missing

UNKNOWN = -1
SAMPLED_KEYS = 16


class KeyList:
    """An attribute that is a list whatever was assigned, such as the result of `np.delete`. Reading it runs no code."""

    def __set__(self, instance: object, keys: Any) -> None:
        as_list = keys if isinstance(keys, list) else keys.tolist() if hasattr(keys, "tolist") else list(keys)
        vars(instance)["index_to_key"] = as_list


def has_integers(keys: Iterable[Any]) -> bool:
    return any(issubclass(kind, INTEGERS) for kind in set(map(type, keys)))


def check_not_missing(keys: Iterable[Any]) -> None:
    if missing := [key for key in keys if type(key) is not str and is_missing(key)]:
        raise ValueError(f"{missing[0]} cannot be a key, since it stands for a missing value; drop it or name it")


def has_digit_keys(keys: Sequence[Any]) -> bool:
    """Whether most keys are ids such as "11", where an integer is far likelier to mean one of them than a row."""
    sample = [key for key in keys[:: len(keys) // SAMPLED_KEYS + 1] if key is not None]
    return 2 * sum(isinstance(key, str) and key.isdecimal() for key in sample) > len(sample)


def size_mismatch(keys: Sequence[Any], numbers: dict[Any, int], n_rows: int, complete: bool = False) -> str | None:
    """Describe how the keys and the rows disagree in size, if they do. Unless `complete`, there may be no rows yet."""
    if n_rows != len(keys) and (n_rows or complete):
        return f"`index_to_key` has {len(keys)} keys, but there are {n_rows} vectors"
    if numbers and not 0 <= min(numbers.values()) <= max(numbers.values()) < len(keys):
        return "`key_to_index` names a row that does not exist"
    return None


def check_keys(keys: Sequence[Any], numbers: dict[Any, int], n_rows: int, complete: bool = False) -> None:
    """Raise if keys no longer lead to their own rows. A key may be hidden, or have another name too."""
    problem = size_mismatch(keys, numbers, n_rows, complete)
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
