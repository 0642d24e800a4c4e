"""A worker's copy of the weights, which it keeps from round to round."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._store.ragged import RaggedRows
from .._store.store import Store
from .._text.jobs import Text, block_jobs
from .._text.reader import WordTable
from .._train import merging
from .._train.growth import Evidence, summed_moments
from .._train.merging import Change
from .._train.plan import Plan
from .._train.span import SPARE_FLOATS, Tally, train_span
from .._train.weights import Weights
from .files import Reader, Stretch


@dataclass(frozen=True)
class Stores:
    """All rows, by role. With n-grams the inputs are the words' own rows, which alone can be merged."""

    rows: dict[str, RaggedRows]

    def __sizeof__(self) -> int:
        return sum(rows.values.nbytes + rows.slots.nbytes for rows in self.rows.values())


@dataclass(frozen=True)
class Share:
    """By role, the changes to the rows that one worker merges."""

    changes: dict[str, Change]

    def __sizeof__(self) -> int:
        return sum(array.nbytes for change in self.changes.values() for array in change)


@dataclass(frozen=True)
class Setup:
    plan: Plan
    keys: list[Any]
    ceiling: int | None
    job_bytes: int


@dataclass(frozen=True)
class Span:
    """One replica's work in one round."""

    stretches: list[Stretch]
    n_tokens: int
    rates: tuple[float, float]  # at its start and its end, with the boost
    seed: int
    evidence: np.ndarray
    n_shares: int


@dataclass(frozen=True)
class Report:
    tally: Tally
    evidence: np.ndarray  # what this span alone has seen
    n_bytes: int  # of its changes
    seconds: float  # that it trained


@dataclass(frozen=True)
class Trained:
    report: Report
    shares: list[Share]

    def __sizeof__(self) -> int:
        return self.report.n_bytes


class Replica:
    """Its rows never change in place, and those of the last round stay until the next one starts.

    So a task that Dask runs again, here or on another replica, starts from what it started from the first time.
    """

    def __init__(self, setup: Setup, stores: Stores, n_threads: int) -> None:
        self.plan = setup.plan._replace(settings=setup.plan.settings._replace(workers=n_threads))
        self.ceiling, self.job_bytes = setup.ceiling, setup.job_bytes
        self.table, self.reader = WordTable({key: number for number, key in enumerate(setup.keys)}), Reader()
        self.after = {0: stores}  # by the number of rounds

    def train(self, round_number: int, span: Span, check_wanted: Callable[[], Any]) -> Trained:
        self.after.pop(round_number - 1, None)
        start, evidence = self.after[round_number].rows, _NotedEvidence(span.evidence)
        stores: dict[str, Any] = {
            role: Store(rows.with_room(SPARE_FLOATS), rows.longest) for role, rows in start.items()
        }
        weights = Weights(**stores, evidence=evidence, ceiling=self.ceiling, apart=True)
        first, last = span.rates

        def go_on(_: Tally) -> bool:
            check_wanted()
            return True

        text, started = self._text(span), time.perf_counter()
        tally = train_span(weights, self.plan, text, lambda share: first + share * (last - first), span.seed, go_on)
        seconds = time.perf_counter() - started
        if tally.tokens != span.n_tokens:
            names = ", ".join(dict.fromkeys(stretch.file.url for stretch in span.stretches[:5]))
            raise OSError(f"the corpus has changed since it was first read, in or near {names}; train on a steady copy")
        dealt = [
            merging.changes_between(rows, stores[role].trainable(), role, self.plan.settings.seed, span.n_shares)
            for role, rows in start.items()
        ]
        shares = [Share(dict(zip(start, changes, strict=True))) for changes in zip(*dealt, strict=True)]
        return Trained(Report(tally, evidence.added, sum(map(sys.getsizeof, shares)), seconds), shares)

    def advance(self, round_number: int, shares: Sequence[Share]) -> Stores:
        """Make the merged changes of that round."""
        self.after.pop(round_number - 1, None)
        rows = {
            role: merging.with_changes(rows, [share.changes[role] for share in shares], role, self.plan.settings.seed)
            for role, rows in self.after[round_number].rows.items()
        }
        stores = self.after[round_number + 1] = Stores(rows)
        return stores

    def _text(self, span: Span) -> Text:
        blocks = (block for stretch in span.stretches for block in self.reader.blocks(stretch, self.job_bytes))
        return Text(block_jobs(blocks, self.table), None, span.n_tokens)


def merged(boost: float, *shares: Share) -> Share:
    return Share({role: merging.merged([share.changes[role] for share in shares], boost) for role in shares[0].changes})


class _NotedEvidence(Evidence):
    """Keeps the plain sum of all that is added, beside the sums that fade."""

    def __init__(self, moments: np.ndarray) -> None:
        super().__init__(moments.copy())
        self.added = np.zeros((4, 0))

    def add(self, moments: np.ndarray) -> None:
        super().add(moments)
        self.added = summed_moments([self.added, moments])
