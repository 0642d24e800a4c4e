"""What gensim's fastText classes add to its word2vec ones."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._base.settings import check
from .._store.padded import Padded, read_only
from .._store.ragged import RaggedRows
from .._text.ngrams import NgramIndex, index_ngrams, ngrams_of, worth_adding
from .._train.subwords import with_means
from .vectors import StoredVectors, cover_locks, rows_of


class SubwordVectors(StoredVectors):
    """Words' vectors, and in `ngrams` those of the n-grams, which serve every other string."""

    ngram_cache: tuple[Any, NgramIndex] | None = None
    ngrams: Any
    min_n: int
    max_n: int
    bucket: int

    @property
    def vectors_ngrams(self) -> np.ndarray:
        """The n-grams' padded matrix, in the order of `ngrams.index_to_key`."""
        return self.ngrams.vectors

    @vectors_ngrams.setter
    def vectors_ngrams(self, matrix: np.ndarray) -> None:
        self.ngrams.vectors = matrix

    @property
    def vectors_vocab(self) -> np.ndarray:
        """What each word adds to the mean of its n-grams, as a read-only copy."""
        view, spelling = self.row_store.consistent_view(), ngram_index(self)
        words, ngrams = (
            RaggedRows.from_flat(rows.flat().astype(np.float32), rows.lengths)
            for rows in (view.rows, rows_of(self.ngrams))
        )
        return read_only(with_means(words, np.arange(len(words)), ngrams, spelling, -1).padded(view.width))

    @property
    def vectors_vocab_lockf(self) -> np.ndarray:
        return self.vectors_lockf

    @vectors_vocab_lockf.setter
    def vectors_vocab_lockf(self, locks: np.ndarray) -> None:
        self.vectors_lockf = locks

    @property
    def vectors_ngrams_lockf(self) -> np.ndarray:
        return self.ngrams.vectors_lockf

    @vectors_ngrams_lockf.setter
    def vectors_ngrams_lockf(self, locks: np.ndarray) -> None:
        self.ngrams.vectors_lockf = locks

    def adjust_vectors(self) -> None:
        """Forget the norms. The vectors themselves are always up to date."""
        self.norms = None

    def __contains__(self, key: Any) -> bool:
        return (isinstance(key, str) and self.bucket > 0) or self.has_index_for(key)

    def _view_of(self, key: Any) -> tuple[Padded, int]:
        if self.has_index_for(key) or key not in self:
            return super()._view_of(key)
        numbers, width = self.ngrams.key_to_index, self.vector_size
        found = [numbers[ngram] for ngram in ngrams_of(key, sizes_of(self)) if ngram in numbers]
        rows = self.ngrams.row_store.rows.select(np.array(found, np.intp), width)
        mean = rows.padded(rows.longest).sum(axis=0, dtype=np.float32) / max(len(found), 1)
        return Padded(RaggedRows.from_flat(mean, [len(mean)]), width), 0


def start_ngrams(vectors: SubwordVectors, empty: StoredVectors, min_n: int, max_n: int, bucket: int) -> None:
    check(min_n=min_n, max_n=max_n, bucket=bucket)
    vectors.min_n, vectors.max_n, vectors.bucket = int(min_n), int(max_n), int(bucket) if max_n >= max(min_n, 1) else 0
    vectors.ngrams = empty
    empty.vectors_lockf = np.ones(1, np.float32)


def with_ngrams(words: Any, original: SubwordVectors, ngrams: StoredVectors) -> Any:
    start_ngrams(words, ngrams, original.min_n, original.max_n, original.bucket)
    return words


def sizes_of(vectors: SubwordVectors) -> range:
    return range(max(vectors.min_n, 1), vectors.max_n + 1) if vectors.bucket else range(0)


def add_ngrams(wv: SubwordVectors, length: int, min_words: int, least: int) -> None:
    """Give rows of zeros to the n-grams that have become common enough."""
    ngrams = wv.ngrams
    added = worth_adding(wv.index_to_key, sizes_of(wv), ngrams.key_to_index, wv.bucket, min_words, least)
    ngrams.row_store.add_zeros(len(added), length)
    ngrams.key_to_index.update(zip(added, range(len(ngrams), len(ngrams) + len(added)), strict=True))
    ngrams.expandos["count"] = np.append(
        ngrams.expandos.get("count", np.zeros(0, int)), np.fromiter(added.values(), int)
    )
    ngrams.index_to_key.extend(added)
    cover_locks(ngrams)


def ngram_index(wv: SubwordVectors) -> NgramIndex:
    """It takes seconds to build, so it is kept with the words, n-grams and sizes that it holds for."""
    if wv.ngram_cache is None or wv.ngram_cache[0] != (wv.index_to_key, wv.ngrams.index_to_key, sizes_of(wv)):
        index = index_ngrams(wv.index_to_key, sizes_of(wv), wv.ngrams.key_to_index)
        wv.ngram_cache = (list(wv.index_to_key), list(wv.ngrams.index_to_key), sizes_of(wv)), index
    return wv.ngram_cache[1]
