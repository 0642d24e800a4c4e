"""Inner products with rows of floats or codes, and keeping the best rows of many queries."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from .simd cimport QUERIES, SLACK, TABLE, Best, Codes, Floats, Row, Slot, active_search, offer

import numpy as np

cdef enum:
    RUN = 128  # scores that are compared with the worst kept one at once


def dots(values, const Slot[::1] slots, const float[::1] query, float[::1] squares=None):
    """Each row's inner product with `query`, and in `squares` that with itself. Rows are float32 or float16."""
    products = np.empty(slots.shape[0], np.float32)
    cdef const uint8_t[::1] data = values.view(np.uint8)
    cdef float[::1] out = products
    cdef Floats rows = Floats(&data[0], &slots[0], slots.shape[0], values.itemsize == 2)
    cdef float *sums = NULL if squares is None else &squares[0]
    with nogil:
        active_search().dots(rows, Row(<float *>&query[0], query.shape[0]), &out[0], sums)
    return products


def code_dots(const uint8_t[::1] data, const int64_t[::1] offsets, const int32_t[::1] lengths, book, query):
    """The inner product of each row of unscaled entries with `query`, or with itself if that is None."""
    cdef Py_ssize_t width = len(book.centres), j, code
    columns = np.zeros((3, width + SLACK), np.float32)
    columns[:2, :width] = book.centres, book.steps
    if query is not None:
        columns[2, : min(len(query), width)] = query[:width]
    cdef const float[::1] centres = columns[0], steps = columns[1], padded = columns[2], levels = book.levels
    cdef const float *entries = NULL if query is None else <float *>&padded[0]
    cdef float[:, ::1] tables = np.empty((width + SLACK, TABLE), np.float32)
    for j in range(tables.shape[0]):
        for code in range(TABLE):
            tables[j, code] = centres[j] + steps[j] * levels[code % levels.shape[0]]
            tables[j, code] *= entries[j] if entries else tables[j, code]
    cdef Codes codes = Codes(
        &data[0], data.shape[0], &offsets[0], &lengths[0], lengths.shape[0], book.bits, book.curve,
        &centres[0], &steps[0],
    )
    products = np.empty(lengths.shape[0], np.float32)
    cdef float[::1] out = products
    with nogil:
        active_search().code_dots(&codes, entries, &tables[0, 0], &out[0])
    return products


def best_of(const float[::1] scores, int32_t count):
    """The places of the `count` highest scores, in no order. There must be that many above minus infinity."""
    cdef float[::1] kept = np.full(count, -np.inf, np.float32)
    places = np.full(count, -1, np.int64)
    cdef int64_t[::1] rows = places
    cdef Best best = Best(&kept[0], &rows[0], count, -1)
    cdef int64_t i, run, n_scores = scores.shape[0] if count else 0
    cdef int32_t n_better
    with nogil:
        for run in range((n_scores + RUN - 1) // RUN):
            n_better = 0  # nearly always stays so, and this loop has no branch
            for i in range(run * RUN, min((run + 1) * RUN, n_scores)):
                n_better += scores[i] > kept[0]
            for i in range(run * RUN, min((run + 1) * RUN, n_scores) if n_better else 0):
                offer(&best, scores[i], i)
    return places


cdef class Ranking:
    """The best rows so far for each of some queries, kept in the caller's two arrays, in no order."""

    cdef const float[:, :, ::1] queries  # [group][dimension][query]
    cdef float[:, ::1] scores
    cdef int64_t[:, ::1] rows
    cdef bytearray memory
    cdef Best *best

    def __init__(self, queries, const int64_t[::1] skipped, float[:, ::1] scores, int64_t[:, ::1] rows):
        groups = np.pad(queries, [(0, -len(queries) % <object>QUERIES), (0, 0)]).reshape(-1, QUERIES, queries.shape[1])
        self.queries = np.ascontiguousarray(groups.transpose(0, 2, 1), np.float32)
        self.scores, self.rows = scores, rows
        scores[:], rows[:] = -np.inf, -1
        self.memory = bytearray(scores.shape[0] * sizeof(Best))
        self.best = <Best *><char *>self.memory
        cdef Py_ssize_t i
        for i in range(scores.shape[0]):
            self.best[i] = Best(&scores[i, 0], &rows[i, 0], scores.shape[1], skipped[i])

    def offer(self, const float[:, ::1] matrix, const int32_t[::1] lengths, int64_t first_row):
        """Rank some more rows. They must come in order, and be no longer than the matrix or the queries are wide."""
        cdef Py_ssize_t group
        with nogil:
            for group in range(self.queries.shape[0]):
                active_search().rank(
                    &matrix[0, 0], &lengths[0], matrix.shape[0], matrix.shape[1], first_row,
                    &self.queries[group, 0, 0], min(self.scores.shape[0] - group * QUERIES, <Py_ssize_t>QUERIES),
                    self.best + group * QUERIES,
                )
