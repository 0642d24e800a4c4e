"""The character n-grams of words: which are worth a row, and which rows each word has."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from .._base.limits import MAX_TOKEN_BYTES
from .reader import TokenIndex

WORDS_AT_ONCE = 1000


class NgramIndex(NamedTuple):
    """Word i has the n-grams `ngrams[starts[i] : starts[i + 1]]`."""

    starts: np.ndarray
    ngrams: np.ndarray
    n_rows: int  # that the n-grams need

    def without(self, words: np.ndarray) -> "NgramIndex":
        """With no n-grams for the words of a mask."""
        sizes = np.diff(self.starts)
        return NgramIndex(np.append(0, np.cumsum(sizes * ~words)), self.ngrams[np.repeat(~words, sizes)], self.n_rows)


def each_ngram(word: Any, sizes: range) -> Iterator[str]:
    """With < and > for the word's ends, as in fastText. A key that is no string has none."""
    marked = f"<{word}>" if isinstance(word, str) else ""
    if sizes and len(marked) > MAX_TOKEN_BYTES + 2:
        raise ValueError(f"the token {word[:20]!r}... has over {MAX_TOKEN_BYTES:,} characters; cut it, or leave it out")
    return (marked[at : at + n] for n in sizes for at in range(n == 1, len(marked) - n + (n > 1)))


def ngrams_of(word: Any, sizes: range) -> list[str]:
    return list(dict.fromkeys(each_ngram(word, sizes)))


def worth_adding(
    words: Sequence[Any], sizes: range, known: Collection[str], most: int, min_words: int, least: int
) -> dict[str, int]:
    """New n-grams with the number of words that have each, the commonest first, until there are `most` in all.

    Those in fewer than `min_words` are taken only until there are `least`.
    """
    index = TokenIndex({})
    for word in words:
        index.count(ngrams_of(word, sizes))
    ngrams, counts = list(index.numbers), index.counted()
    order = (place for place in np.argsort(np.negative(counts), kind="stable").tolist() if ngrams[place] not in known)
    added = {}
    for size, place in zip(range(len(known), most), order, strict=False):
        if counts[place] < min_words and size >= least:
            break
        added[ngrams[place]] = counts[place]
    return added


def index_ngrams(words: Sequence[Any], sizes: range, numbers: dict[str, int]) -> NgramIndex:
    index, each = TokenIndex(numbers), (ngrams_of(word, sizes) for word in words)
    batches: Iterator[list[list[str]]] = iter(lambda: list(islice(each, WORDS_AT_ONCE)), [])
    encoded = np.concatenate([np.zeros(0, np.int32), *map(index.encode, batches)])
    ends, n_rows = np.flatnonzero(encoded < 0), max(len(numbers), encoded.max(initial=-1) + 1)
    return NgramIndex(np.append(0, ends - np.arange(len(ends))).astype(np.int64), encoded[encoded >= 0], n_rows)
