"""Vectors in one safetensors file, with no pickle. docs/shipping.md specifies the layout.

The file may come from anyone, so nothing in it is believed until it has been checked against the rest.
"""

from __future__ import annotations

import json
import mmap
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from .._base.files import OPEN_FILES_STAY, is_compressed, local_file, with_retries
from .._base.limits import MAX_VECTOR_SIZE, MAX_VOCABULARY
from .._base.settings import check
from .._base.types import INTEGERS, FilePath
from .._store.coded import Codebook, CodedRows
from .._store.ragged import RaggedRows
from .._store.rows import BATCH_FLOATS, Rows
from .._text.reader import decode_runs
from .atomic import writing

FORMAT, VERSION = "sdgensim-vectors", 1
NGRAMS = "ngram_"  # before the names of their tensors and metadata, which are otherwise like the words'
LARGEST_HEADER = 1 << 16  # bytes; ours take under two thousand
DTYPES = {"F16": "<f2", "F32": "<f4", "F64": "<f8", "U8": "u1", "U16": "<u2", "U32": "<u4", "U64": "<u8"}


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
    if is_compressed(path):
        raise ValueError(f"cannot write {path}: a safetensors file is mapped, so it cannot be compressed")
    tensors, metadata = _encoded(contents)
    if subwords := contents.subwords:
        check(**(settings := {name: getattr(subwords, name) for name in Subwords._fields[1:]}))
        for target, part in zip((tensors, metadata), _encoded(subwords.ngrams), strict=True):
            target.update({NGRAMS + name: value for name, value in part.items()})
        metadata |= {name: str(int(value)) for name, value in settings.items()}
    write_tensors(path, tensors, {"format": FORMAT, "version": str(VERSION), **metadata})


def write_tensors(path: FilePath, tensors: dict[str, np.ndarray], metadata: dict[str, str]) -> None:
    """The library lists the metadata in a random order. It is sorted here, so that equal content gives equal bytes."""
    content = memoryview(safetensors.numpy.save(tensors, metadata))
    size = int.from_bytes(content[:8], "little")
    header = json.dumps(json.loads(bytes(content[8 : 8 + size])), sort_keys=True, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    with writing(path) as [file]:
        file.writelines([len(header).to_bytes(8, "little"), header, content[8 + size :]])


def _encoded(contents: Contents) -> tuple[dict[str, Any], dict[str, Any]]:
    keys, rows = contents.keys, contents.rows.packed()
    if odd := [key for key in keys if not isinstance(key, (str, *INTEGERS))]:
        raise ValueError(f"a safetensors file holds keys that are text or integers, not {odd[0]!r}; use save()")
    is_integer = np.array([not isinstance(key, str) for key in keys], np.uint8)
    encoded = [(key if isinstance(key, str) else str(int(key))).encode("utf-8", "surrogatepass") for key in keys]
    tensors = {
        "keys": np.frombuffer(b"".join(encoded), np.uint8),
        "key_sizes": _narrowest([len(key) for key in encoded]),
        "lengths": _narrowest(rows.lengths),
    }
    metadata = {"vector_size": str(contents.width)}
    if is_integer.any():
        tensors["key_is_integer"] = is_integer
    if contents.counts is not None:
        if not (contents.counts < 2.0**63).all():
            raise ValueError("the keys' counts must be numbers below 2**63")
        counts = np.rint(contents.counts.clip(0)).astype(np.uint64)
        starts = np.flatnonzero(np.append(True, counts[1:] != counts[:-1])[: len(counts)])
        tensors |= {"counts": _narrowest(counts[starts]), "count_runs": _narrowest(np.diff(starts, append=len(counts)))}
    if isinstance(rows, CodedRows):
        book = rows.book
        tensors |= {"codes": rows.data, "scales": rows.scales, "centres": book.centres, "steps": book.steps}
        metadata |= {"bits": str(book.bits), "curve": repr(book.curve)}
    else:
        tensors["values"] = rows.flat()
    return tensors, metadata


def is_safetensors(source: Any) -> bool:
    """By its name, which promises that no code will run, or by the length of a header and its opening brace."""
    if isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith(".safetensors"):
        return True
    if hasattr(source, "read") or not (path := local_file(source)) or not path.is_file():
        return False
    with with_retries(lambda: path.open("rb")) as file:
        start = file.read(9)
    return start[4:] == b"\0\0\0\0{"


def read(path: FilePath, mapped: bool) -> Contents:
    """If `mapped`, the rows stay in the file, unless that would keep it from being saved again."""
    try:
        tensors, metadata = _opened(path, mapped and not OPEN_FILES_STAY)
        return _contents(tensors, metadata)._replace(subwords=_subwords(tensors, metadata))
    except KeyError as error:
        raise ValueError(f"{path} is damaged or not written by save_safetensors(): it has no {error}") from None
    except (ValueError, SafetensorError) as error:
        raise ValueError(f"{path} cannot be loaded: {error}") from None


def _opened(path: FilePath, mapped: bool) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    local = local_file(path)
    if local is None:
        raise ValueError("only a local file can be mapped; copy it here first")
    with with_retries(lambda: local.open("rb")) as file:
        header_size = int.from_bytes(file.read(8), "little")
        if not 0 < header_size <= LARGEST_HEADER:
            raise ValueError("it is empty, compressed or no safetensors file of vectors; for a pickle, use load()")
        file.seek(0)
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mapped else file.read()
    try:
        with safe_open(local, "numpy"):  # the library checks that the header fits the file, but would copy the tensors
            header = json.loads(content[8 : 8 + header_size])
    except SafetensorError as error:
        raise ValueError(f"it is cut off or damaged ({error}); restore it from a copy") from None
    metadata = header.pop("__metadata__", None) or {}
    if metadata.get("format") != FORMAT:
        raise ValueError("it is a safetensors file, but not one that save_safetensors() wrote")
    if not 1 <= int(metadata["version"]) <= VERSION:
        raise ValueError(f"it has version {metadata['version']}, and this sdgensim reads {VERSION}. Upgrade sdgensim")
    tensors = {}
    for name, entry in header.items():
        if entry["dtype"] not in DTYPES or len(entry["shape"]) != 1:
            raise ValueError(f"`{name:.40}` is not a list of floats or of unsigned integers")
        array = np.frombuffer(
            content, DTYPES[entry["dtype"]], entry["shape"][0], 8 + header_size + entry["data_offsets"][0]
        )
        tensors[name] = np.require(array, requirements="A")
    return tensors, metadata


def _contents(tensors: dict[str, np.ndarray], metadata: dict[str, str]) -> Contents:
    def whole_numbers(name: str, most: int) -> np.ndarray:
        """A copy, since the file could change under a mapping after it was checked."""
        array = np.array(tensors[name])
        if array.dtype.kind != "u" or int(array.max(initial=0)) > most:
            raise ValueError(f"`{name}` must hold whole numbers of at most {most:,}")
        return array.astype(np.int64)

    width = int(metadata["vector_size"])
    if not 0 <= width <= MAX_VECTOR_SIZE:
        raise ValueError(f"`vector_size` is {width}, and may be {MAX_VECTOR_SIZE:,} at most")
    n_keys, text = len(tensors["lengths"]), tensors["keys"]
    sizes = whole_numbers("key_sizes", min(len(text), MAX_VOCABULARY))
    # Distinct keys take a byte each, but for one empty one.
    if (
        len(sizes) != n_keys
        or n_keys > min(len(text) + 1, MAX_VOCABULARY)
        or text.dtype != np.uint8
        or sizes.sum() != len(text)
    ):
        raise ValueError("`keys`, `key_sizes` and `lengths` do not match")
    rows = _rows(tensors, metadata, whole_numbers("lengths", width))
    counts = None
    if "counts" in tensors:
        values, runs = whole_numbers("counts", 2**63 - 1), whole_numbers("count_runs", n_keys)
        if not len(values) == len(runs) <= n_keys or runs.sum() != n_keys:
            raise ValueError("`counts` and `count_runs` do not give one count to each key")
        counts = np.repeat(values, runs)
    keys: list[Any] = decode_runs(text.tobytes(), sizes)
    if "key_is_integer" in tensors:
        if len(is_integer := whole_numbers("key_is_integer", 1)) != n_keys:
            raise ValueError("`key_is_integer` does not have an entry for each key")
        keys = [int(key) if flag else key for key, flag in zip(keys, is_integer.tolist(), strict=True)]
    return Contents(keys, rows, width, counts)


def _subwords(tensors: dict[str, np.ndarray], metadata: dict[str, str]) -> Subwords | None:
    def of_ngrams(named: dict[str, Any]) -> dict[str, Any]:
        return {name.removeprefix(NGRAMS): value for name, value in named.items() if name.startswith(NGRAMS)}

    if not of_ngrams(tensors):
        return None
    settings = {name: int(metadata[name]) for name in Subwords._fields[1:]}
    check(**settings)
    return Subwords(_contents(of_ngrams(tensors), of_ngrams(metadata)), **settings)


def _rows(tensors: dict[str, np.ndarray], metadata: dict[str, str], lengths: np.ndarray) -> Rows:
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


def _narrowest(numbers: Any) -> np.ndarray:
    array = np.asarray(numbers, np.uint64)
    return array.astype(np.min_scalar_type(array.max(initial=0)))
