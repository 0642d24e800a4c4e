"""The counts of words outside the vocabulary, kept from one update to the next.

They are two rows: the words' CRC-32 in rising order, and their counts. So they hold no text, and take 8 bytes a word.
In a full table, one word in 4,000 shares its checksum with another, which only lets it in early.
"""

import zlib
from collections.abc import Collection, Container, Mapping
from itertools import filterfalse, repeat
from typing import Any

import numpy as np

MOST_WORDS = 1 << 20  # past this the lowest counts go, and of equal ones the earliest


def remembered(earlier: np.ndarray | None, counts: Mapping[Any, float], known: Container[Any]) -> np.ndarray:
    """With those of `counts` that are not `known` added."""
    words = list(filterfalse(known.__contains__, counts))
    new = [_checksums(words), np.fromiter(map(counts.__getitem__, words), np.float64, len(words)).clip(0, 2**31)]
    checksums, tallies = new if earlier is None else np.hstack([earlier, new])
    distinct, places = np.unique(checksums, return_inverse=True)
    totals = np.bincount(places, tallies).clip(0, 2**31)
    if len(distinct) > MOST_WORDS:
        kept = np.sort(np.lexsort((np.isin(distinct, new[0]), totals))[-MOST_WORDS:])
        distinct, totals = distinct[kept], totals[kept]
    return np.array([distinct, totals], np.uint32)


def recalled(table: np.ndarray | None, words: Collection[Any]) -> list[int]:
    """Each word's count so far."""
    if table is None or not table.size:
        return [0] * len(words)
    places = np.searchsorted(table[0], checksums := _checksums(words)).clip(0, table.shape[1] - 1)
    return np.where(table[0, places] == checksums, table[1, places], 0).tolist()


def _checksums(words: Collection[Any]) -> np.ndarray:
    encoded = map(str.encode, map(str, words), repeat("utf-8"), repeat("surrogatepass"))
    return np.fromiter(map(zlib.crc32, encoded), np.uint32, len(words))
