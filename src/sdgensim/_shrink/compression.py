"""Cutting rows short, with their dimensions in order of importance."""

import numpy as np

from .._store.contents import Contents
from .._store.rows import Rows
from .._store.spooled import gathered
from .allocation import Allocator, allocate, reaches_of, sample_of, spectrum_of, word_weights

BLOCK = 4  # floats dropped at a time
ORDERED_SHARE = 0.6  # of the squared norms, in the first half of the dimensions; in no order it is 0.5
SAMPLED_ROWS = 1000


def is_in_order(rows: Rows) -> bool:
    """Whether the first dimensions hold clearly more than the last."""
    sample = rows.select(np.arange(0, len(rows), len(rows) // SAMPLED_ROWS + 1)).packed()
    squares = sample.squares()
    shares = sample.select(limit=sample.longest // 2).squares()[squares > 0] / squares[squares > 0]
    return bool(shares.sum() > ORDERED_SHARE * len(shares))


def compressed(contents: Contents, mean_length: float) -> Contents:
    if not contents.in_order and (contents.subwords or mean_length * len(contents.rows) < contents.rows.lengths.sum()):
        contents = rotated(contents)
    cut = contents.with_rows(
        lambda part: part.rows.select(limit=_lengths(part.rows, part.shares(), mean_length)).packed()
    )
    return cut._replace(width=max(cut.rows.longest, 1))


def _lengths(rows: Rows, shares: np.ndarray, mean_length: float) -> np.ndarray:
    """The allocator's lengths for floats, of which each row keeps its first block."""
    if not len(rows) or rows.lengths.mean() <= mean_length:
        return rows.lengths
    block, width = BLOCK if mean_length >= BLOCK else 1, rows.longest
    weights = word_weights(shares, mean_length / rows.lengths.mean())
    spectrum = spectrum_of(rows.select(sample_of(rows.lengths, weights, width)), width)
    allocator = Allocator(weights, rows.lengths, reaches_of(rows, block), spectrum, {32: 0}, block)
    return allocate([allocator], 4 * mean_length * len(rows), lambda plan: plan[0].sizes.sum())[0].lengths


def rotated(contents: Contents) -> Contents:
    """The vectors rotated onto the words' principal axes."""
    return multiplied(contents, contents.rows.principal_axes(contents.used_width))._replace(in_order=True)


def multiplied(contents: Contents, factor: np.ndarray) -> Contents:
    """The vectors of the words, and of the n-grams, multiplied by a matrix."""

    def product(part: Contents) -> Rows:
        batches = (matrix @ factor.astype(matrix.dtype) for _, matrix in part.rows.batches(len(factor)))
        return gathered(batches, factor.shape[1], part.rows.dtype, on_disk=False)

    return contents.with_rows(product)
