"""gensim's queries, answered from the rows without their padded matrix."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._base.types import KEY_TYPES
from .._store.rows import BATCH_FLOATS
from .._store.view import checked_matrix, resized
from . import neighbours
from .lookup import Lookup, check_any_known, listed_candidates


def as_terms(terms: Any) -> list[Any]:
    """A query's side as a list, from a key, a vector, a matrix or a list of them."""
    if hasattr(terms, "to_numpy"):  # a column of floats is a vector, and any other holds keys
        terms = values if (values := np.asarray(terms)).dtype.kind == "f" or values.ndim > 1 else values.tolist()
    if isinstance(terms, KEY_TYPES) or (isinstance(terms, np.ndarray) and terms.ndim == 1):
        return [terms]
    return [] if terms is None else list(terms)


def weighted_terms(positive: Any, negative: Any) -> tuple[list[Any], list[Any]]:
    sides = [(term, sign) for side, sign in [(positive, 1), (negative, -1)] for term in as_terms(side)]
    weighted = [(term, sign) if isinstance(term, (*KEY_TYPES, np.ndarray)) else term for term, sign in sides]
    return [pair[0] for pair in weighted], [pair[1] for pair in weighted]


def many_terms(given: Any) -> Any:
    """A table or a column as its values, since going through a DataFrame gives its labels or its columns."""
    if hasattr(given, "to_numpy") or isinstance(given, np.ndarray):
        return np.asarray(given)
    return [given] if isinstance(given, KEY_TYPES) else list(given)


def searched_rows(restrict_vocab: Any, start: int = 0, end: int | None = None) -> slice:
    if isinstance(restrict_vocab, Iterable):
        raise TypeError(
            "`restrict_vocab` is a number of leading keys; to search among a list of keys, use `candidates`"
        )
    return slice(restrict_vocab) if restrict_vocab else slice(start, end or None)


def cosmul(lookup: Lookup, positive: list[Any], negative: list[Any], searched: slice) -> np.ndarray:
    def product(terms: list[Any]) -> Any:
        return np.prod([lookup.view.cosines(lookup.query(term), searched) / 2 + 0.5 for term in terms], axis=0)

    if not positive:
        raise ValueError("cannot compute similarity with no input")
    return product(positive) / (product(negative) + np.float32(1e-6))


def best(lookup: Lookup, scores: np.ndarray, searched: slice, terms: list[Any], topn: int | None) -> Any:
    """The keys with the highest scores, but for those in the query; or all scores, with no `topn`."""
    if topn is None:
        return scores
    rows = range(len(lookup.keys))[searched]
    given = {*lookup.empty_rows(), *(lookup.row_of(term, -1) for term in terms if isinstance(term, KEY_TYPES))}
    best = (place for place in neighbours.highest(scores, int(topn) + len(given)).tolist() if rows[place] not in given)
    return [(lookup.keys[rows[place]], float(scores[place])) for place in best][: int(topn)]


def best_among(lookup: Lookup, query: np.ndarray, candidates: Any, searched: slice, terms: list[Any], topn: Any) -> Any:
    """The result of `best` among some keys. Those that have a vector but no row take part too."""

    def name_of(key: Any) -> Any:
        return key if (row := lookup.row_of(key, -1)) == -1 else lookup.keys[row]

    keys, allowed, width = listed_candidates(candidates), range(len(lookup.keys))[searched], lookup.view.width
    check_any_known(keys, usable := list(filter(lookup.has_vector, dict.fromkeys(keys))))
    if len(allowed) < len(lookup.keys):
        usable = [key for key in usable if lookup.row_of(key, -1) in allowed]
    if topn is not None:
        given = {name_of(term) for term in terms if isinstance(term, KEY_TYPES)}
        usable = [key for key in dict.fromkeys(map(name_of, usable)) if key not in given]
    size = max(BATCH_FLOATS // max(width, 1), 1)
    batches = (usable[start : start + size] for start in range(0, len(usable) or 1, size))
    scores = np.concatenate([lookup.matrix(batch, unit=True) @ resized(query, width) for batch in batches])
    if topn is None:
        by_key = dict(zip(usable, scores, strict=True))
        return np.array([by_key.get(key, -np.inf) for key in keys], scores.dtype)
    return [(usable[place], float(scores[place])) for place in neighbours.highest(scores, int(topn)).tolist()]


def nearest(lookup: Lookup, terms: Any, topn: int, candidates: Any) -> neighbours.Best:
    among = None if candidates is None else lookup.candidate_rows(candidates)
    if empty := lookup.empty_rows():
        among = np.setdiff1d(np.arange(len(lookup.keys)) if among is None else among, empty)
    if len(terms) and not isinstance(terms[0], KEY_TYPES):
        lookup.query((matrix := checked_matrix(np.atleast_2d(terms)))[0])  # for its check
        return neighbours.nearest(lookup.view, matrix.__getitem__, np.full(len(matrix), -1, np.int64), topn, among)
    rows = np.array([lookup.row_of(key, -1 if lookup.has_vector(key) else None) for key in terms], np.int64)
    return neighbours.nearest(lookup.view, lambda which: lookup.matrix(terms[which]), rows, topn, among)


def neighbour_overlap(ours: Lookup, other: Lookup, keys: list[Any], topn: int) -> np.ndarray:
    if unknown := [key for key in keys if key not in ours.numbers]:
        raise KeyError(f"Key '{unknown[0]}' not present")
    rows_here, shared = np.arange(len(other.keys)), None
    if other.keys != ours.keys:
        rows_here = np.array([ours.numbers.get(key, -1) for key in other.keys], np.intp)
        shared = [ours.keys[row] for row in rows_here[rows_here >= 0].tolist()]
    places, overlap = [place for place, key in enumerate(keys) if key in other.numbers], np.zeros(len(keys))
    if places:
        here, there = (nearest(each, [keys[at] for at in places], topn, shared)[0] for each in (ours, other))
        both = np.sort(np.hstack([here, rows_here[there]]), axis=1)
        overlap[places] = (both[:, 1:] == both[:, :-1]).sum(axis=1) / here.shape[1] if here.size else 1
    return overlap
