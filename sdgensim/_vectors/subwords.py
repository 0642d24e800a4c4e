"""The n-grams beside a set of word vectors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.settings import check
from .._store.ragged import RaggedRows
from .._store.rows import read_only
from .._text.ngrams import NgramIndex, index_ngrams, ngrams_of, worth_adding
from .._train.subwords import with_means
from .copies import rows_of
from .keys import cover_locks

if TYPE_CHECKING:
    from ..keyedvectors import SDFastTextKeyedVectors, SDKeyedVectors


def unknown_vector(wv: SDFastTextKeyedVectors, word: str) -> np.ndarray:
    """The mean of a word's known n-grams, as far as any of them is stored."""
    numbers, view = wv.ngrams.key_to_index, wv.ngrams.row_store.view
    found = np.array([numbers[ngram] for ngram in ngrams_of(word, sizes_of(wv)) if ngram in numbers], np.int64)
    length = min(view.rows.select(found).longest, wv.vector_size)
    return view.reader.matrix(found, length, False).sum(axis=0, dtype=np.float32) / max(len(found), 1)


def own_vectors(wv: SDFastTextKeyedVectors) -> np.ndarray:
    """What each word adds to the mean of its n-grams."""
    both = rows_of(wv), rows_of(wv.ngrams)
    words, ngrams = (RaggedRows.from_flat(rows.values.astype(np.float32), rows.lengths) for rows in both)
    return read_only(with_means(words, np.arange(len(words)), ngrams, ngram_index(wv), -1).padded(wv.vector_size))


def start_ngrams(vectors: SDFastTextKeyedVectors, empty: SDKeyedVectors, min_n: int, max_n: int, bucket: int) -> None:
    check(min_n=min_n, max_n=max_n, bucket=bucket)
    vectors.min_n, vectors.max_n, vectors.bucket = int(min_n), int(max_n), int(bucket) if max_n >= max(min_n, 1) else 0
    vectors.ngrams = empty
    empty.vectors_lockf = np.ones(1, np.float32)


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


def ngram_index(wv: SDFastTextKeyedVectors) -> NgramIndex:
    """It takes seconds to build, so it is kept with the words, n-grams and sizes that it holds for."""
    if wv.ngram_cache is None or wv.ngram_cache[0] != (wv.index_to_key, wv.ngrams.index_to_key, sizes_of(wv)):
        index = index_ngrams(wv.index_to_key, sizes_of(wv), wv.ngrams.key_to_index)
        wv.ngram_cache = (list(wv.index_to_key), list(wv.ngrams.index_to_key), sizes_of(wv)), index
    return wv.ngram_cache[1]
