"""Turning rows of floats into codes."""

from collections.abc import Iterator, Sequence

import numpy as np

from .._kernels.rows import copy_runs
from .._store.coded import CODE_BITS, Codebook, CodedRows, byte_counts, packed_codes
from .._store.ragged import RaggedRows
from .._store.rows import Rows, divisors, stored_mask

# For each number of bits, the step and the curve whose levels leave the least squared error on a standard Gaussian.
GAUSSIAN_LEVELS = {2: (0.8929, 0.05678), 3: (0.4715, 0.02457), 4: (0.2405, 0.008721), 8: (0.01586, 6.634e-05)}


def quantized(rows: Rows, bits: int) -> Rows:
    if bits == 16:
        return _halved(rows)
    if bits not in CODE_BITS:
        raise ValueError(f"`bits` must be 2, 3, 4, 8 or 16, not {bits!r}")
    return encoded(rows, np.full(len(rows), bits, np.uint8), [codebook(rows, int(bits))])


def encoded(rows: Rows, bits: np.ndarray, books: Sequence[Codebook]) -> CodedRows:
    """Encode each row with its own number of `bits`. It keeps its norm."""
    lengths, sizes = rows.lengths.copy(), byte_counts(rows.lengths, bits)
    data, starts = np.empty(sizes.sum(), np.uint8), np.cumsum(sizes) - sizes
    for book in books:
        which = np.flatnonzero(bits == book.bits)
        own = sizes[which].astype(np.int32)
        copy_runs(_codes(rows.select(which), book), np.cumsum(own, dtype=np.int64) - own, data, starts[which], own)
    unscaled = CodedRows.from_flat(data, lengths, bits, np.ones(len(rows), np.float32), books).norms()
    return CodedRows.from_flat(data, lengths, bits, (rows.norms() / divisors(unscaled)).astype(np.float32), books)


def _codes(rows: Rows, book: Codebook) -> np.ndarray:
    borders = (book.levels[1:] + book.levels[:-1]) / 2
    parts = [np.zeros(0, np.uint8)]
    for lengths, matrix in _levelled(rows):
        centres, steps = book.centres[: matrix.shape[1]], book.steps[: matrix.shape[1]]
        codes = _borders_below((matrix - centres) / np.where(steps > 0, steps, 1), borders)
        parts.append(packed_codes(codes, lengths, book.bits))
    return np.concatenate(parts)


def _borders_below(entries: np.ndarray, borders: np.ndarray) -> np.ndarray:
    """Count the borders below each entry.

    For a few borders, comparing with each is several times as fast as a binary search.
    """
    if len(borders) > 16:
        return np.searchsorted(borders, entries)
    entries = entries.astype(np.float32)
    return sum(((entries > border).view(np.uint8) for border in borders), np.zeros(entries.shape, np.uint8))


def _halved(rows: Rows) -> Rows:
    values = rows.flat()
    if np.abs(values).max(initial=0) > np.finfo(np.float16).max:
        raise ValueError("some entries are too large for 16 bits; use 8, which keeps a scale for each row")
    return RaggedRows.from_flat(values.astype(np.float16), rows.lengths)


def _levelled(rows: Rows) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches with their lengths, each row scaled to a mean square of 1: a cosine does not see a row's size."""
    for which, matrix in rows.batches():
        lengths, matrix = rows.lengths[which], matrix.astype(np.float64)
        norms = np.linalg.norm(matrix, axis=1)
        yield lengths, matrix * (np.sqrt(lengths) / np.where(norms > 0, norms, 1))[:, None]


def codebook(rows: Rows, bits: int) -> Codebook:
    counts, sums, squares, least, most = np.zeros((5, rows.longest))
    for lengths, matrix in _levelled(rows):
        used = slice(matrix.shape[1])
        counts[used] += stored_mask(lengths, matrix.shape[1]).sum(axis=0)
        sums[used] += matrix.sum(axis=0)
        squares[used] += (matrix**2).sum(axis=0)
        least[used], most[used] = (
            np.minimum(least[used], matrix.min(axis=0)),
            np.maximum(most[used], matrix.max(axis=0)),
        )
    step, curve = GAUSSIAN_LEVELS[bits]
    centres = sums / counts
    book = Codebook(bits, curve, centres, step * np.sqrt(np.maximum(squares / counts - centres**2, 0)))
    if bits == 8:  # here an entry beyond the last level would cost more than the rounding of all the others
        book = book._replace(steps=np.maximum(most - centres, centres - least) / book.levels[-1])
    return book._replace(centres=book.centres.astype(np.float32), steps=book.steps.astype(np.float32))
