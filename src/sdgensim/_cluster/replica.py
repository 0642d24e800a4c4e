"""A worker's copy of the weights, which it keeps from round to round."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from dask.sizeof import sizeof

from .._store.ragged import RaggedRows
from .._store.store import Store
from .._text.jobs import block_jobs
from .._text.reader import WordTable
from .._train import merging
from .._train.growth import Observations, Observer
from .._train.held_out import split_off
from .._train.merging import Delta
from .._train.plan import Plan
from .._train.span import SpanControl, SpanSize, Totals, train_span
from .._train.weights import Weights
from .files import ByteRange, Reader

Stores = dict[str, RaggedRows]  # by role
Shard = dict[str, Delta]  # by role, the deltas of the rows that one worker merges

sizeof.register(RaggedRows)(lambda rows: int(rows.used[0]) * rows.values.itemsize + rows.slots.nbytes)


@dataclass(frozen=True)
class Setup:
    plan: Plan
    key_to_index: dict[Any, int]
    job_bytes: int


@dataclass(frozen=True)
class Span:
    """One replica's work in one round."""

    ranges: list[ByteRange]
    n_tokens: int
    rates: tuple[float, float]  # at its start and its end, scaled as `merging` explains
    seed: int
    n_shards: int


@dataclass(frozen=True)
class Report:
    totals: Totals
    seen: Observations
    n_bytes: int  # of its deltas
    seconds: float  # that it trained


class Replica:
    """A worker's copy of the model.

    Its rows never change in place, and those of the last round stay until the next one starts.

    So a task that Dask runs again, here or on another replica, starts from what it started from the first time.
    """

    def __init__(self, setup: Setup, stores: Stores, n_threads: int) -> None:
        self.plan = setup.plan._replace(settings=setup.plan.settings._replace(workers=n_threads))
        self.setup, self.table, self.reader = setup, WordTable(setup.key_to_index), Reader()
        self.after = {0: stores}  # by the number of rounds

    def train(self, round_number: int, span: Span, check_wanted: Callable[[], Any]) -> list[Any]:
        """Train a copy of the rows on one span. Returns the report, followed by the shards of the changes."""
        self.after.pop(round_number - 1, None)
        start, recorder, (first, last) = self.after[round_number], _Recorder(), span.rates
        size, random = self.plan.settings.objective.block_size, np.random.RandomState(span.seed)
        stores: dict[str, Any] = {role: Store(rows.aligned(size), rows.longest) for role, rows in start.items()}
        weights = Weights(**stores)
        control = SpanControl(lambda share: first + share * (last - first), random, lambda _: check_wanted(), recorder)
        blocks = (block for each in span.ranges for block in self.reader.blocks(each, self.setup.job_bytes))
        started = time.perf_counter()
        totals = train_span(weights, self.plan, block_jobs(blocks, self.table), SpanSize(None, span.n_tokens), control)
        seconds = time.perf_counter() - started
        if totals.tokens != span.n_tokens:
            names = ", ".join(dict.fromkeys(byte_range.file.url for byte_range in span.ranges[:5]))
            raise OSError(f"the corpus has changed since it was first read, in or near {names}; train on a fixed copy")
        dealt = [merging.deltas_between(rows, stores[role].trainable(), span.n_shards) for role, rows in start.items()]
        n_bytes = sum(array.nbytes for deltas in dealt for delta in deltas for array in delta)
        shards = (dict(zip(start, deltas, strict=True)) for deltas in zip(*dealt, strict=True))
        return [Report(totals, recorder.seen, n_bytes, seconds), *shards]

    def advance(self, round_number: int, shards: Sequence[Shard]) -> Stores:
        """Apply the merged deltas of that round."""
        self.after.pop(round_number - 1, None)
        stores = self.after[round_number + 1] = {
            role: merging.with_deltas(rows, [shard[role] for shard in shards])
            for role, rows in self.after[round_number].items()
        }
        return stores


def held_out_of(setup: Setup, ranges: list[ByteRange]) -> np.ndarray:
    table, reader = WordTable(setup.key_to_index), Reader()
    blocks = (block for each in ranges for block in reader.blocks(each, setup.job_bytes))
    samples = [split_off(table.encode(block.text, block.ends), setup.plan.held_out_share) for block in blocks]
    return np.concatenate([np.zeros(0, np.int32), *samples])


def merged(rate_scale: float, *shards: Shard) -> Shard:
    return {role: merging.merged([shard[role] for shard in shards], rate_scale) for role in shards[0]}


class _Recorder(Observer):
    """Adds up what a span has seen. The client decides on growth, between rounds."""

    seen = Observations()

    def observe(self, seen: Observations) -> None:
        self.seen = self.seen.plus(seen)
