"""What replicas have changed, and how their deltas become one.

Replicas start a round from the same rows. A rare row wants the sum of their deltas d_i, which are unrelated, and a
frequent row their mean, since all have moved it the same way. `sum d_i * min(1, sum |d_i|^2 / |sum d_i|^2)` is both.

But the mean is only right for a row that has settled. One that is still on its way has moved as on one replica's text
alone. So replicas learn `rate_scale` times as fast, and the 1 becomes 1 / rate_scale: the sums stay as they were.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._kernels import deltas as kernels
from .._store.ragged import RaggedRows
from .policy import Policy

ROWS_PER_RUN = 64  # neighbouring rows, so that a shard is read and written in runs


class Delta(NamedTuple):
    """What was added to some rows of a store."""

    numbers: np.ndarray  # of the rows, ascending
    lengths: np.ndarray
    values: np.ndarray

    def rows(self) -> RaggedRows:
        return RaggedRows.from_flat(self.values, self.lengths)


def deltas_between(before: RaggedRows, after: RaggedRows, n_shards: int) -> list[Delta]:
    """The rows that differ, dealt out by their numbers, so that each shard has frequent and rare ones alike."""
    changed = np.flatnonzero(kernels.differing(before, after)).astype(np.int32)
    shards, owners = [], changed // ROWS_PER_RUN % n_shards
    for shard in range(n_shards):
        numbers = changed[owners == shard]
        kernels.add_rows(added := after.select(numbers).packed(), before.select(numbers), -1)
        shards.append(Delta(numbers, added.lengths.copy(), added.values))
    return shards


def summed(deltas: Sequence[Delta]) -> tuple[Delta, list[np.ndarray]]:
    """The sum of some changes, and where the rows of each lie in it."""
    touched = np.bincount(np.concatenate([delta.numbers for delta in deltas])) > 0
    numbers, ranks = np.flatnonzero(touched).astype(np.int32), np.cumsum(touched) - 1
    places = [ranks[delta.numbers] for delta in deltas]
    lengths = np.zeros(len(numbers), np.int32)
    for delta, at in zip(deltas, places, strict=True):
        lengths[at] = delta.lengths
    total = Delta(numbers, lengths, np.zeros(lengths.sum(dtype=np.int64), np.float32))
    rows = total.rows()
    for delta, at in zip(deltas, places, strict=True):
        kernels.add_rows(rows.select(at), delta.rows(), 1)
    return total, places


def rate_scale_for(n_replicas: int, rate: float, policy: Policy) -> float:
    return max(min(n_replicas**0.5, policy.max_rate_scale, policy.max_scaled_rate / max(rate, 1e-9)), 1)


def merged(deltas: Sequence[Delta], rate_scale: float) -> Delta:
    total, places = summed(deltas)
    apart, together = np.zeros(len(total.numbers), np.float32), total.rows().squares()
    for delta, at in zip(deltas, places, strict=True):
        apart[at] += delta.rows().squares()
    factors = np.divide(apart, together, out=np.full_like(apart, 1 / rate_scale), where=together > rate_scale * apart)
    kernels.scale_rows(total.rows(), factors)
    return total


def with_deltas(before: RaggedRows, deltas: Sequence[Delta]) -> RaggedRows:
    """A copy with the deltas applied. No two of them may have the same row."""
    after = before.packed()
    for delta in deltas:
        kernels.add_rows(after.select(delta.numbers), delta.rows(), 1)
    return after
