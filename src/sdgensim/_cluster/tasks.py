"""The functions that Dask runs on the workers, and how they find a worker's replica."""

from __future__ import annotations

from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from distributed import WorkerPlugin, get_worker

from .replica import Replica, Setup, Shard, Span, Stores
from .scan import PartialScan, ScanTask, scan_part

# By pool and worker, since several workers may share a process.
_HOLDERS: WeakValueDictionary[tuple[str, str], ReplicaHolder] = WeakValueDictionary()


class WorkerLostError(RuntimeError):
    """A worker has gone, or does not hold what it was thought to."""


class ReplicaHolder:
    """A worker's place in a pool. Running tasks end when they find it gone: Dask itself cannot interrupt them."""

    replica: Replica | None = None


class _Leases(WorkerPlugin):
    """Keeps a holder for as long as Dask keeps the result of its `lease`, which goes when its client does.

    An actor would do the same, but Dask never retires a worker that has one.
    """

    name = "sdgensim-leases"

    def __init__(self) -> None:
        self.holders: dict[str, ReplicaHolder] = {}

    def transition(self, key: Any, start: str, finish: str, **_: Any) -> None:
        if finish in ("released", "forgotten"):
            self.holders.pop(key, None)

    def teardown(self, worker: Any) -> None:
        self.holders.clear()


def lease(pool: str) -> None:
    worker = get_worker()
    leases: Any = worker.plugins.setdefault(_Leases.name, _Leases())
    _HOLDERS[pool, worker.address] = leases.holders[worker.get_current_task()] = ReplicaHolder()


def scan(pool: str, task: ScanTask) -> PartialScan:
    is_member = (pool, get_worker().address) in _HOLDERS  # a newcomer can do this work too
    return scan_part(task, partial(_holder, pool) if is_member else lambda: None)


def tokens_in(part: PartialScan) -> int:
    return int(part.chunks["tokens"].sum())


def install(pool: str, setup: Setup, stores: Stores) -> None:
    _holder(pool).replica = Replica(setup, stores, get_worker().state.nthreads)


def train(pool: str, round_number: int, span: Span) -> list[Any]:
    return _replica(pool, round_number).train(round_number, span, partial(_holder, pool))


def advance(pool: str, round_number: int, *shards: Shard) -> str:
    return _replica(pool, round_number).advance(round_number, shards)["inputs"].describe_lengths()


def stores_after(pool: str, round_number: int) -> Stores:
    return _replica(pool, round_number).after[round_number]


def _holder(pool: str) -> ReplicaHolder:
    if (holder := _HOLDERS.get((pool, get_worker().address))) is None:
        raise WorkerLostError("this worker is no part of the training, or that has ended")
    return holder


def _replica(pool: str, round_number: int) -> Replica:
    replica = _holder(pool).replica
    if replica is None or round_number not in replica.after:
        raise WorkerLostError(f"this worker does not hold the weights of round {round_number}")
    return replica
