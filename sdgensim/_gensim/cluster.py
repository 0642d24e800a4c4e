"""A call of `train` whose epochs run on a cluster, and which a checkpoint lets another process finish."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import asdict, astuple
from typing import TYPE_CHECKING, Any

from gensim.utils import PICKLE_PROTOCOL

from .._base.files import local_file
from .._base.settings import MODEL_RANGES
from .._base.types import FilePath
from .._cluster.backend import DaskBackend, EpochState
from .._cluster.counting import files_of, scan_corpus
from .._cluster.files import File
from .._cluster.pool import WorkerPool
from .._cluster.scan import CorpusScan, CountLimits
from .._formats import checkpoints, pickles
from .._formats.atomic import check_writable
from .._formats.checkpoints import Run
from .._train.span import Totals
from .._train.trainer import reserved
from .._train.trimming import Trimmer
from .._vectors.saving import parts_of
from .adapter import adapt, check_settings
from .training import ModelRun

if TYPE_CHECKING:
    from ..word2vec import SDWord2Vec

# What makes two calls the same run, beside their files and epochs.
RUN_SETTINGS = (
    *(name for name in MODEL_RANGES if name not in ("workers", "vector_size", "epochs")),
    *("sg", "hs", "cbow_mean", "shrink_windows", "seed", "min_n", "max_n", "bucket", "train_count"),
)


def train_on_cluster(
    model: SDWord2Vec,
    pool: WorkerPool,
    names: Sequence[str],
    epochs: int,
    callbacks: Sequence[Any],
    path: FilePath | None,
    progress: bool,
) -> tuple[int, int]:
    with reserved(model.weight_stores):
        check_settings(model)
        files = files_of(pool, names)
        checkpoint = None if path is None else Checkpoint(path, model, files, epochs)
        saved = checkpoint.resume() if checkpoint else None
        if saved and saved.done is None:
            return int(saved.total["trained_words"]), int(saved.total["tokens"])
        scan = CorpusScan(files, saved.pieces, saved.n_sentences) if saved else _scan(model, pool, files, progress)
        backend = DaskBackend(pool, scan, checkpoint.save if checkpoint else None)
        run = ModelRun(model, backend, callbacks, epochs=epochs, progress=progress)
        trainer = run.trainer
        if saved and saved.done is not None:
            trainer.epoch, trainer.totals = saved.epoch, Totals(**saved.total)
            trainer.trimmer = Trimmer(trainer.weights, saved.floors)
            backend.start = EpochState(saved.done, trainer.weights.covariances.moments, Totals(**saved.tally))
        if checkpoint:
            checkpoint.trainer = trainer
        run.train(0, **{"min_alpha_yet_reached": model.alpha} if saved else {"running_training_loss": 0.0})
    counts = run.finish()
    if checkpoint:
        checkpoint.save(scan, None)
    return counts


def _scan(model: SDWord2Vec, pool: WorkerPool, files: list[File], progress: bool) -> CorpusScan:
    """Measure the corpus, and build the vocabulary if there is none."""
    if len(model.wv):
        adapt(model)  # for its checks, which should not wait for a pass over the corpus
        return scan_corpus(pool, files, None, progress)[0]
    scan, words = scan_corpus(pool, files, CountLimits(model.min_count, model.max_vocab_size or math.inf), progress)
    if words:
        model.build_vocab_from_freq(words, corpus_count=scan.n_sentences)
        model.corpus_total_words = scan.n_tokens
    return scan


class Checkpoint:
    """The file to which one run is saved."""

    trainer: Any

    def __init__(self, path: FilePath, model: SDWord2Vec, files: list[File], epochs: int) -> None:
        check_writable(path)
        if local_file(path) is None:
            raise ValueError(f"`checkpoint` must be a file of this machine, not {path}")
        self.path, self.model = path, model
        self.job = {name: getattr(model, name, None) for name in RUN_SETTINGS}
        self.job |= {"class": type(model).__name__, "vector_size": model.weight_stores.max_length, "epochs": epochs}
        self.job["files"] = [astuple(file) for file in files]

    def resume(self) -> Run | None:
        """If the file holds this run, make the model what it was then."""
        model, job = self.model, self.job
        if not os.path.exists(local_file(self.path) or ""):
            return None
        saved = type(model).load(self.path)
        run = Run.from_record(vars(saved).pop(checkpoints.ATTRIBUTE, None), self.path)
        if run.done is None and model.train_count >= saved.train_count:
            return None  # this call goes on from that finished one
        different = [name for name in job if job[name] != run.job.get(name, job[name])]
        if len(model.wv) and model.wv.key_to_index.keys() != saved.wv.key_to_index.keys():
            different.append("vocabulary")
        if different:
            raise ValueError(
                f"the checkpoint {self.path} is of a run that differs in its {' and '.join(different)}. Repeat that "
                "call to resume it, or delete the file to start afresh"
            )
        saved.weight_stores.lock = model.weight_stores.lock
        model.__dict__.update(vars(saved), workers=model.workers)
        model.__dict__.pop(checkpoints.ATTRIBUTE, None)
        return run

    def save(self, scan: CorpusScan, state: EpochState | None) -> None:
        """`state` is None once the run has ended."""
        trainer, done, totals = self.trainer, state.done if state else None, state.totals if state else Totals()
        least, earlier = trainer.trimmer.min_lengths() if state else {}, asdict(trainer.totals)
        run = Run(self.job, scan.chunks, scan.n_sentences, least, earlier, trainer.epoch, done, asdict(totals))
        parts = list(parts_of(self.model))
        parts[0].record["attributes"][checkpoints.ATTRIBUTE] = run.record()
        pickles.write(self.path, parts, PICKLE_PROTOCOL)
