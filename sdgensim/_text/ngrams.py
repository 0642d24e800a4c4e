"""The character n-grams of words: which are worth a row, and which rows spell each word."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from .reader import TokenIndex

LEAST_WORDS = 3  # an n-gram that fewer words share adds little to their own rows
SMALL_TABLE = 30_000  # rows, which cost so little that rarer n-grams fill them up
WORDS_AT_ONCE = 1000


class NgramIndex(NamedTuple):
    """Word i has the n-grams `ngrams[starts[i] : starts[i + 1]]`."""

    starts: np.ndarray
    ngrams: np.ndarray


def ngrams_of(word: Any, sizes: range) -> list[str]:
    """Each once, with < and > for the word's ends, as in fastText. A key that is no string has none."""
    if not isinstance(word, str):
        return []
    marked = f"<{word}>"
    found = [marked[at : at + n] if n > 1 else word[at : at + 1] for n in sizes for at in range(len(marked) - n + 1)]
    return list(dict.fromkeys(filter(None, found)))


def worth_adding(words: Sequence[Any], sizes: range, known: Collection[str], most: int) -> dict[str, int]:
    """The n-grams that bring `known` up to `most` at most, with the words that each is in; the commonest first."""
    numbering = TokenIndex({})
    for word in words:
        numbering.count(ngrams_of(word, sizes))
    ngrams, counts = list(numbering.numbers), numbering.counted()
    order = (place for place in np.argsort(np.negative(counts), kind="stable").tolist() if ngrams[place] not in known)
    added = {}
    for size, place in zip(range(len(known), most), order, strict=False):
        if counts[place] < LEAST_WORDS and size >= SMALL_TABLE:
            break
        added[ngrams[place]] = counts[place]
    return added


def spelling_of(words: Sequence[Any], sizes: range, numbers: dict[str, int]) -> NgramIndex:
    numbering, each = TokenIndex(numbers), (ngrams_of(word, sizes) for word in words)
    batches: Iterator[list[list[str]]] = iter(lambda: list(islice(each, WORDS_AT_ONCE)), [])
    encoded = np.concatenate([np.zeros(0, np.int32), *map(numbering.encode, batches)])
    ends = np.flatnonzero(encoded < 0)
    return NgramIndex(np.append(0, ends - np.arange(len(ends))).astype(np.int64), encoded[encoded >= 0])
