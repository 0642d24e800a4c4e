"""Vectors in one safetensors file. docs/files.md specifies the layout.

Version 3 has no `tokenization`. In version 2 all rows have the metadata's `bits`, and no name ends in `_B`. Version 1
also has plain `lengths`, `keys` with their `key_sizes`, and `key_is_integer`.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from .._base.frequencies import falling_counts
from .._base.limits import MAX_VECTOR_SIZE, MAX_VOCABULARY
from .._base.settings import check
from .._base.types import INTEGERS, FilePath
from .._store.coded import CODE_BITS, Codebook, CodedRows
from .._store.contents import Contents, Subwords
from .._store.ragged import RaggedRows
from .._store.rows import BATCH_FLOATS, Rows
from .._text.reader import decode_runs
from .._text.tokenization import Tokenization
from . import tensors
from .tensors import Format, Parts, narrowest

FORMAT = Format("sdgensim-vectors", 4, "save_safetensors()")
END_OF_KEY, INTEGER_MARK = b"\xff", b"\xfe"  # UTF-8 has neither
FEW_SCALES = 256  # so many distinct ones take a byte a row
NGRAMS = "ngram_"  # before the names of their tensors and metadata, which are otherwise like the words'


def write(path: FilePath, contents: Contents) -> None:
    tensors.write(path, FORMAT, encoded(contents))


def read(path: FilePath, mapped: bool) -> Contents:
    """Read a file of vectors. If `mapped`, the rows stay in the file."""
    with tensors.opened(path, FORMAT, mapped) as parts:
        return decoded(parts)


def encoded(contents: Contents) -> Parts:
    parts = Parts({}, {"vector_size": str(contents.width), "in_order": str(int(contents.in_order))})
    _add_vocabulary(parts, contents)
    add_rows(parts, contents.rows)
    if subwords := contents.subwords:
        check(**(settings := {name: getattr(subwords, name) for name in Subwords._fields[1:]}))
        parts.add(encoded(subwords.ngrams), NGRAMS)
        parts.metadata.update({name: str(int(value)) for name, value in settings.items()})
    return parts


def decoded(parts: Parts) -> Contents:
    width = int(parts.metadata["vector_size"])
    if not 0 <= width <= MAX_VECTOR_SIZE:
        raise ValueError(f"`vector_size` is {width}, and may be {MAX_VECTOR_SIZE:,} at most")
    rows = rows_in(parts, width)
    keys, in_order = _keys(parts, len(rows)), parts.metadata.get("in_order") == "1"
    if len(set(keys)) != len(keys):
        raise ValueError("it holds a key more than once")
    counts = _counts(parts, len(keys))
    attributes = ({} if counts is None else {"count": counts}) | _idf(parts, len(keys))
    contents = Contents(keys, rows, width, attributes, None, in_order, _tokenization(parts, keys))
    if not (ngrams := parts.under(NGRAMS)).tensors:
        return contents
    check(**(settings := {name: int(parts.metadata[name]) for name in Subwords._fields[1:]}))
    return contents._replace(subwords=Subwords(decoded(ngrams), **settings))


def key_bytes(contents: Contents) -> int:
    """What the keys, their counts and their phrases take in a file."""
    _add_vocabulary(parts := Parts({}, {}), contents)
    return sum(array.nbytes for array in parts.tensors.values())


def layout_bytes(lengths: np.ndarray, bits: np.ndarray | None = None) -> int:
    """What the rows' lengths and numbers of bits take in a file."""
    _add_lengths(parts := Parts({}, {}), lengths)
    if bits is not None:
        parts.add_deflated("bits", bits.astype(np.uint8))
    return sum(array.nbytes for array in parts.tensors.values())


def _add_vocabulary(parts: Parts, contents: Contents) -> None:
    _add_keys(parts, contents.keys)
    if contents.counts is not None:
        _add_counts(parts, contents.counts)
    if "idf" in contents.attributes:
        parts.add_deflated("idf", contents.attributes["idf"].astype("<f4"))
    raw, version, phrases = contents.tokenization
    parts.metadata["tokenization"] = json.dumps({"raw": raw, "version": version})
    if phrases:
        parts.add_deflated("is_phrase", bytes(key in phrases for key in contents.keys))


def _idf(parts: Parts, n_keys: int) -> dict[str, np.ndarray]:
    if "idf_zlib" not in parts.tensors:
        return {}
    if len(idf := np.frombuffer(parts.inflated("idf"), "<f4")) != n_keys or not (np.abs(idf) < 100).all():
        raise ValueError("`idf_zlib` does not give an inverse document frequency to each key")
    return {"idf": idf}


def _tokenization(parts: Parts, keys: list[Any]) -> Tokenization:
    if "tokenization" not in parts.metadata:  # up to version 3
        return Tokenization(version=1)
    flags = parts.inflated("is_phrase") if "is_phrase_zlib" in parts.tensors else b""
    if not isinstance(record := json.loads(parts.metadata["tokenization"]), dict):
        raise ValueError("its `tokenization` is damaged")
    return Tokenization.from_record(record | {"phrases": compress(keys, flags)})


def _add_keys(parts: Parts, keys: Sequence[Any]) -> None:
    text = bytearray()
    for key in keys:
        if isinstance(key, str):
            text += key.encode("utf-8", "surrogatepass") + END_OF_KEY
        elif isinstance(key, INTEGERS):
            text += INTEGER_MARK + b"%d" % key + END_OF_KEY
        else:
            raise ValueError(f"a safetensors file holds keys that are text or integers, not {key!r}; use save()")
    parts.add_deflated("keys", text)


def _keys(parts: Parts, n_keys: int) -> list[Any]:
    if "keys_zlib" not in parts.tensors:
        return _keys_of_version_1(parts, n_keys)
    text = parts.inflated("keys")
    # Distinct keys take two bytes each, but for one empty one.
    if (
        text.count(END_OF_KEY) != n_keys
        or text[-1:] not in END_OF_KEY
        or n_keys > min(len(text) // 2 + 1, MAX_VOCABULARY)
    ):
        raise ValueError("the keys and the lengths do not match")
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(END_OF_KEY))
    starts = np.append(0, ends + 1)[:-1]
    is_integer = np.frombuffer(text, np.uint8)[starts] == ord(INTEGER_MARK)
    return _with_integers(
        decode_runs(text.translate(None, END_OF_KEY + INTEGER_MARK), ends - starts - is_integer), is_integer
    )


def _keys_of_version_1(parts: Parts, n_keys: int) -> list[Any]:
    if n_keys > min(len(parts.tensors["keys"]) + 1, MAX_VOCABULARY):
        raise ValueError("`keys` and `lengths` do not match")
    is_integer = parts.whole_numbers("key_is_integer", 1) if "key_is_integer" in parts.tensors else np.zeros(n_keys)
    if len(is_integer) != n_keys:
        raise ValueError("`key_is_integer` does not have an entry for each key")
    return _with_integers(parts.strings("key", n_keys), is_integer)


def _with_integers(keys: list[Any], is_integer: np.ndarray) -> list[Any]:
    for place in np.flatnonzero(is_integer).tolist():
        keys[place] = int(keys[place])
    return keys


def _add_lengths(parts: Parts, lengths: np.ndarray) -> None:
    parts.add_deflated("lengths", stored := narrowest(lengths))
    parts.metadata["length_bytes"] = str(stored.itemsize)


def _lengths(parts: Parts, width: int) -> np.ndarray:
    if "lengths_zlib" in parts.tensors:  # or else it is version 1
        dtype = {"1": "u1", "2": "<u2", "4": "<u4"}[parts.metadata["length_bytes"]]
        parts = Parts({"lengths": np.frombuffer(parts.inflated("lengths"), dtype)}, {})
    return parts.whole_numbers("lengths", width)


def _add_counts(parts: Parts, counts: np.ndarray) -> None:
    if not (counts < 2.0**63).all():
        raise ValueError("the keys' counts must be numbers below 2**63")
    if len(counts) > 1 and np.array_equal(counts, falling_counts(len(counts))):
        parts.metadata["counts"] = "falling"
        return
    counts = np.rint(counts.clip(0)).astype(np.uint64)
    starts = np.flatnonzero(np.append(True, counts[1:] != counts[:-1])[: len(counts)])
    parts.tensors.update(counts=narrowest(counts[starts]), count_runs=narrowest(np.diff(starts, append=len(counts))))


def _counts(parts: Parts, n_keys: int) -> np.ndarray | None:
    if "counts" not in parts.tensors:
        return falling_counts(n_keys) if parts.metadata.get("counts") == "falling" else None
    values, runs = parts.whole_numbers("counts", 2**63 - 1), parts.whole_numbers("count_runs", n_keys)
    if not len(values) == len(runs) <= n_keys or runs.sum() != n_keys:
        raise ValueError("`counts` and `count_runs` do not give one count to each key")
    return np.repeat(values, runs)


def add_rows(parts: Parts, rows: Rows) -> None:
    _add_lengths(parts, rows.lengths)
    if isinstance(rows, CodedRows):
        parts.tensors.update(codes=rows.flat_codes(), scales=rows.scales)
        parts.add_deflated("bits", rows.bits)
        for bits, curve, centres, steps in rows.books:
            parts.tensors.update({f"centres_{bits}": centres, f"steps_{bits}": steps})
            parts.metadata[f"curve_{bits}"] = repr(curve)
        distinct, codes = np.unique(rows.scales, return_inverse=True)
        if 0 < len(distinct) <= min(FEW_SCALES, len(rows) * 3 // 4):
            parts.tensors.update(scales=distinct, scale_codes=codes.astype(np.uint8))
    else:
        parts.tensors["values"] = rows.flat()


def rows_in(parts: Parts, width: int) -> Rows:
    tensors, lengths = parts.tensors, _lengths(parts, width)
    if "codes" in tensors:
        bits, books = _codebooks(parts, len(lengths))
        scales = tensors["scales"]
        scales = scales[parts.whole_numbers("scale_codes", len(scales) - 1)] if "scale_codes" in tensors else scales
        return CodedRows.from_flat(tensors["codes"], lengths, bits, scales, books)
    values = tensors["values"]
    if values.dtype.kind != "f" or len(values) != lengths.sum():
        raise ValueError("`values` are not the floats that `lengths` promises")
    if not all(np.isfinite(values[at : at + BATCH_FLOATS]).all() for at in range(0, len(values), BATCH_FLOATS)):
        raise ValueError("the vectors hold NaN or infinity")
    return RaggedRows.from_flat(values, lengths)


def _codebooks(parts: Parts, n_rows: int) -> tuple[np.ndarray, list[Codebook]]:
    """Each row's number of bits, and the codebooks."""

    def book(bits: int, suffix: str) -> Codebook:
        centres, steps = (np.array(parts.tensors[name + suffix]) for name in ("centres", "steps"))
        return Codebook(bits, float(parts.metadata["curve" + suffix]), centres, steps)

    if "bits_zlib" not in parts.tensors:  # up to version 2, all rows had the same
        return np.full(n_rows, bits := int(parts.metadata["bits"])), [book(bits, "")]
    books = [book(bits, f"_{bits}") for bits in CODE_BITS if f"curve_{bits}" in parts.metadata]
    return np.frombuffer(parts.inflated("bits"), np.uint8), books
