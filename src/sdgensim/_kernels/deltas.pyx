"""Arithmetic between stores, row by row, for the deltas that replicas exchange."""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcmp

from .rows cimport SharedRows, arena_row
from .simd cimport Row

import numpy as np


def differing(first, second):
    """For each row, whether two stores differ in its length or in any bit."""
    cdef SharedRows left = SharedRows(first), right = SharedRows(second)
    differs = np.empty(_common_count(first, second), np.uint8)
    cdef uint8_t[::1] out = differs
    cdef Row a, b
    cdef int32_t i
    with nogil:
        for i in range(out.shape[0]):
            a, b = arena_row(&left.arena, i), arena_row(&right.arena, i)
            out[i] = a.length != b.length or memcmp(a.values, b.values, a.length * sizeof(float)) != 0
    return differs.view(bool)


def scale_rows(target, const float[::1] factors):
    cdef SharedRows into = _writable(target)
    cdef Row row
    cdef float factor
    cdef int32_t i, j, count = _common_count(target, factors)
    with nogil:
        for i in range(count):
            row, factor = arena_row(&into.arena, i), factors[i]
            for j in range(row.length):
                row.values[j] *= factor


def add_rows(target, source, float sign):
    """To each row of `target`, add `sign` times that of `source`, as far as both go."""
    cdef SharedRows into = _writable(target), added = SharedRows(source)
    cdef Row a, b
    cdef int32_t i, j, count = _common_count(target, source)
    with nogil:
        for i in range(count):
            a, b = arena_row(&into.arena, i), arena_row(&added.arena, i)
            for j in range(min(a.length, b.length)):
                a.values[j] += sign * b.values[j]


def _common_count(first, second):
    if len(first) != len(second):
        raise ValueError("the stores differ in their numbers of rows")
    return len(first)


cdef SharedRows _writable(rows):
    cdef SharedRows shared = SharedRows(rows)
    if not shared.writable:
        raise ValueError("read-only rows cannot be added to")
    return shared
