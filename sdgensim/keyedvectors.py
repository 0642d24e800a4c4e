"""gensim's `KeyedVectors` interface over the ragged store."""

from __future__ import annotations

import copy
import logging
from collections.abc import Iterable, Sequence
from typing import IO, Any, ClassVar

import numpy as np
from gensim import matutils
from gensim.models import KeyedVectors
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse, stats

from ._analysis.compression import compressed_lengths, principal_axes
from ._analysis.grouping import grouped
from ._base.files import FilePath, open_binary
from ._base.settings import MAX_VECTOR_SIZE, check
from ._formats import word2vec as word2vec_format
from ._formats.word_pairs import read_word_pairs
from ._gensim.saving import Persistent
from ._gensim.stand_ins import WithLazyMatrix
from ._store.ragged import RaggedRows

logger = logging.getLogger(__name__)

INTEGERS = (int, np.integer)
KEY_TYPES = (str, *INTEGERS)


class SDKeyedVectors(Persistent, KeyedVectors):
    """Vectors that each have a length of their own, with the interface of gensim's `KeyedVectors`.

    Every method behaves as if the rows were filled with zeros up to `vector_size`, but only their
    stored parts take memory or time. The constructor's arguments are gensim's.
    """

    _STORES: ClassVar = {"vectors": "_rows"}
    _TRANSIENT: ClassVar = {"norms": None, "_padded": None, "_safe_norms": None, "_writes": 0}

    norms: Any
    _safe_norms: np.ndarray | None
    _padded: np.ndarray | None

    def __init__(
        self, vector_size: int, count: int = 0, dtype: DTypeLike = np.float32, mapfile_path: str | None = None
    ) -> None:
        if np.dtype(dtype).kind != "f":
            raise ValueError(f"`dtype` must be a floating-point type, not {np.dtype(dtype)}")
        self._writes = 0  # counts what the user has stored, so that training can tell it from its own work
        self._learned_width = False  # a model without a `vector_size` sets this: vectors of any width then fit
        self._integer_keys = False
        self._from_noise: np.ndarray = np.zeros(0, bool)  # rows past its end count as False
        super().__init__(vector_size, 0, dtype, mapfile_path)
        self.index_to_key: list[Any] = [None] * count
        self._rows: RaggedRows = RaggedRows.zeros(count, 0, dtype)

    # The rows

    @property
    def lengths(self) -> np.ndarray:
        """The stored length of every row, in index order."""
        return _read_only(self._rows.lengths.copy())

    @property
    def vectors(self) -> np.ndarray:
        """The padded matrix, built on demand. It can be assigned to, but not written in place."""
        if self._padded is None:
            self._padded = _read_only(self._rows.padded(self.vector_size))
        return self._padded

    @vectors.setter
    def vectors(self, matrix: ArrayLike) -> None:
        matrix = np.asarray(matrix)
        matrix = _checked_matrix(matrix, matrix.dtype if matrix.dtype.kind == "f" else np.float32)
        self._rows, self.vector_size = RaggedRows.from_matrix(matrix), matrix.shape[1]
        self._from_noise = np.zeros(0, bool)
        self._written()

    def get_vector(self, key: Any, norm: bool = False, *, padded: bool = True) -> np.ndarray:
        """A read-only copy of the key's vector; with `padded=False`, of its stored part alone."""
        index = self.get_index(key)
        row = self._rows.row(index)
        vector = np.zeros(self.vector_size if padded else len(row), row.dtype)
        vector[: len(row)] = row
        if norm:
            vector /= self._divisors()[index]
        return _read_only(vector)

    def get_index(self, key: Any, default: int | None = None) -> int:
        """The key's row. An integer stands for a row only if no key is an integer."""
        index = self.key_to_index.get(key)
        if index is not None:
            return index
        is_row = isinstance(key, INTEGERS) and 0 <= key < len(self)
        if is_row and not self._integer_keys and not isinstance(self.index_to_key[key], INTEGERS):
            return int(key)
        if default is None:
            raise KeyError(f"Key '{key}' not present")
        return default

    def fill_norms(self, force: bool = False) -> None:
        if self.norms is None or force:
            self.norms, self._safe_norms = self._rows.norms(), None

    def get_normed_vectors(self) -> np.ndarray:
        matrix = self._rows.padded(self.vector_size)
        matrix /= self._divisors()[:, None]
        return matrix

    def _divisors(self) -> np.ndarray:
        """The norms, with 1 for an all-zero row: its cosine with anything is then 0, not NaN."""
        self.fill_norms()
        if self._safe_norms is None:
            self._safe_norms = np.where(self.norms == 0, 1, self.norms)
        return self._safe_norms

    def _changed(self) -> None:
        """The one place where everything derived from the rows is dropped."""
        self.norms = self._safe_norms = self._padded = None

    def _written(self) -> None:
        self._writes += 1
        self._changed()

    def _started_as_noise(self) -> np.ndarray:
        """For each row, whether it holds only what training made of a random start, and nothing of the user's."""
        known = self._from_noise[: len(self._rows)]
        return np.pad(known, (0, len(self._rows) - len(known)))

    def _note_keys(self, keys: Iterable[Any]) -> None:
        self._integer_keys = self._integer_keys or any(isinstance(key, INTEGERS) for key in keys)

    def _inconsistency(self) -> str | None:
        if self._rows is None or len(self._rows) not in (0, len(self)):
            return f"the {len(self)} keys do not have one vector each"
        if self._rows.longest > self.vector_size:
            return "a vector is longer than `vector_size`"
        indices = self.key_to_index.values()
        if indices and not 0 <= min(indices) <= max(indices) < len(self):
            return "`key_to_index` names a row that does not exist"
        return None

    # Queries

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
    ) -> Any:
        """gensim's `most_similar`. With `dims`, every vector is first cut to that many dimensions."""
        check(dims=dims)
        searched = self
        if dims is not None:
            if indexer is not None:
                raise ValueError("an `indexer` holds whole vectors, so it cannot be used with `dims`")
            searched = self._cut(int(dims))
            positive, negative = _cut_terms(positive, int(dims)), _cut_terms(negative, int(dims))
        return KeyedVectors.most_similar(
            WithLazyMatrix(searched), positive, negative, topn, clip_start, clip_end, restrict_vocab, indexer
        )

    def most_similar_cosmul(
        self, positive: Any = None, negative: Any = None, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """gensim's `most_similar_cosmul`, which here honours `restrict_vocab` and integer keys."""
        if topn is not None and topn < 1:
            return []
        positive, negative = _as_terms(positive), _as_terms(negative)
        if not positive:
            raise ValueError("cannot compute similarity with no input")
        searched = WithLazyMatrix(self).vectors[:restrict_vocab]

        def product(terms: list[Any]) -> Any:
            queries = [term if isinstance(term, np.ndarray) else self.get_vector(term, norm=True) for term in terms]
            return np.prod([searched.dot(query) / self._divisors()[:restrict_vocab] / 2 + 0.5 for query in queries], 0)

        scores = product(positive) / (product(negative) + np.float32(1e-6))  # Levy and Goldberg's 3CosMul
        if topn is None:
            return scores
        given = {self.get_index(term) for term in positive + negative if not isinstance(term, np.ndarray)}
        best = matutils.argsort(scores, topn + len(given), reverse=True)
        return [(self.index_to_key[index], float(scores[index])) for index in best if index not in given][:topn]

    def distances(self, word_or_vector: Any, other_words: Iterable[Any] = ()) -> np.ndarray:
        is_key = isinstance(word_or_vector, KEY_TYPES)
        vector = self.get_vector(word_or_vector) if is_key else np.asarray(word_or_vector)
        indices = [self.get_index(word) for word in (() if other_words is None else other_words)]
        which: Any = indices or slice(None)
        products = WithLazyMatrix(self).vectors[which].dot(vector)
        return 1 - products / (self._divisors()[which] * (np.linalg.norm(vector) or 1))

    def get_mean_vector(
        self,
        keys: Any,
        weights: Any = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        lazy = WithLazyMatrix(self)
        return KeyedVectors.get_mean_vector(lazy, keys, weights, pre_normalize, post_normalize, ignore_missing)

    def vectors_for_all(
        self, keys: Iterable[Any], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> SDKeyedVectors:
        """The known ones of `keys`, in their order, as a new `SDKeyedVectors`."""
        known = [key for key in dict.fromkeys(keys) if key in (self if allow_inference else self.key_to_index)]
        indices = np.array([self.get_index(key) for key in known], np.intp)
        expandos = {"count": np.arange(len(known), 0, -1)}  # gensim's stand-in, which keeps the order on export
        if copy_vecattrs:
            expandos |= {name: values[indices] for name, values in self.expandos.items()}
        return self._assemble(known, self._rows.select(indices).packed(), self.vector_size, expandos)

    def _cut(self, dims: int) -> SDKeyedVectors:
        """A short-lived view of the first `dims` dimensions."""
        view: Any = object.__new__(type(self))
        vars(view).update(vars(self), _rows=self._rows.select(limit=min(dims, self.vector_size)))
        view.vector_size = min(dims, self.vector_size)
        view._changed()
        return view

    # Evaluation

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

        The arguments are gensim's. Each line holds two words, and its score is the first number after
        them. Other separators than `delimiter`, headers and further columns are recognised.
        """
        fold = str.upper if case_insensitive else str
        # Reversed, so that the most frequent spelling wins.
        keys = {fold(str(key)): key for key in reversed(self.index_to_key[:restrict_vocab])}
        expected, found, n_unknown = [], [], 0
        judgements = read_word_pairs(pairs, delimiter, encoding)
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
        # gensim swaps `key_to_index` while it works, and an error would leave it swapped: let it work on a view.
        return KeyedVectors.evaluate_word_analogies(self._cut(self.vector_size), analogies, *args, **kwargs)

    # Writing

    def add_vectors(
        self, keys: Any, weights: ArrayLike, extras: dict[str, Any] | None = None, replace: bool = False
    ) -> None:
        """Add keys with their vectors, each stored up to its last non-zero entry.

        Known keys keep their vector unless `replace` is true. `extras` maps attribute names to one value a key.
        """
        if isinstance(keys, KEY_TYPES):
            keys, weights = [keys], np.reshape(weights, (1, -1))
        keys = list(keys)
        if not keys:
            return
        matrix = self._fitted(weights)
        extras = {name: np.asarray(values) for name, values in (extras or {}).items()}
        if any(len(values) != len(keys) for values in (matrix, *extras.values())):
            raise ValueError(f"there are {len(keys)} keys, so `weights` and each of `extras` need that many rows")
        places = {key: place for place, key in enumerate(keys) if replace or key not in self.key_to_index}
        for key in places:
            if key not in self.key_to_index:
                self.key_to_index[key] = len(self)
                self.index_to_key.append(key)
        self._rows.extend(len(self) - len(self._rows))
        self.allocate_vecattrs()
        chosen = list(places.values())
        indices = self._store(list(places), matrix[chosen])
        for name, values in extras.items():
            column = self.expandos.get(name, np.zeros(len(self), values.dtype))
            self.expandos[name] = column.astype(np.result_type(column, values), copy=False)
            self.expandos[name][indices] = values[chosen]

    def add_vector(self, key: Any, vector: ArrayLike) -> int:
        """Store one vector, in a row reserved by the constructor's `count` if one is left. Returns its index."""
        matrix = self._fitted(np.reshape(vector, (1, -1)))
        if self.next_index < len(self) and self.index_to_key[self.next_index] is None:
            self.index_to_key[self.next_index], self.key_to_index[key] = key, self.next_index
            self._store([key], matrix)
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
        self._add_random_rows(self.vector_size, seed)

    def unit_normalize_all(self) -> None:
        rows = self._rows.packed()
        rows.values /= np.repeat(self._divisors(), rows.lengths)
        self._rows = rows
        self._written()

    def sort_by_descending_frequency(self) -> None:
        if not len(self):
            return
        self.allocate_vecattrs()
        order = np.argsort(self.expandos["count"], kind="stable")[::-1]  # ties in gensim's order: the later first
        self.index_to_key = [self.index_to_key[index] for index in order]
        self.key_to_index: dict[Any, int] = {key: index for index, key in enumerate(self.index_to_key)}
        self.expandos: dict[str, np.ndarray] = {name: values[order] for name, values in self.expandos.items()}
        if len(self._rows):
            self._rows, self._from_noise = self._rows.select(order).packed(), self._started_as_noise()[order]
            if len(getattr(self, "vectors_lockf", ())) == len(self):
                self.vectors_lockf: np.ndarray = self.vectors_lockf[order]
        self._written()

    def _fitted(self, weights: ArrayLike) -> np.ndarray:
        matrix = _checked_matrix(weights, self._rows.values.dtype)
        if matrix.shape[1] != self.vector_size and not self._learned_width:
            raise ValueError(f"the vectors have {matrix.shape[1]} entries, but `vector_size` is {self.vector_size}")
        return matrix

    def _store(self, keys: Sequence[Any], matrix: np.ndarray) -> np.ndarray:
        indices = np.array([self.key_to_index[key] for key in keys], np.intp)
        self._rows.assign(indices, RaggedRows.from_matrix(matrix))
        self._from_noise[indices[indices < len(self._from_noise)]] = False
        self.vector_size = max(self.vector_size, matrix.shape[1])
        self._note_keys(keys)
        self._written()
        return indices

    def _add_random_rows(self, length: int, seed: int | None) -> None:
        count = len(self) - len(self._rows)
        if count < 0:
            self._rows = self._rows.select(slice(len(self))).packed()
        elif count:
            # The row count is in the seed so that words added later do not repeat the first words' noise.
            random = np.random.default_rng(None if seed is None else [seed, len(self._rows)])
            rows = RaggedRows.zeros(count, length)
            random.random(dtype=np.float32, out=rows.values)
            rows.values -= 0.5
            rows.values /= length / 2
            self._from_noise = np.append(self._started_as_noise(), np.ones(count, bool))
            self._rows.append(rows)
        self.allocate_vecattrs()
        self._written()

    # Other forms of the same vectors

    def compress(self, mean_length: float) -> SDKeyedVectors:
        """A smaller copy, with rows of at most `mean_length` floats on average, made without retraining.

        Dimensions are learned in order of importance, so rows are only cut short: the entries that
        matter least to their word go first.
        """
        check(mean_length=mean_length)
        lengths = compressed_lengths(self._rows, self.expandos.get("count"), mean_length)
        rows = self._rows.select(limit=lengths).packed()
        return self._assemble(self.index_to_key, rows, max(rows.longest, 1), self.expandos)

    def group_keys(self, n_groups: int, *, seed: int | None = 0) -> np.ndarray:
        """Combine similar keys: the group of every key, in index order. It needs scikit-learn.

        Groups come from k-means on the unit-length vectors, and are numbered from 0 by their first key.
        """
        check(n_groups=n_groups)
        if n_groups > len(self):
            raise ValueError(f"`n_groups` is {n_groups}, but there are only {len(self)} keys")
        return grouped(self._rows, int(n_groups), seed)

    def to_sparse(self) -> sparse.csr_matrix:
        """The vectors as a SciPy matrix of shape `(len(self), vector_size)` that holds only what is stored."""
        return self._rows.to_sparse(self.vector_size)

    def embed(self, counts: Any) -> np.ndarray:
        """`counts @ self.vectors` for a one-hot or count matrix with a column a key, sparse or dense.

        Only the rows of the keys that occur are read, so the cost does not depend on the vocabulary.
        """
        if np.ndim(counts) != 2 or np.shape(counts)[1] != len(self):
            raise ValueError(f"`counts` needs a column for each of the {len(self)} keys, not shape {np.shape(counts)}")
        counts = sparse.csr_matrix(counts)
        used, columns = np.unique(counts.indices, return_inverse=True)
        narrow = sparse.csr_matrix((counts.data, columns, counts.indptr), shape=(counts.shape[0], len(used)))
        return (narrow @ self._rows.select(used).to_sparse(self.vector_size)).toarray()

    def to_keyedvectors(self) -> KeyedVectors:
        """A plain gensim `KeyedVectors` of the padded rows. Once saved, it opens without sdgensim."""
        plain = KeyedVectors(self.vector_size)
        plain.vectors = self._rows.padded(self.vector_size)
        _set_vocabulary(plain, self.index_to_key, self.expandos)
        return plain

    @classmethod
    def from_keyedvectors(cls, vectors: KeyedVectors, *, pca: bool = False) -> SDKeyedVectors:
        """A copy of any gensim vectors, each row stored up to its last non-zero entry.

        `pca=True` rotates them so that their dimensions are in order of importance, as `compress`
        and `dims` assume. The rotation does not centre them, so it changes no similarity.
        """
        if isinstance(vectors, SDKeyedVectors):
            rows = vectors._rows.packed()
        else:
            rows = RaggedRows.from_matrix(_checked_matrix(vectors.vectors, vectors.vectors.dtype))
        if pca:
            axes = principal_axes(rows, vectors.vector_size).astype(rows.values.dtype)
            rows = RaggedRows.from_matrix(rows.padded(vectors.vector_size) @ axes)
        result = cls._assemble(vectors.index_to_key, rows, vectors.vector_size, vectors.expandos)
        if hasattr(vectors, "vectors_lockf"):
            result.vectors_lockf = np.array(vectors.vectors_lockf)
        return result

    @classmethod
    def _assemble(
        cls, keys: Sequence[Any], rows: RaggedRows, vector_size: int, expandos: dict[str, np.ndarray]
    ) -> SDKeyedVectors:
        result = cls(vector_size)
        result._rows = rows
        _set_vocabulary(result, keys, expandos)
        result._note_keys(keys)
        return result

    # word2vec's own format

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
        """Write the padded rows in word2vec's text or binary format. The arguments are gensim's."""
        order = np.fromiter(sorted(self.key_to_index.values()), np.intp)
        if sort_attr in self.expandos:
            order = order[np.argsort(-self.expandos[sort_attr][order].astype(np.float64), kind="stable")]
        elif fvocab is not None:
            raise ValueError(f"cannot write `fvocab`: the keys have no attribute {sort_attr!r}")
        keys = word2vec_format.encode_keys([self.index_to_key[index] for index in order], prefix)
        with word2vec_format.open_output(fname, append) as file:
            if write_header:
                file.write(f"{len(keys) if total_vec is None else total_vec} {self.vector_size}\n".encode())
            word2vec_format.write_vectors(file, keys, self._rows.select(order), self.vector_size, binary)
            if fvocab is not None:
                with word2vec_format.open_output(fvocab, append) as counts:
                    for key, count in zip(keys, self.expandos[sort_attr][order], strict=True):
                        counts.write(key + f" {count}\n".encode())

    @classmethod
    def load_word2vec_format(
        cls,
        fname: Any,
        fvocab: Any = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool = False,
    ) -> SDKeyedVectors:
        """Read word2vec's text or binary format, keeping each row up to its last non-zero entry.

        The arguments are gensim's. Of a repeated key, the first vector is kept.
        """
        counts = word2vec_format.read_counts(fvocab, encoding, unicode_errors) if fvocab is not None else None
        keys: dict[str, None] = {}
        rows = RaggedRows.zeros(0, 0, datatype)
        with open_binary(fname, "rb") as file:
            reader = word2vec_format.VectorReader(file, fname, binary, encoding, unicode_errors, no_header)
            for batch, matrix in reader.batches(datatype, limit):
                fresh = []
                for place, key in enumerate(batch):
                    if key in keys:
                        logger.warning("%s holds %r more than once; keeping the first", fname, key)
                    else:
                        keys[key] = None
                        fresh.append(place)
                rows.append(RaggedRows.from_matrix(_checked_matrix(matrix[fresh], datatype)))
        # Without counts, gensim makes up falling ones, which keep the order on export.
        count = np.arange(len(keys), 0, -1) if counts is None else np.array([counts.get(key, 0) for key in keys], int)
        result = cls._assemble(list(keys), rows, reader.width, {"count": count})
        result.add_lifecycle_event(
            "load_word2vec_format", msg=f"loaded {len(keys)} vectors from {fname}", binary=binary, encoding=encoding
        )
        return result

    def intersect_word2vec_format(
        self,
        fname: Any,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Take the file's vectors for the keys that we have too, and set their `vectors_lockf` to `lockf`."""
        shared: dict[str, np.ndarray] = {}
        with open_binary(fname, "rb") as file:
            reader = word2vec_format.VectorReader(file, fname, binary, encoding, unicode_errors)
            self._fitted(np.zeros((0, reader.width)))
            for keys, matrix in reader.batches(self._rows.values.dtype):
                shared |= {key: row.copy() for key, row in zip(keys, matrix, strict=True) if key in self.key_to_index}
        indices = self._store(list(shared), self._fitted(np.reshape(list(shared.values()), (-1, reader.width))))
        self.vectors_lockf = np.resize(getattr(self, "vectors_lockf", 1), len(self)).astype(np.float32)
        self.vectors_lockf[indices] = lockf
        self.add_lifecycle_event("intersect_word2vec_format", msg=f"merged {len(shared)} vectors from {fname}")


def _read_only(array: np.ndarray) -> np.ndarray:
    array.setflags(write=False)
    return array


def _checked_matrix(weights: ArrayLike, dtype: DTypeLike) -> np.ndarray:
    matrix = np.asarray(weights, dtype)
    if matrix.ndim != 2 or matrix.shape[1] > MAX_VECTOR_SIZE:
        raise ValueError(f"vectors must be the rows of a matrix at most {MAX_VECTOR_SIZE} wide, not {matrix.shape}")
    if not np.isfinite(matrix).all():
        raise ValueError(f"the vectors hold NaN or numbers too large for {matrix.dtype}; replace or drop those rows")
    return matrix


def _set_vocabulary(target: KeyedVectors, keys: Sequence[Any], expandos: dict[str, np.ndarray]) -> None:
    target.index_to_key = list(keys)
    target.key_to_index = {key: index for index, key in enumerate(keys) if key is not None}
    target.next_index = len(target.key_to_index)
    target.expandos = {name: copy.copy(values) for name, values in expandos.items()}
    target.allocate_vecattrs()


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
