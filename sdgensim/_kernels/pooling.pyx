"""The two loops over a text's tokens: finding their rows, and adding those up."""

from cpython.dict cimport PyDict_GetItemWithError
from cpython.list cimport PyList_GET_ITEM
from cpython.object cimport PyObject
from libc.math cimport logf
from libc.stdint cimport int32_t, int64_t

from .learner cimport prefetch
from .lookup cimport RowReader

import numpy as np


def rows_of_tokens(list token_lists, dict numbers, list fallbacks):
    """All texts' rows end to end, and where each text ends.

    A token that is not in `numbers` gets the rows `fallbacks[text][token]`, which may be none or several.
    """
    cdef int32_t[::1] rows = np.empty(1 << 10, np.int32)
    cdef int64_t[::1] ends = np.empty(len(token_lists), np.int64)
    cdef Py_ssize_t text, place, n_rows = 0
    cdef PyObject *found
    cdef list tokens
    cdef tuple others = ()
    for text, (tokens, fallback) in enumerate(zip(token_lists, fallbacks, strict=True)):
        for place in range(len(tokens)):
            prefetch(PyList_GET_ITEM(tokens, place))
        for token in tokens:
            found = PyDict_GetItemWithError(numbers, token)
            if not found:
                others = fallback[token]
            if n_rows + 1 + len(others) > rows.shape[0]:
                rows = np.resize(rows, 2 * (n_rows + 1 + len(others)))
            if found:
                rows[n_rows] = <object>found
                n_rows += 1
                continue
            for row in others:
                rows[n_rows] = row
                n_rows += 1
        ends[text] = n_rows
    return np.asarray(rows[:n_rows]), np.asarray(ends)


def add_terms(
    RowReader reader, const float[:, ::1] factors, const int32_t[::1] rows, const int64_t[::1] ends, float[:, ::1] sums
):
    """Add to each text's sum its distinct rows, each times 1 + log of its repeats and times `factors[row, 0]`.

    The last column gets the like sum of `factors[row, 1]`. Numbers that are no rows of `factors` are passed over.
    """
    if factors.shape[0] > reader.n_rows or ends.shape[0] != sums.shape[0] or not sums.shape[1]:
        raise ValueError("the factors or the sums do not fit the rows")
    cdef int32_t[::1] repeats = np.zeros(factors.shape[0], np.int32)
    cdef float[::1] scratch = np.empty(sums.shape[1], np.float32)
    cdef int64_t text, at, start = 0, end
    cdef int j, row, width = sums.shape[1] - 1
    cdef float weight, factor
    cdef float *vector = &scratch[0]
    cdef float *total
    with nogil:
        for text in range(ends.shape[0]):
            end, total = min(max(ends[text], start), rows.shape[0]), &sums[text, 0]
            for at in range(start, end):
                if 0 <= rows[at] < factors.shape[0]:
                    repeats[rows[at]] += 1
            for at in range(start, end):
                row = rows[at]
                if 0 <= row < factors.shape[0] and repeats[row]:
                    weight, repeats[row] = 1 + logf(repeats[row]) if repeats[row] > 1 else 1, 0
                    factor = weight * factors[row, 0]
                    total[width] += weight * factors[row, 1]
                    for j in range(reader.read(row, vector, width, False)):
                        total[j] += factor * vector[j]
            start = end
