"""What trains one epoch for the `Trainer`. The other backend, for Dask, is in `_cluster`."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from .._base.settings import Settings
from .._base.types import Sentences
from .._text.corpus import with_checked_keys
from .._text.files import SENTENCE_PIECE, TextFiles
from .._text.jobs import BYTES_PER_TOKEN, Job, block_jobs, job_tokens, sentence_jobs
from .._text.lists import blocks_and_rest
from .._text.reader import TokenIndex, WordTable
from .._text.replay import Replay
from .held_out import as_sentences
from .plan import Plan
from .span import SpanControl, SpanSize, Totals, train_span
from .weights import Weights

TOKENS_A_KEY = 4  # in a run on lists, from which a table of the whole vocabulary saves more than it costs


class Backend(Protocol):
    size: SpanSize  # of one epoch
    epoch_tokens: float  # an estimate at first, and the trainer's count after an epoch
    replayed_tokens: int = 0  # the most earlier text that an epoch may mix in
    lengths: str = ""  # for progress reports, if the backend has newer rows than the trainer

    def train_epoch(
        self, epoch: int, weights: Weights, plan: Plan, key_to_index: dict[Any, int], control: SpanControl
    ) -> Totals:
        """Train `weights` in place on the whole corpus, or until `control` says to stop."""

    def held_out(self) -> list[list[Any]]:
        """The sentences that the last epoch left out."""

    def reset(self) -> None:
        """Forget whatever was kept from the last epoch, since the weights or the vocabulary may have changed."""


class ThreadBackend(Backend):
    """Trains each epoch with threads of this process."""

    def __init__(
        self, corpus: Sentences | TextFiles, size: SpanSize, epoch_tokens: float, replay: Replay | None = None
    ) -> None:
        self.corpus, self.size, self.epoch_tokens = corpus, size, epoch_tokens
        self._replay, self.replayed_tokens = replay, replay.n_tokens if replay else 0
        self._table: WordTable | None = None
        self._is_checked, self._held_out = False, list[list[Any]]()

    def train_epoch(
        self, epoch: int, weights: Weights, plan: Plan, key_to_index: dict[Any, int], control: SpanControl
    ) -> Totals:
        jobs, samples = self.jobs(key_to_index, plan.settings), list[np.ndarray]()
        jobs = self._replay.mixed_into(jobs) if self._replay else jobs
        totals = train_span(weights, plan, jobs, self.size, control, samples.append)
        self._held_out = as_sentences(samples, key_to_index) if plan.held_out_share else []
        return totals

    def held_out(self) -> list[list[Any]]:
        return self._held_out

    def jobs(self, key_to_index: dict[Any, int], settings: Settings) -> Iterator[Job]:
        size = job_tokens(settings.batch_words, self.epoch_tokens, settings.epochs, settings.workers)
        rest: Iterator[Any]
        if isinstance(self.corpus, TextFiles):
            blocks, rest = self.corpus.blocks(size * BYTES_PER_TOKEN, is_checked=self._is_checked), iter(())
        elif self.epoch_tokens * settings.epochs >= TOKENS_A_KEY * len(key_to_index):
            blocks, rest = blocks_and_rest(self.corpus, size, max(settings.batch_words, SENTENCE_PIECE))
        else:
            blocks, rest = iter(()), iter(self.corpus)
        for block in blocks:
            self._table = self._table or WordTable(key_to_index)
            yield from block_jobs([block], self._table)
        yield from sentence_jobs(with_checked_keys(rest, key_to_index), TokenIndex(key_to_index), settings.batch_words)
        self._is_checked = True

    def reset(self) -> None:
        self._table = None
