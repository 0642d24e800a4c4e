"""The functions that Dask runs on the workers, and how they find a worker's replica."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from weakref import WeakValueDictionary

from distributed import get_worker

from .._train.progress import sizes_of
from .replica import Replica, Report, Setup, Share, Span, Stores, Trained
from .survey import Findings, Task, surveyed

# By crew and worker, since several workers may share a process.
_SEATS: WeakValueDictionary[tuple[str, str], Seat] = WeakValueDictionary()


class LostError(RuntimeError):
    """A worker has gone, or does not hold what it was thought to."""


class Seat:
    """A worker's place in a crew. As a Dask actor it is never spilled or moved, and goes when its client does.

    Running tasks do not keep it alive, and end when they find it gone: Dask itself cannot interrupt them.
    """

    replica: Replica | None = None

    def __init__(self, crew: str) -> None:
        _SEATS[crew, get_worker().address] = self


def survey(crew: str, task: Task) -> Findings:
    seated = (crew, get_worker().address) in _SEATS  # a newcomer can do this work too
    return surveyed(task, _watch(crew) if seated else lambda: None)


def tokens_in(findings: Findings) -> int:
    return int(findings.pieces["tokens"].sum())


def install(crew: str, setup: Setup, stores: Stores) -> None:
    _seat(crew).replica = Replica(setup, stores, get_worker().state.nthreads)


def train(crew: str, round_number: int, span: Span) -> Trained:
    return _replica(crew, round_number).train(round_number, span, _watch(crew))


def report_of(trained: Trained) -> Report:
    return trained.report


def share_of(trained: Trained, number: int) -> Share:
    return trained.shares[number]


def advance(crew: str, round_number: int, *shares: Share) -> str:
    return sizes_of(_replica(crew, round_number).advance(round_number, shares).rows["inputs"].lengths)


def stores_after(crew: str, round_number: int) -> Stores:
    return _replica(crew, round_number).after[round_number]


def _watch(crew: str) -> Callable[[], Seat]:
    return partial(_seat, crew)


def _seat(crew: str) -> Seat:
    if (seat := _SEATS.get((crew, get_worker().address))) is None:
        raise LostError("this worker is no part of the training, or that has ended")
    return seat


def _replica(crew: str, round_number: int) -> Replica:
    replica = _seat(crew).replica
    if replica is None or round_number not in replica.after:
        raise LostError(f"this worker does not hold the weights of round {round_number}")
    return replica
