"""Vectors for a file of a given size."""

import math
import warnings
from collections.abc import Sequence

import numpy as np

from .._formats import vectors as vector_files
from .._store.coded import CodedRows
from .._store.contents import Contents
from .allocation import Allocation, allocate, word_weights
from .coding import N_SCALES, Table, axes_of

NGRAM_SHARE = 0.3  # all n-grams together weigh this much beside all words; tuned on Facebook's fastText
HEADER_BYTES, BOOK_BYTES = 900, 250  # for each table and for each of its codebooks, at most


def shrunk(contents: Contents, budget: float) -> Contents:
    """Shrink the vectors to a file of `budget` bytes. If they fit already, the result is a plain copy."""
    parts = [contents, *([contents.subwords.ngrams] if contents.subwords else [])]
    key_bytes = [vector_files.key_bytes(part) for part in parts]
    if sum(key_bytes) + sum(map(_bytes_as_stored, parts)) <= budget:
        return contents.packed()
    if not contents.rows.longest:
        raise ValueError("these vectors have no entries, so nothing can make their file smaller")
    parts = [part for part in parts if part.rows.longest]
    tables = _tables(parts, budget)
    allocators = [table.allocator for table in tables]

    def size_of(plan: Sequence[Allocation]) -> float:
        """The file's size without the lengths and bits themselves.

        A part of the n-grams' keys is taken to compress as all do.
        """
        n_rows = [len(table.kept(each.lengths)) for table, each in zip(tables, plan, strict=True)]
        keys = sum(size * count / len(part.keys) for size, count, part in zip(key_bytes, n_rows, parts, strict=False))
        return keys + sum(map(_coded_bytes, plan, n_rows))

    def chosen(plan: Sequence[Allocation]) -> list[Contents]:
        ngrams = zip(parts[1:], plan[1:], strict=True)
        return [contents, *(part.selected(np.flatnonzero(each.lengths)) for part, each in ngrams)]

    def exact_size(plan: Sequence[Allocation]) -> int:
        size = key_bytes[0] + sum(vector_files.key_bytes(part) for part in chosen(plan)[1:])
        for table, each in zip(tables, plan, strict=True):
            kept = table.kept(each.lengths)
            size += _coded_bytes(each, len(kept)) + vector_files.layout_bytes(each.lengths[kept], each.bits[kept])
        return size

    if (least := exact_size([each.at(price=1e9) for each in allocators])) > budget:
        raise ValueError(
            f"{len(contents.keys):,} words need at least {math.ceil(least / 1e3) / 1e3:g} MB, and would be poor at "
            "that size; allow more, or keep only the most frequent with `words`"
        )
    allowed = 0.998 * budget
    while (excess := exact_size(plan := allocate(allocators, allowed, size_of)) - budget) > 0:
        allowed -= excess + 0.002 * budget
    width = max(int(each.lengths.max()) for each in plan)
    words, *ngrams = (
        part._replace(rows=table.coded(each), width=width, in_order=True)
        for part, table, each in zip(chosen(plan), tables, plan, strict=True)
    )
    if ngrams and not ngrams[0].keys:
        warnings.warn("at this size there is no room for n-grams, so unknown words get no vectors", stacklevel=3)
    return words._replace(
        subwords=contents.subwords._replace(ngrams=ngrams[0]) if contents.subwords and ngrams else None
    )


def _tables(parts: list[Contents], budget: float) -> list[Table]:
    words, width = parts[0], parts[0].used_width
    weights = word_weights(words.shares(), room=budget / (len(words.keys) * width / 2))  # at 4 bits
    # Rows of many lengths are in order already, and a rotation would lengthen the short ones.
    axes = None if words.in_order and np.ptp(words.rows.lengths) else axes_of(words.rows, weights, width)
    tables = [Table(words.rows, weights, width, axes, optional=False)]
    for part in parts[1:]:  # an n-gram adds to a mean, so its norm counts
        weights = part.shares() * (part.rows.squares() + 1e-30)
        weights *= NGRAM_SHARE / weights.sum()
        tables.append(Table(part.rows.select(limit=width), weights, width, axes, optional=True))
    return tables


def _coded_bytes(allocation: Allocation, n_rows: int) -> int:
    scales = min(4 * n_rows, n_rows + 4 * N_SCALES) + 4 * min(n_rows, N_SCALES // 3)
    lengths, bits = allocation
    books = sum(BOOK_BYTES + 8 * int(lengths[bits == each].max()) for each in np.flatnonzero(np.bincount(bits)))
    return HEADER_BYTES + int(allocation.sizes.sum()) + scales + books


def _bytes_as_stored(contents: Contents) -> int:
    rows = contents.rows
    if not isinstance(rows, CodedRows):
        return HEADER_BYTES + vector_files.layout_bytes(rows.lengths) + rows.n_bytes
    books = sum(BOOK_BYTES + 8 * len(each.steps) for each in rows.books)
    return HEADER_BYTES + vector_files.layout_bytes(rows.lengths, rows.bits) + rows.n_bytes + books + 4 * len(rows)
