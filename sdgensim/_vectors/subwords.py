"""The n-grams beside a set of word vectors."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .._base.settings import check
from .._store.ragged import RaggedRows, significant_lengths
from .._store.rows import read_only
from .._store.view import checked_matrix
from .._text.ngrams import NgramIndex, index_ngrams, ngrams_of, worth_adding
from .._train.subwords import with_means
from .copies import rows_of
from .keys import cover_locks

if TYPE_CHECKING:
    from ..keyedvectors import SDFastTextKeyedVectors, SDKeyedVectors


def known_ngrams(wv: SDFastTextKeyedVectors, word: str) -> np.ndarray:
    numbers = wv.ngrams.key_to_index
    return np.array([numbers[ngram] for ngram in ngrams_of(word, sizes_of(wv)) if ngram in numbers], np.int64)


def no_vector(word: str) -> str:
    return f"{word!r:.60} has no vector: it is not in the vocabulary, and nor is any of its n-grams. Check its case"


def warn_of_lost_ngrams(wv: SDKeyedVectors, target: str) -> None:
    if getattr(wv, "bucket", 0):
        warnings.warn(
            f"{target} has no n-grams, so unknown words get no vectors there; a .safetensors file keeps them",
            stacklevel=3,
        )


def unknown_vector(wv: SDFastTextKeyedVectors, word: str) -> np.ndarray:
    """The mean of a word's known n-grams, as far as any of them is stored."""
    if not len(found := known_ngrams(wv, word)):
        warnings.warn(f"{no_vector(word)}; using zeros", stacklevel=4)
    view = wv.ngrams.row_store.view
    length = min(view.rows.select(found).longest, wv.vector_size)
    return view.reader.matrix(found, length, False).sum(axis=0, dtype=np.float32) / max(len(found), 1)


def own_vectors(self: SDFastTextKeyedVectors) -> np.ndarray:
    """What each word adds to the mean of its n-grams. It is a read-only copy; assign a whole matrix to change it."""
    before = _before_writes(self)
    own = _plus_means(self, rows_of(self), rows_of(self.ngrams) if before is None else before, -1)
    return read_only(own.padded(self.vector_size))


def set_own_vectors(self: SDFastTextKeyedVectors, given: ArrayLike) -> None:
    if (matrix := checked_matrix(given)).shape != (len(self), self.vector_size):
        raise ValueError(f"`vectors_vocab` must have shape {len(self), self.vector_size}, not {matrix.shape}")
    self.adjust_vectors()
    own = RaggedRows.from_matrix(matrix, np.maximum(significant_lengths(matrix), self.lengths))
    self.vectors = _plus_means(self, own, rows_of(self.ngrams), 1).padded(self.vector_size)


def expect_writes(wv: SDFastTextKeyedVectors) -> None:
    """Only the sum of a word's own row and its n-grams is stored, so to adjust it takes the earlier n-grams."""
    store = wv.ngrams.row_store
    if _before_writes(wv) is None and not store.in_training:
        wv.ngrams_before_writes = (store, store.n_trainings, len(store)), rows_of(wv.ngrams)


def adjust_vectors(self: SDFastTextKeyedVectors) -> None:
    """Bring the known words' vectors in step with writes into `vectors_ngrams`. Training and saving do so too."""
    if (before := _before_writes(self)) is None:
        return
    now = rows_of(self.ngrams)
    if not (np.array_equal(before.lengths, now.lengths) and np.array_equal(before.values, now.values)):
        change = _plus_means(self, RaggedRows.from_flat(np.zeros(self.lengths.sum()), self.lengths), now, 1)
        change.values -= _plus_means(self, RaggedRows.from_flat(0 * change.values, self.lengths), before, 1).values
        moved = np.flatnonzero(change.squares())
        words = self.row_store.rows.select(moved).padded(self.vector_size)
        self.row_store.write(moved, words + change.select(moved).padded(self.vector_size))
        self.ngrams_before_writes = self.ngrams_before_writes[0], now


def _before_writes(wv: SDFastTextKeyedVectors) -> RaggedRows | None:
    """The n-grams that the words' vectors include, if the user may have written others since."""
    store, (state, rows) = wv.ngrams.row_store, wv.ngrams_before_writes or (None, None)
    return rows if state == (store, store.n_trainings, len(store)) else None


def _plus_means(wv: SDFastTextKeyedVectors, words: RaggedRows, ngrams: RaggedRows, sign: int) -> RaggedRows:
    words, ngrams = (RaggedRows.from_flat(rows.values.astype(np.float32), rows.lengths) for rows in (words, ngrams))
    return with_means(words, np.arange(len(words)), ngrams, ngram_index(wv), sign)


def start_ngrams(vectors: SDFastTextKeyedVectors, empty: SDKeyedVectors, min_n: int, max_n: int, bucket: int) -> None:
    check(min_n=min_n, max_n=max_n, bucket=bucket)
    vectors.min_n, vectors.max_n, vectors.bucket = int(min_n), int(max_n), int(bucket) if max_n >= max(min_n, 1) else 0
    vectors.ngrams = empty
    vectors.vectors_vocab_lockf, empty.vectors_lockf = np.ones(1, np.float32), np.ones(1, np.float32)


def with_ngrams(words: Any, original: SDFastTextKeyedVectors, ngrams: SDKeyedVectors) -> Any:
    start_ngrams(words, ngrams, original.min_n, original.max_n, original.bucket)
    return words


def sizes_of(vectors: SDFastTextKeyedVectors) -> range:
    check(min_n=vectors.min_n, max_n=vectors.max_n)
    return range(max(vectors.min_n, 1), vectors.max_n + 1) if vectors.bucket else range(0)


def add_ngrams(wv: SDFastTextKeyedVectors, length: int, min_words: int, least: int) -> None:
    """Give rows of zeros to the n-grams that have become common enough."""
    ngrams = wv.ngrams
    added = worth_adding(wv.index_to_key, sizes_of(wv), ngrams.key_to_index, wv.bucket, min_words, least)
    ngrams.row_store.append(RaggedRows.zeros(len(added), length))
    ngrams.key_to_index.update(zip(added, range(len(ngrams), len(ngrams) + len(added)), strict=True))
    ngrams.expandos["count"] = np.append(
        ngrams.expandos.get("count", np.zeros(0, int)), np.fromiter(added.values(), int)
    )
    ngrams.index_to_key.extend(added)
    cover_locks(ngrams)
    cover_locks(wv, "vectors_vocab_lockf")


def ngram_index(wv: SDFastTextKeyedVectors) -> NgramIndex:
    """It takes seconds to build, so it is kept with the words, n-grams and sizes that it holds for."""
    if wv.ngram_cache is None or wv.ngram_cache[0] != (wv.index_to_key, wv.ngrams.index_to_key, sizes_of(wv)):
        index = index_ngrams(wv.index_to_key, sizes_of(wv), wv.ngrams.key_to_index)
        wv.ngram_cache = (list(wv.index_to_key), list(wv.ngrams.index_to_key), sizes_of(wv)), index
    return wv.ngram_cache[1]
