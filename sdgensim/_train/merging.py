"""What replicas have changed, and how their changes become one.

Replicas start a round from the same rows. A rare row wants the sum of their changes d_i, which are unrelated, and a
frequent row their mean, since all have moved it the same way. `sum d_i * min(1, sum |d_i|^2 / |sum d_i|^2)` is both.

But the mean is only right for a row that has settled. One that is still on its way has moved as on one replica's text
alone. So replicas learn `boost` times as fast, and the 1 becomes 1 / boost: that leaves the sums as they were.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._kernels import changes as kernels
from .._kernels.pages import paged_zeros
from .._store.ragged import RaggedRows
from .weights import ROLES

MOST_BOOST = 4  # the most that was tried; it already makes skip-gram's rows longer
MOST_BOOSTED_RATE = 0.2
DEALT_TOGETHER = 64  # neighbouring rows, so that a share is read and written in runs


class Change(NamedTuple):
    """What was added to some rows of a store. Past a row's earlier end, that is on top of the noise of growth."""

    numbers: np.ndarray  # of the rows, ascending
    lengths: np.ndarray
    values: np.ndarray

    def rows(self) -> RaggedRows:
        return RaggedRows.from_flat(self.values, self.lengths)


def changes_between(before: RaggedRows, after: RaggedRows, role: str, seed: int, n_shares: int) -> list[Change]:
    """The rows that differ, dealt out by their numbers, so that each share has frequent and rare ones alike."""
    changed = np.flatnonzero(kernels.differing(before, after)).astype(np.int32)
    shares, owners = [], changed // DEALT_TOGETHER % n_shares
    for share in range(n_shares):
        numbers = changed[owners == share]
        added, earlier = after.select(numbers).packed(), before.select(numbers)
        kernels.add_rows(added, earlier, -1)
        kernels.add_first_values(added, numbers, earlier.lengths, seed, ROLES.index(role), -1)
        shares.append(Change(numbers, added.lengths.copy(), added.values))
    return shares


def summed(changes: Sequence[Change]) -> tuple[Change, list[np.ndarray]]:
    """Their sum, and where the rows of each lie in it."""
    touched = np.bincount(np.concatenate([change.numbers for change in changes])) > 0
    numbers, ranks = np.flatnonzero(touched).astype(np.int32), np.cumsum(touched) - 1
    places = [ranks[change.numbers] for change in changes]
    lengths = np.zeros(len(numbers), np.int32)
    for change, at in zip(changes, places, strict=True):
        lengths[at] = np.maximum(lengths[at], change.lengths)
    total = Change(numbers, lengths, np.zeros(lengths.sum(dtype=np.int64), np.float32))
    rows = total.rows()
    for change, at in zip(changes, places, strict=True):
        kernels.add_rows(rows.select(at), change.rows(), 1)
    return total, places


def boost_for(n_replicas: int, rate: float) -> float:
    return max(min(n_replicas**0.5, MOST_BOOST, MOST_BOOSTED_RATE / max(rate, 1e-9)), 1)


def merged(changes: Sequence[Change], boost: float) -> Change:
    total, places = summed(changes)
    apart, together = np.zeros(len(total.numbers), np.float32), kernels.squares(total.rows())
    for change, at in zip(changes, places, strict=True):
        apart[at] += kernels.squares(change.rows())
    factors = np.divide(apart, together, out=np.full_like(apart, 1 / boost), where=together > boost * apart)
    kernels.scale_rows(total.rows(), factors)
    return total


def with_changes(before: RaggedRows, changes: Sequence[Change], role: str, seed: int) -> RaggedRows:
    """A copy with the changes made. No two of them may have the same row."""
    lengths = before.lengths.copy()
    for change in changes:
        lengths[change.numbers] = np.maximum(lengths[change.numbers], change.lengths)
    after = before.moved(paged_zeros(int(lengths.sum(dtype=np.int64)), np.float32), lengths)
    after.lengths[:] = lengths
    for change in changes:
        rows = after.select(change.numbers)
        kernels.add_first_values(rows, change.numbers, before.lengths[change.numbers], seed, ROLES.index(role), 1)
        kernels.add_rows(rows, change.rows(), 1)
    return after
