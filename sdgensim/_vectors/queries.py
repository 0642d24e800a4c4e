"""gensim's queries, answered from the rows without their padded matrix."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.fasttext import FastTextKeyedVectors

from .._base.settings import check
from .._base.types import KEY_TYPES
from .._search import neighbours
from .._store.view import View, checked_matrix
from .candidates import candidate_rows, check_any_known, cosines_of, listed_candidates, name_of
from .keys import check_keys, empty_rows
from .lookup import checked_query, mean_vector, normalized, vectors_of
from .subwords import known_ngrams, no_vector

if TYPE_CHECKING:
    from ..keyedvectors import SDKeyedVectors

logger = logging.getLogger("sdgensim.keyedvectors")


def most_similar(
    self: SDKeyedVectors,
    positive: Any = None,
    negative: Any = None,
    topn: int | None = 10,
    clip_start: int = 0,
    clip_end: int | None = None,
    restrict_vocab: int | None = None,
    indexer: Any = None,
    *,
    dims: int | None = None,
    candidates: Iterable[Any] | None = None,
) -> Any:
    """The keys nearest to some keys or vectors, by cosine.

    Parameters
    ----------
    positive, negative : key, vector, or list of them
        What to be near to, and far from.
    topn, clip_start, clip_end, restrict_vocab, indexer
        As in gensim.
    dims : int, optional
        First cut every vector to this many dimensions. It is refused unless `dims_in_order`.
    candidates : list of keys, optional
        Search only among these, at a cost that follows their number. Those with no vector are passed over; with
        `topn=None`, which gives a cosine for each candidate, they get minus infinity.

    Returns
    -------
    list of (key, float)
        The nearest keys with their scores, the best first. With `topn=None`, an array of all scores.

    Examples
    --------
    >>> len(wv.most_similar("police", topn=3))
    3
    >>> wv.most_similar("police", candidates=["officers", "cricket"])[0][0]
    'officers'
    """
    check(dims=dims)
    if dims is not None and dims < self.vector_size and not self.dims_in_order:
        raise ValueError(
            "`dims` keeps the first dimensions, but these are in no order of importance; search "
            "SDKeyedVectors.from_keyedvectors(vectors, pca=True), which has the same cosines"
        )
    searched = _slice_of(restrict_vocab)
    searched = searched if searched.stop else slice(clip_start, clip_end or None)
    if indexer is not None and (dims is not None or candidates is not None):
        raise ValueError("an `indexer` searches all whole vectors, so it cannot be used with `dims` or `candidates`")
    if topn is not None and topn < 1:
        return []
    sides = [(term, sign) for side, sign in [(positive, 1), (negative, -1)] for term in _as_terms(side)]
    weighted = [(term, sign) if isinstance(term, (*KEY_TYPES, np.ndarray)) else term for term, sign in sides]
    terms, weights = [pair[0] for pair in weighted], [pair[1] for pair in weighted]
    view = _searched(self, terms)
    if dims is None:
        query = self.get_mean_vector(terms, weights, pre_normalize=True, post_normalize=True, ignore_missing=False)
    else:
        view = view.cut(int(dims)) if candidates is None else View(view.rows, min(int(dims), view.width))
        query = normalized(mean_vector(self, view, terms, weights, unit=True, ignore_missing=False))
    if indexer is not None and topn is not None:
        return [pair for pair in indexer.most_similar(query, topn) if pair[0] is not None]
    if candidates is not None:
        return _best_among(self, view, query, listed_candidates(candidates), searched, terms, topn)
    return _best(self, view.cosines(query, searched), searched, terms, topn)


def most_similar_cosmul(
    self: SDKeyedVectors,
    positive: Any = None,
    negative: Any = None,
    topn: int | None = 10,
    restrict_vocab: int | None = None,
) -> Any:
    """Solve an analogy by Levy and Goldberg's 3CosMul.

    Parameters
    ----------
    positive, negative, topn
        As in gensim.
    restrict_vocab : int, optional
        Search only this many of the first keys.

    Returns
    -------
    list of (key, float)
        The nearest keys with their scores, the best first. With `topn=None`, an array of all scores.
    """
    if topn is not None and topn < 1:
        return []
    positive, negative, searched = _as_terms(positive), _as_terms(negative), _slice_of(restrict_vocab)
    if not positive:
        raise ValueError("cannot compute similarity with no input")
    view = _searched(self, positive + negative)

    def product(terms: list[Any]) -> Any:
        return np.prod([view.cosines(_query(self, view, term), searched) / 2 + 0.5 for term in terms], axis=0)

    return _best(self, product(positive) / (product(negative) + np.float32(1e-6)), searched, positive + negative, topn)


def nearest(
    self: SDKeyedVectors, keys: Any, topn: int = 10, *, candidates: Iterable[Any] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The nearest neighbours of many keys or vectors at once, exactly as `most_similar` finds them.

    It uses all the processors that this process may, and little memory beyond its result.

    Parameters
    ----------
    keys : list of keys, or array or DataFrame of shape (n, vector_size)
        The queries. A key's own row is left out of its neighbours.
    topn : int
        How many to find for each, if there are that many.
    candidates : list of keys, optional
        Search only among those of these that are in the vocabulary, at a cost that follows their number.

    Returns
    -------
    indices, cosines : numpy.ndarray of shape (n, topn)
        The neighbours' places in `index_to_key`, the nearest first, and their cosines. Where the candidates run
        out for only some queries, their rows end in minus infinity, and in the index `len(self)`, which is no key's.

    Examples
    --------
    >>> indices, cosines = wv.nearest(["police", "fire"], topn=5)
    >>> wv.index_to_key[indices[0, 0]] == wv.most_similar("police")[0][0]
    True
    """
    check(topn=topn)
    terms: Any = _as_array(keys)
    terms = [terms] if isinstance(terms, KEY_TYPES) else terms if isinstance(terms, np.ndarray) else list(terms)
    view = _searched(self, terms)
    among = None if candidates is None else candidate_rows(self, candidates)
    if empty := empty_rows(self):
        among = np.setdiff1d(np.arange(len(self)) if among is None else among, empty)
    view = self.row_store.consistent_view() if among is None else view
    if len(terms) and not isinstance(terms[0], KEY_TYPES):
        matrix = checked_matrix(np.atleast_2d(terms))
        checked_query(matrix[0], view.width)
        return neighbours.nearest(view, matrix.__getitem__, np.full(len(matrix), -1, np.int64), int(topn), among)
    rows = np.array([self.get_index(key, -1 if key in self else None) for key in terms], np.int64)
    return neighbours.nearest(view, lambda which: vectors_of(self, view, terms[which]), rows, int(topn), among)


def distances(self: SDKeyedVectors, word_or_vector: Any, other_words: Iterable[Any] = ()) -> np.ndarray:
    """The cosine distances from one key or vector to other keys.

    Parameters
    ----------
    word_or_vector : key or vector
        Where to measure from.
    other_words : list of keys, optional
        By default, every key.

    Returns
    -------
    numpy.ndarray
        1 minus each cosine.
    """
    view, others = _searched(self, [word_or_vector]), list(() if other_words is None else other_words)
    query = normalized(_query(self, view, word_or_vector))
    return 1 - (vectors_of(self, view, others, unit=True) @ query if others else view.cosines(query))


def closer_than(self: SDKeyedVectors, key1: Any, key2: Any) -> list[Any]:
    """The keys that are nearer to one key than another is.

    Parameters
    ----------
    key1, key2 : key
        Where to measure from, and how far.

    Returns
    -------
    list of keys
        In index order.
    """
    return [key for key in KeyedVectors.closer_than(self, key1, key2) if key is not None]


def similarity(self: SDKeyedVectors, w1: Any, w2: Any) -> Any:
    """The cosine of two keys' vectors.

    Parameters
    ----------
    w1, w2 : key
        The two keys.

    Returns
    -------
    float
        From -1 to 1.
    """
    return np.dot(*vectors_of(self, self.row_store.view, [w1, w2], unit=True))


def n_similarity(self: SDKeyedVectors, ws1: Any, ws2: Any) -> Any:
    """The cosine of the mean vectors of two lists of keys.

    Parameters
    ----------
    ws1, ws2 : list of keys
        The two lists.

    Returns
    -------
    float
        From -1 to 1.
    """
    if not (len(ws1) and len(ws2)):
        raise ZeroDivisionError("At least one of the passed list is empty.")
    view = self.row_store.view
    return np.dot(*(normalized(mean_vector(self, view, keys, None, False, True)) for keys in (ws1, ws2)))


def rank_by_centrality(self: SDKeyedVectors, words: Any, use_norm: bool = True) -> list[tuple[Any, Any]]:
    """Rank words by how near each is to their mean.

    Parameters
    ----------
    words : list of keys
        Unknown ones are left out.
    use_norm : bool
        Scale the vectors to a norm of 1 first.

    Returns
    -------
    list of (float, key)
        Each word after its score, the most central first.
    """
    if unknown := {word for word in words if word not in self}:
        logger.warning("ignoring %s, which are not in the vocabulary", unknown)
    if not (known := [word for word in words if word not in unknown]):
        raise ValueError("cannot select a word from an empty list")
    matrix = vectors_of(self, self.row_store.view, known, unit=use_norm)
    ranked = zip(matrix @ normalized(matrix.mean(axis=0)), known, strict=True)
    return sorted(ranked, key=lambda pair: (pair[0], str(pair[1])), reverse=True)


def wmdistance(self: SDKeyedVectors, document1: Any, document2: Any, norm: bool = True) -> float:
    """The Word Mover's Distance between two lists of tokens. gensim computes it, on a copy of their vectors.

    Parameters
    ----------
    document1, document2 : list of keys
        The two texts.
    norm : bool
        Scale the vectors to a norm of 1 first.

    Returns
    -------
    float
        The distance.
    """
    known = [token for token in dict.fromkeys([*document1, *document2]) if token in self]
    matrix, names = (
        vectors_of(self, self.row_store.view, known, unit=norm),
        {key: str(n) for n, key in enumerate(known)},
    )
    (plain := KeyedVectors(matrix.shape[1], dtype=matrix.dtype)).add_vectors(list(names.values()), matrix)
    return plain.wmdistance(*([names.get(token, "") for token in each] for each in (document1, document2)), norm=False)


def _searched(wv: SDKeyedVectors, terms: Iterable[Any] = ()) -> View:
    """The view in which to search for some keys and vectors."""
    for term in terms if isinstance(wv, FastTextKeyedVectors) else ():
        if _lacks_ngrams(wv, term):
            raise KeyError(no_vector(term))
    if len((view := wv.row_store.view_for_search()).rows) != len(wv):
        check_keys(wv, complete=True)
    return view


def _lacks_ngrams(wv: Any, term: Any) -> bool:
    return isinstance(term, str) and not wv.has_index_for(term) and term in wv and not len(known_ngrams(wv, term))


def _slice_of(restrict_vocab: Any) -> slice:
    if isinstance(restrict_vocab, Iterable):
        raise TypeError(
            "`restrict_vocab` is a number of leading keys; to search among a list of keys, use `candidates`"
        )
    return slice(restrict_vocab or None)


def _query(wv: SDKeyedVectors, view: View, term: Any) -> np.ndarray:
    return (
        vectors_of(wv, view, [term], unit=True)[0] if isinstance(term, KEY_TYPES) else checked_query(term, view.width)
    )


def _best(wv: SDKeyedVectors, scores: np.ndarray, searched: slice, terms: list[Any], topn: int | None) -> Any:
    """The keys with the highest scores, but for those in the query; or all scores, with no `topn`."""
    if topn is None:
        return scores
    rows, given = range(len(wv))[searched], {wv.get_index(term, -1) for term in terms if isinstance(term, KEY_TYPES)}
    given.update(empty_rows(wv))
    best = (place for place in neighbours.highest(scores, int(topn) + len(given)).tolist() if rows[place] not in given)
    return [(wv.index_to_key[rows[place]], float(scores[place])) for place in best][: int(topn)]


def _best_among(
    wv: SDKeyedVectors, view: View, query: np.ndarray, keys: list[Any], searched: slice, terms: list[Any], topn: Any
) -> Any:
    """As `_best`, for some keys. fastText's unknown words take part too."""
    is_fasttext, allowed = isinstance(wv, FastTextKeyedVectors), range(len(wv))[searched]
    usable = [key for key in dict.fromkeys(keys) if key in wv and not (is_fasttext and _lacks_ngrams(wv, key))]
    check_any_known(keys, usable)
    if len(allowed) < len(wv):
        usable = [key for key in usable if wv.get_index(key, -1) in allowed]
    if topn is not None:
        given = {name_of(wv, term) for term in terms if isinstance(term, KEY_TYPES)}
        usable = [key for key in dict.fromkeys(name_of(wv, key) for key in usable) if key not in given]
    scores = cosines_of(wv, view, usable, query)
    if topn is None:
        by_key = dict(zip(usable, scores, strict=True))
        return np.array([by_key.get(key, -np.inf) for key in keys], scores.dtype)
    return [(usable[place], float(scores[place])) for place in neighbours.highest(scores, int(topn)).tolist()]


def _as_array(given: Any) -> Any:
    """A table or a column as its values, since going through a DataFrame gives its labels or its columns."""
    return np.asarray(given) if hasattr(given, "to_numpy") else given


def _as_terms(terms: Any) -> list[Any]:
    """A query's side as a list, from a key, a vector, a matrix or a list of them."""
    if hasattr(terms, "to_numpy"):  # a column of floats is a vector, and any other holds keys
        terms = values if (values := _as_array(terms)).dtype.kind == "f" or values.ndim > 1 else values.tolist()
    if isinstance(terms, KEY_TYPES) or (isinstance(terms, np.ndarray) and terms.ndim == 1):
        return [terms]
    return [] if terms is None else list(terms)
