"""The best rows for many queries at once."""

import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from .._base.threads import ThreadPool, n_processors
from .._kernels.search import Ranking, best_of
from .._store.rows import Rows
from .._store.view import View

ROW_FLOATS = 1 << 17  # of a block of rows, which stays in the cache while all queries meet it
QUERY_FLOATS = 1 << 20  # of the queries of one job, for which the rows are padded once
FEWEST_QUERIES = 64  # that are worth a thread of their own

Block = tuple[np.ndarray, np.ndarray, int]  # padded rows, their lengths, and the number of the first
Best = tuple[np.ndarray, np.ndarray]  # for each query, its rows and their scores


def nearest(
    view: View, queries: Callable[[slice], np.ndarray], own_rows: np.ndarray, topn: int, among: np.ndarray | None = None
) -> Best:
    """Find the nearest rows to each query, by cosine.

    `queries` gives a slice of them as a matrix. Each has a row in `own_rows` that it may not find, or -1.
    `among` are the only rows to search, in rising order.
    """
    if among is not None:
        places = np.where(np.isin(own_rows, among), np.searchsorted(among, own_rows), -1)
        found, cosines = nearest(View(view.rows.select(among, view.width).packed(), view.width), queries, places, topn)
        return np.append(among, len(view.rows))[found], cosines
    count = max(min(topn, len(view.rows) - int(len(own_rows) and (own_rows >= 0).all())), 0)
    divisors, width = view.divisors(), max(view.rows.longest, 1)

    def search(which: slice, stopped: threading.Event) -> Best:
        matrix = queries(which).astype(np.float64)
        norms = np.linalg.norm(matrix, axis=1, keepdims=True)
        unit = np.pad(matrix / np.where(norms > 0, norms, 1), [(0, 0), (0, 1)])[:, :width]
        blocks = (
            (rows / divisors[first : first + len(rows), None], lengths, first)
            for rows, lengths, first in _blocks(view.rows, width, stopped)
        )
        return _ranked(unit, own_rows[which], blocks, count)

    return with_missing_marked(*in_threads(search, len(own_rows), count, view.width), len(view.rows))


def with_missing_marked(rows: np.ndarray, scores: np.ndarray, n_rows: int) -> Best:
    """Mark the missing results.

    Where a query's rows run out it gets `n_rows`, as from SciPy's `KDTree`, since -1 would index the last.
    """
    width = int((rows >= 0).any(axis=0).sum()) if len(rows) else rows.shape[1]
    rows[rows < 0] = n_rows
    return rows[:, :width], scores[:, :width]


def likeliest(inputs: Rows, contexts: Rows, offsets: np.ndarray, topn: int) -> np.ndarray:
    """For each input, the contexts whose products with it, plus their offsets, are highest."""
    count, width = min(topn, len(contexts)), max(inputs.longest, 1)

    def search(which: slice, stopped: threading.Event) -> Best:
        return ranked_with_offsets(inputs.select(which).padded(width), contexts, offsets, count, stopped)

    return in_threads(search, len(inputs), count, max(width, contexts.longest))[0]


def ranked_with_offsets(
    queries: np.ndarray, contexts: Rows, offsets: np.ndarray, count: int, stopped: threading.Event
) -> Best:
    """Rank the contexts by product plus offset. The offset is one more dimension, in which each query has a 1."""
    width = max(queries.shape[1], contexts.longest, 1)
    queries = np.column_stack([np.ones(len(queries)), np.pad(queries, [(0, 0), (0, width - queries.shape[1])])])
    blocks = (
        (np.column_stack([offsets[first : first + len(rows)], rows]), lengths + 1, first)
        for rows, lengths, first in _blocks(contexts, width, stopped)
    )
    return _ranked(queries, np.full(len(queries), -1, np.int64), blocks, count)


def _blocks(rows: Rows, width: int, stopped: threading.Event) -> Iterator[Block]:
    for first in range(0, len(rows), size := max(ROW_FLOATS // width, 1)):
        if stopped.is_set():
            return
        block = rows.select(slice(first, first + size))
        yield block.padded(max(block.longest, 1)), block.lengths, first


def _ranked(queries: np.ndarray, skipped: np.ndarray, blocks: Iterator[Block], count: int) -> Best:
    rows, scores = np.empty((len(queries), count), np.int64), np.empty((len(queries), count), np.float32)
    ranking = Ranking(queries, skipped, scores, rows)
    for matrix, lengths, first in blocks:
        ranking.offer(np.ascontiguousarray(matrix, np.float32), np.ascontiguousarray(lengths), first)
    return taken(np.lexsort((rows, -scores)), rows, scores)


def taken(order: np.ndarray, rows: np.ndarray, scores: np.ndarray) -> Best:
    return np.take_along_axis(rows, order, axis=1), np.take_along_axis(scores, order, axis=1)


def in_threads(search: Callable[[slice, threading.Event], Best], n_queries: int, count: int, width: int) -> Best:
    rows, scores = np.empty((n_queries, count), np.int64), np.empty((n_queries, count), np.float32)
    if not rows.size:
        return rows, scores
    n_threads = n_processors()
    size = min(max(-(-n_queries // n_threads), FEWEST_QUERIES), max(QUERY_FLOATS // max(width, count), 1))
    stopped = threading.Event()

    def job(which: slice) -> None:
        rows[which], scores[which] = search(which, stopped)

    with ThreadPool[None](n_threads, 1, stopped.set) as pool:
        list(pool.map(job, (slice(start, start + size) for start in range(0, n_queries, size))))
    return rows, scores


def highest(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest scores, in falling order. Of equal ones the first comes first."""
    if scores.dtype != np.float32 or count >= len(scores) // 8:
        return np.argsort(-scores, kind="stable")[:count]
    places = np.sort(best_of(scores, count))
    places = places[places >= 0]  # a NaN is never among the best
    return places[np.argsort(-scores[places], kind="stable")]


def weighted_sums(counts: Any, view: View) -> np.ndarray:
    """`counts` times the padded matrix, reading only the rows that occur."""
    if np.ndim(counts) != 2 or np.shape(counts)[1] != len(view.rows):
        raise ValueError(f"`counts` needs a column for each of the {len(view.rows)} keys, not shape {np.shape(counts)}")
    counts = sparse.csr_matrix(counts)
    used, columns = np.unique(counts.indices, return_inverse=True)
    narrow = sparse.csr_matrix((counts.data, columns, counts.indptr), shape=(counts.shape[0], len(used)))
    return (narrow @ view.rows.select(used, view.width).packed().to_sparse(view.width)).toarray()
