"""Vectors for a file of a given size, and what that costs in neighbours."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._analysis.pooling import word_shares
from .._analysis.shrinking import ERRORS, N_SCALES, Shrinker, Table
from .._base.settings import check
from .._formats import vectors as vector_files
from .._formats.vectors import Contents
from .._store.coded import CodedRows, byte_counts
from .copies import falling_counts

if TYPE_CHECKING:
    from ..keyedvectors import SDKeyedVectors

# Tuned on gensim's CBOW, our skip-gram and Facebook's fastText, for the score and for neighbours.
WORD_POWER = 0.65  # a word weighs its count to this power if there is no room, and all weigh alike if 4 bits fit whole
NGRAM_SHARE = 0.3  # all n-grams together weigh this much beside all words
HEADER_BYTES = 900  # for each table, at most


def most_frequent(contents: Contents, n_words: int) -> Contents:
    shares = word_shares(contents.counts, len(contents.keys))
    return _selected(contents, np.sort(np.argsort(-shares, kind="stable")[:n_words]))


def shrunk(contents: Contents, budget: float) -> Contents:
    """A plain copy, if they fit as they are."""
    parts = [contents, *([contents.subwords.ngrams] if contents.subwords else [])]
    key_bytes = [vector_files.key_bytes(part.keys, part.counts) for part in parts]
    if sum(key_bytes) + sum(map(_bytes_as_stored, parts)) <= budget:
        return contents.packed()
    if not contents.rows.longest:
        raise ValueError("these vectors have no entries, so nothing can make their file smaller")
    parts = [part for part in parts if part.rows.longest]
    # Rows of many lengths are in order already, and a rotation would lengthen the short ones.
    rotate = not contents.in_order or np.ptp(contents.rows.lengths) == 0
    shrinker = Shrinker(_tables(parts, budget), contents.width, rotate)

    def size_of(lengths: list[np.ndarray], bits: int) -> int:
        """But for the lengths themselves. A part of the n-grams' keys is taken to compress as all do."""
        n_rows = [len(lengths[0]), *(int(np.count_nonzero(each)) for each in lengths[1:])]
        shares = (size * count / len(part.keys) for size, count, part in zip(key_bytes, n_rows, parts, strict=False))
        return round(sum(shares)) + sum(map(_coded_bytes, lengths, n_rows, [bits] * len(parts)))

    def chosen(lengths: list[np.ndarray]) -> list[Contents]:
        return [
            contents,
            *(_selected(part, np.flatnonzero(each)) for part, each in zip(parts[1:], lengths[1:], strict=True)),
        ]

    def exact_size(lengths: list[np.ndarray], bits: int) -> int:
        stored = [lengths[0], *(each[each > 0] for each in lengths[1:])]
        keys = key_bytes[0] + sum(vector_files.key_bytes(part.keys, part.counts) for part in chosen(lengths)[1:])
        return keys + sum(_coded_bytes(each, len(each), bits) + vector_files.length_bytes(each) for each in stored)

    shortest = min(ERRORS), shrinker.lengths(min(ERRORS), price=1e9)
    if (least := exact_size(shortest[1], shortest[0])) > budget:
        raise ValueError(
            f"{len(contents.keys):,} words need at least {math.ceil(least / 1e3) / 1e3:g} MB, and would be poor at "
            "that size; allow more, or keep only the most frequent with `words`"
        )
    allowed = 0.998 * budget
    while True:
        bits, lengths = shrinker.best_within(allowed, size_of) or shortest
        if (excess := exact_size(lengths, bits) - budget) <= 0:
            break
        allowed -= excess + 0.002 * budget
    width = max(int(each.max()) for each in lengths)
    words, *ngrams = (
        part._replace(rows=shrinker.coded(number, lengths[number], bits), width=width, in_order=True)
        for number, part in enumerate(chosen(lengths))
    )
    if ngrams and not ngrams[0].keys:
        warnings.warn("at this size there is no room for n-grams, so unknown words get no vectors", stacklevel=3)
    return words._replace(
        subwords=contents.subwords._replace(ngrams=ngrams[0]) if contents.subwords and ngrams else None
    )


def _tables(parts: list[Contents], budget: float) -> list[Table]:
    room = min(budget / (len(parts[0].keys) * parts[0].width / 2), 1)
    words = word_shares(parts[0].counts, len(parts[0].keys)) ** (WORD_POWER * (1 - room))
    tables = [Table(parts[0].rows, words / words.sum())]
    for part in parts[1:]:  # an n-gram adds to a mean, so its norm counts
        weights = word_shares(part.counts, len(part.keys)) * (part.rows.squares() + 1e-30)
        tables.append(
            Table(part.rows.select(limit=parts[0].width), NGRAM_SHARE * weights / weights.sum(), optional=True)
        )
    return tables


def _selected(contents: Contents, rows: np.ndarray) -> Contents:
    keys, counts = [contents.keys[row] for row in rows.tolist()], contents.counts
    if counts is not None:
        counts = falling_counts(len(rows)) if np.array_equal(counts, falling_counts(len(counts))) else counts[rows]
    return contents._replace(keys=keys, rows=contents.rows.select(rows), counts=counts)


def _coded_bytes(lengths: np.ndarray, n_rows: int, bits: int) -> int:
    scales = min(4 * n_rows, n_rows + 4 * N_SCALES) + 4 * min(n_rows, N_SCALES // 3)
    return HEADER_BYTES + int(byte_counts(lengths, bits).sum()) + scales + 8 * int(lengths.max(initial=0))


def _bytes_as_stored(contents: Contents) -> int:
    rows = contents.rows
    size = HEADER_BYTES + vector_files.length_bytes(rows.lengths)
    if isinstance(rows, CodedRows):
        return size + int(byte_counts(rows.lengths, rows.book.bits).sum()) + 4 * len(rows) + 8 * len(rows.book.steps)
    return size + rows.dtype.itemsize * int(rows.lengths.sum(dtype=np.int64))


def neighbour_overlap(
    self: SDKeyedVectors, other: Any, keys: Iterable[Any] | None = None, topn: int = 10
) -> np.ndarray:
    """For each key, the share of its nearest neighbours here that are also its nearest in other vectors.

    The two may differ in width, rotation and vocabulary. Neighbours are sought among the keys that both have.

    Parameters
    ----------
    other : KeyedVectors
        Ours or gensim's.
    keys : list of keys, optional
        By default all of `index_to_key`, which takes time in proportion to the square of their number.
    topn : int
        How many neighbours to compare.

    Returns
    -------
    numpy.ndarray
        A share from 0 to 1 for each key, and 0 for one that `other` lacks.

    Examples
    --------
    >>> bool(wv.neighbour_overlap(wv.quantize(bits=8)).mean() > 0.9)
    True
    """
    check(topn=topn)
    other = getattr(other, "wv", other)
    other = other if hasattr(other, "row_store") else self.from_keyedvectors(other)
    keys = list(self.index_to_key if keys is None else [keys] if isinstance(keys, str) else keys)
    if unknown := [key for key in keys if key not in self.key_to_index]:
        raise KeyError(f"Key '{unknown[0]}' not present")
    rows_here, shared = np.arange(len(other)), None
    if other.index_to_key != self.index_to_key:
        rows_here = np.array([self.key_to_index.get(key, -1) for key in other.index_to_key], np.intp)
        shared = [self.index_to_key[row] for row in rows_here[rows_here >= 0].tolist()]
    places, overlap = [place for place, key in enumerate(keys) if key in other.key_to_index], np.zeros(len(keys))
    if places:
        here, there = (each.nearest([keys[at] for at in places], topn, candidates=shared)[0] for each in (self, other))
        both = np.sort(np.hstack([here, rows_here[there]]), axis=1)
        overlap[places] = (both[:, 1:] == both[:, :-1]).sum(axis=1) / here.shape[1] if here.size else 1
    return overlap
