"""gensim's `FastTextKeyedVectors` interface: word vectors, with vectors for their n-grams."""

from __future__ import annotations

import warnings
import weakref
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models.fasttext import FastTextKeyedVectors
from numpy.typing import ArrayLike, DTypeLike

from ._base.settings import check
from ._formats import records
from ._search.lookup import Lookup, normalized
from ._store.contents import Contents, Subwords
from ._store.ngrams import NgramState, mean_of, plus_means
from ._store.ragged import RaggedRows, significant_lengths
from ._store.rows import read_only
from ._store.store import Store
from ._store.view import checked_matrix, resized
from ._subwords import fitting
from ._text.ngrams import each_ngram, sizes_between
from .keyedvectors import SDKeyedVectors

if TYPE_CHECKING:
    from typing_extensions import Self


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
        The n-grams' own vectors. Their `count` is the number of words that have each.
    vectors_lockf : numpy.ndarray
        A word whose entry is 0 keeps its whole vector in training.
    vectors_vocab_lockf, vectors_ngrams_lockf : numpy.ndarray
        As in gensim, these lock only the words' own rows, and only the n-grams' rows.
    """

    vectors_vocab_lockf: np.ndarray
    compatible_hash = False  # with Facebook's: no n-gram is hashed
    _layout = records.SUBWORD_VECTORS
    _ngrams_follow = False  # the words are plain and in training, so the n-grams are fitted when they are asked for
    _fitted_view: Any = None

    def __init__(
        self, vector_size: int, min_n: int = 3, max_n: int = 6, bucket: int = 0, count: int = 0,
        dtype: DTypeLike = np.float32,
    ) -> None:  # fmt: skip
        super().__init__(vector_size, count, dtype)
        self._start_ngrams(SDKeyedVectors(vector_size), min_n, max_n, bucket)

    @property
    def ngrams(self) -> SDKeyedVectors:
        if self._ngrams_follow and (self._fitted_view is None or self._fitted_view() is not self._store.view):
            words, earlier = super()._contents(), self._subwords(vars(self)["ngrams"])
            fitted = fitting.with_subwords(words, earlier, "full", kept=True, locked=self._held_ngrams())
            self._take_ngrams(fitted.subwords or earlier)
        return vars(self)["ngrams"]

    @ngrams.setter
    def ngrams(self, ngrams: SDKeyedVectors) -> None:
        self.__dict__["ngrams"] = ngrams

    @property
    def vectors_ngrams(self) -> np.ndarray:
        """The n-grams' padded matrix, in the order of `ngrams.index_to_key`. After a write, call `adjust_vectors`."""
        self._ngram_state.expect_writes(self.ngrams._store)
        return self.ngrams.vectors

    @vectors_ngrams.setter
    def vectors_ngrams(self, matrix: np.ndarray) -> None:
        if len(matrix) != len(self.ngrams):
            raise ValueError(f"`vectors_ngrams` needs a row for each of the {len(self.ngrams)} n-grams in `ngrams`")
        self._ngram_state.expect_writes(self.ngrams._store)
        self.ngrams.vectors = matrix

    @property
    def vectors_vocab(self) -> np.ndarray:
        """What each word adds to the mean of its n-grams. It is a read-only copy, but a whole matrix may be set."""
        own = plus_means(self._store.rows, self._ngram_state.included(self.ngrams._store), self._ngram_index(), -1)
        return read_only(own.padded(self.vector_size))

    @vectors_vocab.setter
    def vectors_vocab(self, given: ArrayLike) -> None:
        if (matrix := checked_matrix(given)).shape != (len(self), self.vector_size):
            raise ValueError(f"`vectors_vocab` must have shape {len(self), self.vector_size}, not {matrix.shape}")
        self.adjust_vectors()
        own = RaggedRows.from_matrix(matrix, np.maximum(significant_lengths(matrix), self.lengths))
        self.vectors = plus_means(own, self.ngrams._store.rows, self._ngram_index(), 1).padded(self.vector_size)

    @property
    def vectors_ngrams_lockf(self) -> np.ndarray:
        return vars(self)["ngrams"].vectors_lockf

    @vectors_ngrams_lockf.setter
    def vectors_ngrams_lockf(self, locks: np.ndarray) -> None:
        vars(self)["ngrams"].vectors_lockf = locks

    def adjust_vectors(self) -> None:
        """Bring the known words' vectors in step with writes into `vectors_ngrams`. Training and saving do so too."""
        self._ngram_state.adjust(self._store, self.ngrams._store, self._ngram_index)

    @property
    def buckets_word(self) -> list[np.ndarray]:
        """For each word, the rows of `vectors_ngrams` that its n-grams have."""
        members = self._ngram_index()
        return np.split(members.indices.astype(np.uint32), members.indptr[1:])[:-1]

    def recalc_char_ngram_buckets(self) -> None:
        """Does nothing, since `buckets_word` always follows the keys."""

    def init_post_load(self, fb_vectors: np.ndarray) -> None:
        """Always raises `NotImplementedError`: it is a step of gensim's reader for hashed n-grams."""
        raise NotImplementedError("these n-grams are not hashed, so they cannot take a table in Facebook's format")

    def __contains__(self, key: Any) -> bool:
        return (isinstance(key, str) and self.bucket > 0) or self.has_index_for(key)

    def get_vector(self, word: Any, norm: bool = False, *, padded: bool = True) -> np.ndarray:
        """Return a word's vector as `SDKeyedVectors` does. An unknown word gets the mean of its n-grams' vectors."""
        if self.has_index_for(word) or word not in self:
            return super().get_vector(word, norm, padded=padded)
        if (mean := self._vector_from_ngrams(word)) is None:
            warnings.warn(f"{_no_vector(word)}; using zeros", stacklevel=3)
            mean = np.zeros(0, np.float32)
        mean = normalized(mean) if norm else mean
        return read_only(resized(mean, self.vector_size) if padded else mean)

    def get_sentence_vector(self, sentence: Any) -> np.ndarray:
        """The mean of some words' unit vectors. A string is split at white space."""
        return self.get_mean_vector(sentence.split() if isinstance(sentence, str) else sentence)

    @classmethod
    def load(cls, fname_or_handle: Any, mmap: Any = None, *, trusted: bool = False) -> Self:
        """Load vectors as `SDKeyedVectors.load` does. The first argument has the name that gensim's class gives it."""
        return super().load(fname_or_handle, mmap, trusted=trusted)

    def __getstate__(self) -> dict[str, Any]:
        self.adjust_vectors()
        return super().__getstate__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.vectors_vocab_lockf = np.ones(1, np.float32)  # which the first files lack
        super().__setstate__(state)

    def _summary(self) -> str:
        return f"{super()._summary()} with {len(self.ngrams):,} n-grams"

    def _searched(self, terms: Iterable[Any] = ()) -> Lookup:
        def has_vector(key: Any) -> bool:
            return self.has_index_for(key) or (key in self and self._vector_from_ngrams(key) is not None)

        if lacking := [term for term in terms if isinstance(term, str) and term in self and not has_vector(term)]:
            raise KeyError(_no_vector(lacking[0]))
        return super()._searched()._replace(has_vector=has_vector)

    def _contents(self) -> Contents:
        return super()._contents()._replace(subwords=self._subwords(self.ngrams))

    def _take(self, contents: Contents) -> None:
        super()._take(contents)
        if contents.subwords:
            self._start_ngrams(SDKeyedVectors._from_contents(contents.subwords.ngrams), *contents.subwords[1:])

    def _tables(self) -> list[SDKeyedVectors]:
        return [self, self.ngrams]

    def _vector_from_ngrams(self, word: str) -> np.ndarray | None:
        numbers = self.ngrams.key_to_index
        rows = list(dict.fromkeys(numbers[each] for each in each_ngram(word, self._ngram_sizes()) if each in numbers))
        return mean_of(self.ngrams._store.view, np.array(rows, np.int64), self.vector_size) if rows else None

    def _warn_of_lost_ngrams(self, target: str) -> None:
        if self.bucket:
            message = f"{target} has no n-grams, so unknown words get no vectors there; a .safetensors file keeps them"
            warnings.warn(message, stacklevel=3)

    def _start_ngrams(self, ngrams: SDKeyedVectors, min_n: int, max_n: int, bucket: int) -> None:
        check(min_n=min_n, max_n=max_n, bucket=bucket)
        self.min_n, self.max_n, self.bucket = int(min_n), int(max_n), int(bucket) if max_n >= max(min_n, 1) else 0
        self.ngrams, self.vectors_vocab_lockf, ngrams.vectors_lockf = ngrams, np.ones(1, "f4"), np.ones(1, "f4")

    def _add_ngrams(self) -> None:
        """Add rows of zeros for the n-grams of the next fit, so that the user can lock or set them before it."""
        ngrams = self.ngrams
        keys, counts, _ = fitting.worth_fitting(self.index_to_key, self._ngram_sizes(), self.bucket)
        new = [place for place, key in enumerate(keys) if key not in ngrams.key_to_index]
        new, first = new[: max(self.bucket - len(ngrams), 0)], len(ngrams)
        ngrams._store.append(RaggedRows.zeros(len(new), 0), is_noise=not first or bool(ngrams._store.from_noise.any()))
        ngrams.key_to_index.update((keys[place], row) for row, place in enumerate(new, first))
        ngrams.expandos["count"] = np.append(ngrams.expandos.get("count", np.zeros(0, int)), counts[new])
        ngrams.index_to_key.extend(keys[place] for place in new)

    def _take_ngrams(self, fitted: Subwords) -> None:
        """Take the fitted n-grams, and keep the earlier locks. If any n-gram is held, the keys are the earlier ones."""
        locks, ngrams = vars(self)["ngrams"].vectors_lockf, SDKeyedVectors._from_contents(fitted.ngrams)
        ngrams.vectors_lockf = locks if np.size(locks) in (1, len(ngrams)) else np.ones(1, np.float32)
        is_fitted = np.resize(~self._stored_ngrams(), len(ngrams))
        ngrams._store = Store(ngrams._store.rows, ngrams.vector_size, from_noise=is_fitted)
        self.ngrams, self._fitted_view = ngrams, weakref.ref(self._store.view)

    def _stored_ngrams(self) -> np.ndarray:
        """A mask of the n-grams that the user has set.

        A table that came whole, as from Facebook's file, is fitted anew.
        """
        is_fitted = vars(self)["ngrams"]._store.from_noise
        return ~is_fitted if is_fitted.any() else np.zeros(max(len(is_fitted), 1), bool)

    def _held_ngrams(self) -> np.ndarray:
        """A mask of the n-grams that a fit leaves as they are."""
        stored = self._stored_ngrams()
        return stored | np.resize(np.equal(self.vectors_ngrams_lockf, 0), len(stored)) & bool(vars(self)["ngrams"])

    def _subwords(self, ngrams: SDKeyedVectors) -> Subwords:
        return Subwords(ngrams._named_contents(), self.min_n, self.max_n, self.bucket)

    def _ngram_sizes(self) -> range:
        return sizes_between(self.min_n, self.max_n, self.bucket)

    def _ngram_index(self) -> Any:
        ngrams = self.ngrams
        return self._ngram_state.index(self.index_to_key, self._ngram_sizes(), ngrams.index_to_key, ngrams.key_to_index)

    @cached_property
    def _ngram_state(self) -> NgramState:
        return NgramState()


def _no_vector(word: str) -> str:
    return f"{word!r:.60} has no vector: it is not in the vocabulary, and nor is any of its n-grams. Check its case"
