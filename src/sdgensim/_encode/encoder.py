"""From texts to their vectors."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from .._base.frequencies import word_shares
from .._base.memo import Memo
from .._kernels.pooling import add_spellings, add_terms, rows_of_tokens
from .._store.ragged import RaggedRows, kernel_rows
from .._store.rows import BATCH_FLOATS
from .._store.view import View, resized
from .._text.corpus import check_key_types, checked_texts
from .._text.tokenization import Tokenization
from .._text.tokenized import batches
from .lexicon import Lexicon, hint_for
from .pooling import Pooling, factors_for, with_spellings

BATCH_TOKENS, TOKENS_PER_VECTOR = 1 << 20, 256  # the sums of a text take about as much memory as so many tokens
FREQUENCIES = "count", "idf"  # the attributes of keys that weigh them
CHARACTERS_PER_TOKEN = 6  # it only sizes batches

UnknownVector = Callable[[str], np.ndarray | None]  # of a word that is no key, if it has one


class TextEncoder:
    """What `encode` works out from one state of the vectors, their keys and their counts."""

    def __init__(
        self,
        view: View,
        keys: Sequence[Any],
        numbers: dict[Any, int],
        attributes: Mapping[str, np.ndarray],
        used_width: int,
        is_copy: bool,
        tokenization: Tokenization,
    ) -> None:
        """Prepare to encode with these vectors. `is_copy` says that later writes leave the view as it is."""
        if not numbers:
            raise ValueError("there are no vectors to encode texts with; train or load some first")
        self.view, self.n_keys, self.is_copy = view, len(numbers), is_copy
        counts, idf = self.frequencies = [np.array(attributes.get(name, ())) for name in FREQUENCIES]
        self.keys, shares = list(keys), word_shares(keys, counts)
        self.pooling = Pooling.fit(View(view.rows, used_width), shares, np.resize(idf, len(keys)))
        self.lexicon = Lexicon(numbers, shares, tokenization)
        self.reader = kernel_rows(view.rows).reader

    def is_current(
        self, view: View, numbers: dict[Any, int], attributes: Mapping[str, np.ndarray], tokenization: Tokenization
    ) -> bool:
        lexicon = self.lexicon
        same_keys = lexicon.keys is numbers and self.n_keys == len(numbers) and lexicon.tokenization is tokenization
        same_counts = all(
            np.array_equal(own, attributes.get(name, ()), equal_nan=True)
            for name, own in zip(FREQUENCIES, self.frequencies, strict=True)
        )
        return same_keys and same_counts and (view is self.view or (self.is_copy and view.equals(self.view)))

    def encode(self, texts: Any, unknown_vector: UnknownVector, spelling_size: int) -> np.ndarray:
        checked, width = checked_texts(texts), self.view.width
        if not isinstance(texts, Sequence):  # a generator may fill the same list again
            checked = (text[:] for text in checked)
        result, n_texts, empty, hint = bytearray(), 0, [], ""  # a bytearray grows in place
        for batch in batches(checked, _size_of, BATCH_TOKENS):
            matrix, used = self._encode_batch(batch, unknown_vector, spelling_size), len(self.pooling.mean)
            if len(places := np.flatnonzero(~matrix[:, :used].any(axis=1))):
                hint = hint or hint_for(batch[places[0]], self.lexicon.tagged)
                empty += (n_texts + (places if hint else places[~matrix[places].any(axis=1)])).tolist()
            for part in np.array_split(matrix, len(matrix) * width // BATCH_FLOATS + 1):
                padding = np.zeros((len(part), width - used), np.float32)
                result += np.hstack([part[:, :used], padding, part[:, used:]]).ravel().data
            n_texts += len(batch)
        if empty:
            outcome = "only their spelling counts" if hint and spelling_size else "get vectors of zeros"
            warnings.warn(
                f"{len(empty):,} of {n_texts:,} texts have no known word, and {outcome}; "
                f"the first is number {empty[0]}, counting from 0{hint}",
                stacklevel=3,
            )
        return np.frombuffer(result, np.float32).reshape(n_texts, width + spelling_size)

    def _encode_batch(self, texts: list[Any], unknown_vector: UnknownVector, spelling_size: int) -> np.ndarray:
        rows, ends, unknown = self._rows_of(texts)
        factors, width = self.pooling.factors, len(self.pooling.mean)
        sums, rarest = np.zeros((len(texts), width + 1), np.float32), factors[:, 1].max()
        add_terms(self.reader, factors, rows, ends, sums)
        vectors = [unknown_vector(word) if isinstance(word, str) else None for word in unknown]
        if (found := np.array([vector is not None for vector in vectors])).any():  # each weighs as the rarest word
            matrix = np.array([np.zeros(width, "f4") if each is None else resized(each, width) for each in vectors])
            means, later_rows = RaggedRows.from_matrix(matrix), rows - np.int32(len(factors))
            add_terms(means.reader, factors_for(means, rarest * found), later_rows, ends, sums)
        if not spelling_size:
            return self.pooling.finish(sums)
        spellings = np.zeros((len(texts), spelling_size + 1), np.float32)
        add_spellings(self.keys, unknown, factors, rarest, rows, ends, spellings)
        return with_spellings(self.pooling.finish(sums), sums[:, -1], spellings)

    def _rows_of(self, texts: list[Any]) -> tuple[np.ndarray, np.ndarray, list[Any]]:
        """The result of `rows_of_tokens`, and the tokens that are no keys. Their numbers follow the last row's."""
        lexicon, unknown = self.lexicon, list[Any]()

        @Memo
        def for_unknown(token: Any) -> int:
            unknown.append(token)
            return len(self.keys) + len(unknown) - 1

        def rows_of_word(word: Any) -> list[int]:
            if (key := lexicon.find(word)) is not None:
                return [lexicon.keys[key], *chain.from_iterable(map(rows_of_word, lexicon.parts_of(key)))]
            if not isinstance(word, str):
                return [for_unknown[word]]
            if keys := lexicon.but_for_accents(word):
                return [lexicon.keys[key] for key in keys]
            return [for_unknown[word if lexicon.has_capitals else lexicon.rules.normalised(word)]]

        def rows_of(token: Any) -> tuple[int, ...]:
            is_whole = not isinstance(token, str) or lexicon.find(token) is not None or lexicon.but_for_accents(token)
            words = [token] if is_whole else filter(None, lexicon.stand_ins(token))
            return tuple(chain.from_iterable(map(rows_of_word, words)))

        @Memo
        def for_token(token: Any) -> tuple[int, ...]:
            check_key_types([token], lexicon.keys)
            return rows_of(token)

        for_piece = Memo(lambda piece: tuple(chain(*map(rows_of, filter(None, lexicon.words_in(piece))))))
        for_string, split = Memo(rows_of) if lexicon.tokenization.raw else for_piece, lexicon.splitter()
        token_lists = [split(text) if isinstance(text, str) else lexicon.joiner(text) for text in texts]
        fallbacks = [for_string if isinstance(text, str) else for_token for text in texts]
        return *rows_of_tokens(token_lists, lexicon.whole_keys, fallbacks), unknown


def _size_of(text: str | list[Any]) -> int:
    return TOKENS_PER_VECTOR + (len(text) // CHARACTERS_PER_TOKEN if isinstance(text, str) else len(text))
