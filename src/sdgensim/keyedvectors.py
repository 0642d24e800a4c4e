"""gensim's `KeyedVectors` interface over rows of any length."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import IO, TYPE_CHECKING, Any, cast, overload

import numpy as np
from gensim import utils
from gensim.models import KeyedVectors
from gensim.models.fasttext import FastTextKeyedVectors
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse

from ._adapter import saving
from ._adapter.corpora import corpus_or_files, cut_as_trained, source_of
from ._adapter.renamed import OldAttribute
from ._adapter.vectors import TOKENIZATION, contents_of_gensims, reorder_locks, to_gensims
from ._base.files import is_mapped
from ._base.frequencies import falling_counts
from ._base.limits import MAX_VECTOR_SIZE
from ._base.settings import Range, check
from ._base.threads import n_processors
from ._base.types import INTEGERS, KEY_TYPES, FilePath, Sentences
from ._changes import alignment, usage
from ._encode import model2vec
from ._encode.encoder import TextEncoder
from ._encode.presets import SPELLING_SIZE
from ._evaluate import scores
from ._formats import facebook, hashed, projector, records, tensors, word2vec
from ._formats import vectors as vector_files
from ._search import grouping, neighbours, queries
from ._search.lookup import Lookup, normalized
from ._senses.induction import induce
from ._shrink import compression, quantization, shrinking
from ._store.contents import Contents, Subwords
from ._store.keys import KeyList, check_keys, check_not_missing, has_digit_keys, has_integers
from ._store.ragged import RaggedRows
from ._store.rows import read_only
from ._store.store import Store
from ._store.view import View, checked_matrix
from ._subwords import fitting
from ._text.corpus import KeyTypeError, check_corpus, check_key_types, check_not_string
from ._text.tokenization import Tokenization

if TYPE_CHECKING:
    from typing_extensions import Self

    from .fasttext_vectors import SDFastTextKeyedVectors
    from .senses import WordSenses

logger = logging.getLogger(__name__)

OURS = __name__, "sdgensim.fasttext_vectors"  # the modules whose `get_vector` the fast paths may skip


class SDKeyedVectors(KeyedVectors):
    """Vectors that each have a length of their own, with the interface of gensim's `KeyedVectors`.

    Every method behaves as if the vectors were padded, that is, filled with zeros up to `vector_size`. Only their
    stored parts take memory or time.

    Parameters
    ----------
    vector_size : int
        The width of the padded vectors.
    count, dtype, mapfile_path
        As in gensim.

    Attributes
    ----------
    tokenization
        How `sdgensim train` or the vectorizer tokenized the text. Its `raw` says whether that was running text, and its
        `phrases` is a set of keys. `tokenization.tokenizer()` gives a function that tokenizes a string in the same way.

    Examples
    --------
    >>> vectors = SDKeyedVectors(4)
    >>> vectors.add_vectors(["short", "long"], [[1, 2, 0, 0], [1, 2, 3, 4]])
    >>> vectors.lengths.tolist(), vectors["short"].tolist()
    ([2, 4], [1.0, 2.0, 0.0, 0.0])
    """

    index_to_key: list[Any] = KeyList()  # type: ignore[assignment]
    key_to_index: dict[Any, int]
    expandos: dict[str, np.ndarray]
    vectors_lockf: np.ndarray
    tokenization = Tokenization()
    _layout = records.VECTORS
    _returns_float16 = False  # the user asked for that type, which `quantize(16)` only stores
    _known_in_order = False  # what `dims_in_order` could not tell from the rows
    _encoder: TextEncoder | None = None
    syn0, syn0norm, accuracy = OldAttribute(), OldAttribute(), OldAttribute()

    def __init__(
        self, vector_size: int, count: int = 0, dtype: DTypeLike = np.float32, mapfile_path: str | None = None
    ) -> None:
        if np.dtype(dtype).kind != "f":
            raise ValueError(f"`dtype` must be a floating-point type, not {np.dtype(dtype)}")
        self._store, self._has_integer_keys = Store(RaggedRows.zeros(0, 0), 0), False
        KeyedVectors.__init__(self, vector_size, 0, dtype, mapfile_path)
        self.index_to_key, self._returns_float16 = [None] * count, np.dtype(dtype) == np.float16
        self._store.replace(RaggedRows.zeros(count, 0, dtype))

    def __repr__(self) -> str:
        return f"{type(self).__name__}<{self._summary()}>"

    __str__ = __repr__

    def _summary(self) -> str:
        lengths, megabytes = self.lengths, sum(table._store.rows.n_bytes for table in self._tables()) / 1e6
        mean = lengths.sum(dtype=np.int64) / max(len(lengths), 1)
        return f"{len(self):,} words, width {self.vector_size}, mean length {mean:.1f}, {megabytes:.2f} MB"

    # The rows.

    @property
    def vector_size(self) -> int:
        return self._store.width

    @vector_size.setter
    def vector_size(self, size: int) -> None:
        self._store.set_width(int(Range(0, MAX_VECTOR_SIZE, whole=True).checked("vector_size", size)))

    @property
    def vectors(self) -> np.ndarray:
        """The padded matrix, which is built on demand. Writes into it change the vectors, until training starts."""
        return self._store.matrix()

    @vectors.setter
    def vectors(self, matrix: ArrayLike) -> None:
        self._store.write_all(checked_matrix(matrix))

    @property
    def norms(self) -> Any:
        return self._store.view.norms

    @norms.setter
    def norms(self, norms: np.ndarray | None) -> None:
        if norms is not None and (np.shape(norms) != (len(self._store),) or not np.isfinite(norms).all()):
            raise ValueError("`norms` must be None or a finite number for each vector; fill_norms() computes them")
        self._store.view.norms = None if norms is None else np.asarray(norms)

    def fill_norms(self, force: bool = False) -> None:
        """Work out `norms`, the Euclidean norm of each vector. Searches do so themselves."""
        view = self._store.view
        if force or view.norms is None:
            view.norms = view.rows.norms()

    @property
    def lengths(self) -> np.ndarray:
        """The stored length of every vector, in the order of `index_to_key`."""
        view = self._store.view
        return read_only(view.rows.select(limit=view.width).lengths)

    @property
    def dims_in_order(self) -> bool:
        """Whether the first dimensions matter most, as they do in vectors that sdgensim has trained or rotated."""
        is_known = self._known_in_order or 2 * self._store.from_noise.sum() > len(self)
        return bool(is_known) or compression.is_in_order(self._store.rows)

    @property
    def is_quantized(self) -> bool:
        """Whether the entries are stored as codes or as float16, as after `quantize` or `shrink`."""
        return self._store.rows.is_quantized

    # Look-ups.

    def get_index(self, key: Any, default: int | None = None) -> int:
        """The key's row. An integer stands for a row only if the keys are neither integers nor ids such as "11"."""
        if (index := self.key_to_index.get(key)) is not None:
            return index
        if self._has_integer_keys:
            check_key_types([key], self.key_to_index)
        elif isinstance(key, INTEGERS) and has_digit_keys(self.index_to_key):
            raise KeyTypeError(key, str(key))
        elif isinstance(key, INTEGERS) and 0 <= key < len(self) and not isinstance(self.index_to_key[key], INTEGERS):
            if self.key_to_index.get(str(key), key) != key:
                message = f"{key} stands for row {key}, which is {self.index_to_key[key]!r}; for the key, write '{key}'"
                warnings.warn(message, stacklevel=3)
            return int(key)
        if default is None:
            raise KeyError(f"Key '{key}' not present")
        return default

    def get_vector(self, key: Any, norm: bool = False, *, padded: bool = True) -> np.ndarray:
        """A read-only copy of a key's vector.

        Parameters
        ----------
        key : str or int
            A key. If no key is an integer, it may also be an index into `index_to_key`.
        norm : bool
            Scale the vector to a norm of 1.
        padded : bool
            Fill the vector with zeros up to `vector_size`. With False, only the stored part is returned.

        Returns
        -------
        numpy.ndarray
            The vector.
        """
        view, index = self._store.view, self.get_index(key)
        vector = view.reader.vector(index, view.width, norm)
        if self._returns_float16:
            vector = read_only(vector.astype(view.rows.dtype))
        return vector if padded else vector[: len(view.rows.row(index))]

    def __getitem__(self, keys: Any) -> np.ndarray:
        view = self._store.view
        if not isinstance(keys, KEY_TYPES):
            matrix = self._lookup(view).matrix(list(keys))
            return matrix.astype(view.rows.dtype) if self._returns_float16 else matrix
        if (index := self.key_to_index.get(keys)) is None or self.__module__ not in OURS or self._returns_float16:
            return self.get_vector(keys)  # which a subclass may have changed
        return view.reader.vector(index, view.width, False)

    def get_mean_vector(
        self, keys: Any, weights: Any = None, pre_normalize: bool = True, post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:  # fmt: skip
        """The weighted mean of some keys' vectors, as in gensim. For whole texts, `encode` does much better."""
        mean = self._lookup().mean(keys, weights, pre_normalize, ignore_missing)
        return normalized(mean).astype(np.float32, copy=False) if post_normalize else mean

    def get_normed_vectors(self) -> np.ndarray:
        """A new padded matrix of all vectors, scaled to a norm of 1."""
        view = self._store.consistent_view()
        return view.reader.matrix(np.arange(len(view.rows), dtype=np.int64), view.width, True)

    def vectors_for_all(
        self, keys: Iterable[Any], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> SDKeyedVectors:
        """New vectors for those of some keys that have one, in their order, as in gensim."""
        check_not_string(keys)
        known = [key for key in dict.fromkeys(keys) if key in (self if allow_inference else self.key_to_index)]
        self._warn_of_lost_ngrams("the result of vectors_for_all")
        contents = self._lookup().contents(known, self.expandos if copy_vecattrs else {})
        return self._from_contents(contents._replace(in_order=self.dims_in_order, tokenization=self.tokenization))

    def embed(self, counts: Any) -> np.ndarray:
        """Compute `counts @ self.vectors`, in a time that does not depend on the size of the vocabulary.

        Parameters
        ----------
        counts : array or sparse matrix of shape (n, len(self))
            One-hot rows, counts or weights, with a column for each key.

        Returns
        -------
        numpy.ndarray of shape (n, vector_size)
            The weighted sums of the vectors.
        """
        return neighbours.weighted_sums(counts, self._store.view_for_search())

    def _lookup(self, view: View | None = None) -> Lookup:
        view, is_plain = view or self._store.view, type(self).get_vector.__module__ in OURS
        hooks = self.__contains__, self.get_index, self.get_vector
        return Lookup(view, view.width, self.index_to_key, self.key_to_index, is_plain, *hooks)

    # Writes.

    def add_vectors(
        self, keys: Any, weights: ArrayLike, extras: dict[str, Any] | None = None, replace: bool = False
    ) -> None:
        """Add keys with their vectors, as in gensim. Each is stored up to its last non-zero entry."""
        if isinstance(keys, KEY_TYPES):
            keys, weights = [keys], np.reshape(weights, (1, -1))
        if not (keys := list(keys)):
            return
        check_not_missing(keys)
        if len(self._store) > len(self):
            self._check_keys()
        if not self._has_integer_keys and has_digit_keys(self.index_to_key):
            check_key_types(keys, self.key_to_index)
        matrix = self._store.fitted(weights)
        extras = {name: np.asarray(values) for name, values in (extras or {}).items()}
        if any(len(values) != len(keys) for values in (matrix, *extras.values())):
            raise ValueError(f"there are {len(keys)} keys, so `weights` and each of `extras` need that many rows")
        places = {key: place for place, key in enumerate(keys) if replace or key not in self.key_to_index}
        new = {key: row for row, key in enumerate((key for key in places if key not in self.key_to_index), len(self))}
        rows, chosen = (
            np.array([new.get(key, self.key_to_index.get(key)) for key in places], np.intp),
            [*places.values()],
        )
        self._store.write(rows, matrix[chosen])
        self.index_to_key.extend(new)
        self.key_to_index.update(new)
        self._has_integer_keys |= has_integers(new)
        self.allocate_vecattrs()
        for name, values in extras.items():
            column = self.expandos.get(name, np.zeros(len(self), values.dtype))
            self.expandos[name] = column.astype(np.result_type(column, values), copy=False)
            self.expandos[name][rows] = values[chosen]

    def add_vector(self, key: Any, vector: ArrayLike) -> int:
        """Store one vector, in a row that the constructor's `count` set aside if one is left. Returns its row."""
        check_not_missing([key])
        matrix = self._store.fitted(np.reshape(vector, (1, -1)))
        if self.next_index < len(self) and self.index_to_key[self.next_index] is None:
            self._store.write(np.array([self.next_index]), matrix)
            self.index_to_key[self.next_index], self.key_to_index[key] = key, self.next_index
            self._has_integer_keys |= has_integers([key])
            self.next_index += 1
        else:
            self.add_vectors([key], matrix)
            self.next_index: int = len(self)
        return self.key_to_index[key]

    def __setitem__(self, keys: Any, weights: ArrayLike) -> None:
        if not isinstance(keys, list):
            keys, weights = [keys], np.reshape(weights, (1, -1))
        self.add_vectors(keys, weights, replace=True)

    def resize_vectors(self, seed: int = 0) -> None:
        """Give a small random vector to each key that has none yet."""
        self._store.resize(len(self), self.vector_size, seed)
        self.allocate_vecattrs()

    def unit_normalize_all(self) -> None:
        """Scale every vector to a norm of 1, in place."""
        self._store.normalize()

    def allocate_vecattrs(self, attrs: Sequence[str] | None = None, types: Any = None) -> None:
        """Make room for attributes as gensim does, but let whole and fractional counts mix."""
        if attrs is not None and "count" in attrs and "count" in self.expandos:
            kinds = dict(zip(attrs, types, strict=False))
            kinds["count"] = np.result_type(self.expandos["count"], kinds["count"])
            self.expandos["count"], types = self.expandos["count"].astype(kinds["count"], copy=False), kinds.values()
        super().allocate_vecattrs(attrs, types)

    def set_vecattr(self, key: Any, attr: str, val: Any) -> None:
        """Set a key's attribute. This skips gensim's checks of types and sizes, which take half of `build_vocab`."""
        column = self.expandos.get(attr)
        if column is None or len(column) != len(self.index_to_key) or column.dtype != type(val):
            self.allocate_vecattrs([attr], [type(val)])
        self.expandos[attr][self.get_index(key)] = val

    def sort_by_descending_frequency(self) -> None:
        """Put the keys, with their vectors and attributes, in the order of their counts."""
        if not len(self):
            return
        if len(self._store):
            self._check_keys()
        self.allocate_vecattrs()
        order = np.argsort(self.expandos["count"], kind="stable")[::-1]  # ties in gensim's order: the later first
        if len(self._store):
            self._store.reorder(order)
            reorder_locks(self, order, len(self))
        self.index_to_key = list(map(self.index_to_key.__getitem__, order.tolist()))
        self.key_to_index = {key: index for index, key in enumerate(self.index_to_key)}
        self.expandos = {name: values[order] for name, values in self.expandos.items()}

    def _check_keys(self, complete: bool = False) -> None:
        check_keys(self.index_to_key, self.key_to_index, len(self._store), complete)

    # Queries.

    @overload
    def most_similar(
        self, positive: Any = ..., negative: Any = ..., topn: int = ..., clip_start: int = ...,
        clip_end: int | None = ..., restrict_vocab: int | None = ..., indexer: Any = ..., *,
        dims: int | None = ..., candidates: Iterable[Any] | None = ...,
    ) -> list[tuple[Any, float]]: ...  # fmt: skip
    @overload
    def most_similar(
        self, positive: Any = ..., negative: Any = ..., topn: None = ..., clip_start: int = ...,
        clip_end: int | None = ..., restrict_vocab: int | None = ..., indexer: Any = ..., *,
        dims: int | None = ..., candidates: Iterable[Any] | None = ...,
    ) -> np.ndarray: ...  # fmt: skip
    def most_similar(
        self,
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
        """Find the keys that are nearest to some keys or vectors, by cosine.

        Parameters
        ----------
        positive, negative : key, vector, or list of them
            What the results should be near to, and what they should be far from.
        topn, clip_start, clip_end, restrict_vocab, indexer
            As in gensim.
        dims : int, optional
            First truncate every vector to this many dimensions. That is refused unless `dims_in_order` is true.
        candidates : list of keys, optional
            Search only among these keys, in a time in proportion to their number. Candidates with no vector are
            skipped. With `topn=None`, the result has a cosine for each candidate, and minus infinity for those.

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
        if indexer is not None and (dims is not None or candidates is not None):
            raise ValueError(
                "an `indexer` searches all whole vectors, so it cannot be used with `dims` or `candidates`"
            )
        searched = queries.searched_rows(restrict_vocab, clip_start, clip_end)
        if topn is not None and topn < 1:
            return []
        terms, weights = queries.weighted_terms(positive, negative)
        lookup = self._searched(terms)
        if dims is None:
            query = self.get_mean_vector(terms, weights, pre_normalize=True, post_normalize=True, ignore_missing=False)
        else:
            lookup = lookup.cut(int(dims), every_row=candidates is None)
            query = normalized(lookup.mean(terms, weights, unit=True, ignore_missing=False))
        if indexer is not None and topn is not None:
            return [pair for pair in indexer.most_similar(query, topn) if pair[0] is not None]
        if candidates is not None:
            return queries.best_among(lookup, query, candidates, searched, terms, topn)
        return queries.best(lookup, lookup.view.cosines(query, searched), searched, terms, topn)

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        """Solve an analogy by Levy and Goldberg's 3CosMul, as in gensim."""
        if topn is not None and topn < 1:
            return []
        near, far, searched = (
            queries.as_terms(positive),
            queries.as_terms(negative),
            queries.searched_rows(restrict_vocab),
        )
        lookup = self._searched(near + far)
        return queries.best(lookup, queries.cosmul(lookup, near, far, searched), searched, near + far, topn)

    def nearest(
        self, keys: Any, topn: int = 10, *, candidates: Iterable[Any] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Find the nearest neighbours of many keys or vectors at once, exactly as `most_similar` would.

        It uses all the available processors, and little memory beyond its result.

        Parameters
        ----------
        keys : list of keys, or array or DataFrame of shape (n, vector_size)
            The queries. A key's own row is left out of its neighbours.
        topn : int
            How many neighbours to find for each query, if there are that many.
        candidates : list of keys, optional
            Search only among these keys, in a time in proportion to their number. Unknown ones are skipped.

        Returns
        -------
        indices, cosines : numpy.ndarray of shape (n, topn)
            The neighbours' indices into `index_to_key`, the nearest first, and their cosines. If the candidates run
            out for only some queries, their rows end in minus infinity and the index `len(self)`, which is no key's.

        Examples
        --------
        >>> indices, cosines = wv.nearest(["police", "fire"], topn=5)
        >>> wv.index_to_key[indices[0, 0]] == wv.most_similar("police")[0][0]
        True
        """
        check(topn=topn)
        terms = queries.many_terms(keys)
        lookup = self._searched(terms)
        if candidates is None:
            lookup = lookup._replace(view=self._store.consistent_view())
        return queries.nearest(lookup, terms, int(topn), candidates)

    def distances(self, word_or_vector: Any, other_words: Iterable[Any] = ()) -> np.ndarray:
        """The cosine distances from one key or vector to some keys, or to all."""
        check_not_string(other_words)
        lookup, others = self._searched([word_or_vector]), list(() if other_words is None else other_words)
        query = normalized(lookup.query(word_or_vector))
        return 1 - (lookup.matrix(others, unit=True) @ query if others else lookup.view.cosines(query))

    def closer_than(self, key1: Any, key2: Any) -> list[Any]:
        """The keys that are nearer to the first than the second is."""
        return [key for key in super().closer_than(key1, key2) if key is not None]

    def similarity(self, w1: Any, w2: Any) -> float:
        """The cosine of two keys' vectors."""
        return np.dot(*self._lookup().matrix([w1, w2], unit=True))

    def n_similarity(self, ws1: Any, ws2: Any) -> float:
        """The cosine of the mean vectors of two lists of keys."""
        check_not_string(ws1, ws2)
        if not (len(ws1) and len(ws2)):
            raise ZeroDivisionError("At least one of the passed list is empty.")
        if len(ws1) == len(ws2) == 1 and all(isinstance(key, str) and key in self for key in (*ws1, *ws2)):
            return self.similarity(*ws1, *ws2)  # to the last bit, as in gensim
        lookup = self._lookup()
        means = (normalized(lookup.mean(keys, None, unit=False, ignore_missing=True)) for keys in (ws1, ws2))
        return cast(float, np.dot(*means))

    def rank_by_centrality(self, words: Any, use_norm: bool = True) -> list[tuple[Any, Any]]:
        """The known words, each after how near it is to their mean, the nearest first."""
        check_not_string(words)
        if unknown := {word for word in words if word not in self}:
            logger.warning("ignoring %s, which are not in the vocabulary", unknown)
        if not (known := [word for word in words if word not in unknown]):
            raise ValueError("cannot select a word from an empty list")
        matrix = self._lookup().matrix(known, unit=use_norm)
        ranked = zip(matrix @ normalized(matrix.mean(axis=0)), known, strict=True)
        return sorted(ranked, key=lambda pair: (pair[0], str(pair[1])), reverse=True)

    def wmdistance(self, document1: Any, document2: Any, norm: bool = True) -> float:
        """The Word Mover's Distance between two lists of tokens. gensim computes it, on a copy of their vectors."""
        check_not_string(document1, document2)
        names = {key: str(n) for n, key in enumerate(dict.fromkeys([*document1, *document2])) if key in self}
        matrix = self._lookup().matrix(list(names), unit=norm)
        (plain := KeyedVectors(matrix.shape[1], dtype=matrix.dtype)).add_vectors(list(names.values()), matrix)
        return plain.wmdistance(*([names.get(key, "") for key in each] for each in (document1, document2)), norm=False)

    def neighbour_overlap(self, other: Any, keys: Iterable[Any] | None = None, topn: int = 10) -> np.ndarray:
        """For each key, the share of its nearest neighbours here that are also its nearest in other vectors.

        The two may differ in width, rotation and vocabulary. Neighbours are sought among the keys that both have.

        Parameters
        ----------
        other : KeyedVectors
            The other vectors, which may be ours or gensim's.
        keys : list of keys, optional
            By default all of `index_to_key`, which takes time in proportion to the square of their number.
        topn : int
            How many neighbours to compare.

        Returns
        -------
        numpy.ndarray
            A share from 0 to 1 for each key, and 0 for one that `other` lacks.

        Examples
        --------
        >>> bool(wv.neighbour_overlap(wv.quantize(bits=8)).mean() > 0.9)
        True
        """
        check(topn=topn)
        other = as_our_vectors(other, "other")
        keys = list(self.index_to_key if keys is None else [keys] if isinstance(keys, str) else keys)
        lookups = (each._searched()._replace(view=each._store.consistent_view()) for each in (self, other))
        return queries.neighbour_overlap(next(lookups), next(lookups), keys, int(topn))

    def group_keys(self, n_groups: int, *, seed: int | None = 0) -> np.ndarray:
        """Combine similar keys, by k-means on their unit-length vectors. It needs scikit-learn.

        Parameters
        ----------
        n_groups : int
            How many groups to form, at most one for each key.
        seed : int or None
            The seed for k-means.

        Returns
        -------
        numpy.ndarray
            The group of every key, in index order. Groups are numbered from 0 by their first key.
        """
        check(n_groups=n_groups)
        return grouping.grouped(self._store.snapshot(), int(n_groups), seed)

    def _searched(self, terms: Iterable[Any] = ()) -> Lookup:
        """The look-up in which to search for some keys and vectors."""
        if len((view := self._store.view_for_search()).rows) != len(self):
            self._check_keys(complete=True)
        return self._lookup(view)

    # Scores.

    def evaluate_word_pairs(
        self,
        pairs: Any,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Correlate cosines with people's ratings, as in gensim, from a file in any of the usual layouts."""
        spellings = scores.Spellings(self.index_to_key[:restrict_vocab], case_insensitive)
        result = scores.correlations(self.similarity, spellings, pairs, delimiter, encoding, dummy4unknown)
        self.log_evaluate_word_pairs(*result, pairs)
        return result

    def evaluate_word_analogies(
        self, analogies: Any, restrict_vocab: int = 300000, case_insensitive: bool = True, dummy4unknown: bool = False,
        similarity_function: str | Callable[..., Any] = "most_similar",
    ) -> tuple[float, list[dict[str, Any]]]:  # fmt: skip
        """The accuracy on a file of analogies, and each section's right and wrong questions, as in gensim."""
        search = similarity_function if callable(similarity_function) else getattr(self, str(similarity_function), None)
        if not callable(search):
            raise ValueError(
                f"`similarity_function` must be 'most_similar' or 'most_similar_cosmul', not {similarity_function!r}"
            )
        spellings = scores.Spellings(self.index_to_key[:restrict_vocab], case_insensitive)
        accuracy, sections = scores.accuracy(search, spellings, analogies, restrict_vocab, dummy4unknown)
        for section in sections:
            self.log_accuracy(section)
        return accuracy, sections

    # Texts and senses.

    def encode(self, texts: Iterable[str | Iterable[Any]], *, spelling_size: int = SPELLING_SIZE) -> np.ndarray:
        """Compute a vector for each text, with which to compare, search or classify texts.

        The first part of a text's vector is the sum of its words' vectors, with more weight on rare words, centred and
        whitened. The second part is a similar sum of hashed character n-grams, so that names, numbers and unknown words
        count too. The result depends only on the text and on these vectors. Compare it with other results of `encode`,
        and not with word vectors.

        Parameters
        ----------
        texts : iterable of str, or of lists of keys
            A list, a generator or a column. A string is tokenized as the training text was. Without a saved tokenizer,
            it is split at white space, and further where a piece is no key.
        spelling_size : int
            The number of dimensions of the second part. Pass 0 if the keys are ids, whose letters mean nothing.

        Returns
        -------
        numpy.ndarray of float32, of shape (number of texts, vector_size + spelling_size)
            Each row has a norm of 1, so inner products are cosines. A text with no usable token gets zeros, and one
            warning says how many such texts there were.

        Examples
        --------
        >>> first, second = wv.encode(["Police arrested two men.", "A man was held by officers."])
        >>> round(float(first @ first), 3), bool(first @ second > 0)
        (1.0, True)
        """
        check(spelling_size=spelling_size)
        return self._text_encoder().encode(texts, self._vector_from_ngrams, int(spelling_size))

    def save_model2vec(self, folder: FilePath) -> None:
        """Write a folder that model2vec and sentence-transformers load.

        It gives the vectors of `encode` with `spelling_size=0`, since that format has no place for the spelling of
        unknown tokens. docs/texts.md has the smaller differences.

        Parameters
        ----------
        folder : str or os.PathLike
            The folder to write. It is created if it does not exist.
        """
        encoder = self._text_encoder()
        self._warn_of_lost_ngrams("model2vec")
        model2vec.write(folder, encoder.lexicon, encoder.pooling.whitened_terms(encoder.view.rows), self.vector_size)

    def induce_senses(
        self,
        sentences: Sentences | None = None,
        corpus_file: FilePath | None = None,
        *,
        threshold: float = 0.44,
        workers: int | None = None,
        seed: int | None = 1,
        progress: bool = False,
    ) -> WordSenses:
        """Learn how many senses each word has, by clustering the contexts of its uses.

        Parameters
        ----------
        sentences : iterable of lists of keys, optional
            Sentences, baskets or sessions. They are read twice.
        corpus_file : str or os.PathLike, optional
            A file with a sentence on each line, in place of `sentences`.
        threshold : float
            Two senses are merged if their mean contexts have a cosine above this. Lower it for fewer senses.
        workers : int, optional
            The number of threads, by default one for each processor. It does not change the result.
        seed : int or None
            The seed for sampling a frequent word's uses.
        progress : bool
            Draw progress bars.

        Returns
        -------
        WordSenses
            The senses of every key. One with fewer than 50 uses has a single sense.

        Examples
        --------
        >>> wv.induce_senses(sentences)["fire"][0].key
        'fire#0'
        """
        from .senses import WordSenses  # which is built on this class

        workers = n_processors() if workers is None else workers
        check(threshold=threshold, workers=workers)
        check_corpus(sentences, corpus_file, passes=2)
        words = self._named_contents()._replace(subwords=None).packed()
        corpus = source_of(*cut_as_trained(self.tokenization, sentences, corpus_file))
        return WordSenses(words, induce(words, corpus, threshold, int(workers), seed, progress))

    def usage_changes(self, first: Sentences | FilePath, second: Sentences | FilePath) -> dict[str, Any]:
        """Find the words that two corpora use differently, with a test of significance for each.

        A word's usage is the mean of its contexts, which these vectors encode. So the vectors need only know the
        words, and are best trained on both corpora together. The test takes distant parts of a corpus to be
        independent, so keep the lines of each document together.

        Parameters
        ----------
        first, second : iterable of lists of keys, or str or os.PathLike
            The two corpora, as token lists, or as paths of files or folders with a sentence on each line. Each is
            read once.

        Returns
        -------
        dict
            Columns, as `pandas.DataFrame` takes them, with a row for each key that either corpus has. The significant
            words come first, with the largest changes on top. The others follow, by both their change and p-value.

            - `word`, `first_count` and `second_count`.
            - `change` is 0 for the same usage, and approaches 1 for contexts that have nothing in common.
            - `p_value` is the chance of so clear a difference if the usage were the same.
            - `significant` is true for the words that pass at a false discovery rate of 5%.
            - `first_contexts` and `second_contexts` list the neighbouring words that are typical of each side.

            A word that is not spread over both corpora cannot be tested. It has a `p_value` of 1 and a `change` of 0.

        Examples
        --------
        >>> changes = wv.usage_changes(sentences[:150], sentences[150:])
        >>> list(changes)[:4]
        ['word', 'change', 'p_value', 'significant']
        """
        corpora = [corpus_or_files(self.tokenization, each) for each in (first, second)]
        return usage.usage_changes(self._named_contents(), corpora)

    def _text_encoder(self) -> TextEncoder:
        self._store.view_for_search()  # which packs a matrix that the user has let go
        view = self._store.consistent_view()
        if self._encoder is None or not self._encoder.is_current(
            view, self.key_to_index, self.expandos, self.tokenization
        ):
            self._check_keys(complete=True)
            used = min(max(1, *(table._store.rows.longest for table in self._tables())), view.width)
            is_copy = view is not self._store.view
            self._encoder = TextEncoder(
                view, self.index_to_key, self.key_to_index, self.expandos, used, is_copy, self.tokenization
            )
        return self._encoder

    # Copies.

    def quantize(self, bits: int = 4) -> SDKeyedVectors:
        """A copy that holds each entry as a code of a few bits, and keeps each vector's norm.

        The copy answers every query from the codes. A write, or further training, turns it back into floats.

        Parameters
        ----------
        bits : {2, 3, 4, 8, 16}
            The number of bits for each entry. With 16, the entries are float16.

        Returns
        -------
        SDKeyedVectors
            The smaller copy.

        Examples
        --------
        >>> small = wv.quantize(bits=4)
        >>> bool(abs(small.similarity("fire", "police") - wv.similarity("fire", "police")) < 0.1)
        True
        """
        return self._from_contents(self._contents().with_rows(lambda part: quantization.quantized(part.rows, bits)))

    def shrink(self, megabytes: float | None = None, *, words: int | None = None) -> SDKeyedVectors:
        """A copy whose safetensors file has at most this size, and that keeps as many neighbours as it can.

        It chooses a rotation, and each vector's length and number of bits. The rarest n-grams may be dropped.

        Parameters
        ----------
        megabytes : float, optional
            The size of the whole file, in millions of bytes. If it is too small, the error gives the smallest one.
        words : int, optional
            First keep only this many of the most frequent words. Otherwise none is dropped.

        Returns
        -------
        SDKeyedVectors
            Its cosines are near the original's, but it may be rotated, so do not mix its vectors with those.

        Examples
        --------
        >>> wv.shrink(megabytes=0.05).save_safetensors("small.safetensors")
        """
        check(megabytes=megabytes, words=words)
        if megabytes is None and words is None:
            raise ValueError("give the size in `megabytes`, the number of `words`, or both")
        contents = self._named_contents() if words is None else self._named_contents().most_frequent(int(words))
        return self._from_contents(
            contents.packed() if megabytes is None else shrinking.shrunk(contents, 1e6 * megabytes)
        )

    def with_subwords(
        self, mix: str = "full", *, min_n: int = 3, max_n: int = 5, bucket: int = 2_000_000
    ) -> SDFastTextKeyedVectors:
        """A copy in which any string has a vector, from n-grams that are fitted to these vectors. It needs no corpus.

        Known words are mixed with their n-grams too, so do not compare the copy's vectors with the original's.

        Parameters
        ----------
        mix : {"full", "light"}
            The full mix suits misspellings and inflected languages, and loses English analogies of meaning. The light
            one mends rare words, and leaves common ones nearly alone.
        min_n, max_n, bucket : int
            As for `SDFastText`.

        Returns
        -------
        SDFastTextKeyedVectors
            The copy, whose known words have vectors of length 1.

        Examples
        --------
        >>> "government" in dict(wv.with_subwords().most_similar("goverment"))
        True
        """
        if mix not in fitting.MIXES:
            raise ValueError(f"`mix` must be 'full' or 'light', not {mix!r}")
        words = self._named_contents()._replace(subwords=None)
        result = fitting.with_subwords(words, Subwords(words, min_n, max_n, bucket), mix)
        if not (result.subwords and result.subwords.ngrams.keys):
            raise ValueError(f"no key has an n-gram of {min_n} to {max_n} characters; subwords need keys that are text")
        return cast("SDFastTextKeyedVectors", self._from_contents(result))

    def compress(self, mean_length: float) -> SDKeyedVectors:
        """A smaller copy, made without retraining.

        The vectors are truncated, those of rare words most. Unless `dims_in_order` is true, they are first rotated onto
        their principal axes. For a small file, `shrink` loses less, since it removes bits before dimensions.

        Parameters
        ----------
        mean_length : float
            The most floats that a vector may have on average.

        Returns
        -------
        SDKeyedVectors
            The smaller copy.

        Examples
        --------
        >>> bool(wv.compress(mean_length=16).lengths.mean() <= 16)
        True
        """
        check(mean_length=mean_length)
        return self._from_contents(compression.compressed(self._contents(), mean_length))

    def align(self, reference: Any) -> SDKeyedVectors:
        """A copy that is rotated into the space of other vectors, so that a word's two vectors can be compared.

        The rotation is the orthogonal Procrustes solution for the words that both have. It keeps all cosines, unless
        the reference is narrower: the directions that it has no room for are then lost.

        Parameters
        ----------
        reference : KeyedVectors or Word2Vec
            The vectors whose space to take. They may be ours or gensim's, of any width and vocabulary.

        Returns
        -------
        SDKeyedVectors
            All the keys of these vectors, at the reference's width.

        Examples
        --------
        >>> other = SDWord2Vec(sentences, sg=1, vector_size=100, seed=2).wv
        >>> wv.align(other)["fire"].shape
        (100,)
        """
        target = as_our_vectors(reference, "reference")._named_contents()
        return self._from_contents(alignment.aligned(self._named_contents(), target))

    def to_sparse(self) -> sparse.csr_matrix:
        """The vectors as a sparse matrix that holds only what is stored.

        Returns
        -------
        scipy.sparse.csr_matrix
            Of shape `(len(self), vector_size)`.
        """
        view = self._store.consistent_view()
        return view.rows.to_sparse(view.width)

    def to_keyedvectors(self, width: int | None = None) -> KeyedVectors:
        """A plain gensim `KeyedVectors` of the padded vectors. Once saved, it opens without sdgensim.

        Parameters
        ----------
        width : int, optional
            Pad or truncate every vector to this many entries. By default it is `vector_size`,
            which changes from run to run unless the model was given one.

        Returns
        -------
        gensim.models.KeyedVectors
            A copy.

        Examples
        --------
        >>> wv.to_keyedvectors(width=100)["fire"].shape
        (100,)
        """
        check(width=width)
        self._warn_of_lost_ngrams("gensim's KeyedVectors")
        return to_gensims(self._contents(), self.vector_size if width is None else int(width))

    @classmethod
    def from_keyedvectors(cls, vectors: KeyedVectors, *, pca: bool = False) -> SDKeyedVectors:
        """A copy of any gensim vectors, each stored up to its last non-zero entry.

        Parameters
        ----------
        vectors : KeyedVectors
            The vectors, gensim's or ours. fastText's keep their n-grams, and become an `SDFastTextKeyedVectors`.
        pca : bool
            Rotate them so that their dimensions are in order of importance, as `compress` and `dims` assume.
            The rotation does not centre them, so it changes no similarity.

        Returns
        -------
        SDKeyedVectors
            The copy.
        """
        contents = vectors._contents() if isinstance(vectors, SDKeyedVectors) else contents_of_gensims(vectors)
        if isinstance(vectors, SDKeyedVectors):
            contents = contents.with_rows(lambda part: RaggedRows.copy_of(part.rows))
        result = cls._from_contents(compression.rotated(contents) if pca else contents)
        result._returns_float16 = getattr(vectors, "_returns_float16", contents.rows.dtype == np.float16)
        if hasattr(vectors, "vectors_lockf"):
            result.vectors_lockf = np.array(vectors.vectors_lockf)
        return result

    def _contents(self) -> Contents:
        """Return the keys, rows and attributes. The rows are copied only if they may change."""
        self._check_keys()
        view, attributes = self._store.consistent_view(), self.expandos.items()
        resized_attributes = {name: np.resize(values, len(self)) for name, values in attributes}
        return Contents(
            self.index_to_key, view.rows, view.width, resized_attributes, None, self.dims_in_order, self.tokenization
        )

    def _named_contents(self) -> Contents:
        """The contents without the rows that are only set aside, or whose keys were hidden."""
        return self._contents().named(self.key_to_index)

    @classmethod
    def _from_contents(cls, contents: Contents) -> SDKeyedVectors:
        """New vectors, which take the rows as their own."""
        needs_ngrams = contents.subwords and not issubclass(cls, FastTextKeyedVectors)
        (vectors := (_with_ngrams() if needs_ngrams else cls)(contents.width))._take(contents)
        return vectors

    @classmethod
    def _from_gensim(cls, original: KeyedVectors) -> SDKeyedVectors:
        """Convert vectors that were loaded from a file of gensim's. Mapped vectors stay in that file."""
        vectors = cls._from_contents(contents_of_gensims(original, leave_mapped=True))
        vectors._returns_float16 = original.vectors.dtype == np.float16
        vectors.__dict__.update(
            saving.attributes_of(original, but={"vectors", "vector_size", "norms", "expandos", TOKENIZATION})
        )
        return vectors

    def _take(self, contents: Contents) -> None:
        self._store.replace(contents.rows)
        self.index_to_key, self.key_to_index = list(contents.keys), contents.numbers()
        self.next_index, self._has_integer_keys = len(self.key_to_index), has_integers(contents.keys)
        self.expandos = {name: np.array(values) for name, values in contents.attributes.items()}
        self._known_in_order, self.tokenization = contents.in_order, contents.tokenization
        self.allocate_vecattrs()

    # Files.

    def save(
        self,
        fname_or_handle: FilePath | IO[bytes],
        separately: Collection[str] | None = None,
        sep_limit: int = 10 * 1024**2,
        ignore: Collection[str] = frozenset(),
        pickle_protocol: int = utils.PICKLE_PROTOCOL,
    ) -> None:
        """Save to a path or an open binary file. Even after a crash, a path holds one whole save.

        Parameters
        ----------
        fname_or_handle : str, os.PathLike or binary file
            Where to save. Compressed files and open files hold everything themselves, with no side files.
        separately : list of str, optional
            The attributes that go to side files, which `load(mmap="r")` can map into memory.
        sep_limit : int
            Without that list, vectors go to a side file if their padded matrix has this many entries. 0 always
            sends them there.
        ignore, pickle_protocol
            As in gensim.
        """
        saving.save(self, fname_or_handle, separately, sep_limit, ignore, pickle_protocol, self._store.lock)

    @classmethod
    def load(cls, fname: Any, mmap: Any = None, *, trusted: bool = False) -> Self:
        """Load what `save` or `save_safetensors` wrote. A pickle that could run code is refused.

        Parameters
        ----------
        fname : str, os.PathLike or binary file
            Our file, or gensim's.
        mmap : {None, "r"}
            With "r", the vectors are mapped into memory and not read, where the file allows it.
        trusted : bool
            Open a pickle that holds more than models, arrays and plain containers. It can then run any code.

        Returns
        -------
        SDKeyedVectors
            The vectors.
        """
        if tensors.is_safetensors(fname):
            return cast("Self", cls.load_safetensors(fname, mmap=mmap))
        return saving.as_ours(saving.load(fname, mmap, trusted), KeyedVectors, SDKeyedVectors._from_gensim, cls)

    def save_safetensors(self, path: FilePath) -> None:
        """Write the floats or codes, with their keys, counts and lengths, to one file that holds no pickle.

        Parameters
        ----------
        path : str or os.PathLike
            Where to save. Even after a crash, the path holds either the earlier file or the whole new one.

        Examples
        --------
        >>> wv.save_safetensors("news.safetensors")
        >>> SDKeyedVectors.load_safetensors("news.safetensors").index_to_key == wv.index_to_key
        True
        """
        vector_files.write(path, self._named_contents())

    @classmethod
    def load_safetensors(cls, path: FilePath, *, mmap: Any = None) -> SDKeyedVectors:
        """Open what `save_safetensors` wrote. It runs no code and checks all sizes, so the file may be a stranger's.

        Parameters
        ----------
        path : str or os.PathLike
            A local file.
        mmap : {None, "r"}
            With "r" or True, the vectors stay in the file, so that processes share them. Replace such a file only by
            a rename, as our saves do: writing into it, as `cp` does, changes the vectors or kills the process.

        Returns
        -------
        SDKeyedVectors
            The vectors, as an `SDFastTextKeyedVectors` if the file has n-grams.
        """
        return cls._from_contents(vector_files.read(path, is_mapped(mmap)))

    @classmethod
    def load_facebook_format(cls, path: Any, encoding: str = "utf8", *, on_disk: bool = False) -> SDKeyedVectors:
        """Read a `.bin` file of Facebook's fastText, so that unknown words keep their vectors.

        Parameters
        ----------
        path : str or os.PathLike
            The file, compressed or not. A supervised or a quantised model is refused.
        encoding : str
            The encoding of the file's words.
        on_disk : bool
            Keep the vectors in a temporary file and not in memory, which suits `shrink`. Look-ups are then slow.

        Returns
        -------
        SDFastTextKeyedVectors
            Each word's exact vector, and a vector for each n-gram that some word has. If the model has no n-grams,
            it is an `SDKeyedVectors`.
        """
        return cls._from_contents(hashed.facebook_contents(facebook.read(path, encoding), on_disk))

    def save_word2vec_format(
        self,
        fname: FilePath | IO[bytes],
        fvocab: FilePath | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Write the padded vectors in word2vec's text or binary format, as in gensim."""
        self._warn_of_lost_ngrams("word2vec's format")
        contents = self._contents().selected(np.fromiter(sorted(self.key_to_index.values()), np.intp))
        word2vec.write(fname, fvocab, contents, binary, total_vec, write_header, prefix, append, sort_attr)

    @classmethod
    def load_word2vec_format(
        cls,
        fname: Any,
        fvocab: Any = None,
        binary: bool | None = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool | None = False,
        *,
        on_disk: bool = False,
    ) -> SDKeyedVectors:
        """Read word2vec's or GloVe's format, keeping each vector up to its last non-zero entry.

        Of a repeated key, the first vector is kept.

        Parameters
        ----------
        fname : str, os.PathLike or file
            The file, compressed or not.
        binary, no_header : bool or None
            As in gensim. With None, the content decides.
        fvocab, encoding, unicode_errors, limit, datatype
            As in gensim.
        on_disk : bool
            Keep the vectors in a temporary file and not in memory, which suits `shrink`. Look-ups are then slow.

        Returns
        -------
        SDKeyedVectors
            The vectors.
        """
        counts = None if fvocab is None else word2vec.read_counts(fvocab, encoding, unicode_errors)
        with word2vec.opened(fname, binary, encoding, unicode_errors, no_header) as reader:
            keys, rows = reader.read_all(datatype, limit, on_disk)
        count = falling_counts(len(keys)) if counts is None else np.array([counts.get(key, 0) for key in keys])
        result = cls._from_contents(Contents(keys, rows, reader.width, {"count": count}))
        result._returns_float16 = rows.dtype == np.float16
        message = f"loaded {len(keys)} vectors from {fname}"
        result.add_lifecycle_event("load_word2vec_format", msg=message, binary=reader.binary, encoding=encoding)
        return result

    def intersect_word2vec_format(
        self,
        fname: Any,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Take our keys' vectors from a file in word2vec's format, and give them that lock, as in gensim."""
        numbers = self.key_to_index
        if self._has_integer_keys:  # the file has their decimal spellings
            numbers = {str(key): index for key, index in numbers.items()} | numbers
        with word2vec.opened(fname, binary, encoding, unicode_errors) as reader:
            self._store.fitted(np.zeros((0, reader.width)))
            rows, matrix = reader.read_known(numbers, self._store.rows.dtype)
        self._store.write(rows, matrix)
        self.vectors_lockf = np.resize(getattr(self, "vectors_lockf", 1), len(self)).astype(np.float32)
        self.vectors_lockf[rows] = lockf
        self.add_lifecycle_event("intersect_word2vec_format", msg=f"merged {len(rows)} vectors from {fname}")

    def save_projector(self, vectors_path: FilePath, labels_path: FilePath) -> None:
        """Write the two TSV files that TensorFlow's Embedding Projector loads.

        Parameters
        ----------
        vectors_path, labels_path : str or os.PathLike
            The files for the padded vectors, and for the keys. Tabs and line breaks in a key become escapes,
            and a key that a spreadsheet would take for a formula gets an apostrophe in front.
        """
        self._warn_of_lost_ngrams("the Embedding Projector")
        projector.write(vectors_path, labels_path, self._named_contents())

    def __getstate__(self) -> dict[str, Any]:
        return saving.record_of_vectors(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        saving.set_state(self, state, saving.restore_vectors)

    def _save_specials(self, *_: Any) -> list[Any]:
        return []  # gensim calls this when we are part of one of its objects; `__getstate__` then saves everything

    def _load_specials(self, path: str, mmap: Any, *_: Any) -> None:
        saving.read_side_files(self, path, mmap)

    # What n-grams change.

    def _tables(self) -> list[SDKeyedVectors]:
        return [self]

    def _vector_from_ngrams(self, word: str) -> np.ndarray | None:
        return None

    def _warn_of_lost_ngrams(self, target: str) -> None:
        pass


def as_our_vectors(given: Any, name: str) -> SDKeyedVectors:
    """The vectors of an argument that may be vectors or a model, ours or gensim's."""
    if not isinstance(vectors := getattr(given, "wv", given), KeyedVectors):
        raise TypeError(f"`{name}` must be word vectors or a model, not a {type(given).__name__}; load them first")
    return vectors if isinstance(vectors, SDKeyedVectors) else SDKeyedVectors.from_keyedvectors(vectors)


def __getattr__(name: str) -> Any:
    """Find fastText's vectors for the files up to format 7, which name that class in this module."""
    if name != "SDFastTextKeyedVectors":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _with_ngrams()


def _with_ngrams() -> type[SDKeyedVectors]:
    from .fasttext_vectors import SDFastTextKeyedVectors  # a subclass of this module's class

    return SDFastTextKeyedVectors
