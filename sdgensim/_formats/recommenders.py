"""All that `recommend` needs. It is a file of vectors, with the context vectors' rows under `context_`."""

from typing import NamedTuple

import numpy as np

from .._base.types import FilePath
from .._store.rows import Rows
from . import tensors, vectors
from .tensors import Parts

VERSION = 1
CONTEXTS = "context_"


class Outputs(NamedTuple):
    contexts: Rows
    log_noise: np.ndarray  # negative sampling learns each key's odds against this, so it gives the frequency back
    overlap: float  # a basket's sum is divided by its size to this power


def write(path: FilePath, words: vectors.Contents, outputs: Outputs) -> None:
    parts, contexts = vectors.encoded(words), Parts({"log_noise": outputs.log_noise.astype(np.float32)}, {})
    vectors.add_rows(contexts, outputs.contexts)
    parts.add(contexts, CONTEXTS)
    parts.metadata.update(recommender_version=str(VERSION), overlap=repr(outputs.overlap))
    tensors.write(path, vectors.FORMAT, parts)


def read(path: FilePath, mapped: bool) -> tuple[vectors.Contents, Outputs]:
    with tensors.opened(path, vectors.FORMAT, mapped) as parts:
        if "recommender_version" not in parts.metadata:
            raise ValueError("it has no context vectors; write it with the model's save_recommender()")
        parts.check_version("recommender_version", VERSION)
        words, contexts = vectors.decoded(parts), parts.under(CONTEXTS)
        log_noise, overlap = np.array(contexts.tensors["log_noise"], np.float32), float(parts.metadata["overlap"])
        rows = vectors.rows_in(contexts, words.width)
        if not (len(rows) == len(log_noise) == len(words.keys) and np.isfinite(log_noise).all() and 0 <= overlap <= 1):
            raise ValueError("its context vectors or their frequencies do not fit its keys")
        return words, Outputs(rows, log_noise, overlap)
