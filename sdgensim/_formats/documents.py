"""Texts' vectors for searching. It is a file of vectors whose keys are the texts' ids, with a few more tensors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.types import FilePath
from .._store.ragged import RaggedRows
from . import tensors, vectors

VERSION = 1


class Extras(NamedTuple):
    previews: Sequence[str]  # the start of each text
    fingerprint: np.ndarray  # a vector that only the model which made the file gives


def write(path: FilePath, ids: Sequence[Any], matrix: np.ndarray, extras: Extras) -> None:
    rows = RaggedRows.from_flat(matrix.ravel(), np.full(len(matrix), matrix.shape[1]))
    parts = vectors.encoded(vectors.Contents(ids, rows, matrix.shape[1], None))
    parts.add_strings("preview", extras.previews)
    parts.add(tensors.Parts({"fingerprint": extras.fingerprint}, {"documents_version": str(VERSION)}))
    tensors.write(path, vectors.FORMAT, parts)


def read_extras(path: FilePath) -> Extras:
    with tensors.opened(path, vectors.FORMAT, mapped=True) as parts:
        if "documents_version" not in parts.metadata:
            raise ValueError("it holds word vectors, not texts; `sdgensim embed` makes a file to search")
        parts.check_version("documents_version", VERSION)
        return Extras(
            parts.strings("preview", len(parts.tensors["preview_sizes"])), np.array(parts.tensors["fingerprint"])
        )
