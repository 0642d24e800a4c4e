cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from .simd cimport Slot


@cython.final
cdef class RowReader:
    cdef const uint8_t[::1] data
    cdef const Slot[::1] slots
    cdef const int64_t[::1] offsets
    cdef const int32_t[::1] lengths
    cdef const uint8_t[::1] bits
    cdef const float[::1] scales
    cdef float[:, ::1] centres, steps, levels  # by the number of bits
    cdef int float_bytes  # 0 for codes
    cdef int64_t n_rows

    cdef bint check(self, int64_t index) except False nogil
    cdef int read(self, int64_t index, float *out, int width, bint unit) noexcept nogil
