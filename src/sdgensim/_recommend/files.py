"""All that `recommend` needs. It is a file of vectors, with the context vectors' rows under `context_`.

Their `log_noise` has that prefix too, and the metadata has `overlap` and `recommender_version`.
"""

import numpy as np

from .._base.types import FilePath
from .._formats import tensors, vectors
from .._formats.tensors import Parts
from .._shrink.quantization import quantized
from .._store.contents import Contents
from .ranking import Outputs

VERSION = 1
CONTEXTS = "context_"


def write(path: FilePath, words: Contents, rows: np.ndarray, outputs: Outputs, bits: int | None) -> None:
    """Write a recommender's file. `rows` says where each word's context vector is among the outputs."""
    own = outputs.contexts.select(rows, words.width)
    contexts = Parts({"log_noise": outputs.log_noise(rows).astype("f4")}, {})
    parts = vectors.encoded(words if bits is None else words._replace(rows=quantized(words.rows, bits)))
    vectors.add_rows(contexts, own if bits is None else quantized(own, bits))
    parts.add(contexts, CONTEXTS)
    parts.metadata.update(recommender_version=str(VERSION), overlap=repr(outputs.overlap))
    tensors.write(path, vectors.FORMAT, parts)


def read(path: FilePath, mapped: bool) -> tuple[Contents, Outputs]:
    with tensors.opened(path, vectors.FORMAT, mapped) as parts:
        if "recommender_version" not in parts.metadata:
            raise ValueError("it has no context vectors; write it with the model's save_recommender()")
        parts.check_version("recommender_version", VERSION)
        words, contexts = vectors.decoded(parts), parts.under(CONTEXTS)
        log_noise, overlap = np.array(contexts.tensors["log_noise"], np.float32), float(parts.metadata["overlap"])
        rows = vectors.rows_in(contexts, words.width)
        if not (len(rows) == len(log_noise) == len(words.keys) and np.isfinite(log_noise).all() and 0 <= overlap <= 1):
            raise ValueError("its context vectors or their frequencies do not fit its keys")
        return words, Outputs(rows, log_noise.__getitem__, overlap)
