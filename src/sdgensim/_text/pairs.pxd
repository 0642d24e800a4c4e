cimport cython
from libc.stdint cimport int64_t, uint64_t


@cython.final
cdef class PairSample:
    cdef uint64_t *fresh  # hashes that are not yet counted
    cdef int64_t n_fresh, capacity
    cdef uint64_t highest, previous  # the hash above which no pair is kept; that of the token before, or 0
    cdef object hashes, counts

    cdef absorb(self, hashes, counts)
    cdef settle(self)
    cdef bint see(self, uint64_t hashed) noexcept nogil
