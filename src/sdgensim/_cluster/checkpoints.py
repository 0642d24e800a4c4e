"""What a cluster's checkpoint holds beside the model. It is a saved model with this record as one more attribute."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.types import FilePath

ATTRIBUTE = "cluster_run"
FORMAT_VERSION = 3


@dataclass(frozen=True)
class Run:
    """A run's state in a checkpoint. It has only plain containers and arrays, so that no private class is pickled."""

    job: dict[str, Any]  # what must be the same to resume: the settings, the files, and digests of the start
    pieces: np.ndarray  # the chunks of the corpus
    n_sentences: int
    floors: dict[str, np.ndarray]  # by role, the lengths below which no row is trimmed
    total: dict[str, Any]  # the totals of the earlier epochs
    epoch: int
    done: np.ndarray | None  # for each chunk, in that epoch; None once the run has finished
    tally: dict[str, Any]  # the totals of those chunks
    holds_out: bool = False  # a sample is being left out, as none was up to version 2. Its text is not saved

    def record(self) -> dict[str, Any]:
        return {**vars(self), "format_version": FORMAT_VERSION}

    @classmethod
    def from_record(cls, record: dict[str, Any] | None, path: FilePath) -> Run:
        if record is None:
            raise ValueError(f"{path} is a model, but no checkpoint of a cluster; give `checkpoint` another path")
        if (version := record["format_version"]) > FORMAT_VERSION:
            raise ValueError(f"the checkpoint {path} has format version {version}, from a newer sdgensim; upgrade it")
        record = record if version > 1 else {**record, "job": without_urls(record["job"])}
        return cls(**{name: value for name, value in record.items() if name != "format_version"})


def digest(url: str) -> str:
    return hashlib.sha256(url.encode("utf-8", "surrogatepass")).hexdigest()


def without_urls(job: dict[str, Any]) -> dict[str, Any]:
    """The job with digests in place of its URLs, which is all that a comparison needs.

    Version 1 had the URLs themselves.
    """
    job = {**job, "files": [(digest(url), *rest) for url, *rest in job["files"]]}
    if "checksums" in job:
        job["checksums"] = {digest(url): sums for url, sums in job["checksums"].items()}
    return job
