"""A call of `train` whose epochs run on a cluster, and which a checkpoint lets another process finish."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import asdict, astuple
from functools import partial
from typing import TYPE_CHECKING, Any

from .._base.files import local_file
from .._base.settings import MODEL_RANGES, check
from .._base.types import FilePath
from .._formats import checkpoints
from .._formats.atomic import check_writable
from .._formats.checkpoints import Run
from .._train.span import GoOn, Rates, Totals, in_training
from .._train.trimming import Trimmer
from .saving import SavedModel
from .training import QUEUE_FACTOR, Call, Training

if TYPE_CHECKING:  # Dask is an extra
    from .._cluster import Cluster, EpochState

# What makes two calls the same run, beside their files and epochs.
RUN_SETTINGS = (
    *(name for name in MODEL_RANGES if name not in ("workers", "vector_size", "epochs")),
    *("sg", "hs", "cbow_mean", "shrink_windows", "seed", "min_n", "max_n", "bucket", "train_count"),
)


class ClusterTraining(SavedModel, Training):
    def _train_on(
        self, cluster: Cluster, epochs: int | None, callbacks: Sequence[Any], path: FilePath | None, progress: bool
    ) -> tuple[int, int]:
        self._check_idle()
        check(epochs=(epochs := self.epochs if epochs is None else epochs))
        self._check_settings()
        if path is not None:
            check_writable(path)
            if local_file(path) is None:
                raise ValueError(f"`checkpoint` must be a file of this machine, not {path}")
        job = {name: getattr(self, name, None) for name in RUN_SETTINGS}
        job |= {"class": type(self).__name__, "vector_size": self._weights.ceiling, "epochs": epochs}
        job["files"] = [astuple(file) for file in cluster.find_files()]
        run = None if path is None else self._resumed(path, job)
        if run is None:
            self._scan(cluster, progress)
        elif run.done is None:
            return int(run.total["trained_words"]), int(run.total["tokens"])
        else:
            cluster.resume(run.pieces, run.n_sentences, run.done, self._weights.evidence.moments, Totals(**run.tally))
        self._check_settings()
        self._check_trainable()

        call = self._new_call(cluster, cluster.n_tokens, int(epochs), self.compute_loss, callbacks, progress)
        call.progress.sizes = lambda: cluster.sizes or self._sizes()
        self.epochs = int(epochs)
        if run is None:
            self.running_training_loss = 0.0
            self._announce()
        else:
            call.first_epoch, call.total, call.trimmer = (
                run.epoch,
                Totals(**run.total),
                Trimmer(self._weights, run.floors),
            )

        def save(epoch: int, position: EpochState | None) -> None:
            scan, floors = cluster.scan, call.trimmer.floors(self._weights) if position else {}
            done, tally = (position.done, position.tally) if position else (None, Totals())
            run = Run(job, scan.chunks, scan.n_sentences, floors, asdict(call.total), epoch, done, asdict(tally))
            self._save_with(run, path)

        def train_epoch(call: Call, epoch: int, rates: Rates, go_on: GoOn) -> Totals:
            words = self.wv.index_to_key, int(self.batch_words)
            with in_training(self._weights, call.plan) as weights:
                saving = None if path is None else partial(save, epoch)
                return cluster.train_epoch(epoch, weights, call.plan, *words, rates, self.random, go_on, saving)

        counts = self._run(call, train_epoch)
        if path is not None:
            save(self.epochs, None)
        return counts

    def _scan(self, cluster: Cluster, progress: bool) -> None:
        if len(self.wv):
            self._plan(QUEUE_FACTOR, False)  # for its checks, which should not wait for a pass over the corpus
            cluster.measure(progress)
            return
        words = cluster.count(self.min_count, self.max_vocab_size or math.inf, progress)
        if words:
            self.build_vocab_from_freq(words, corpus_count=cluster.scan.n_sentences)
            self.corpus_total_words = cluster.n_tokens

    def _resumed(self, path: FilePath, job: dict[str, Any]) -> Run | None:
        """Become the model that a checkpoint of this job holds, if there is one."""
        if not os.path.exists(local_file(path) or ""):
            return None
        saved = type(self).load(path)
        run = checkpoints.run_in(saved, path)
        if run.done is None and self.train_count >= saved.train_count:
            return None  # this call goes on from that finished one
        different = [name for name in job if job[name] != run.job.get(name, job[name])]
        if len(self.wv) and self.wv.key_to_index.keys() != saved.wv.key_to_index.keys():
            different.append("vocabulary")
        if different:
            raise ValueError(
                f"the checkpoint {path} is of a run that differs in its {' and '.join(different)}. Repeat that call "
                "to resume it, or delete the file to start afresh"
            )
        self.__dict__.update(vars(saved), workers=self.workers)
        self.__dict__.pop(checkpoints.ATTRIBUTE, None)
        return run

    def _save_with(self, run: Run, path: Any) -> None:
        setattr(self, checkpoints.ATTRIBUTE, run.record())
        try:
            self.save(path)
        finally:
            delattr(self, checkpoints.ATTRIBUTE)
