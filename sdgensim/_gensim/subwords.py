"""What gensim's fastText classes add to its word2vec ones."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._base.settings import check
from .._formats import records
from .._store.padded import Padded, read_only
from .._store.ragged import RaggedRows
from .._text.ngrams import NgramIndex, ngrams_of, spelling_of, worth_adding
from .._train.plan import Ngrams
from .._train.subwords import with_means
from .keys import check_keys
from .saving import SavedModel, SavedVectors
from .vectors import StoredVectors, cover_locks, rows_of

NGRAM_LENGTH = 16  # at which their rows start


class SubwordVectors(SavedVectors):
    """Words' vectors, and in `ngrams` those of the n-grams, which serve every other string."""

    _LAYOUT = records.SUBWORD_VECTORS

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
        view, spelling = self.row_store.consistent_view(), spelling_for(self)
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

    def _parts(self) -> list[tuple[Any, records.Layout]]:
        return [*super()._parts(), (self.ngrams, records.VECTORS)]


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


def spelling_for(vectors: SubwordVectors) -> NgramIndex:
    return spelling_of(vectors.index_to_key, sizes_of(vectors), vectors.ngrams.key_to_index)


class SubwordModel(SavedModel):
    _LAYOUT = records.SUBWORD_MODEL
    _spelt: tuple[Any, NgramIndex] | None = None  # with the words, n-grams and sizes that it holds for

    min_n: int
    max_n: int
    bucket: int

    def _new_vectors(self, width: int) -> Any:
        return self._VECTORS_CLASS(width, self.min_n, self.max_n, self.bucket)  # type: ignore[arg-type]

    def update_weights(self) -> None:
        wv, n_trained = self.wv, len(self.wv.row_store)
        ngrams, length = wv.ngrams, self._weights.initial_length(min(NGRAM_LENGTH, self.initial_size))
        added = worth_adding(wv.index_to_key, sizes_of(wv), ngrams.key_to_index, wv.bucket)
        ngrams.row_store.add_zeros(len(added), length)
        ngrams.key_to_index.update(zip(added, range(len(ngrams), len(ngrams) + len(added)), strict=True))
        ngrams.expandos["count"] = np.append(
            ngrams.expandos.get("count", np.zeros(0, int)), np.fromiter(added.values(), int)
        )
        ngrams.index_to_key.extend(added)
        cover_locks(ngrams)
        super().update_weights()
        if 0 < n_trained < len(wv):  # a new word starts from what its n-grams say
            rows, new = wv.row_store.trainable(), np.arange(n_trained, len(wv))
            started = with_means(rows.select(new), new, ngrams.row_store.trainable(), self._spelling(), 1)
            wv.row_store.refresh(rows.assigned(new, started))

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """As for `SDWord2Vec`, with the n-grams that there are so far."""
        ngrams = self.wv.ngrams
        size = self._weights.estimated_bytes(ngrams.row_store, len(ngrams), NGRAM_LENGTH)
        return super().estimate_memory(vocab_size, dict(report or {}, vectors_ngrams=size))

    def _forget_training(self) -> None:
        super()._forget_training()
        wv = self.wv
        start_ngrams(wv, type(wv.ngrams)(wv.vector_size), wv.min_n, wv.max_n, wv.bucket)
        self._weights.ngrams = wv.ngrams.row_store

    def _adopt_vectors(self) -> None:
        super()._adopt_vectors()
        check_keys(ngrams := self.wv.ngrams)
        self._weights.ngrams = ngrams.row_store
        ngrams.row_store.trainable()

    def _ngrams(self) -> Ngrams | None:
        ngrams = self.wv.ngrams
        return Ngrams(self._spelling(), len(ngrams), ngrams.vectors_lockf) if len(ngrams.row_store) else None

    def _spelling(self) -> NgramIndex:
        wv = self.wv
        if self._spelt is None or self._spelt[0] != (wv.index_to_key, wv.ngrams.index_to_key, sizes_of(wv)):
            self._spelt = (list(wv.index_to_key), list(wv.ngrams.index_to_key), sizes_of(wv)), spelling_for(wv)
        return self._spelt[1]
