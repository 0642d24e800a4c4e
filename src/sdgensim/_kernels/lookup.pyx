"""Reading single rows of floats or codes, at little more than the cost of the call."""

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint8_t, uint16_t
from libc.string cimport memcpy

from .simd cimport from_half

import numpy as np

cdef object zeros = np.zeros, float32 = np.dtype(np.float32)


@cython.final
cdef class RowReader:
    """Reads `RaggedRows` of float32 or float16, which threads may be training, or `CodedRows`."""

    def __init__(self, rows):
        self.n_rows = len(rows)
        if hasattr(rows, "books"):
            self.data, self.offsets, self.lengths, self.scales = rows.data, rows.offsets, rows.lengths, rows.scales
            self.bits, width = rows.bits, max([len(book.steps) for book in rows.books])
            centres, steps, levels = (zeros((9, size), float32) for size in (width, width, 256))
            for book in rows.books:
                centres[book.bits, : len(book.steps)], steps[book.bits, : len(book.steps)] = book.centres, book.steps
                levels[book.bits, : 1 << book.bits] = book.levels
            self.centres, self.steps, self.levels = centres, steps, levels
        else:
            self.data, self.slots = rows.values.view(np.uint8), np.ascontiguousarray(rows.slots)
            self.float_bytes = rows.values.itemsize

    def vector(self, int64_t index, int width, bint unit):
        """A read-only copy of a row as float32, padded or truncated to `width`, and of norm 1 if `unit`."""
        cdef Py_buffer buffer
        self.check(index)
        vector = zeros(width, float32)
        PyObject_GetBuffer(vector, &buffer, PyBUF_WRITABLE)
        self.read(index, <float *>buffer.buf, width, unit)
        PyBuffer_Release(&buffer)
        vector.setflags(False)
        return vector

    def matrix(self, const int64_t[::1] indices, int width, bint unit):
        """A matrix with the result of `vector` for each index, and zeros for -1."""
        matrix = zeros((indices.shape[0], width), float32)
        cdef float[:, ::1] out = matrix
        cdef Py_ssize_t i
        with nogil:
            for i in range(indices.shape[0]):
                if indices[i] != -1 and self.check(indices[i]):
                    self.read(indices[i], &out[i, 0], width, unit)
        return matrix

    cdef bint check(self, int64_t index) except False nogil:
        if not 0 <= index < self.n_rows:
            with gil:
                raise IndexError(f"there is no vector {index} among {self.n_rows}: the keys do not match the vectors")
        return True

    cdef int read(self, int64_t index, float *out, int width, bint unit) noexcept nogil:
        """Write a row's stored entries, and return their number."""
        cdef const uint8_t *row
        cdef int j, length, bits, at, pair
        cdef double square = 0
        if self.float_bytes:
            length = min(self.slots[index].length, width)
            row = &self.data[0] + self.slots[index].offset * self.float_bytes
            if self.float_bytes == 4:
                memcpy(out, row, length * sizeof(float))
            for j in range(length if self.float_bytes == 2 else 0):
                out[j] = from_half((<const uint16_t *>row)[j])
        else:
            length, bits, row = min(self.lengths[index], width), self.bits[index], &self.data[0] + self.offsets[index]
            for j in range(length):
                at = j * bits
                pair = row[at // 8] | (row[at // 8 + 1] << 8 if at % 8 + bits > 8 else 0)
                level = self.levels[bits, pair >> at % 8 & (1 << bits) - 1]
                out[j] = (level * self.steps[bits, j] + self.centres[bits, j]) * self.scales[index]
        for j in range(length if unit else 0):
            square += <double>out[j] * out[j]
        cdef float norm = sqrt(square)
        for j in range(length if norm else 0):
            out[j] /= norm
        return length
