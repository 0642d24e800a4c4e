"""gensim's queries and evaluators, answered from the rows without their padded matrix."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from gensim import matutils
from gensim.models import KeyedVectors
from scipy import stats

from .._analysis import neighbours
from .._analysis.search import cosine_distances, cosmul_scores
from .._base.types import INTEGERS, KEY_TYPES
from .._formats.evaluation_sets import read_analogies, read_word_pairs
from .._store.padded import Padded, checked_matrix
from .._store.ragged import RaggedRows
from .._store.rows import Rows
from .._store.store import Store
from .stand_ins import WithLazyMatrix, twin
from .vectors import StoredVectors, Vectors, assemble, falling_counts


def _at_one_width(method: Callable[..., Any]) -> Callable[..., Any]:
    """For a method of gensim's that looks up several keys, between which training might widen the vectors."""

    @wraps(method)
    def pinned_method(self: StoredVectors, *args: Any, **kwargs: Any) -> Any:
        return method(_pinned(self, self.row_store.view), *args, **kwargs)

    return pinned_method


class Queries(StoredVectors):
    similarity = _at_one_width(KeyedVectors.similarity)
    n_similarity = _at_one_width(KeyedVectors.n_similarity)
    rank_by_centrality = _at_one_width(KeyedVectors.rank_by_centrality)
    wmdistance = _at_one_width(KeyedVectors.wmdistance)

    def __getitem__(self, keys: Any) -> np.ndarray:
        if isinstance(keys, KEY_TYPES):
            return self.get_vector(keys)
        return KeyedVectors.__getitem__(_pinned(self, self.row_store.view), keys)

    def get_normed_vectors(self) -> np.ndarray:
        return self.row_store.consistent_view().unit_matrix()

    def get_mean_vector(
        self,
        keys: Any,
        weights: Any = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        lazy = _lazy(self, self.row_store.view)
        return KeyedVectors.get_mean_vector(lazy, keys, weights, pre_normalize, post_normalize, ignore_missing)

    def distances(self, word_or_vector: Any, other_words: Iterable[Any] = ()) -> np.ndarray:
        view = self.row_store.searched()
        is_key = isinstance(word_or_vector, KEY_TYPES)
        vector = _pinned(self, view).get_vector(word_or_vector) if is_key else np.asarray(word_or_vector)
        indices = [self.get_index(word) for word in (() if other_words is None else other_words)]
        return cosine_distances(view, vector, np.array(indices) if indices else slice(None))

    def most_similar_cosmul(
        self, positive: Any = None, negative: Any = None, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """gensim's `most_similar_cosmul`, which here honours `restrict_vocab` and integer keys."""
        if topn is not None and topn < 1:
            return []
        positive, negative = _as_terms(positive), _as_terms(negative)
        if not positive:
            raise ValueError("cannot compute similarity with no input")
        view = self.row_store.searched()

        def queries(terms: list[Any]) -> list[np.ndarray]:
            pinned = _pinned(self, view)
            return [term if isinstance(term, np.ndarray) else pinned.get_vector(term, norm=True) for term in terms]

        scores = cosmul_scores(view, queries(positive), queries(negative), slice(restrict_vocab or None))
        if topn is None:
            return scores
        given = {self.get_index(term, -1) for term in positive + negative if not isinstance(term, np.ndarray)}
        best = matutils.argsort(scores, topn + len(given), reverse=True)
        return [(self.index_to_key[index], float(scores[index])) for index in best if index not in given][:topn]

    def vectors_for_all(
        self: Vectors, keys: Iterable[Any], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> Vectors:
        """The known ones of `keys`, in their order, as new vectors of this class."""
        known = [key for key in dict.fromkeys(keys) if key in (self if allow_inference else self.key_to_index)]
        indices = np.array([self.get_index(key, -1) for key in known], np.intp)
        expandos = {"count": falling_counts(len(known))}
        if copy_vecattrs:
            expandos |= {name: values[indices] for name, values in self.expandos.items()}
            for name in self.expandos:
                expandos[name][indices < 0] = 0
        view = self.row_store.view
        if (indices < 0).any():
            rows: Rows = RaggedRows.from_matrix(_vectors_of(self, view, known, indices))
        else:
            rows = view.rows.select(indices, view.width).packed()
        return assemble(type(self), known, rows, view.width, expandos)

    def evaluate_word_pairs(
        self,
        pairs: Any,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Pearson's and Spearman's correlation with a file's scores, and the percentage of unknown pairs.

        The arguments are gensim's. The score is the first column of numbers after the two words. Other separators
        than `delimiter`, headers, an index and further columns are recognised, and lines that do not fit are logged.
        """
        fold = str.upper if case_insensitive else str
        # Reversed, so that the most frequent spelling wins.
        keys = {fold(str(key)): key for key in reversed(self.index_to_key[:restrict_vocab])}
        expected, found, n_unknown = [], [], 0
        judgements = read_word_pairs(pairs, delimiter, encoding, lambda word: fold(word) in keys)
        for first, second, score in judgements:
            known = fold(first) in keys and fold(second) in keys
            n_unknown += not known
            if known or dummy4unknown:
                expected.append(score)
                found.append(self.similarity(keys[fold(first)], keys[fold(second)]) if known else 0.0)
        if len(set(expected)) < 2 or len(set(found)) < 2:
            raise ValueError(
                f"{pairs} has no usable pairs: a correlation needs two that differ, and {n_unknown} of its "
                f"{len(judgements)} have a word that is out of the vocabulary (the first is {judgements[0][:2]})"
            )
        result = stats.pearsonr(expected, found), stats.spearmanr(expected, found), 100 * n_unknown / len(judgements)
        self.log_evaluate_word_pairs(*result, pairs)
        return result

    def evaluate_word_analogies(self, analogies: Any, *args: Any, **kwargs: Any) -> tuple[float, list[Any]]:
        # gensim swaps `key_to_index` while it works, and an error would leave it swapped.
        pinned = _pinned(self, self.row_store.consistent_view())
        with TemporaryDirectory() as folder:  # since it takes only a path
            (tidied := Path(folder, "questions")).write_bytes(read_analogies(analogies))
            return KeyedVectors.evaluate_word_analogies(pinned, str(tidied), *args, **kwargs)


def most_similar(vectors: StoredVectors, positive: Any, negative: Any, dims: int | None, **options: Any) -> Any:
    """gensim's own method, on the first `dims` dimensions if that is given."""
    view = vectors.row_store.searched()
    if dims is not None:
        if options["indexer"] is not None:
            raise ValueError("an `indexer` holds whole vectors, so it cannot be used with `dims`")
        view, positive, negative = view.cut(int(dims)), _cut_terms(positive, int(dims)), _cut_terms(negative, int(dims))
    lazy, topn = _lazy(vectors, view), options["topn"]
    if options["indexer"] is not None or not isinstance(topn, INTEGERS) or topn < 1:
        return KeyedVectors.most_similar(lazy, positive, negative, **options)
    # Only the cosines are left to gensim, whose choice of the best would take longer than they do.
    positive, negative = _as_terms(positive), _as_terms(negative)
    cosines = KeyedVectors.most_similar(lazy, positive, negative, **options | {"topn": None})
    terms = (term[0] if isinstance(term, tuple | list) else term for term in positive + negative)
    given = {vectors.get_index(term, -1) for term in terms if isinstance(term, KEY_TYPES)}
    first = 0 if options["restrict_vocab"] else options["clip_start"]
    best = (place for place in neighbours.highest(cosines, topn + len(given)).tolist() if first + place not in given)
    return [(vectors.index_to_key[first + place], float(cosines[place])) for place in best][:topn]


def nearest(vectors: StoredVectors, keys: Any, topn: int) -> tuple[np.ndarray, np.ndarray]:
    view = vectors.row_store.consistent_view()
    terms: Any = [keys] if isinstance(keys, KEY_TYPES) else keys if isinstance(keys, np.ndarray) else list(keys)
    if len(terms) and not isinstance(terms[0], KEY_TYPES):
        matrix = checked_matrix(np.atleast_2d(terms))
        if matrix.shape[1] != view.width:
            raise ValueError(f"the vectors have {view.width} entries, but the queries have {matrix.shape[1]}")
        return neighbours.nearest(view, matrix.__getitem__, np.full(len(matrix), -1, np.int64), topn)
    rows = np.array([vectors.get_index(key, -1 if key in vectors else None) for key in terms], np.int64)
    return neighbours.nearest(view, lambda which: _vectors_of(vectors, view, terms[which], rows[which]), rows, topn)


def _vectors_of(vectors: StoredVectors, view: Padded, keys: Any, rows: np.ndarray) -> np.ndarray:
    """A key whose row is -1 has a vector all the same, from its n-grams."""
    matrix, pinned = np.zeros((len(rows), view.width), view.rows.dtype), _pinned(vectors, view)
    matrix[rows >= 0] = view.rows.select(rows[rows >= 0]).padded(view.width)
    for place in np.flatnonzero(rows < 0):
        matrix[place] = pinned.get_vector(keys[place])
    return matrix


def _pinned(vectors: Vectors, view: Padded) -> Vectors:
    """The same keys, with `view` as their rows whatever happens to the original's."""
    store = Store(view.rows, view.width)
    store.view = view
    return twin(vectors, row_store=store)


def _lazy(vectors: StoredVectors, view: Padded) -> WithLazyMatrix:
    return WithLazyMatrix(_pinned(vectors, view), view)


def _as_terms(terms: Any) -> list[Any]:
    """A query's side as a list, from a key, a vector, a matrix or a list of them."""
    if isinstance(terms, KEY_TYPES) or (isinstance(terms, np.ndarray) and terms.ndim == 1):
        return [terms]
    return [] if terms is None else list(terms)


def _cut_terms(terms: Any, dims: int) -> list[Any]:
    def cut(term: Any) -> Any:
        if isinstance(term, tuple | list):  # a term and its weight
            return cut(term[0]), term[1]
        return term[:dims] if isinstance(term, np.ndarray) else term

    return [cut(term) for term in _as_terms(terms)]
