"""Negative samples in constant time, by Walker's alias method."""

import numpy as np

from .pages import paged_zeros

COLUMN = np.dtype([("keep", np.uint32), ("alias", np.int32)])  # mirrors Column


def alias_table(weights):
    """The columns from which `draw_noise` draws word numbers in proportion to `weights`."""
    weights = np.asarray(weights, np.float64)
    heights = weights * (len(weights) / weights.sum())
    table = paged_zeros(len(weights), COLUMN)
    table["alias"] = np.arange(len(weights))
    cdef Column[::1] columns = table

    # Top up each short column from a tall one, which may then turn short itself.
    cdef double[::1] height = heights
    cdef Py_ssize_t[::1] order = np.argsort(heights >= 1, kind="stable")
    cdef Py_ssize_t short, tall = np.count_nonzero(heights < 1)
    for short in range(order.shape[0]):
        if short >= tall or tall == order.shape[0]:
            break
        columns[order[short]].keep = <uint32_t>(max(height[order[short]], 0) * 4294967295.0)
        columns[order[short]].alias = order[tall]
        height[order[tall]] -= 1 - height[order[short]]
        if height[order[tall]] < 1:
            tall += 1
    return table


def draw(const Column[::1] columns, Py_ssize_t count, uint64_t seed):
    """Draw some negatives. Only the tests call this."""
    return np.array([draw_noise(&columns[0], columns.shape[0], &seed) for _ in range(count)])
