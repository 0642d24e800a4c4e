"""A key's score is the product of a basket's pooled vectors with its context vector, plus its popularity."""

import threading
from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._base.types import Sentences
from .._search.lookup import Lookup
from .._search.neighbours import Best, in_threads, ranked_with_offsets, taken, weighted_sums, with_missing_marked
from .._store.rows import Rows
from .._text.corpus import check_key_types, checked_sentences


class Outputs(NamedTuple):
    contexts: Rows
    log_noise: Callable[[np.ndarray], np.ndarray]  # of some rows; negative sampling learns their odds against it
    overlap: float  # a basket's sum is divided by its size to this power, so 1 gives its mean


def recommend(
    lookup: Lookup, outputs: Outputs, baskets: Sentences, topn: int, candidates: Any, popularity: float,
    exclude: Sentences | None,
) -> Best:  # fmt: skip
    """Find the best keys for each basket, leaving out its own keys and those of its list in `exclude`."""
    inputs = lookup.view
    among = np.arange(len(inputs.rows)) if candidates is None else lookup.candidate_rows(candidates)
    contexts, offsets = outputs.contexts.select(among), popularity * outputs.log_noise(among)
    members = _counts(baskets, lookup.numbers, len(inputs.rows))
    shares, banned = members.copy(), members
    shares.data /= np.repeat(sizes := np.diff(members.indptr), sizes) ** outputs.overlap
    if exclude is not None:
        banned = _counts(exclude, lookup.numbers, len(inputs.rows))
        if banned.shape != members.shape:
            raise ValueError(
                f"`exclude` needs a list of keys for each basket, but has {banned.shape[0]:,} for {len(sizes):,} "
                "baskets. To leave the same keys out of all, pass the others as `candidates`"
            )
        sizes = np.diff((banned := banned + members).indptr)
    order = np.argsort(sizes, kind="stable")  # a job ranks as many more rows as it may have to leave out
    count, width = min(topn, len(contexts)), max(inputs.width, contexts.longest, 1)

    def search(which: slice, stopped: threading.Event) -> Best:
        own, pooled = banned[order[which]], weighted_sums(shares[order[which]], inputs)
        wanted = min(count + sizes[order[which]].max(), len(contexts))
        rows, scores = ranked_with_offsets(pooled, contexts, offsets, wanted, stopped)
        rows = among[rows]
        is_own = own[np.arange(len(rows))[:, None], rows].toarray() > 0
        rows[is_own], scores[is_own] = -1, -np.inf
        return taken(np.argsort(is_own, axis=1, kind="stable")[:, :count], rows, scores)

    rows, scores = in_threads(search, len(sizes), count, width + sizes.max(initial=0))
    return with_missing_marked(rows[back := np.argsort(order)], scores[back], len(inputs.rows))


def _counts(baskets: Sentences, numbers: dict[Any, int], n_keys: int) -> Any:
    """A sparse matrix with an entry of 1 for each known key of each basket."""
    known = []
    for basket in checked_sentences(baskets):
        check_key_types(basket, numbers)
        known.append([numbers[key] for key in basket if key in numbers])
    columns, ends = np.fromiter(chain.from_iterable(known), np.intp), np.cumsum([0, *map(len, known)])
    return sparse.csr_matrix((np.ones(len(columns)), columns, ends), (len(known), n_keys))
