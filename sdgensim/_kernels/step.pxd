from libc.stdint cimport int32_t, uint8_t, uint64_t

from .rows cimport Arena
from .simd cimport Kernels, Row, Status, Step


cdef struct Layer:  # the input, context or tree-node vectors
    Arena *arena
    const float *uses  # how often each row is trained in one pass over the corpus


cdef struct Pull:  # the prior's pull on one word; mirrors PULL in _train/prior.py
    float chance
    float input_decay
    float context_decay
    float tie


cdef void apply_prior(Row w, Row c, const Pull *pull, float ratio, float alpha) noexcept nogil


cdef class Stepper:
    cdef const Kernels *kernels
    cdef Step step
    cdef uint64_t random
    cdef int32_t z_samples
    cdef bint wants_loss
    cdef readonly double loss
    cdef Status status

    # The example: word or node numbers, which the caller fills in along with their counts in `step`.
    cdef int32_t *inputs
    cdef int32_t *outputs
    cdef Layer input_layer

    cdef const float[::1] rates
    cdef const float[::1] uses_needed
    cdef int32_t ceiling
    cdef float[:, ::1] moments

    cdef bint evaluate(self, const Layer *layer, const uint8_t *codes) noexcept nogil
    cdef double log_likelihood(self) noexcept nogil
    cdef void learn(self, const Layer *layer) noexcept nogil
    cdef void observe(self) noexcept nogil
    cdef void grow(self, const Layer *layer, int query, int output) noexcept nogil
    cdef bint may_grow(self, const Layer *layer, int32_t index, int32_t length) noexcept nogil
    cdef void lengthen(self, const Layer *layer, int32_t index, int32_t length) noexcept nogil
    cdef int raise_failure(self) except -1
