"""Measuring how often a corpus repeats itself."""

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint8_t, uint64_t
from libc.stdlib cimport free

from .hashing cimport (
    PyUnicode_CheckExact,
    PyUnicode_DATA,
    PyUnicode_GET_LENGTH,
    PyUnicode_IS_COMPACT_ASCII,
    make_room,
    mixed,
    token_at,
)

import numpy as np

cdef enum:
    SAMPLED_PAIRS = 4096


@cython.final
cdef class PairSample:
    """Pairs of neighbouring tokens with their counts: those with the lowest hashes, whatever the corpus's order."""

    def __cinit__(self):
        self.highest, self.hashes, self.counts = <uint64_t>-1, np.zeros(0, np.uint64), np.zeros(0)

    def __dealloc__(self):
        free(self.fresh)

    def __reduce__(self):
        return merged_pairs, ([self.counted()],)

    def add(self, list sentence):
        cdef const uint8_t *start
        cdef Py_ssize_t size
        cdef bytes encoded
        self.previous = 0
        for token in sentence:
            if PyUnicode_CheckExact(<PyObject *>token) and PyUnicode_IS_COMPACT_ASCII(<PyObject *>token):
                start, size = <uint8_t *>PyUnicode_DATA(<PyObject *>token), PyUnicode_GET_LENGTH(<PyObject *>token)
            else:  # as a file would have it
                encoded = str(token).encode("utf-8", "surrogatepass")
                start, size = encoded, len(encoded)
            if size and not self.see(token_at(start, size, start + size).hashed):
                raise MemoryError
        self.settle()

    def repetition(self):
        """The median count of a distinct pair. In natural text of any size it is 1, since most pairs occur once."""
        counts = self.counted()[1]
        return float(np.median(counts)) if len(counts) else 1.0

    def counted(self):
        """The hashes, and their counts."""
        fresh = np.frombuffer((<char *>self.fresh)[:self.n_fresh * sizeof(uint64_t)], np.uint64)
        self.n_fresh = 0
        self.absorb(fresh, np.ones(len(fresh)))
        return self.hashes, self.counts

    cdef absorb(self, hashes, counts):
        hashes, places = np.unique(np.append(self.hashes, hashes), return_inverse=True)
        counts = np.bincount(places, np.append(self.counts, counts))
        self.hashes, self.counts = hashes[:SAMPLED_PAIRS], counts[:SAMPLED_PAIRS]
        if len(hashes) >= SAMPLED_PAIRS:
            self.highest = hashes[SAMPLED_PAIRS - 1]

    cdef settle(self):
        if self.n_fresh > 8 * SAMPLED_PAIRS:
            self.counted()

    cdef bint see(self, uint64_t hashed) noexcept nogil:
        """Take the next token's hash, or 0 for the end of a sentence. Returns False if memory ran out."""
        cdef uint64_t pair = mixed(mixed(self.previous, 1), hashed)
        if pair <= self.highest and hashed and self.previous:
            if not make_room(<void **>&self.fresh, &self.capacity, self.n_fresh + 1, sizeof(uint64_t)):
                return False
            self.fresh[self.n_fresh], self.n_fresh = pair, self.n_fresh + 1
        self.previous = hashed
        return True


def merged_pairs(parts):
    """One sample from the `counted` of several."""
    cdef PairSample whole = PairSample()
    for hashes, counts in parts:
        whole.absorb(hashes, counts)
    return whole
