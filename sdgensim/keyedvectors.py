"""gensim's `KeyedVectors` interface over rows of any length."""

from __future__ import annotations

from collections.abc import Collection
from typing import IO, Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.fasttext import FastTextKeyedVectors
from gensim.utils import PICKLE_PROTOCOL
from numpy.typing import DTypeLike
from scipy import sparse

from ._analysis import compression, grouping, quantization, search
from ._base.settings import check
from ._base.types import FilePath
from ._formats import tensors
from ._store.padded import read_only
from ._vectors import queries, saving
from ._vectors.exchange import Word2VecFormat, contents_of, from_contents
from ._vectors.keys import check_keys
from ._vectors.subwords import SubwordVectors, start_ngrams, with_ngrams
from ._vectors.vectors import assemble, plain_copy, rows_of, with_rows


class SDKeyedVectors(queries.Queries, Word2VecFormat):
    """Vectors that each have a length of their own, with the interface of gensim's `KeyedVectors`.

    Every method behaves as if the rows were filled with zeros up to `vector_size`, but only their
    stored parts take memory or time. The constructor's arguments are gensim's.
    """

    @property
    def lengths(self) -> np.ndarray:
        """The stored length of every row, in index order."""
        view = self.row_store.view
        return read_only(view.rows.select(limit=view.width).lengths)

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
        """
        view, index = self._view_of(key)
        return view.vector(index, unit=norm, padded=padded)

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
        """gensim's `most_similar`, with its arguments and one more.

        Parameters
        ----------
        dims : int, optional
            First cut every vector to this many dimensions.
        """
        check(dims=dims)
        searched = {"clip_start": clip_start, "clip_end": clip_end, "restrict_vocab": restrict_vocab}
        return queries.most_similar(self, positive, negative, dims, topn=topn, indexer=indexer, **searched)

    def nearest(self, keys: Any, topn: int = 10) -> tuple[np.ndarray, np.ndarray]:
        """The nearest neighbours of many keys or vectors at once, exactly as `most_similar` finds them.

        It uses all the processors that this process may, and little memory beyond its result.

        Parameters
        ----------
        keys : list of keys, or array of shape (n, vector_size)
            The queries. A key's own row is left out of its neighbours.
        topn : int
            How many to find for each, if there are that many.

        Returns
        -------
        indices, cosines : numpy.ndarray of shape (n, topn)
            The neighbours' places in `index_to_key`, the nearest first, and their cosines.
        """
        check(topn=topn)
        return queries.nearest(self, keys, int(topn))

    def quantize(self, bits: int = 4) -> SDKeyedVectors:
        """A copy that holds each entry as a code of a few bits, and keeps each vector's norm.

        It answers every query from the codes. A write, or further training, turns it back into floats.

        Parameters
        ----------
        bits : {2, 3, 4, 8, 16}
            For each entry. With 16 the entries are float16.
        """
        check_keys(self)
        view = self.row_store.consistent_view()
        return assemble(
            type(self), self.index_to_key, quantization.quantized(view.rows, bits), view.width, self.expandos
        )

    def save_safetensors(self, path: FilePath) -> None:
        """Write the floats or codes, with their keys, counts and lengths, to one file that holds no pickle.

        Parameters
        ----------
        path : str or os.PathLike
            Whatever happens, it holds the earlier file or this one, whole.
        """
        tensors.write(path, contents_of(self))

    @classmethod
    def load_safetensors(cls, path: FilePath) -> SDKeyedVectors:
        """Map what `save_safetensors` wrote. It runs no code and checks all sizes, so the file may be a stranger's.

        Parameters
        ----------
        path : str or os.PathLike
            A local file.
        """
        contents = tensors.read(path)
        if contents.subwords is None:
            return from_contents(cls, contents, path)
        words = from_contents(cls if issubclass(cls, SubwordVectors) else SDFastTextKeyedVectors, contents, path)
        ngrams, *settings = contents.subwords
        start_ngrams(words, from_contents(SDKeyedVectors, ngrams, path), *settings)
        return words

    def compress(self, mean_length: float) -> SDKeyedVectors:
        """A smaller copy, made without retraining.

        Dimensions are learned in order of importance, so rows are only cut short: the entries that
        matter least to their word go first.

        Parameters
        ----------
        mean_length : float
            The most floats that a row may have on average.
        """
        check(mean_length=mean_length)
        check_keys(self)
        rows = compression.compressed(self.row_store.consistent_view().rows, self.expandos.get("count"), mean_length)
        return assemble(type(self), self.index_to_key, rows, max(rows.longest, 1), self.expandos)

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
        return grouping.grouped(self.row_store.consistent_view().rows, int(n_groups), seed)

    def embed(self, counts: Any) -> np.ndarray:
        """`counts @ self.vectors`, at a cost that does not depend on the size of the vocabulary.

        Parameters
        ----------
        counts : array or sparse matrix of shape (n, len(self))
            One-hot rows, counts or weights, with a column for each key.
        """
        return search.weighted_sums(counts, self.row_store.searched())

    def to_sparse(self) -> sparse.csr_matrix:
        """The vectors as a SciPy matrix of shape `(len(self), vector_size)` that holds only what is stored."""
        view = self.row_store.consistent_view()
        return view.rows.to_sparse(view.width)

    def to_keyedvectors(self, width: int | None = None) -> KeyedVectors:
        """A plain gensim `KeyedVectors` of the padded rows. Once saved, it opens without sdgensim.

        Parameters
        ----------
        width : int, optional
            Fill every row with zeros, or cut it, to this many entries. By default it is `vector_size`,
            which changes from run to run unless the model was given one.
        """
        check(width=width)
        return plain_copy(self, width)

    @classmethod
    def from_keyedvectors(cls, vectors: KeyedVectors, *, pca: bool = False) -> SDKeyedVectors:
        """A copy of any gensim vectors, each row stored up to its last non-zero entry.

        Parameters
        ----------
        vectors : KeyedVectors
            gensim's, or ours.
        pca : bool
            Rotate them so that their dimensions are in order of importance, as `compress` and `dims` assume.
            The rotation does not centre them, so it changes no similarity.
        """
        rows = rows_of(vectors)
        if pca:
            rows = compression.on_principal_axes(rows, vectors.vector_size)
        return with_rows(cls, vectors, rows, vectors.vector_size)

    def save(
        self,
        fname_or_handle: FilePath | IO[bytes],
        separately: Collection[str] | None = None,
        sep_limit: int = saving.SEP_LIMIT,
        ignore: Collection[str] = frozenset(),
        pickle_protocol: int = PICKLE_PROTOCOL,
    ) -> None:
        """Save to a path or an open binary file. Whatever happens, a path holds the earlier save or this one, whole.

        The arguments are gensim's. Unless `separately` lists others, the vectors go to a side file, which
        `load(mmap="r")` can map, when their padded matrix would have `sep_limit` entries or more; `sep_limit=0`
        always does that. Compressed files and open files hold everything themselves.
        """
        saving.save(saving.parts_of_vectors(self), fname_or_handle, separately, sep_limit, ignore, pickle_protocol)

    @classmethod
    def load(cls, fname: Any, mmap: str | None = None) -> Any:
        """Load what `save` or `save_safetensors` wrote. The first is a pickle: load only files that you trust."""
        return cls.load_safetensors(fname) if tensors.is_safetensors(fname) else saving.load(cls, fname, mmap)

    def __getstate__(self) -> dict[str, Any]:
        return saving.record_of_vectors(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        saving.set_state(self, saving.layout_of_vectors(self), state, saving.restore_vectors)

    def _save_specials(self, *_: Any) -> list[Any]:
        return []  # gensim calls this when we are part of one of its objects; `__getstate__` then saves everything

    def _load_specials(self, fname: str, mmap: Any, *_: Any) -> None:
        saving.read_side_files(self, fname, mmap)


saving.REPLACEMENTS[KeyedVectors] = SDKeyedVectors, saving.vectors_from_gensim


class SDFastTextKeyedVectors(SubwordVectors, SDKeyedVectors, FastTextKeyedVectors):
    """The vectors of an `SDFastText`, with the interface of gensim's `FastTextKeyedVectors`.

    Every string is `in` them. One that is not in `key_to_index` gets the mean of its known n-grams' vectors, or
    zeros if it has none. With `bucket=0` they are as `SDKeyedVectors`.

    Attributes
    ----------
    ngrams : SDKeyedVectors
        The n-grams' own vectors. Their `count` is the number of words that had each when it was added.
    """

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

    def quantize(self, bits: int = 4) -> SDFastTextKeyedVectors:
        """As for `SDKeyedVectors`, with the n-grams."""
        return with_ngrams(super().quantize(bits), self, self.ngrams.quantize(bits))

    def compress(self, mean_length: float) -> SDFastTextKeyedVectors:
        """As for `SDKeyedVectors`. The words and the n-grams each keep to `mean_length`."""
        return with_ngrams(super().compress(mean_length), self, self.ngrams.compress(mean_length))

    def save_safetensors(self, path: FilePath) -> None:
        """As for `SDKeyedVectors`. The file holds the n-grams too, and so serves unknown words."""
        subwords = tensors.Subwords(contents_of(self.ngrams), self.min_n, self.max_n, self.bucket)
        tensors.write(path, contents_of(self)._replace(subwords=subwords))
