# A store as training threads see it.
#
# A row that outgrows its capacity moves to the free end of the flat array. Its new offset is
# published before its new length, and readers take the length first, so any pair that they see
# lies inside memory that the row has owned. A thread that still writes to the old place loses
# an update, which Hogwild allows. Nothing is freed or reused until the threads are paused.
from libc.stdint cimport int32_t, int64_t

from .initializer cimport Initializer
from .simd cimport Row, Slot, load_int32, load_int64


cdef enum:
    # Floats in a cache line, which every kind of vector divides. Rows that share one slow each other's threads.
    LINE = 16


cdef struct Arena:
    float *values
    Slot *slots
    int64_t size
    int64_t *used
    int32_t lock  # held while a row grows
    int32_t longest  # that a row has grown to
    bint full  # a row could not grow for want of room


cdef inline Row arena_row(const Arena *arena, int32_t index) noexcept nogil:
    cdef Row row
    row.length = load_int32(&arena.slots[index].length)
    row.values = arena.values + load_int64(&arena.slots[index].offset)
    return row


cdef void arena_grow(Arena *arena, int32_t index, int32_t length, Initializer initializer) noexcept nogil


cdef class SharedRows:
    cdef Arena arena
    cdef object arrays
    cdef readonly bint writable
    cdef int64_t n_rows
