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
    lookup: Lookup, outputs: Outputs, baskets: Sentences, topn: int, candidates: Any, popularity: float
) -> Best:
    """A basket's own keys are left out."""
    inputs, numbers, known = lookup.view, lookup.numbers, []
    among = np.arange(len(inputs.rows)) if candidates is None else lookup.candidate_rows(candidates)
    contexts, offsets = outputs.contexts.select(among), popularity * outputs.log_noise(among)
    for basket in checked_sentences(baskets):
        check_key_types(basket, numbers)
        known.append([numbers[key] for key in basket if key in numbers])
    sizes = np.fromiter(map(len, known), np.intp, len(known))
    members = np.fromiter(chain.from_iterable(known), np.intp), np.append(0, np.cumsum(sizes))
    shares = sparse.csr_matrix(
        (1 / np.repeat(sizes, sizes) ** outputs.overlap, *members), (len(known), len(inputs.rows))
    )
    order = np.argsort(sizes, kind="stable")  # a job ranks as many more rows as its largest basket has
    count, width = min(topn, len(contexts)), max(inputs.width, contexts.longest, 1)

    def search(which: slice, stopped: threading.Event) -> Best:
        own = shares[order[which]]
        pooled = weighted_sums(own, inputs)
        wanted = min(count + sizes[order[which]].max(), len(contexts))
        rows, scores = ranked_with_offsets(pooled, contexts, offsets, wanted, stopped)
        rows = among[rows]
        is_own = own[np.arange(len(rows))[:, None], rows].toarray() > 0
        rows[is_own], scores[is_own] = -1, -np.inf
        return taken(np.argsort(is_own, axis=1, kind="stable")[:, :count], rows, scores)

    rows, scores = in_threads(search, len(known), count, width + sizes.max(initial=0))
    return with_missing_marked(rows[back := np.argsort(order)], scores[back], len(inputs.rows))
