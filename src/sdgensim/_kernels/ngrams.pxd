from libc.stdint cimport int32_t

from .learner cimport Learner
from .scratch cimport Scratch
from .simd cimport Panel, Row, TileKernels


cdef class NgramAverager:
    cdef const TileKernels *kernels
    cdef Row *rows  # of the n-grams of the panel's words, one word's after another's
    cdef float *rates
    cdef Scratch scratch

    cdef bint add_ngrams(self, Learner learner, Panel *panel, const int32_t *words) noexcept nogil
    cdef void apply_gradients(self, Learner learner, Panel *panel, int32_t *words, float limit) noexcept nogil
