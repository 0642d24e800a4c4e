"""Loops over a store's rows: lending them to threads, copying them, and filling their new entries."""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from .random cimport random_bits, random_uniform

import numpy as np


cdef extern from "c/heap.h":
    void sd_release_heap() nogil

CACHE_LINE = LINE


def release_heap():
    """Give the system the freed memory that malloc has kept, where it can be asked to."""
    with nogil:
        sd_release_heap()


cdef class SharedRows:
    """Lends the arrays of a float32 store to training threads. Those of a read-only one are for scoring alone."""

    def __init__(self, rows):
        cdef const float[::1] values = rows.values
        cdef const Slot[::1] slots = rows.slots
        self.arrays, self.writable, self.n_rows = (values, slots), rows.values.flags.writeable, len(rows)
        self.arena = Arena(<float *>&values[0], &slots[0], 0)

    cdef void count_plain(self, int32_t width) noexcept:
        cdef int64_t n = 0, stride = whole_lines(width)
        cdef const Slot *slots = self.arena.slots
        while n < self.n_rows and slots[n].offset == n * stride:
            if slots[n].length < width or slots[n].capacity < stride:
                break
            n += 1
        self.arena.n_plain = n


cdef inline int32_t whole_lines(int32_t length) noexcept nogil:
    return (length + LINE - 1) // LINE * LINE


def fill_with_noise(SharedRows rows, const int32_t[:] starts, const float[:] spreads, uint64_t seed):
    """Fill row i from `starts[i]` on with noise that is within `spreads[i]` of zero.

    The seed, the row and the dimension fix an entry.
    The rest of a row's last cache line is cleared, since the tile kernel reads it.
    """
    if not rows.writable or not starts.shape[0] == spreads.shape[0] == rows.n_rows:
        raise ValueError("the rows are read-only, or do not match their starts and spreads")
    cdef uint64_t state, mixed_seed = random_bits(&seed)
    cdef int32_t i, j
    cdef Row row
    with nogil:
        for i in range(rows.n_rows):
            row = arena_row(&rows.arena, i)
            for j in range(max(starts[i], 0), row.length):
                if not spreads[i]:
                    row.values[j] = 0
                    continue
                state = mixed_seed + (<uint64_t>i << 32 | <uint64_t>j)
                state = random_bits(&state)
                row.values[j] = spreads[i] * (2 * random_uniform(&state) - 1)
            for j in range(row.length, min(whole_lines(row.length), rows.arena.slots[i].capacity)):
                row.values[j] = 0


def copy_runs(source, const int64_t[:] starts, target, const int64_t[:] places, const int32_t[:] lengths):
    """`target[place : place + length] = source[start : start + length]` for each run, in any one dtype."""
    cdef const uint8_t[::1] source_bytes = source.view(np.uint8)
    cdef uint8_t[::1] target_bytes = target.view(np.uint8)
    cdef Py_ssize_t i, width = source.itemsize
    with nogil:
        for i in range(lengths.shape[0]):
            if lengths[i]:
                memcpy(&target_bytes[places[i] * width], &source_bytes[starts[i] * width], <size_t>lengths[i] * width)
