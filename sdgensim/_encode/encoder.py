"""From texts to their vectors."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from .._base.frequencies import word_shares
from .._kernels.pooling import add_terms, rows_of_tokens
from .._store.ragged import RaggedRows, kernel_rows
from .._store.rows import BATCH_FLOATS
from .._store.view import View, resized
from .._text.corpus import check_key_types, checked_texts
from .._text.raw import normalised
from .lexicon import Lexicon, Memo
from .pooling import Pooling, factors_for

BATCH_TEXTS, BATCH_TOKENS = 1 << 13, 1 << 20  # whichever comes first
CHARACTERS_PER_TOKEN = 6  # it only sizes batches

UnknownVector = Callable[[str], np.ndarray | None]  # of a word that is no key, if it has one


class TextEncoder:
    """What `encode` works out from one state of the vectors, their keys and their counts."""

    def __init__(
        self,
        view: View,
        keys: Sequence[Any],
        numbers: dict[Any, int],
        counts: np.ndarray,
        used_width: int,
        is_copy: bool,
    ) -> None:
        """`is_copy` says that later writes leave the view as it is."""
        if not numbers:
            raise ValueError("there are no vectors to encode texts with; train or load some first")
        self.view, self.counts, self.n_keys, self.is_copy = view, np.array(counts), len(numbers), is_copy
        self.pooling, self.lexicon = (
            Pooling.fit(View(view.rows, used_width), word_shares(keys, counts)),
            Lexicon(numbers),
        )
        self.reader = kernel_rows(view.rows).reader

    def is_current(self, view: View, numbers: dict[Any, int], counts: np.ndarray) -> bool:
        same_keys = self.lexicon.keys is numbers and self.n_keys == len(numbers)
        same_counts = np.array_equal(self.counts, counts, equal_nan=True)
        return same_keys and same_counts and (view is self.view or (self.is_copy and view.equals(self.view)))

    def encode(self, texts: Any, unknown_vector: UnknownVector) -> np.ndarray:
        checked = checked_texts(texts)
        if not isinstance(texts, Sequence):  # a generator may fill the same list again
            checked = (text[:] for text in checked)
        result, n_texts, empty, hint = bytearray(), 0, [], ""  # a bytearray grows in place
        for batch in _batches(checked):
            matrix = self._encode_batch(batch, unknown_vector)
            if len(places := np.flatnonzero(~matrix.any(axis=1))):
                hint = hint or self.lexicon.hint_for(batch[places[0]])
                empty += (n_texts + places).tolist()
            for part in np.array_split(matrix, len(matrix) * self.view.width // BATCH_FLOATS + 1):
                result += np.pad(part, [(0, 0), (0, self.view.width - matrix.shape[1])]).ravel().data
            n_texts += len(batch)
        if empty:
            warnings.warn(
                f"{len(empty):,} of {n_texts:,} texts have no known word, and get vectors of zeros; "
                f"the first is number {empty[0]}, counting from 0{hint}",
                stacklevel=3,
            )
        return np.frombuffer(result, np.float32).reshape(n_texts, self.view.width)

    def _encode_batch(self, texts: list[Any], unknown_vector: UnknownVector) -> np.ndarray:
        lexicon, n_rows, width = self.lexicon, len(self.view.rows), len(self.pooling.mean)
        unknown: list[np.ndarray] = []  # their rows follow the real ones

        @Memo
        def for_unknown(word: str) -> tuple[int, ...]:
            if (vector := unknown_vector(word)) is None:
                return ()
            unknown.append(resized(vector, width))
            return (n_rows + len(unknown) - 1,)

        @Memo
        def for_word(word: Any) -> tuple[int, ...]:
            if (key := lexicon.find(word)) is not None:
                return (lexicon.keys[key],)
            return for_unknown[word if lexicon.has_capitals else normalised(word)] if isinstance(word, str) else ()

        @Memo
        def for_token(token: Any) -> tuple[int, ...]:
            check_key_types([token], lexicon.keys)
            return for_word[token]

        for_piece = Memo(lambda piece: tuple(chain(*map(for_word.__getitem__, lexicon.words_in(piece)))))
        # Without phrases, most of what stands between two spaces is a key as it is.
        split = lexicon.tokenizer() if lexicon.phrase_sizes else str.split
        token_lists = [split(text) if isinstance(text, str) else text for text in texts]
        fallbacks = [for_piece if isinstance(text, str) else for_token for text in texts]
        rows, ends = rows_of_tokens(token_lists, lexicon.keys, fallbacks)
        sums = np.zeros((len(texts), width + 1), np.float32)
        add_terms(self.reader, self.pooling.factors, rows, ends, sums)
        if unknown:  # each weighs as much as the rarest word
            means = RaggedRows.from_matrix(np.array(unknown))
            factors = factors_for(means, np.full(len(means), self.pooling.factors[:, 1].max()))
            add_terms(means.reader, factors, rows - np.int32(n_rows), ends, sums)
        return self.pooling.finish(sums)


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
