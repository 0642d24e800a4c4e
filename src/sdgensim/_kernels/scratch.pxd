# Memory that a thread reuses from step to step.
from libc.stdint cimport uintptr_t
from libc.stdlib cimport free, malloc


cdef struct Scratch:
    void *memory
    size_t size


cdef inline float *reserve(Scratch *scratch, size_t n_floats) noexcept nogil:
    """Room that starts on a cache line, or NULL."""
    cdef size_t size = n_floats * sizeof(float) + 64
    if size > scratch.size:
        free(scratch.memory)
        scratch.memory = malloc(size + size // 4)
        scratch.size = size + size // 4 if scratch.memory else 0
    return <float *>((<uintptr_t>scratch.memory + 63) & ~<uintptr_t>63)
