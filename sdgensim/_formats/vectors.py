"""Vectors in one safetensors file. docs/shipping.md specifies the layout."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.limits import MAX_VECTOR_SIZE, MAX_VOCABULARY
from .._base.settings import check
from .._base.types import INTEGERS, FilePath
from .._store.coded import Codebook, CodedRows
from .._store.ragged import RaggedRows
from .._store.rows import BATCH_FLOATS, Rows
from . import tensors
from .tensors import Format, Parts, narrowest

FORMAT = Format("sdgensim-vectors", 1, "save_safetensors()")
NGRAMS = "ngram_"  # before the names of their tensors and metadata, which are otherwise like the words'


class Contents(NamedTuple):
    keys: Sequence[Any]
    rows: Rows
    width: int
    counts: np.ndarray | None
    subwords: Subwords | None = None


class Subwords(NamedTuple):
    ngrams: Contents
    min_n: int
    max_n: int
    bucket: int


def write(path: FilePath, contents: Contents) -> None:
    tensors.write(path, FORMAT, encoded(contents))


def read(path: FilePath, mapped: bool) -> Contents:
    """If `mapped`, the rows stay in the file."""
    with tensors.opened(path, FORMAT, mapped) as parts:
        return decoded(parts)


def encoded(contents: Contents) -> Parts:
    parts = Parts({}, {"vector_size": str(contents.width)})
    _add_keys(parts, contents.keys)
    _add_rows(parts, contents.rows)
    if contents.counts is not None:
        _add_counts(parts, contents.counts)
    if subwords := contents.subwords:
        check(**(settings := {name: getattr(subwords, name) for name in Subwords._fields[1:]}))
        parts.add(encoded(subwords.ngrams), NGRAMS)
        parts.metadata.update({name: str(int(value)) for name, value in settings.items()})
    return parts


def decoded(parts: Parts) -> Contents:
    width = int(parts.metadata["vector_size"])
    if not 0 <= width <= MAX_VECTOR_SIZE:
        raise ValueError(f"`vector_size` is {width}, and may be {MAX_VECTOR_SIZE:,} at most")
    keys = _keys(parts, len(parts.tensors["lengths"]))
    rows, counts = _rows(parts, parts.whole_numbers("lengths", width)), _counts(parts, len(keys))
    if not (ngrams := parts.under(NGRAMS)).tensors:
        return Contents(keys, rows, width, counts)
    check(**(settings := {name: int(parts.metadata[name]) for name in Subwords._fields[1:]}))
    return Contents(keys, rows, width, counts, Subwords(decoded(ngrams), **settings))


def _add_keys(parts: Parts, keys: Sequence[Any]) -> None:
    if odd := [key for key in keys if not isinstance(key, (str, *INTEGERS))]:
        raise ValueError(f"a safetensors file holds keys that are text or integers, not {odd[0]!r}; use save()")
    parts.add_strings("key", (key if isinstance(key, str) else str(int(key)) for key in keys))
    if (is_integer := np.array([not isinstance(key, str) for key in keys], np.uint8)).any():
        parts.tensors["key_is_integer"] = is_integer


def _keys(parts: Parts, n_keys: int) -> list[Any]:
    if n_keys > min(len(parts.tensors["keys"]) + 1, MAX_VOCABULARY):  # distinct keys take a byte each, but for one
        raise ValueError("`keys` and `lengths` do not match")
    keys = parts.strings("key", n_keys)
    if "key_is_integer" not in parts.tensors:
        return keys
    if len(is_integer := parts.whole_numbers("key_is_integer", 1)) != n_keys:
        raise ValueError("`key_is_integer` does not have an entry for each key")
    return [int(key) if flag else key for key, flag in zip(keys, is_integer.tolist(), strict=True)]


def _add_counts(parts: Parts, counts: np.ndarray) -> None:
    if not (counts < 2.0**63).all():
        raise ValueError("the keys' counts must be numbers below 2**63")
    counts = np.rint(counts.clip(0)).astype(np.uint64)
    starts = np.flatnonzero(np.append(True, counts[1:] != counts[:-1])[: len(counts)])
    parts.tensors.update(counts=narrowest(counts[starts]), count_runs=narrowest(np.diff(starts, append=len(counts))))


def _counts(parts: Parts, n_keys: int) -> np.ndarray | None:
    if "counts" not in parts.tensors:
        return None
    values, runs = parts.whole_numbers("counts", 2**63 - 1), parts.whole_numbers("count_runs", n_keys)
    if not len(values) == len(runs) <= n_keys or runs.sum() != n_keys:
        raise ValueError("`counts` and `count_runs` do not give one count to each key")
    return np.repeat(values, runs)


def _add_rows(parts: Parts, rows: Rows) -> None:
    parts.tensors["lengths"] = narrowest(rows.lengths)
    if isinstance(rows, CodedRows):
        book = rows.book
        parts.tensors.update(codes=rows.packed().data, scales=rows.scales, centres=book.centres, steps=book.steps)
        parts.metadata.update(bits=str(book.bits), curve=repr(book.curve))
    else:
        parts.tensors["values"] = rows.flat()


def _rows(parts: Parts, lengths: np.ndarray) -> Rows:
    tensors, metadata = parts
    if "codes" in tensors:
        centres, steps = np.array(tensors["centres"]), np.array(tensors["steps"])
        book = Codebook(int(metadata["bits"]), float(metadata["curve"]), centres, steps)
        return CodedRows.from_flat(tensors["codes"], lengths, tensors["scales"], book)
    values = tensors["values"]
    if values.dtype.kind != "f" or len(values) != lengths.sum():
        raise ValueError("`values` are not the floats that `lengths` promises")
    if not all(np.isfinite(values[at : at + BATCH_FLOATS]).all() for at in range(0, len(values), BATCH_FLOATS)):
        raise ValueError("the vectors hold NaN or infinity")
    return RaggedRows.from_flat(values, lengths)
