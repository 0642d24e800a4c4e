"""The file from which a run on a cluster resumes, and the test that a call is the same run."""

from __future__ import annotations

import hashlib
import re
from dataclasses import asdict
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from gensim.utils import PICKLE_PROTOCOL

from .._base.files import local_file
from .._base.settings import DIM_PENALTY, INITIAL_SIZE, MIN_GAIN, MODEL_RANGES
from .._base.types import FilePath
from .._cluster import checkpoints
from .._cluster.backend import EpochState
from .._cluster.checkpoints import Run
from .._cluster.files import File
from .._cluster.scan import CorpusScan
from .._formats import pickles, side_files
from .._formats.atomic import check_name, check_writable
from .._train.span import Totals
from . import saving
from .protocols import Model
from .state import weights_of

RUN_SETTINGS = (
    *(name for name in MODEL_RANGES if name not in ("workers", "vector_size", "epochs")),
    *("sg", "hs", "cbow_mean", "shrink_windows", "seed", "min_n", "max_n", "bucket", "train_count"),
    *("null_word", "sorted_vocab", "compute_loss"),
)
TEXT, START, DEFAULTS = NO_SETTINGS = "checksums", "start", "defaults"  # entries of a job
FIRST_DEFAULTS = {"min_gain": 0.07, "dim_penalty": 1.006, "initial_size": 32, "epochs": 5}  # where none is recorded

# For a model whose call was cut short: what that call started from, and what it left.
_INTERRUPTED: WeakKeyDictionary[Any, tuple[dict[str, str], dict[str, str]]] = WeakKeyDictionary()


class Checkpoint:
    trainer: Any

    def __init__(self, path: FilePath, model: Model, epochs: int | None) -> None:
        check_name(path)
        check_writable(path)
        if (target := local_file(path)) is None:
            raise ValueError(f"`checkpoint` must be a file of this machine, not {path}")
        self.path, self.target, self.model = path, target, model
        self.job: dict[str, Any] = {name: getattr(model, name, None) for name in RUN_SETTINGS}
        self.job |= {"class": type(model).__name__, "vector_size": model._weights.max_length, "epochs": epochs}
        self.job[DEFAULTS] = {
            "min_gain": MIN_GAIN,
            "dim_penalty": DIM_PENALTY,
            "initial_size": INITIAL_SIZE,
            "epochs": None,
        }

    def owns(self, url: str) -> bool:
        """Say whether a URL is this checkpoint or one of its side files, which may lie in the corpus's folder."""
        path, pattern = local_file(url), re.escape(self.target.name) + f"({side_files.SUFFIX})?"
        return path is not None and path.parent == self.target.parent and bool(re.fullmatch(pattern, path.name))

    def resume(self, files: list[File], checksums: dict[str, list[int]], trusted: bool) -> Run | None:
        """If the file holds this run, make the model what it was then."""
        model, now = self.model, fingerprints(self.model)
        self.job |= {"files": [(file.url, file.size, file.whole) for file in files], TEXT: checksums, START: now}
        self.job, self.urls = checkpoints.without_urls(self.job), {checkpoints.digest(url): url for url in checksums}
        if not self.target.exists():
            return None
        saved = saving.load(self.path, None, trusted)
        run = Run.from_record(vars(saved).pop(checkpoints.ATTRIBUTE, None), self.path)
        if run.done is None and model.train_count >= saved.train_count:
            return None  # this call goes on from that finished one
        if different := self._differences(run.job, saved):
            raise ValueError(
                f"the checkpoint {self.path} is of a run that differs in its {' and '.join(different)}. Repeat that "
                "call to resume it, or delete the file to start afresh"
            )
        self.job |= {DEFAULTS: FIRST_DEFAULTS, **run.job}
        saved._weights.lock = model._weights.lock
        vars(model.wv).update(vars(saved.wv))  # since the user may hold this object
        model.__dict__.update(vars(saved), workers=model.workers, wv=model.wv)
        model.__dict__.pop(checkpoints.ATTRIBUTE, None)
        return run

    def save(self, scan: CorpusScan, state: EpochState | None) -> None:
        """Write the checkpoint. `state` is None once the run has ended."""
        trainer, done, totals = self.trainer, state.done if state else None, state.totals if state else Totals()
        least, earlier = trainer.trimmer.min_lengths() if state else {}, asdict(trainer.totals)
        run = Run(
            self.job,
            scan.chunks,
            scan.n_sentences,
            least,
            earlier,
            trainer.epoch,
            done,
            asdict(totals),
            trainer.holds_out,
        )
        parts = list(saving.parts_of(self.model))
        parts[0].record["attributes"][checkpoints.ATTRIBUTE] = run.record()
        pickles.write(self.path, parts, PICKLE_PROTOCOL)

    def note_interruption(self) -> None:
        """Record the model's state, so that it may resume whatever has become of it since the last save."""
        _INTERRUPTED[self.model] = self.job[START], fingerprints(self.model)

    def _differences(self, theirs: dict[str, Any], saved: Model) -> list[str]:
        """List what differs between this run and a saved one.

        Earlier releases recorded less, and what they left out is taken to be the same. So are their defaults.
        """
        ours, wv = self.job, self.model.wv
        first = FIRST_DEFAULTS | ({"initial_size": 48} if ours["bucket"] is not None else {})  # of SDFastText
        theirs = {**ours, DEFAULTS: FIRST_DEFAULTS, **theirs}
        for name, default in (first | theirs[DEFAULTS]).items():
            if (theirs[name], ours[name]) == (default, ours[DEFAULTS][name]):
                theirs[name] = ours[name]
        different = [name for name in ours if name not in NO_SETTINGS and ours[name] != theirs[name]]
        changed = [self.urls[url] for url, sums in ours[TEXT].items() if sums != theirs[TEXT].get(url, sums)]
        different += [f"text of {url}" for url in changed[:3]]
        if len(wv) and wv.key_to_index.keys() != saved.wv.key_to_index.keys():
            return [*different, "vocabulary"]
        now, start = ours[START], theirs[START]
        if now not in (start, fingerprints(saved)) and _INTERRUPTED.get(self.model) != (start, now):
            # A run that counted the words itself has only their names to compare, as above.
            different += [name for name in now if now[name] != start[name] and (name != "vocabulary" or start[name])]
        return different


def fingerprints(model: Model) -> dict[str, str]:
    """A digest of each part of a model that a run starts from. It is empty where there is nothing but the default."""
    weights, wv = weights_of(model), model.wv
    stores = weights.by_role.values() if model.train_count or not weights.inputs.from_noise.all() else ()
    rows = [array for store in stores for array in (store.snapshot().flat(), store.rows.lengths)]
    words = [repr(wv.index_to_key).encode(), wv.expandos["count"].astype(np.float64)] if len(wv) else []
    locks = [getattr(wv, f"vectors{part}_lockf", 1) for part in ("", "_vocab", "_ngrams")]
    locks = [] if all(np.all(each == 1) for each in locks) else [np.float32(each) for each in locks]
    return {"vocabulary": _digest(words), "vectors": _digest(rows), "locks": _digest(locks)}


def _digest(parts: list[Any]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part if isinstance(part, bytes) else np.ascontiguousarray(part).data)
    return digest.hexdigest() if parts else ""
