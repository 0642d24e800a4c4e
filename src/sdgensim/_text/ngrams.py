"""The character n-grams of words: which are worth a vector, and which of those each word has."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from .._base.limits import MAX_TOKEN_BYTES
from .._base.settings import check
from .reader import TokenIndex

WORDS_AT_ONCE = 1000


def sizes_between(min_n: int, max_n: int, bucket: int) -> range:
    check(min_n=min_n, max_n=max_n, bucket=bucket)
    return range(max(int(min_n), 1), int(max_n) + 1) if bucket else range(0)


def each_ngram(word: Any, sizes: range) -> Iterator[str]:
    """A word's n-grams, with < and > for its ends, as in fastText. A key that is no string has none."""
    marked = f"<{word}>" if isinstance(word, str) else ""
    if sizes and len(marked) > MAX_TOKEN_BYTES + 2:
        raise ValueError(
            f"the token {word[:20]!r}... has over {MAX_TOKEN_BYTES:,} characters; split it, or leave it out"
        )
    return (marked[at : at + n] for n in sizes for at in range(n == 1, len(marked) - n + (n > 1)))


def ngrams_of(word: Any, sizes: range) -> list[str]:
    return list(dict.fromkeys(each_ngram(word, sizes)))


def common_ngrams(
    words: Sequence[Any], sizes: range, most: int, min_words: int, least: int
) -> tuple[list[str], np.ndarray, Any]:
    """At most `most` n-grams, the commonest first, how many words have each, and a matrix as from `index_ngrams`.

    Those in fewer than `min_words` are taken only until there are `least`.
    """
    index, encoded = TokenIndex({}), []
    for batch in _batches(words, sizes):
        for ngrams in batch:
            index.count(ngrams)
        encoded.append(index.encode(batch))
    keys, members = list(index.numbers), _matrix(encoded, len(index.numbers))
    counts = np.bincount(members.indices, minlength=len(keys))
    order = np.argsort(-counts, kind="stable")[: min(most, max(np.count_nonzero(counts >= min_words), least))]
    return [keys[place] for place in order.tolist()], counts[order], members[:, order]


def index_ngrams(words: Sequence[Any], sizes: range, numbers: dict[str, int]) -> Any:
    """A sparse matrix with a row for each word, and a 1 at the number of each of its n-grams."""
    return _matrix(map(TokenIndex(numbers).encode, _batches(words, sizes)), max(numbers.values(), default=-1) + 1)


def _batches(words: Sequence[Any], sizes: range) -> Iterator[list[list[str]]]:
    each = (ngrams_of(word, sizes) for word in words)
    return iter(lambda: list(islice(each, WORDS_AT_ONCE)), [])


def _matrix(batches: Iterable[np.ndarray], n_columns: int) -> Any:
    encoded = np.concatenate([np.zeros(0, np.int32), *batches])
    ends, columns = np.flatnonzero(encoded < 0), encoded[encoded >= 0]
    starts = np.append(0, ends - np.arange(len(ends)))
    return sparse.csr_matrix((np.ones(len(columns), np.float32), columns, starts), (len(ends), n_columns))
