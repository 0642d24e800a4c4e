"""Reading single rows of floats or codes, at little more than the cost of the call."""

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint8_t, uint16_t
from libc.string cimport memcpy

from .simd cimport from_half, load_int32, load_int64

import numpy as np

cdef object zeros = np.zeros, float32 = np.dtype(np.float32)


@cython.final
cdef class RowReader:
    """Of `RaggedRows` of float32 or float16, which threads may be training, or of `CodedRows`."""

    def __init__(self, rows):
        self.n_rows = len(rows)
        if hasattr(rows, "book"):
            self.data, self.offsets, self.lengths, self.scales = rows.data, rows.offsets, rows.lengths, rows.scales
            self.bits, _, self.centres, self.steps = rows.book
            self.levels = rows.book.levels
        else:
            self.data, self.slots = rows.values.view(np.uint8), np.ascontiguousarray(rows.slots)
            self.bits = 8 * rows.values.itemsize

    def vector(self, int64_t index, int width, bint unit):
        """A read-only copy of a row as float32, filled with zeros or cut to `width`, and of norm 1 if `unit`."""
        cdef Py_buffer buffer
        self.check(index)
        vector = zeros(width, float32)
        PyObject_GetBuffer(vector, &buffer, PyBUF_WRITABLE)
        self.read(index, <float *>buffer.buf, width, unit)
        PyBuffer_Release(&buffer)
        vector.setflags(False)
        return vector

    def matrix(self, const int64_t[::1] indices, int width, bint unit):
        """Such a row for each index, and zeros for -1."""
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
        cdef int j, length, at, pair
        cdef double square = 0
        if self.bits > 8:
            length = min(load_int32(&self.slots[index].length), width)  # before the offset: see rows.pxd
            row = &self.data[0] + load_int64(&self.slots[index].offset) * (self.bits // 8)
            if self.bits == 32:
                memcpy(out, row, length * sizeof(float))
            for j in range(length if self.bits == 16 else 0):
                out[j] = from_half((<const uint16_t *>row)[j])
        else:
            length, row = min(self.lengths[index], width), &self.data[0] + self.offsets[index]
            for j in range(length):
                at = j * self.bits
                pair = row[at // 8] | (row[at // 8 + 1] << 8 if at % 8 + self.bits > 8 else 0)
                out[j] = self.levels[pair >> at % 8 & (1 << self.bits) - 1] * self.steps[j] + self.centres[j]
                out[j] *= self.scales[index]
        for j in range(length if unit else 0):
            square += <double>out[j] * out[j]
        cdef float norm = sqrt(square)
        for j in range(length if norm else 0):
            out[j] /= norm
        return length
