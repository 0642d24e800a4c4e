"""gensim's `KeyedVectors` interface over rows of any length."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.fasttext import FastTextKeyedVectors
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse

from ._analysis import compression, grouping, quantization
from ._base.files import is_mapped
from ._base.limits import MAX_VECTOR_SIZE
from ._base.settings import Range, check
from ._base.threads import n_processors
from ._base.types import INTEGERS, KEY_TYPES, FilePath, Sentences
from ._formats import facebook, tensors
from ._formats import vectors as vector_files
from ._search.neighbours import weighted_sums
from ._senses.induction import induce
from ._store.ragged import RaggedRows
from ._store.rows import Rows, read_only
from ._store.store import Store
from ._store.view import checked_matrix, resized
from ._text.corpus import KeyTypeError, check_corpus, check_key_types
from ._vectors import editing, evaluation, exchange, hashed, lookup, queries, saving, shrinking, subwords, texts
from ._vectors.copies import assemble, note_dtype, plain_copy, rows_of, with_rows
from ._vectors.corpora import source_of
from ._vectors.exchange import contents_of, from_contents
from ._vectors.keys import KeyList, check_keys, has_digit_keys
from ._vectors.subwords import start_ngrams, warn_of_lost_ngrams, with_ngrams
from .senses import WordSenses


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
    row_store: Store  # how the package reaches the rows; like `has_integer_keys`, it is no part of the public surface
    gives_halves = False  # nor is this: the user asked for float16, which `quantize(16)` only stores
    text_cache: texts.TextEncoder | None = None  # nor this
    known_in_order = False  # nor this: what `dims_in_order` could not tell from the rows

    def __init__(
        self, vector_size: int, count: int = 0, dtype: DTypeLike = np.float32, mapfile_path: str | None = None
    ) -> None:
        if np.dtype(dtype).kind != "f":
            raise ValueError(f"`dtype` must be a floating-point type, not {np.dtype(dtype)}")
        self.row_store = Store(RaggedRows.zeros(0, 0), 0)
        self.has_integer_keys = False
        KeyedVectors.__init__(self, vector_size, 0, dtype, mapfile_path)
        self.index_to_key = [None] * count
        self.row_store.replace(RaggedRows.zeros(count, 0, dtype))
        note_dtype(self)

    add_vector = editing.add_vector
    add_vectors = editing.add_vectors
    set_vecattr = editing.set_vecattr
    sort_by_descending_frequency = editing.sort_by_descending_frequency
    vectors_for_all = lookup.vectors_for_all
    closer_than = queries.closer_than
    distances = queries.distances
    most_similar = queries.most_similar
    most_similar_cosmul = queries.most_similar_cosmul
    n_similarity = queries.n_similarity
    nearest = queries.nearest
    rank_by_centrality = queries.rank_by_centrality
    similarity = queries.similarity
    wmdistance = queries.wmdistance
    evaluate_word_analogies = evaluation.evaluate_word_analogies
    evaluate_word_pairs = evaluation.evaluate_word_pairs
    intersect_word2vec_format = exchange.intersect_word2vec_format
    load_word2vec_format: Any = classmethod(exchange.load_word2vec_format)
    save_word2vec_format = exchange.save_word2vec_format
    save_projector = exchange.save_projector
    neighbour_overlap = shrinking.neighbour_overlap
    encode = texts.encode
    save_model2vec = texts.save_model2vec

    @property
    def vector_size(self) -> int:
        return self.row_store.width

    @vector_size.setter
    def vector_size(self, size: int) -> None:
        self.row_store.set_width(int(Range(0, MAX_VECTOR_SIZE, whole=True).checked("vector_size", size)))

    @property
    def vectors(self) -> np.ndarray:
        """The padded matrix, built on demand. What is written into it counts, until training makes it read-only."""
        return self.row_store.matrix()

    @vectors.setter
    def vectors(self, matrix: ArrayLike) -> None:
        self.row_store.write_all(checked_matrix(matrix))

    @property
    def norms(self) -> Any:
        return self.row_store.view.norms

    @norms.setter
    def norms(self, norms: np.ndarray | None) -> None:
        if norms is not None and (np.shape(norms) != (len(self.row_store),) or not np.isfinite(norms).all()):
            raise ValueError("`norms` must be None or a finite number for each vector; fill_norms() computes them")
        self.row_store.view.norms = None if norms is None else np.asarray(norms)

    def fill_norms(self, force: bool = False) -> None:
        """Work out `norms`, the Euclidean norm of each vector. Searches do so themselves.

        Parameters
        ----------
        force : bool
            Do so even if they are known.
        """
        view = self.row_store.view
        if force or view.norms is None:
            view.norms = view.rows.norms()

    def get_index(self, key: Any, default: int | None = None) -> int:
        """The key's row. An integer stands for a row only if the keys are neither integers nor ids such as "11".

        Parameters
        ----------
        key : str or int
            The key to find.
        default : int, optional
            The result for an unknown key, which otherwise raises `KeyError`.

        Returns
        -------
        int
            Its place in `index_to_key`.
        """
        index = self.key_to_index.get(key)
        if index is not None:
            return index
        is_integer = isinstance(key, INTEGERS)
        if is_integer and not self.has_integer_keys and has_digit_keys(self):
            raise KeyTypeError(key, str(key))
        is_row = is_integer and 0 <= key < len(self)
        if is_row and not self.has_integer_keys and not isinstance(self.index_to_key[key], INTEGERS):
            if self.key_to_index.get(str(key), key) != key:
                warnings.warn(
                    f"{key} stands for row {key}, which is {self.index_to_key[key]!r}; for the key, write {str(key)!r}",
                    stacklevel=3,
                )
            return int(key)
        if self.has_integer_keys:
            check_key_types([key], self.key_to_index)
        if default is None:
            raise KeyError(f"Key '{key}' not present")
        return default

    @property
    def lengths(self) -> np.ndarray:
        """The stored length of every row, in index order."""
        view = self.row_store.view
        return read_only(view.rows.select(limit=view.width).lengths)

    @property
    def dims_in_order(self) -> bool:
        """Whether the first dimensions matter most, as they do in vectors that sdgensim has trained or rotated."""
        if self.known_in_order or 2 * self.row_store.from_noise.sum() > len(self):
            return True
        return compression.is_in_order(self.row_store.rows)

    def get_vector(self, key: Any, norm: bool = False, *, padded: bool = True) -> np.ndarray:
        """A read-only copy of a key's vector.

        Parameters
        ----------
        key : str or int
            A key or, if no key is an integer, the number of a row.
        norm : bool
            Scale it to unit length.
        padded : bool
            Fill it with zeros up to `vector_size`. Otherwise it is the stored part alone.

        Returns
        -------
        numpy.ndarray
            The vector.
        """
        view, index = self.row_store.view, self.get_index(key)
        vector = view.reader.vector(index, view.width, norm)
        if self.gives_halves:
            vector = read_only(vector.astype(view.rows.dtype))
        return vector if padded else vector[: len(view.rows.row(index))]

    def __getitem__(self, keys: Any) -> np.ndarray:
        view = self.row_store.view
        if not isinstance(keys, KEY_TYPES):
            matrix = lookup.vectors_of(self, view, list(keys))
            return matrix.astype(view.rows.dtype) if self.gives_halves else matrix
        if (index := self.key_to_index.get(keys)) is None or self.__module__ != __name__ or self.gives_halves:
            return self.get_vector(keys)  # which a subclass may have changed
        return view.reader.vector(index, view.width, False)

    def get_mean_vector(
        self,
        keys: Any,
        weights: Any = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """The weighted mean of some keys' vectors. For whole texts, `encode` does much better.

        Parameters
        ----------
        keys : list of keys
            The keys to average.
        weights, pre_normalize, post_normalize, ignore_missing
            As in gensim.

        Returns
        -------
        numpy.ndarray
            The padded mean.
        """
        mean = lookup.mean_vector(self, self.row_store.view, keys, weights, pre_normalize, ignore_missing)
        return lookup.normalized(mean).astype(np.float32, copy=False) if post_normalize else mean

    def get_normed_vectors(self) -> np.ndarray:
        """All vectors, scaled to a norm of 1.

        Returns
        -------
        numpy.ndarray
            A new padded matrix.
        """
        view = self.row_store.consistent_view()
        return view.reader.matrix(np.arange(len(view.rows), dtype=np.int64), view.width, True)

    def __setitem__(self, keys: Any, weights: ArrayLike) -> None:
        if not isinstance(keys, list):
            keys, weights = [keys], np.reshape(weights, (1, -1))
        self.add_vectors(keys, weights, replace=True)

    def resize_vectors(self, seed: int = 0) -> None:
        """Give a small random vector to each key that has none yet.

        Parameters
        ----------
        seed : int
            For the random numbers.
        """
        self.row_store.resize(len(self), self.vector_size, seed)
        self.allocate_vecattrs()

    def unit_normalize_all(self) -> None:
        """Scale every vector to a norm of 1, in place."""
        self.row_store.normalize()

    def allocate_vecattrs(self, attrs: Sequence[str] | None = None, types: Any = None) -> None:
        if attrs is not None and "count" in attrs and "count" in self.expandos:  # whole and fractional counts may mix
            kinds = dict(zip(attrs, types, strict=False))
            kinds["count"] = np.result_type(self.expandos["count"], kinds["count"])
            self.expandos["count"], types = self.expandos["count"].astype(kinds["count"], copy=False), kinds.values()
        super().allocate_vecattrs(attrs, types)

    def quantize(self, bits: int = 4) -> SDKeyedVectors:
        """A copy that holds each entry as a code of a few bits, and keeps each vector's norm.

        It answers every query from the codes. A write, or further training, turns it back into floats.

        Parameters
        ----------
        bits : {2, 3, 4, 8, 16}
            For each entry. With 16 the entries are float16.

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
        check_keys(self)
        view = self.row_store.consistent_view()
        rows = quantization.quantized(view.rows, bits)
        return assemble(type(self), self.index_to_key, rows, view.width, self.expandos, in_order=self.dims_in_order)

    def shrink(self, megabytes: float | None = None, *, words: int | None = None) -> SDKeyedVectors:
        """A copy whose safetensors file has at most this size, and that keeps as many neighbours as it can.

        It chooses a rotation, and each row's length and bits. The rarest n-grams may go.

        Parameters
        ----------
        megabytes : float, optional
            Millions of bytes, for the whole file. A size that cannot be met is refused with the least that can.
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
        contents = contents_of(self) if words is None else shrinking.most_frequent(contents_of(self), int(words))
        smaller = contents.packed() if megabytes is None else shrinking.shrunk(contents, 1e6 * megabytes)
        return _from_all_contents(type(self), smaller, "")

    def save_safetensors(self, path: FilePath) -> None:
        """Write the floats or codes, with their keys, counts and lengths, to one file that holds no pickle.

        Parameters
        ----------
        path : str or os.PathLike
            Whatever happens, it holds the earlier file or this one, whole.

        Examples
        --------
        >>> wv.save_safetensors("news.safetensors")
        >>> SDKeyedVectors.load_safetensors("news.safetensors").index_to_key == wv.index_to_key
        True
        """
        vector_files.write(path, contents_of(self))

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
        return _from_all_contents(cls, vector_files.read(path, is_mapped(mmap)), path)

    @classmethod
    def load_facebook_format(cls, path: Any, encoding: str = "utf8", *, on_disk: bool = False) -> SDKeyedVectors:
        """Read a `.bin` file of Facebook's fastText, so that unknown words keep their vectors.

        Parameters
        ----------
        path : str or os.PathLike
            The file, compressed or not. A supervised or a quantised model is refused.
        encoding : str
            Of its words.
        on_disk : bool
            Keep the rows in a temporary file and not in memory, which suits `shrink`. Look-ups are then slow.

        Returns
        -------
        SDFastTextKeyedVectors
            Each word's exact vector, and a row for each n-gram that some word has. If the model has no n-grams, it is
            an `SDKeyedVectors`.
        """
        return _from_all_contents(cls, hashed.facebook_contents(facebook.read(path, encoding), on_disk), path)

    def compress(self, mean_length: float) -> SDKeyedVectors:
        """A smaller copy, made without retraining.

        Rows are cut short, those of rare words first. Unless `dims_in_order`, they are first rotated onto their
        principal axes. For a small file, `shrink` loses less, since it takes bits before it takes dimensions.

        Parameters
        ----------
        mean_length : float
            The most floats that a row may have on average.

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
        check_keys(self)
        rows = self.row_store.snapshot()
        if mean_length * len(rows) < rows.lengths.sum() and not self.dims_in_order:
            return type(self).from_keyedvectors(self, pca=True).compress(mean_length)
        rows = rows.select(limit=compression.lengths_within(rows, self.expandos.get("count"), mean_length)).packed()
        return assemble(
            type(self), self.index_to_key, rows, max(rows.longest, 1), self.expandos, in_order=self.dims_in_order
        )

    def group_keys(self, n_groups: int, *, seed: int | None = 0) -> np.ndarray:
        """Combine similar keys, by k-means on their unit-length vectors. It needs scikit-learn.

        Parameters
        ----------
        n_groups : int
            How many groups to form, at most one for each key.
        seed : int or None
            Seeds k-means.

        Returns
        -------
        numpy.ndarray
            The group of every key, in index order. Groups are numbered from 0 by their first key.
        """
        check(n_groups=n_groups)
        return grouping.grouped(self.row_store.snapshot(), int(n_groups), seed)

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
            In their place, a file with a sentence a line.
        threshold : float
            Senses whose contexts have a cosine above this are one. Lower it for coarser senses, raise it for finer.
        workers : int, optional
            Threads; by default one for each processor. Their number does not change the result.
        seed : int or None
            Seeds the sample of a frequent word's uses.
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
        workers = n_processors() if workers is None else workers
        check(threshold=threshold, workers=workers)
        check_corpus(sentences, corpus_file, passes=2)
        words = from_contents(SDKeyedVectors, contents_of(self)._replace(subwords=None).packed(), "")
        corpus = source_of(sentences, corpus_file)
        view = words.row_store.view
        return WordSenses(words, induce(view, words.key_to_index, corpus, threshold, int(workers), seed, progress))

    def embed(self, counts: Any) -> np.ndarray:
        """`counts @ self.vectors`, at a cost that does not depend on the size of the vocabulary.

        Parameters
        ----------
        counts : array or sparse matrix of shape (n, len(self))
            One-hot rows, counts or weights, with a column for each key.

        Returns
        -------
        numpy.ndarray of shape (n, vector_size)
            The weighted sums of the vectors.
        """
        return weighted_sums(counts, self.row_store.view_for_search())

    def to_sparse(self) -> sparse.csr_matrix:
        """The vectors as a sparse matrix that holds only what is stored.

        Returns
        -------
        scipy.sparse.csr_matrix
            Of shape `(len(self), vector_size)`.
        """
        view = self.row_store.consistent_view()
        return view.rows.to_sparse(view.width)

    def to_keyedvectors(self, width: int | None = None) -> KeyedVectors:
        """A plain gensim `KeyedVectors` of the padded rows. Once saved, it opens without sdgensim.

        Parameters
        ----------
        width : int, optional
            Fill every row with zeros, or cut it, to this many entries. By default it is `vector_size`,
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
        warn_of_lost_ngrams(self, "gensim's KeyedVectors")
        return plain_copy(self, width)

    @classmethod
    def from_keyedvectors(cls, vectors: KeyedVectors, *, pca: bool = False) -> SDKeyedVectors:
        """A copy of any gensim vectors, each row stored up to its last non-zero entry.

        Parameters
        ----------
        vectors : KeyedVectors
            gensim's, or ours. fastText's keep their n-grams, and become an `SDFastTextKeyedVectors`.
        pca : bool
            Rotate them so that their dimensions are in order of importance, as `compress` and `dims` assume.
            The rotation does not centre them, so it changes no similarity.

        Returns
        -------
        SDKeyedVectors
            The copy.
        """
        rows = rows_of(vectors)
        axes = rows.principal_axes(vectors.vector_size) if pca else None

        def copied(kind: Any, original: KeyedVectors, rows: Rows) -> Any:
            result = with_rows(
                kind, original, rows if axes is None else compression.rotated(rows, axes), vectors.vector_size
            )
            result.known_in_order = pca or result.known_in_order
            return result

        if not getattr(vectors, "bucket", 0):
            return copied(cls, vectors, rows)
        ngrams, bucket = getattr(vectors, "ngrams", None), vectors.bucket
        if ngrams is None:
            found = hashed.unhashed(vectors.index_to_key, vectors.vectors_ngrams, vectors.min_n, vectors.max_n, False)
            ngrams, bucket = (
                (from_contents(SDKeyedVectors, found.ngrams, ""), found.bucket) if found else (SDKeyedVectors(0), 0)
            )
        words = copied(_with_subwords(cls), vectors, rows)
        start_ngrams(words, copied(SDKeyedVectors, ngrams, rows_of(ngrams)), vectors.min_n, vectors.max_n, bucket)
        return words

    save = saving.save

    @classmethod
    def load(cls, fname: Any, mmap: Any = None, *, trusted: bool = False) -> Any:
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
            return cls.load_safetensors(fname, mmap=mmap)
        return saving.load(cls, fname, mmap, trusted)

    def __setstate__(self, state: dict[str, Any]) -> None:
        saving.set_state(self, state, saving.restore_vectors)

    __getstate__ = saving.record_of_vectors
    _save_specials, _load_specials = saving.save_specials, saving.load_specials


saving.REPLACEMENTS[KeyedVectors] = SDKeyedVectors, saving.vectors_from_gensim


class SDFastTextKeyedVectors(SDKeyedVectors, FastTextKeyedVectors):
    """The vectors of an `SDFastText`, with the interface of gensim's `FastTextKeyedVectors`.

    Every string is `in` them. One that is not in `key_to_index` gets the mean of its known n-grams' vectors, or
    if it has none, zeros and a warning; a search for it is a `KeyError`. With `bucket=0` they are as `SDKeyedVectors`.

    Parameters
    ----------
    vector_size, count, dtype
        As for `SDKeyedVectors`.
    min_n, max_n, bucket : int
        As for `SDFastText`.

    Attributes
    ----------
    ngrams : SDKeyedVectors
        The n-grams' own vectors. Their `count` is the number of words that had each when it was added.
    vectors_lockf : numpy.ndarray
        A word whose entry is 0 keeps its whole vector in training.
    vectors_vocab_lockf, vectors_ngrams_lockf : numpy.ndarray
        As in gensim, these lock only the words' own rows, and only the n-grams' rows.
    """

    ngrams: SDKeyedVectors
    vectors_vocab_lockf: np.ndarray
    compatible_hash = False  # with Facebook's: no n-gram is hashed
    ngram_cache: Any = None  # this and the next are no part of the public surface
    ngrams_before_writes: Any = None

    def __init__(
        self,
        vector_size: int,
        min_n: int = 3,
        max_n: int = 6,
        bucket: int = 0,
        count: int = 0,
        dtype: DTypeLike = np.float32,
    ) -> None:
        super().__init__(vector_size, count, dtype)
        start_ngrams(self, SDKeyedVectors(vector_size), min_n, max_n, bucket)

    @property
    def vectors_ngrams(self) -> np.ndarray:
        """The n-grams' padded matrix, in the order of `ngrams.index_to_key`. After a write, call `adjust_vectors`."""
        subwords.expect_writes(self)
        return self.ngrams.vectors

    @vectors_ngrams.setter
    def vectors_ngrams(self, matrix: np.ndarray) -> None:
        if len(matrix) != len(self.ngrams):
            raise ValueError(f"`vectors_ngrams` needs a row for each of the {len(self.ngrams)} n-grams in `ngrams`")
        subwords.expect_writes(self)
        self.ngrams.vectors = matrix

    vectors_vocab = property(subwords.own_vectors, subwords.set_own_vectors)
    vectors_ngrams_lockf = property(
        lambda wv: wv.ngrams.vectors_lockf, lambda wv, locks: setattr(wv.ngrams, "vectors_lockf", locks)
    )
    adjust_vectors = subwords.adjust_vectors

    @property
    def buckets_word(self) -> list[np.ndarray]:
        """For each word, the rows of `vectors_ngrams` that its n-grams have."""
        starts, rows, _ = subwords.ngram_index(self)
        return np.split(rows.astype(np.uint32), starts[1:])[:-1]

    def recalc_char_ngram_buckets(self) -> None:
        """Does nothing, since `buckets_word` always follows the keys."""

    def init_post_load(self, fb_vectors: np.ndarray) -> None:
        """Always raises `NotImplementedError`: it is a step of gensim's reader for hashed n-grams.

        Parameters
        ----------
        fb_vectors : numpy.ndarray
            Not used.
        """
        raise NotImplementedError("these n-grams are not hashed, so they cannot take a table in Facebook's format")

    def __contains__(self, key: Any) -> bool:
        return (isinstance(key, str) and self.bucket > 0) or self.has_index_for(key)

    def get_vector(  # type: ignore[override]
        self, word: Any = None, norm: bool = False, *, padded: bool = True, key: Any = None
    ) -> np.ndarray:
        """A read-only copy of a word's vector. An unknown word gets the mean of its n-grams' vectors.

        Parameters
        ----------
        word, key : str or int
            The word, under either name.
        norm, padded : bool
            As for `SDKeyedVectors`.

        Returns
        -------
        numpy.ndarray
            The vector.
        """
        word = word if key is None else key
        if self.has_index_for(word) or word not in self:
            return super().get_vector(word, norm, padded=padded)
        mean = subwords.unknown_vector(self, word)
        mean = lookup.normalized(mean) if norm else mean
        return read_only(resized(mean, self.vector_size) if padded else mean)

    def get_sentence_vector(self, sentence: Any) -> np.ndarray:
        """The mean of some words' unit vectors.

        Parameters
        ----------
        sentence : list of str, or str
            The words. A string is split at white space.

        Returns
        -------
        numpy.ndarray
            The padded mean.
        """
        return self.get_mean_vector(sentence.split() if isinstance(sentence, str) else sentence)

    @classmethod
    def load(cls, fname: Any = None, mmap: Any = None, *, fname_or_handle: Any = None, trusted: bool = False) -> Any:
        """Load saved vectors, as `SDKeyedVectors.load` does.

        Parameters
        ----------
        fname, fname_or_handle
            The file, under either name.
        mmap, trusted
            As for `SDKeyedVectors`.

        Returns
        -------
        SDFastTextKeyedVectors
            The vectors.
        """
        return super().load(fname if fname_or_handle is None else fname_or_handle, mmap, trusted=trusted)

    def __getstate__(self) -> dict[str, Any]:
        self.adjust_vectors()
        return super().__getstate__()

    def quantize(self, bits: int = 4) -> SDFastTextKeyedVectors:
        """A copy in which the words and the n-grams are codes of a few bits.

        Parameters
        ----------
        bits : {2, 3, 4, 8, 16}
            As for `SDKeyedVectors`.

        Returns
        -------
        SDFastTextKeyedVectors
            The smaller copy.
        """
        return with_ngrams(super().quantize(bits), self, self.ngrams.quantize(bits))

    def compress(self, mean_length: float) -> SDFastTextKeyedVectors:
        """A copy in which the words and the n-grams are cut short.

        Parameters
        ----------
        mean_length : float
            The most floats that a word, and an n-gram, may have on average.

        Returns
        -------
        SDFastTextKeyedVectors
            The smaller copy.
        """
        words = self if self.dims_in_order else type(self).from_keyedvectors(self, pca=True)
        assert isinstance(words, SDFastTextKeyedVectors)
        words.ngrams.known_in_order = True  # they share the words' axes
        return with_ngrams(SDKeyedVectors.compress(words, mean_length), self, words.ngrams.compress(mean_length))


def _with_subwords(cls: type[SDKeyedVectors]) -> Any:
    return cls if issubclass(cls, FastTextKeyedVectors) else SDFastTextKeyedVectors


def _from_all_contents(cls: type[SDKeyedVectors], contents: vector_files.Contents, source: Any) -> SDKeyedVectors:
    if contents.subwords is None:
        return from_contents(cls, contents, source)
    words: Any = from_contents(_with_subwords(cls), contents, source)
    ngrams, *settings = contents.subwords
    start_ngrams(words, from_contents(SDKeyedVectors, ngrams, source), *settings)
    return words
