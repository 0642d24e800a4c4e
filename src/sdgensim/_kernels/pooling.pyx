"""The loops over a text's tokens: finding their rows, and adding up their vectors and their spellings."""

from cpython.dict cimport PyDict_GetItemWithError
from cpython.list cimport PyList_GET_ITEM
from cpython.object cimport PyObject
from cpython.unicode cimport Py_UNICODE_ISDECIMAL, Py_UNICODE_TOLOWER
from libc.math cimport logf, sqrtf
from libc.stdint cimport int32_t, int64_t, uint64_t

from .learner cimport prefetch
from .lookup cimport RowReader

import numpy as np

cdef enum:
    MOST_GRAMS = 256  # of a word
    START = 1  # of a word, as a character
    END = 2

# A word's first letters are most often its stem, so an n-gram counts this much of the one before. Tuned on STS-B's
# dev set and SciFact's training queries. One with a digit counts in full, since it tells IL-6 from IL-8.
cdef float FADING = 0.75


def rows_of_tokens(list token_lists, dict numbers not None, list fallbacks):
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
            count_repeats(rows[start:end], repeats)
            for at in range(start, end):
                row = rows[at]
                if 0 <= row < factors.shape[0] and repeats[row]:
                    weight, repeats[row] = damped(repeats[row]), 0
                    factor = weight * factors[row, 0]
                    total[width] += weight * factors[row, 1]
                    for j in range(reader.read(row, vector, width, False)):
                        total[j] += factor * vector[j]
            start = end


def add_spellings(
    list keys, list unknown, const float[:, ::1] factors, float unknown_weight, const int32_t[::1] rows,
    const int64_t[::1] ends, float[:, ::1] sums
):
    """Add each token's weighted spelling to its text's sum, as `add_terms` adds rows. `unknown` follow the keys."""
    if factors.shape[0] != len(keys) or ends.shape[0] != sums.shape[0] or not sums.shape[1]:
        raise ValueError("the factors or the sums do not fit the keys")
    cdef int32_t[::1] repeats = np.zeros(len(keys) + len(unknown), np.int32)
    cdef int64_t text, at, start = 0, end
    cdef int row, width = sums.shape[1] - 1
    cdef float weight
    for text in range(ends.shape[0]):
        end = min(max(ends[text], start), rows.shape[0])
        count_repeats(rows[start:end], repeats)
        for at in range(start, end):
            row = rows[at]
            if 0 <= row < repeats.shape[0] and repeats[row]:
                token = keys[row] if row < len(keys) else unknown[row - len(keys)]
                weight = damped(repeats[row]) * (factors[row, 1] if row < factors.shape[0] else unknown_weight)
                repeats[row] = 0
                sums[text, width] += weight
                if width:
                    add_spelling(token if type(token) is str else str(token), weight, &sums[text, 0], width)
        start = end


cdef inline void count_repeats(const int32_t[::1] rows, int32_t[::1] repeats) noexcept nogil:
    """Count how often a text has each row. The caller sets each count back to 0 as it uses it."""
    cdef Py_ssize_t at
    for at in range(rows.shape[0]):
        if 0 <= rows[at] < repeats.shape[0]:
            repeats[rows[at]] += 1


cdef inline float damped(int repeats) noexcept nogil:
    return 1 + logf(repeats) if repeats > 1 else 1


cdef void add_spelling(str token, float weight, float *total, int width) noexcept:
    """Each word of the token adds its 3-grams and 4-grams, hashed to a place and a sign, at a norm of `weight`."""
    cdef uint64_t hashes[MOST_GRAMS]
    cdef float values[MOST_GRAMS]
    cdef uint64_t window = START, golden = 0x9E3779B97F4A7C15ULL, hashed
    cdef Py_ssize_t i, size = len(token), n_read = 0, since_digit = 4
    cdef int j, n, n_grams = 0
    cdef float value = 1, squares = 0
    cdef Py_UCS4 letter
    cdef bint is_last
    for i in range(size + 1):
        letter = token[i] if i < size else <Py_UCS4>0x20
        is_last = letter == 0x20 or letter == 0x5F
        if is_last and not n_read:
            continue
        window = window << 16 | (END if is_last else <uint64_t>Py_UNICODE_TOLOWER(letter) & 0xFFFF)
        n_read += 1
        since_digit = 0 if Py_UNICODE_ISDECIMAL(letter) else since_digit + 1
        for n in range(3, 5):
            if n_read + 1 >= n and n_grams < MOST_GRAMS:
                hashed = (window << 16 * (4 - n)) * golden
                hashes[n_grams] = (hashed ^ hashed >> 32) * golden
                values[n_grams] = 1 if since_digit < n else value if n == 3 else value / FADING
                squares += values[n_grams] * values[n_grams]
                n_grams += 1
        if n_read >= 2:
            value *= FADING
        if is_last:
            value = weight / sqrtf(squares)
            for j in range(n_grams):
                total[(hashes[j] >> 32) * width >> 32] += values[j] * (value if hashes[j] >> 31 & 1 else -value)
            window, n_read, since_digit, n_grams, value, squares = START, 0, 4, 0, 1, 0
