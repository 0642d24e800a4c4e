from libc.stdint cimport int32_t, uint32_t, uint64_t

from .random cimport random_bits


cdef struct Column:
    uint32_t keep  # the chance, in 2**32, of drawing this column's own word
    int32_t alias  # the word drawn otherwise


cdef inline int32_t draw_noise(const Column *columns, uint64_t n_words, uint64_t *random) noexcept nogil:
    cdef uint64_t bits = random_bits(random)
    cdef int32_t word = ((bits >> 32) * n_words) >> 32
    cdef int32_t alias = columns[word].alias
    # A mask, not a branch: the outcome is a coin toss that waits on a cache miss.
    return alias ^ ((word ^ alias) & -<int32_t>(<uint32_t>bits < columns[word].keep))
