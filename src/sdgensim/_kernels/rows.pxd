# A store as training threads see it. No row moves while they run: the model grows while they are paused.
from libc.stdint cimport int32_t, int64_t

from .simd cimport Arena, Row, Slot


cdef enum:
    # Floats in a cache line, which every kind of vector divides. Rows that share one slow each other's threads.
    LINE = 16


cdef inline Row arena_row(const Arena *arena, int32_t index) noexcept nogil:
    return Row(arena.values + arena.slots[index].offset, arena.slots[index].length)


cdef class SharedRows:
    cdef Arena arena
    cdef object arrays
    cdef readonly bint writable
    cdef int64_t n_rows

    cdef void count_plain(self, int32_t width) noexcept
