from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from .noise cimport Column
from .simd cimport Arena, Pooling, Row, Status


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void *address) nogil


cdef struct Penalty:  # mirrors PENALTY in _train/regularization.py
    float chance
    float input_decay
    float context_decay
    float tie


cdef class SharedState:
    cdef Pooling pooling
    cdef bint shrink_windows, has_tree, wants_loss
    cdef int32_t window, margin, negative, negative_reuse, block_size, z_step, z_samples, width, stopped
    cdef float block_penalty, tail_weight, log_tail_weight, l2_penalty, tie_ratio, clip
    cdef const uint32_t[::1] keep_chances
    cdef const float[::1] rates
    cdef const Penalty[::1] penalties
    cdef const Column[::1] noise
    cdef const int64_t[::1] path_starts
    cdef const int32_t[::1] path_nodes
    cdef const uint8_t[::1] path_codes
    cdef int32_t longest_path
    cdef const Arena *inputs
    cdef const Arena *contexts
    cdef const Arena *nodes
    cdef dict stores
    cdef object policy

    cdef const Arena *share(self, plan, dict rows, str role) except NULL


cdef class Learner:
    cdef SharedState shared
    cdef int32_t[::1] words
    cdef Py_ssize_t n_words
    cdef uint64_t random
    cdef float alpha
    cdef readonly double loss
    cdef Status status
    cdef int64_t n_whole, n_beyond
    cdef list arrays

    cdef void *allocate(self, size_t count, size_t size) except NULL
    cdef void train_job(self) noexcept nogil
    cdef Py_ssize_t subsample(self) noexcept nogil
    cdef Py_ssize_t run(self, bint subsamples) except -1
    cdef bint is_running(self) noexcept nogil
    cdef void draw_negatives(self, int32_t *negatives, int32_t count) noexcept nogil
    cdef void regularize(self, int32_t word) noexcept nogil
