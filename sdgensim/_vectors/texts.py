"""Vectors for whole texts."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from .._analysis.pooling import Pooling, factors_for
from .._base.types import FilePath
from .._formats import model2vec
from .._kernels.pooling import add_terms, rows_of_tokens
from .._store.ragged import RaggedRows, kernel_rows
from .._store.view import View, resized
from .._text.corpus import check_key_types, checked_texts
from .._text.lexicon import Lexicon, Memo
from .._text.raw import normalised
from .keys import check_keys
from .subwords import known_ngrams, unknown_vector, warn_of_lost_ngrams

if TYPE_CHECKING:
    from ..keyedvectors import SDKeyedVectors

BATCH_TEXTS, BATCH_TOKENS = 1 << 13, 1 << 20  # whichever comes first
CHARACTERS_PER_TOKEN = 6  # it only sizes batches


class TextEncoder:
    """What `encode` works out from one state of the vectors, their keys and their counts."""

    def __init__(self, wv: SDKeyedVectors, view: View) -> None:
        check_keys(wv, complete=True)
        if not wv.key_to_index:
            raise ValueError("there are no vectors to encode texts with; train or load some first")
        self.view, self.counts, self.n_keys = view, np.array(wv.expandos.get("count", ())), len(wv.key_to_index)
        self.pooling, self.lexicon = Pooling.fit(view, self.counts), Lexicon(wv.key_to_index)
        self.has_copy = view is not wv.row_store.view  # which later writes leave as it is
        self.reader = kernel_rows(view.rows).reader

    def serves(self, wv: SDKeyedVectors, view: View) -> bool:
        same_keys = self.lexicon.keys is wv.key_to_index and self.n_keys == len(wv.key_to_index)
        same_counts = np.array_equal(self.counts, wv.expandos.get("count", ()), equal_nan=True)
        return same_keys and same_counts and (view is self.view or (self.has_copy and view.equals(self.view)))

    def encode(self, wv: Any, texts: list[Any]) -> np.ndarray:
        unknown: dict[str, int] = {}  # the words that have only their n-grams; their rows follow the real ones
        for_word = Memo(partial(self._rows_of, wv, unknown))
        for_piece = Memo(lambda piece: tuple(chain(*map(for_word.__getitem__, self.lexicon.words_in(piece)))))

        @Memo
        def for_token(token: Any) -> tuple[int, ...]:
            check_key_types([token], wv.key_to_index)
            return for_word[token]

        # Without phrases, most of what stands between two spaces is a key as it is.
        split = self.lexicon.tokenizer() if self.lexicon.phrase_sizes else str.split
        token_lists = [split(text) if isinstance(text, str) else text for text in texts]
        fallbacks = [for_piece if isinstance(text, str) else for_token for text in texts]
        rows, ends = rows_of_tokens(token_lists, wv.key_to_index, fallbacks)
        sums = np.zeros((len(texts), self.view.width + 1), np.float32)
        add_terms(self.reader, self.pooling.factors, rows, ends, sums)
        if unknown:  # each weighs as much as the rarest word
            means = RaggedRows.from_matrix(
                np.array([resized(unknown_vector(wv, each), self.view.width) for each in unknown])
            )
            factors = factors_for(means, np.full(len(means), self.pooling.factors[:, 1].max()))
            add_terms(means.reader, factors, rows - np.int32(len(wv)), ends, sums)
        return self.pooling.finish(sums)

    def _rows_of(self, wv: Any, unknown: dict[str, int], token: Any) -> tuple[int, ...]:
        if (key := self.lexicon.find(token)) is not None:
            return (wv.key_to_index[key],)
        if not (getattr(wv, "bucket", 0) and isinstance(token, str)):
            return ()
        word = token if self.lexicon.has_capitals else normalised(token)
        return (unknown.setdefault(word, len(wv) + len(unknown)),) if len(known_ngrams(wv, word)) else ()


def text_encoder(wv: SDKeyedVectors) -> TextEncoder:
    wv.row_store.view_for_search()  # which packs a matrix that the user has let go
    view, encoder = wv.row_store.consistent_view(), wv.text_cache
    if encoder is None or not encoder.serves(wv, view):
        encoder = wv.text_cache = TextEncoder(wv, view)
    return encoder


def encode(self: SDKeyedVectors, texts: Iterable[str | Iterable[Any]]) -> np.ndarray:
    """A vector for each text, to compare, search or classify them.

    It is the sum of the words' vectors, with more weight on rare words, centred and whitened. It depends only on
    the text and these vectors. Compare it with other results of `encode`, and not with word vectors.

    Parameters
    ----------
    texts : iterable of str, or of lists of keys
        A list, a generator or a column. Strings are cut into the words and phrases that the vectors have.

    Returns
    -------
    numpy.ndarray of float32, of shape (number of texts, vector_size)
        Rows of length 1, so their inner products are cosines. A text with no known word gets zeros, and one warning
        says how many there were.

    Examples
    --------
    >>> first, second = wv.encode(["Police arrested two men.", "A man was held by officers."])
    >>> round(float(first @ first), 3), bool(first @ second > 0)
    (1.0, True)
    """
    checked, encoder = checked_texts(texts), text_encoder(self)
    if not isinstance(texts, Sequence):  # a generator may fill the same list again
        checked = (text[:] for text in checked)
    result, n_texts, empty = bytearray(), 0, []  # a bytearray grows in place
    for batch in _batches(checked):
        matrix = encoder.encode(self, batch)
        empty += (n_texts + np.flatnonzero(~matrix.any(axis=1))).tolist()
        result += matrix.ravel().data
        n_texts += len(batch)
    if empty:
        warnings.warn(
            f"{len(empty):,} of {n_texts:,} texts have no known word, and get vectors of zeros; "
            f"the first is number {empty[0]}, counting from 0",
            stacklevel=2,
        )
    return np.frombuffer(result, np.float32).reshape(n_texts, encoder.view.width)


def save_model2vec(self: SDKeyedVectors, folder: FilePath) -> None:
    """Write a folder that model2vec and sentence-transformers load, and that gives the vectors of `encode`.

    There a word that a text has n times counts n times, and not 1 + log n. docs/texts.md lists the other differences.

    Parameters
    ----------
    folder : str or os.PathLike
        It is made if need be.
    """
    encoder = text_encoder(self)
    warn_of_lost_ngrams(self, "model2vec")
    model2vec.write(folder, encoder.lexicon, encoder.pooling.whitened_terms(encoder.view.rows))


def _batches(texts: Iterator[Any]) -> Iterator[list[Any]]:
    batch, n_tokens = [], 0
    for text in texts:
        batch.append(text)
        n_tokens += len(text) // CHARACTERS_PER_TOKEN if isinstance(text, str) else len(text)
        if len(batch) == BATCH_TEXTS or n_tokens >= BATCH_TOKENS:
            yield batch
            batch, n_tokens = [], 0
    if batch:
        yield batch
