"""Loops over a store's rows: growing them under threads, and copying."""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from .initializer cimport initial_value
from .simd cimport store_int32, store_int64, try_lock

import numpy as np


cdef extern from "c/heap.h":
    void sd_release_heap() nogil

CACHE_LINE = LINE


def release_heap():
    """Give the system the freed memory that malloc has kept, where it can be asked to."""
    with nogil:
        sd_release_heap()


cdef void arena_grow(Arena *arena, int32_t index, int32_t length, Initializer initializer) noexcept nogil:
    """Lengthen a row with noise, unless another thread is busy growing one or there is no room."""
    if not try_lock(&arena.lock):
        return
    cdef Slot *slot = &arena.slots[index]
    cdef int64_t start = (arena.used[0] + LINE - 1) // LINE * LINE
    cdef int32_t j, capacity = (length + length // 4 + LINE - 1) // LINE * LINE
    if length > slot.capacity:
        if start + capacity > arena.size:
            arena.full = True
        else:
            memcpy(arena.values + start, arena.values + slot.offset, slot.length * sizeof(float))
            arena.used[0] = start + capacity
            slot.capacity = capacity
            store_int64(&slot.offset, start)
    if slot.length < length <= slot.capacity:
        for j in range(slot.length, length):
            arena.values[slot.offset + j] = initial_value(initializer, index, j)
        store_int32(&slot.length, length)
        arena.longest = max(arena.longest, length)
    store_int32(&arena.lock, 0)


cdef class SharedRows:
    """Lends the arrays of a float32 store to training threads. Those of a read-only one are for scoring alone."""

    def __init__(self, rows):
        cdef const float[::1] values = rows.values
        cdef Slot[::1] slots = rows.slots
        cdef int64_t[::1] used = rows.used
        self.arrays, self.writable, self.n_rows = (values, slots, used), rows.values.flags.writeable, len(rows)
        self.arena = Arena(<float *>&values[0], &slots[0], values.shape[0], &used[0], 0, 0, False)


def copy_runs(source, const int64_t[:] starts, target, const int64_t[:] places, const int32_t[:] lengths):
    """`target[place : place + length] = source[start : start + length]` for each run, in any one dtype."""
    cdef const uint8_t[::1] source_bytes = source.view(np.uint8)
    cdef uint8_t[::1] target_bytes = target.view(np.uint8)
    cdef Py_ssize_t i, width = source.itemsize
    with nogil:
        for i in range(lengths.shape[0]):
            if lengths[i]:
                memcpy(&target_bytes[places[i] * width], &source_bytes[starts[i] * width], <size_t>lengths[i] * width)
