"""Texts' vectors for searching. It is a file of vectors whose keys are the texts' ids.

It also has the tensor `fingerprint`, and if asked `previews` and `preview_sizes`. Its metadata has `documents_version`,
`spelling_size`, the version of the tokenizer's `rules`, the `columns` that were read, and `vocabulary`, a digest of the
model's keys and counts.
"""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.types import FilePath
from .._formats import tensors, vectors
from .._store.contents import Contents
from .._store.ragged import RaggedRows
from .._text import tokenization

VERSION = 4


class Extras(NamedTuple):
    previews: Sequence[str] | None  # the start of each text, if the user asked for them
    fingerprint: np.ndarray  # a vector that only the model which made the file gives
    vocabulary: str | None  # a digest of that model's keys and counts; version 1 has none, and no `columns`
    columns: dict[str, Any]  # those of the table that had the texts and the ids
    spelling_size: int | None  # up to version 2 there is none, and texts followed version 1 of the rules
    rules: int  # the version of the tokenizer's rules, since other programs' vectors do not record one


def write(path: FilePath, ids: Sequence[Any], matrix: np.ndarray, extras: Extras) -> None:
    rows = RaggedRows.from_flat(matrix.ravel(), np.full(len(matrix), matrix.shape[1]))
    parts = vectors.encoded(Contents(ids, rows, matrix.shape[1], {}))
    if extras.previews is not None:
        parts.add_strings("preview", extras.previews)
    parts.tensors["fingerprint"] = extras.fingerprint
    parts.metadata.update(
        documents_version=str(VERSION), vocabulary=str(extras.vocabulary), columns=json.dumps(extras.columns)
    )
    parts.metadata.update(spelling_size=str(extras.spelling_size), rules=str(extras.rules))
    tensors.write(path, vectors.FORMAT, parts)


def read_extras(path: FilePath) -> Extras:
    with tensors.opened(path, vectors.FORMAT, mapped=True) as parts:
        if "documents_version" not in parts.metadata:
            raise ValueError("it holds word vectors, not texts; `sdgensim embed` makes a file to search")
        parts.check_version("documents_version", VERSION)
        sizes, columns = parts.tensors.get("preview_sizes"), dict(json.loads(parts.metadata.get("columns", "{}")))
        previews = None if sizes is None else parts.strings("preview", len(sizes))
        spelling_size = int(parts.metadata["spelling_size"]) if "spelling_size" in parts.metadata else None
        fingerprint, vocabulary = np.array(parts.tensors["fingerprint"]), parts.metadata.get("vocabulary")
        parts.metadata.setdefault("rules", "2")  # up to version 3
        parts.check_version("rules", tokenization.VERSION)
        return Extras(previews, fingerprint, vocabulary, columns, spelling_size, int(parts.metadata["rules"]))
