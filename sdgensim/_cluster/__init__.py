"""Training on a Dask cluster, in rounds between which the replicas merge their changes."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._text.jobs import job_bytes
from .._train.plan import Plan
from .._train.span import GoOn, Rates, Tally
from .._train.weights import Weights
from .counting import files_of, survey_of
from .crew import Crew
from .epochs import Epoch, Position
from .files import File
from .replica import Setup
from .rounds import Replicas
from .survey import Counting, Survey

__all__ = ["Cluster", "Position"]

logger = logging.getLogger("sdgensim.distributed")


class Cluster:
    """Some files and the workers that train on them, for one call. The methods come in the order of their use."""

    n_sentences = None  # as a `Corpus` states it: the learning rate follows the tokens
    survey: Survey

    def __init__(self, crew: Crew, names: Sequence[str]) -> None:
        self._crew, self._names, self._replicas = crew, names, Replicas(crew)
        self._start: Position | None = None

    @property
    def n_tokens(self) -> int:
        return self.survey.n_tokens

    @property
    def sizes(self) -> str:
        """Of the word vectors on the replicas, for progress reports. It is empty if the client's are newer."""
        return self._replicas.sizes if self._replicas.n_rounds else ""

    def find_files(self) -> list[File]:
        self._files, n_workers = files_of(self._crew, self._names), len(self._crew.members)
        if len(self._files) < n_workers and all(file.whole for file in self._files if file.size):
            message = "%i of %i workers will have nothing to train: a compressed file goes to one. Unpack or split it"
            logger.warning(message, n_workers - len(self._files), n_workers)
        return self._files

    def count(self, min_count: float, most_words: float, show_bar: bool) -> dict[str, int]:
        self.survey, words = survey_of(self._crew, self._files, Counting(min_count, most_words), show_bar)
        return words

    def measure(self, show_bar: bool) -> None:
        self.survey, _ = survey_of(self._crew, self._files, None, show_bar)

    def resume(
        self, pieces: np.ndarray, n_sentences: int, done: np.ndarray, evidence: np.ndarray, tally: Tally
    ) -> None:
        self.survey, self._start = Survey(self._files, pieces, n_sentences), Position(done, evidence, tally)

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
        save: Callable[[Position], None] | None,
    ) -> Tally:
        setup = Setup(plan, keys, weights.ceiling, job_bytes(batch_words, self.n_tokens / len(self._crew.members)))
        start, self._start = self._start, None
        return Epoch(epoch, self._replicas, self.survey, weights, setup, rates, random, go_on, save).run(start)

    def forget_vocabulary(self) -> None:
        """To be called when the client's weights or plan may have changed."""
        self._replicas.n_rounds = None
