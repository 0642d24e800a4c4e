"""The keys among which a user wants to search. Nothing here reads the rest of the vocabulary."""

from __future__ import annotations

from collections.abc import Iterable, Sized
from typing import TYPE_CHECKING, Any

import numpy as np

from .._store.rows import BATCH_FLOATS
from .._store.view import View, resized
from .lookup import vectors_of

if TYPE_CHECKING:
    from ..keyedvectors import SDKeyedVectors


def listed_candidates(candidates: Any) -> list[Any]:
    if isinstance(candidates, str | bytes) or not isinstance(candidates, Iterable) or hasattr(candidates, "columns"):
        raise TypeError(f"`candidates` must be a list of keys, not {candidates!r:.60}")
    keys = candidates.tolist() if isinstance(candidates, np.ndarray) else list(candidates)
    if keys and isinstance(keys[0], bool | np.bool_):
        raise TypeError("`candidates` must be a list of keys, not a mask; use it to select from `index_to_key`")
    return keys


def check_any_known(keys: list[Any], known: Sized) -> None:
    if keys and not len(known):
        raise KeyError(f"none of the `candidates` is in the vocabulary; the first is {keys[0]!r}")


def candidate_rows(wv: SDKeyedVectors, candidates: Any) -> np.ndarray:
    """In rising order, each once."""
    keys = listed_candidates(candidates)
    rows = np.unique(np.array([wv.get_index(key, -1) for key in keys], np.int64))
    check_any_known(keys, rows := rows[rows >= 0])
    return rows


def name_of(wv: SDKeyedVectors, key: Any) -> Any:
    """The key as `index_to_key` has it, if it stands for a row."""
    return key if (row := wv.get_index(key, -1)) == -1 else wv.index_to_key[row]


def cosines_of(wv: SDKeyedVectors, view: View, keys: list[Any], unit_query: np.ndarray) -> np.ndarray:
    size, query = max(BATCH_FLOATS // max(view.width, 1), 1), resized(unit_query, view.width)
    batches = (keys[start : start + size] for start in range(0, len(keys) or 1, size))
    return np.concatenate([vectors_of(wv, view, batch, unit=True) @ query for batch in batches])
