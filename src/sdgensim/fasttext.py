"""gensim's `FastText` interface over the stochastic-dimensionality model."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from gensim.models import FastText

from ._adapter import unmixed
from ._adapter.facebook import take_over_facebook_writer
from ._adapter.vectors import AssignedVectors, cover_locks
from ._base.types import FilePath, Sentences
from ._formats import records
from ._store.ragged import RaggedRows
from .fasttext_vectors import SDFastTextKeyedVectors
from .keyedvectors import SDKeyedVectors
from .word2vec import SDWord2Vec

__all__ = ["SDFastText"]


class SDFastText(SDWord2Vec, FastText):
    """A stand-in for gensim's `FastText`: it trains as `SDWord2Vec` does, and fits its n-grams when each run ends.

    It takes the arguments of gensim's `FastText`, in the same order, and has the methods of `SDWord2Vec`.

    Parameters
    ----------
    sentences, corpus_file, vector_size, epochs
        As for `SDWord2Vec`.
    sg, hs, alpha, window, min_count, max_vocab_size, word_ngrams, sample, seed, workers, min_alpha, negative
        As in gensim.
    ns_exponent, cbow_mean, hashfxn, null_word, sorted_vocab, trim_rule, batch_words, callbacks
        As in gensim.
    max_final_vocab, shrink_windows
        As in gensim.
    min_n, max_n : int
        The shortest and the longest n-grams, in characters. With `max_n=0` there are none.
    bucket : int
        The most n-grams that get a vector. They are not hashed: those that the most words share are kept.
    **settings
        Any further arguments of `SDWord2Vec`, by name.

    Attributes
    ----------
    wv : SDFastTextKeyedVectors
        The vectors of the n-grams, and those of the words mixed with their n-grams.
    callbacks : sequence
        The callbacks that the constructor was given. They are not saved.

    Examples
    --------
    >>> wv = SDFastText(sentences, epochs=1).wv
    >>> "goverment" in wv.key_to_index, bool(wv["goverment"].any())
    (False, True)
    """

    wv = AssignedVectors[SDFastTextKeyedVectors]()
    callbacks: Sequence[Any] = ()
    _unmixed: Any = None
    _layout, _vectors_type = records.SUBWORD_MODEL, SDFastTextKeyedVectors

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: FilePath | None = None,
        sg: int = 0,
        hs: int = 0,
        vector_size: int | None = None,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        word_ngrams: int = 1,
        sample: float = 1e-3,
        seed: int = 1,
        workers: int = 3,
        min_alpha: float = 0.0001,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[Any], int] = hash,
        epochs: int | None = None,
        null_word: int = 0,
        min_n: int = 3,
        max_n: int = 5,
        sorted_vocab: int = 1,
        bucket: int = 2_000_000,
        trim_rule: Callable[[Any, int, int], int] | None = None,
        batch_words: int = 10_000,
        callbacks: Sequence[Any] = (),
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        **settings: Any,
    ) -> None:
        if word_ngrams != 1:
            raise NotImplementedError("`word_ngrams` must be 1, as in gensim; for no n-grams, pass `max_n=0`")
        self.min_n, self.max_n, self.bucket, self.word_ngrams = min_n, max_n, bucket, word_ngrams
        self.callbacks = callbacks
        super().__init__(
            sentences, corpus_file, vector_size, alpha, window, min_count, max_vocab_size, sample, seed, workers,
            min_alpha, sg, hs, negative, ns_exponent, cbow_mean, hashfxn, epochs, null_word, trim_rule, sorted_vocab,
            batch_words, callbacks=callbacks, max_final_vocab=max_final_vocab, shrink_windows=shrink_windows,
            **settings,
        )  # fmt: skip

    def load_binary_data(self, encoding: str = "utf8") -> None:
        """Always raises `NotImplementedError`: it would put Facebook's hashed table in the place of our n-grams."""
        raise NotImplementedError(
            "a model cannot take a file in Facebook's format in place; use gensim's load_facebook_model"
        )

    def update_weights(self) -> None:
        """Give rows to the words and the n-grams that have none. A new word starts from what its n-grams say."""
        wv, n_trained = self.wv, len(self.wv._store)
        new = range(n_trained, len(wv)) if n_trained else ()
        means = {row: mean for row in new if (mean := wv._vector_from_ngrams(wv.index_to_key[row])) is not None}
        super().update_weights()
        wv._add_ngrams()
        cover_locks(wv.ngrams)
        if means:  # the others keep their noise
            started = RaggedRows.from_flat(np.concatenate([*means.values()]), [*map(len, means.values())])
            wv._store.replace(wv._store.trainable().assigned(np.array([*means]), started))

    def estimate_memory(self, vocab_size: int | None = None, report: Any = None) -> dict[str, int]:
        """Estimate the bytes of each part. After a run, that includes the n-grams and the plain word vectors."""
        ngrams = self._weights.estimated_bytes(self.wv.ngrams._store, len(self.wv.ngrams), 0)
        plain = self._unmixed._store.rows.n_bytes if self._unmixed else 0
        return super().estimate_memory(vocab_size, dict(report or {}, vectors_ngrams=ngrams, vectors_vocab=plain))

    def _new_vectors(self, width: int) -> SDFastTextKeyedVectors:
        return SDFastTextKeyedVectors(width, self.min_n, self.max_n, self.bucket)

    def _adopt_vectors(self) -> None:
        super()._adopt_vectors()
        if not self.wv._ngrams_follow:
            self.wv.ngrams._check_keys(complete=True)
            self.wv.adjust_vectors()

    def _forget_training(self) -> None:
        super()._forget_training()
        self.wv._start_ngrams(SDKeyedVectors(self.wv.vector_size), self.wv.min_n, self.wv.max_n, self.wv.bucket)
        self._unmixed, self.wv._ngrams_follow = None, False

    def _plain_vectors(self) -> SDKeyedVectors:
        self._adopt_vectors()
        wv, plain = self.wv, self._unmixed
        if plain is not None and plain.index_to_key == wv.index_to_key and wv._store.from_noise.all():
            return plain
        return SDKeyedVectors._from_contents(SDKeyedVectors._contents(wv)._replace(rows=unmixed.unmixed_rows(self)))

    def _around_run(self) -> AbstractContextManager[None]:
        return unmixed.in_training(self)


take_over_facebook_writer(SDFastText)
