"""A call of `train` whose epochs run on a cluster, and which a checkpoint lets another process finish."""

import math
from collections.abc import Sequence
from typing import Any

from .._base.types import FilePath
from .._cluster.backend import DaskBackend, EpochState
from .._cluster.checkpoints import Run
from .._cluster.counting import checksums_of, files_of, scan_corpus
from .._cluster.files import File
from .._cluster.pool import WorkerPool
from .._cluster.scan import CorpusScan, CountLimits
from .._train.policy import Policy
from .._train.span import Totals
from .._train.trainer import Trainer, reserved
from .._train.trimming import Trimmer
from .checkpoint import START, Checkpoint
from .hooks import refuse_overrides
from .protocols import Model
from .state import adapt, check_settings, follows_the_corpus
from .training import ModelRun


def train_on_cluster(
    model: Model,
    pool: WorkerPool,
    names: Sequence[str],
    storage_options: dict[str, Any],
    epochs: int | None,
    callbacks: Sequence[Any],
    path: FilePath | None,
    progress: bool,
    trusted: bool,
) -> tuple[int, int]:
    with reserved(model._weights):
        check_settings(model)
        refuse_overrides(model, ("_do_train_job",), "a cluster")
        given = epochs or (None if follows_the_corpus(model) else model.epochs)
        checkpoint = None if path is None else Checkpoint(path, model, given)
        files = files_of(pool, names, storage_options, checkpoint.owns if checkpoint else lambda _: False)
        saved = checkpoint.resume(files, checksums_of(pool, files), trusted) if checkpoint else None
        if saved and saved.done is None:
            return int(saved.total["trained_words"]), int(saved.total["tokens"])
        scan = CorpusScan(files, saved.pieces, saved.n_sentences) if saved else _scan(model, pool, files, progress)
        backend = DaskBackend(pool, scan, checkpoint.save if checkpoint else None)
        epochs = int(given or model.epochs or 1)  # it is None only with no vocabulary, which `ModelRun` refuses
        try:
            with model._around_run():
                run = ModelRun(model, backend, callbacks, epochs=epochs, progress=progress)
                if saved:
                    _resume(run.trainer, backend, saved, epochs)
                if checkpoint:
                    checkpoint.trainer = run.trainer
                run.train(0, **{"min_alpha_yet_reached": model.alpha} if saved else {"running_training_loss": 0.0})
        except BaseException:
            if checkpoint:
                checkpoint.note_interruption()
            raise
    counts = run.finish()
    if checkpoint:
        checkpoint.save(scan, None)
    return counts


def _resume(trainer: Trainer, backend: DaskBackend, saved: Run, epochs: int) -> None:
    assert saved.done is not None
    trainer.epoch, trainer.totals = saved.epoch, Totals(**saved.total)
    trainer.trimmer, trainer.holds_out = Trimmer(trainer.weights, saved.floors), saved.holds_out
    trainer.is_new = saved.job.get(START, {}).get("vectors") == ""
    epochs_done = saved.epoch + saved.tally["tokens"] / backend.scan.n_tokens
    trainer.may_rotate = trainer.is_new and epochs_done < Policy().rotate_at * epochs
    backend.start = EpochState(saved.done, Totals(**saved.tally))


def _scan(model: Model, pool: WorkerPool, files: list[File], progress: bool) -> CorpusScan:
    """Measure the corpus, and build the vocabulary if there is none."""
    if len(model.wv):
        adapt(model)  # for its checks, which should not wait for a pass over the corpus
        return scan_corpus(pool, files, None, progress)[0]
    limits = CountLimits(model.min_count, model.max_vocab_size or math.inf)
    scan, words, repetition = scan_corpus(pool, files, limits, progress)
    if words:
        model._raw_repetition = repetition
        model.build_vocab_from_freq(words, corpus_count=scan.n_sentences)
        model.corpus_total_words = scan.n_tokens
    return scan
