# SplitMix64: one word of state, so that every job carries a generator of its own.
from libc.stdint cimport uint32_t, uint64_t


cdef inline uint64_t random_bits(uint64_t *state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = state[0]
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline uint32_t random_below(uint64_t *state, uint32_t bound) noexcept nogil:
    return ((random_bits(state) >> 32) * bound) >> 32


cdef inline float random_uniform(uint64_t *state) noexcept nogil:
    """In [0, 1), on the 24 bits that a float holds."""
    return <float>(random_bits(state) >> 40) / <float>(1 << 24)
