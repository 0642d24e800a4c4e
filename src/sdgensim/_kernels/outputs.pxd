cimport cython
from libc.stdint cimport int32_t

from .distinct cimport Distinct
from .rows cimport Arena
from .scratch cimport Scratch
from .simd cimport Row, Tile


@cython.final
cdef class OutputRows:
    cdef const Arena *arena
    cdef int32_t first_hot, n_hot  # the rows that all threads would otherwise keep writing
    cdef Distinct chosen, copied
    cdef int32_t *lengths  # of the chosen rows
    cdef Row *copies  # each is followed by the row as it was when it was copied
    cdef float *free_floats
    cdef float *floats_end
    cdef int32_t most_copies, block_size, width
    cdef Scratch chosen_scratch, copy_scratch

    cdef bint begin(self, Tile *tile, size_t most_outputs, size_t most_columns) noexcept nogil
    cdef void choose(self, Tile *tile, int32_t *indices, size_t count) noexcept nogil
    cdef bint copy_some(self, Tile *tile) noexcept nogil
    cdef Row copy_of(self, int32_t index, Row row) noexcept nogil
    cdef void write_back(self) noexcept nogil
