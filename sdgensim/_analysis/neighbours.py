"""The nearest rows of many queries at once."""

import os
import threading
from collections.abc import Callable

import numpy as np

from .._base.workers import Workers
from .._kernels.search import Ranking, best_of
from .._store.padded import Padded

ROW_FLOATS = 1 << 17  # of a block of rows, which stays in the cache while all queries meet it
QUERY_FLOATS = 1 << 20  # of the queries of one job, for which the rows are padded once
FEWEST_QUERIES = 64  # that are worth a thread of their own


def nearest(
    view: Padded, queries: Callable[[slice], np.ndarray], own_rows: np.ndarray, topn: int
) -> tuple[np.ndarray, np.ndarray]:
    """`queries` gives some of them as a matrix. Each has a row in `own_rows` that it may not find, or -1."""
    count = max(min(topn, len(view.rows) - int((own_rows >= 0).any())), 0)
    rows, cosines = np.empty((len(own_rows), count), np.int64), np.empty((len(own_rows), count), np.float32)
    if not rows.size:
        return rows, cosines
    divisors, width, stopped = view.divisors(), max(view.rows.longest, 1), threading.Event()

    def search(which: slice) -> None:
        matrix = queries(which).astype(np.float64)
        norms = np.linalg.norm(matrix, axis=1, keepdims=True)
        unit = np.pad(matrix / np.where(norms > 0, norms, 1), [(0, 0), (0, 1)])[:, :width]
        ranking = Ranking(unit, own_rows[which], cosines[which], rows[which])
        for start in range(0, len(view.rows), size := max(ROW_FLOATS // width, 1)):
            if stopped.is_set():
                return
            block = view.rows.select(slice(start, start + size))
            padded = block.padded(max(block.longest, 1)) / divisors[start : start + size, None]
            ranking.offer(padded.astype(np.float32, copy=False), np.ascontiguousarray(block.lengths), start)
        order = np.lexsort((rows[which], -cosines[which]))
        rows[which], cosines[which] = (np.take_along_axis(each[which], order, axis=1) for each in (rows, cosines))

    n_threads = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    size = min(max(-(-len(own_rows) // n_threads), FEWEST_QUERIES), max(QUERY_FLOATS // max(view.width, count), 1))
    workers: Workers[None] = Workers(n_threads, 1, stopped.set)
    with workers:
        for start in range(0, len(own_rows), size):
            workers.submit(search, slice(start, start + size))
            list(workers.overflow())
        list(workers.drain())
    return rows, cosines


def highest(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest scores, in falling order. Of equal ones the first comes first."""
    if scores.dtype != np.float32 or count >= len(scores) // 8:
        return np.argsort(-scores, kind="stable")[:count]
    places = np.sort(best_of(scores, count))
    places = places[places >= 0]  # a NaN is never among the best
    return places[np.argsort(-scores[places], kind="stable")]
