"""Training on a Dask cluster, in rounds between which the replicas merge their deltas."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._text.jobs import job_bytes
from .._train.plan import Plan
from .._train.span import GoOn, Rates, Totals
from .._train.weights import Weights
from .counting import files_of, scan_corpus
from .epochs import Epoch, EpochState
from .files import File
from .pool import WorkerPool
from .replica import Setup
from .rounds import Replicas
from .scan import CorpusScan, CountLimits

__all__ = ["Cluster", "EpochState"]

logger = logging.getLogger("sdgensim.distributed")


class Cluster:
    """Some files and the workers that train on them, for one call. The methods come in the order of their use."""

    n_sentences = None  # as a `Corpus` states it: the learning rate follows the tokens
    scan: CorpusScan

    def __init__(self, pool: WorkerPool, names: Sequence[str]) -> None:
        self._pool, self._names, self._replicas = pool, names, Replicas(pool)
        self._start: EpochState | None = None

    @property
    def n_tokens(self) -> int:
        return self.scan.n_tokens

    @property
    def sizes(self) -> str:
        """Of the word vectors on the replicas, for progress reports. It is empty if the client's are newer."""
        return self._replicas.sizes if self._replicas.n_rounds else ""

    def find_files(self) -> list[File]:
        self._files, n_workers = files_of(self._pool, self._names), len(self._pool.members)
        if len(self._files) < n_workers and all(file.whole for file in self._files if file.size):
            message = "%i of %i workers will have nothing to train: a compressed file goes to one. Unpack or split it"
            logger.warning(message, n_workers - len(self._files), n_workers)
        return self._files

    def count(self, min_count: float, most_words: float, show_bar: bool) -> dict[str, int]:
        self.scan, words = scan_corpus(self._pool, self._files, CountLimits(min_count, most_words), show_bar)
        return words

    def measure(self, show_bar: bool) -> None:
        self.scan, _ = scan_corpus(self._pool, self._files, None, show_bar)

    def resume(
        self, chunks: np.ndarray, n_sentences: int, done: np.ndarray, evidence: np.ndarray, tally: Totals
    ) -> None:
        self.scan, self._start = CorpusScan(self._files, chunks, n_sentences), EpochState(done, evidence, tally)

    def train_epoch(
        self,
        epoch: int,
        weights: Weights,
        plan: Plan,
        keys: list[Any],
        batch_words: int,
        rates: Rates,
        random: np.random.RandomState,
        go_on: GoOn,
        save: Callable[[EpochState], None] | None,
    ) -> Totals:
        setup = Setup(plan, keys, weights.ceiling, job_bytes(batch_words, self.n_tokens / len(self._pool.members)))
        start, self._start = self._start, None
        return Epoch(epoch, self._replicas, self.scan, weights, setup, rates, random, go_on, save).run(start)

    def forget_vocabulary(self) -> None:
        """To be called when the client's weights or plan may have changed."""
        self._replicas.n_rounds = None
