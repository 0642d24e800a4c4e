"""From keys to vectors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._store.ragged import RaggedRows
from .._store.rows import Rows
from .._store.view import View, resized
from .copies import assemble, falling_counts
from .subwords import warn_of_lost_ngrams

if TYPE_CHECKING:
    from ..keyedvectors import SDKeyedVectors


def vectors_of(wv: SDKeyedVectors, view: View, keys: Sequence[Any], *, unit: bool = False) -> np.ndarray:
    """A row for each key, all at the view's width even if training widens the vectors meanwhile."""
    numbers = wv.key_to_index if type(wv).get_vector.__module__ == "sdgensim.keyedvectors" else {}
    rows = [numbers.get(key, -1) for key in keys]
    matrix = view.reader.matrix(np.array(rows, np.int64), view.width, unit)
    for place in [place for place, row in enumerate(rows) if row == -1] if -1 in rows else ():
        vector = resized(wv.get_vector(keys[place]), view.width)  # by its number, its n-grams, or a subclass's rule
        matrix[place] = normalized(vector) if unit else vector
    return matrix


def normalized(vector: np.ndarray) -> np.ndarray:
    vector = vector.astype(np.result_type(vector, np.float32), copy=False)
    return vector / (np.sqrt(vector @ vector) or 1)


def checked_query(vector: Any, width: int) -> np.ndarray:
    if (query := np.asarray(vector)).shape != (width,):
        raise ValueError(f"the vectors have {width} entries, but the query has shape {query.shape}")
    return query


def mean_vector(
    wv: SDKeyedVectors, view: View, terms: Any, weights: Any, unit: bool, ignore_missing: bool
) -> np.ndarray:
    """The weighted mean of some keys and vectors. `unit` first scales the keys' vectors to a norm of 1."""
    if len(terms) == 0:
        raise ValueError("cannot compute mean with no input")
    weights = [1] * len(terms) if weights is None else list(weights)
    if len(weights) != len(terms):
        raise ValueError("keys and weights array must have same number of elements")
    numbers, keys, key_weights, given = wv.key_to_index, [], [], []
    for term, weight in zip(terms, weights, strict=True):
        if isinstance(term, np.ndarray):
            given.append((checked_query(term, wv.vector_size), weight))
        elif term in numbers or term in wv:
            keys.append(term)
            key_weights.append(weight)
        elif not ignore_missing:
            raise KeyError(f"Key '{term}' not present in vocabulary")
    matrix, total = vectors_of(wv, view, keys, unit=unit), sum(map(abs, key_weights))
    mean = np.array(key_weights, matrix.dtype) @ matrix
    for vector, weight in given:
        mean += weight * resized(vector, view.width)
        total += abs(weight)
    return mean / float(total or 1)


def vectors_for_all(
    self: SDKeyedVectors, keys: Iterable[Any], allow_inference: bool = True, copy_vecattrs: bool = False
) -> SDKeyedVectors:
    """New vectors for just some keys.

    Parameters
    ----------
    keys : iterable of keys
        Those that have no vector are left out.
    allow_inference, copy_vecattrs
        As in gensim.

    Returns
    -------
    SDKeyedVectors
        The vectors, in the order of `keys`.
    """
    known = [key for key in dict.fromkeys(keys) if key in (self if allow_inference else self.key_to_index)]
    warn_of_lost_ngrams(self, "the result of vectors_for_all")
    indices = np.array([self.get_index(key, -1) for key in known], np.intp)
    expandos = {"count": falling_counts(len(known))}
    if copy_vecattrs:
        expandos |= {name: values[indices] for name, values in self.expandos.items()}
        for name in self.expandos:
            expandos[name][indices < 0] = 0
    view = self.row_store.view
    if (indices < 0).any():
        rows: Rows = RaggedRows.from_matrix(vectors_of(self, view, known))
    else:
        rows = view.rows.select(indices, view.width).packed()
    return assemble(type(self), known, rows, view.width, expandos, in_order=self.dims_in_order)
