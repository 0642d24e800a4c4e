import numpy as np
import pytest
from rigs import twins

from sdgensim._store.rows import Reader

LENGTHS = [0, 1, 7, 8, 16, 33, 70]


def decoded(rows, index):
    """The formula of docs/files.md."""
    [book], length = [book for book in rows.books if book.bits == rows.bits[index]], rows.lengths[index]
    bits = np.unpackbits(rows.data[rows.offsets[index] :], count=length * book.bits, bitorder="little")
    t = bits.reshape(length, book.bits) @ 2 ** np.arange(book.bits) - (2**book.bits - 1) / 2
    return rows.scales[index] * (book.centres[:length] + book.steps[:length] * t * (1 + book.curve * t**2))


@pytest.mark.parametrize("bits", [2, 3, 4, 8])
def test_codes_are_read_by_their_formula(bits):
    rows = twins(LENGTHS)[0].quantize(bits)._store.rows
    for index, length in enumerate(LENGTHS):
        np.testing.assert_allclose(rows.reader.vector(index, length, False), decoded(rows, index), atol=1e-5)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("width", [5, 80])
@pytest.mark.parametrize("unit", [False, True])
def test_floats_are_read_as_numpy_reads_them(dtype, width, unit):
    rows, indices = twins(LENGTHS, dtype=dtype)[0]._store.rows, np.array([6, -1, 0, 3, 3, 5], np.int64)
    expected = Reader(type(rows)(rows.values.astype(float), rows.slots, rows.used)).matrix(indices, width, unit)
    np.testing.assert_allclose(rows.reader.matrix(indices, width, unit), expected, rtol=1e-6)
    np.testing.assert_allclose(rows.reader.vector(6, width, unit), expected[0], rtol=1e-6)
    for index in (-2, len(LENGTHS)):
        with pytest.raises(IndexError, match="no vector"):
            rows.reader.vector(index, width, unit)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_products_and_squares_agree_with_numpy(variant, dtype):
    rows = twins(LENGTHS, dtype=dtype)[0]._store.rows
    rows.values[-3:] = 6e-8, -65504, 3e-5  # the ends of float16's range
    for width in (20, 72):
        matrix, query = rows.padded(width).astype(float), np.random.default_rng(0).normal(size=width)
        np.testing.assert_allclose(rows.dots_and_squares(query), [matrix @ query, (matrix**2).sum(axis=1)], rtol=1e-4)
