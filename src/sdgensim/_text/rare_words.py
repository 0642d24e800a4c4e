"""The counts of words outside the vocabulary, kept from one update to the next in a count-min sketch of one row.

A word's cell is its CRC-32 modulo the size. Cells start with geometric noise, so any value is at most 1 / `NOISE`
times as likely if a word was seen once as if it was not, and the sketch can confirm no such word. The price is that
some words are counted a little too high, and enter the vocabulary early.
"""

import hashlib
import zlib
from collections.abc import Collection, Container, Mapping
from itertools import compress, repeat
from typing import Any

import numpy as np

NOISE = 0.2  # the chance that a cell starts above 0, and then that it starts above each further count
CELLS_A_WORD, FEWEST_CELLS, MOST_CELLS = 8, 1 << 12, 1 << 23
FULL = 0.4  # the share of cells in use from which too many words would enter early


def remembered(earlier: np.ndarray | None, counts: Mapping[Any, float], known: Container[Any]) -> np.ndarray | None:
    """With those of `counts` that are not `known` added."""
    is_rare = ~np.fromiter(map(known.__contains__, counts), bool, len(counts))
    words = list(compress(counts, is_rare.tolist()))
    return added(earlier, _checksums(words), np.fromiter(counts.values(), np.float64, len(counts))[is_rare])


def added(earlier: np.ndarray | None, checksums: np.ndarray, counts: np.ndarray) -> np.ndarray | None:
    if not len(counts):
        return earlier
    if len(counts) > (most := MOST_CELLS // CELLS_A_WORD):
        highest = np.argpartition(counts, -most)[-most:]
        checksums, counts = checksums[highest], counts[highest]
    size = max(1 << (2 * CELLS_A_WORD * len(counts) - 1).bit_length(), FEWEST_CELLS)
    if earlier is None:
        sketch = _noise(min(size, MOST_CELLS), checksums)
    elif len(earlier) < CELLS_A_WORD * len(counts) or np.count_nonzero(earlier) > FULL * len(earlier):
        # Copies of the sketch keep each word in its cell. Every count falls by one, which makes room for new noise.
        size = min(max(size, 4 * len(earlier)), MOST_CELLS)
        sketch = np.resize(np.maximum(earlier, 1) - 1, size).astype(np.uint32) + _noise(size, checksums)
    else:
        sketch = earlier
    cells, totals = checksums % len(sketch), counts.clip(0, 2**31).astype(np.uint32)
    totals = np.minimum(totals + sketch[cells].astype(np.uint64), 2**31)
    sketch = sketch.astype(np.min_scalar_type(max(totals.max(), sketch.max())))
    np.maximum.at(sketch, cells, totals.astype(sketch.dtype))  # words that share a cell need only the higher count
    return sketch


def recalled(sketch: np.ndarray | None, words: Collection[Any]) -> list[int]:
    """Each word's count so far, or somewhat more."""
    return [0] * len(words) if sketch is None else sketch[_checksums(words) % len(sketch)].tolist()


def _noise(size: int, checksums: np.ndarray) -> np.ndarray:
    """Seeded by the cells of all the words, so that a run repeats, but a reader cannot take the noise away."""
    seed = hashlib.sha256(np.sort(checksums % size).tobytes()).digest()
    draws = np.frombuffer(np.random.default_rng(list(seed)).bytes(size), np.uint8)
    return np.floor(np.log((np.arange(256) + 0.5) / 256) / np.log(NOISE)).astype(np.uint8)[draws]


def _checksums(words: Collection[Any]) -> np.ndarray:
    encoded = map(str.encode, map(str, words), repeat("utf-8"), repeat("surrogatepass"))
    return np.fromiter(map(zlib.crc32, encoded), np.uint32, len(words))
