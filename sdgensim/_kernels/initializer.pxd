# A new dimension starts as noise: with both sides at zero its gradient would be zero for ever.
# The noise follows from a seed, the row and the dimension, so replicas that grow a row agree on it.
from libc.stdint cimport int32_t, uint64_t

from .random cimport random_bits, random_uniform


cdef struct Initializer:
    uint64_t seed
    float spread


cdef inline Initializer initializer_for(uint64_t seed, float spread) noexcept nogil:
    return Initializer(random_bits(&seed), spread)


cdef inline float initial_value(Initializer initializer, int32_t row, int32_t dimension) noexcept nogil:
    cdef uint64_t state = initializer.seed + (<uint64_t>row << 32 | <uint64_t>dimension)
    state = random_bits(&state)
    return initializer.spread * (2 * random_uniform(&state) - 1)
