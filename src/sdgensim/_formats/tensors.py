"""The safetensors container, in which vectors, documents and senses are saved with no pickle.

A file may come from anyone, so nothing in it is believed until it has been checked against the rest.
"""

from __future__ import annotations

import json
import mmap
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from .._base.files import OPEN_FILES_STAY, is_compressed, local_file, with_retries
from .._base.limits import MAX_VOCABULARY
from .._base.reading import reading
from .._base.types import FilePath
from .._text.reader import decode_runs
from . import kinds
from .atomic import writing

LARGEST_HEADER = 1 << 16  # bytes; ours take a few thousand
DTYPES = {"F16": "<f2", "F32": "<f4", "F64": "<f8", "U8": "u1", "U16": "<u2", "U32": "<u4", "U64": "<u8"}


class Format(NamedTuple):
    name: str  # in the metadata
    version: int  # the newest
    writer: str  # for messages


class Parts(NamedTuple):
    tensors: dict[str, np.ndarray]
    metadata: dict[str, str]

    def add(self, other: Parts, prefix: str = "") -> None:
        self.tensors.update({prefix + name: value for name, value in other.tensors.items()})
        self.metadata.update({prefix + name: value for name, value in other.metadata.items()})

    def under(self, prefix: str) -> Parts:
        """Return the tensors and metadata that were added with that prefix."""
        tensors, metadata = (
            {name.removeprefix(prefix): value for name, value in each.items() if name.startswith(prefix)}
            for each in self
        )
        return Parts(tensors, metadata)  # type: ignore[arg-type]

    def check_version(self, name: str, newest: int) -> None:
        if not 1 <= int(version := self.metadata[name]) <= newest:
            raise ValueError(f"it has version {version}, and this sdgensim reads {newest}. Upgrade sdgensim")

    def whole_numbers(self, name: str, most: int) -> np.ndarray:
        """Return a checked copy of a tensor of whole numbers. A mapped file could change after the check."""
        array = np.array(self.tensors[name])
        if array.dtype.kind != "u" or int(array.max(initial=0)) > most:
            raise ValueError(f"`{name}` must hold whole numbers of at most {most:,}")
        return array.astype(np.int64)

    def add_deflated(self, name: str, content: Any) -> None:
        self.tensors[f"{name}_zlib"] = np.frombuffer(zlib.compress(content), np.uint8)

    def inflated(self, name: str) -> bytes:
        """The decompressed bytes of a tensor, which are at most about a thousand times its size."""
        try:
            return zlib.decompress(self.tensors[f"{name}_zlib"].data)
        except zlib.error as error:
            raise ValueError(f"`{name}_zlib` is damaged ({error})") from None

    def add_strings(self, noun: str, strings: Iterable[str]) -> None:
        """Store a list of strings.

        For the noun "key", `keys` gets their UTF-8 end to end, and `key_sizes` the bytes in each.
        """
        text, sizes = bytearray(), []
        for string in strings:
            text += (encoded := string.encode("utf-8", "surrogatepass"))
            sizes.append(len(encoded))
        self.tensors.update({f"{noun}s": np.frombuffer(text, np.uint8), f"{noun}_sizes": narrowest(sizes)})

    def strings(self, noun: str, count: int) -> list[str]:
        text = self.tensors[f"{noun}s"]
        sizes = self.whole_numbers(f"{noun}_sizes", min(len(text), MAX_VOCABULARY))
        if len(sizes) != count or text.dtype != np.uint8 or sizes.sum() != len(text):
            raise ValueError(f"`{noun}s`, `{noun}_sizes` and the number of rows do not match")
        return decode_runs(text.tobytes(), sizes)


def narrowest(numbers: Any) -> np.ndarray:
    array = np.asarray(numbers, np.uint64)
    return array.astype(np.min_scalar_type(array.max(initial=0)))


def check_uncompressed(path: FilePath) -> None:
    if is_compressed(path):
        raise ValueError(f"cannot write {path}: a safetensors file may be mapped, so it cannot be compressed")


def write(path: FilePath, kind: Format, parts: Parts) -> None:
    check_uncompressed(path)
    with writing(path, tensors=True) as [file]:
        dump(Parts(parts.tensors, {"format": kind.name, "version": str(kind.version), **parts.metadata}), file)


def dump(parts: Parts, file: IO[bytes]) -> None:
    """Write a safetensors file.

    The library's own writer would hold two more copies of the tensors, and list the metadata in a random order.
    """
    codes = {np.dtype(dtype): code for code, dtype in DTYPES.items()}
    header: dict[str, Any] = {"__metadata__": parts.metadata}
    in_order, start = sorted(parts.tensors.items(), key=lambda named: (-named[1].itemsize, named[0])), 0
    for name, array in in_order:  # the widest types first, so that all are aligned
        header[name] = {
            "dtype": codes[array.dtype],
            "shape": array.shape,
            "data_offsets": [start, start + array.nbytes],
        }
        start += array.nbytes
    text = json.dumps(header, sort_keys=True, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    file.write(len(text).to_bytes(8, "little") + text)
    for _, array in in_order:
        file.write(array.ravel().data)


def is_safetensors(source: Any) -> bool:
    """Whether a file is a safetensors file.

    It is told by its name, which promises that no code will run, or by the length of a header and its opening brace.
    """
    if isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith(".safetensors"):
        return True
    if hasattr(source, "read") or not (path := local_file(source)) or not path.is_file():
        return False
    with with_retries(lambda: path.open("rb")) as file:
        start = file.read(9)
    return start[4:] == b"\0\0\0\0{"


@contextmanager
def opened(path: FilePath, kind: Format, mapped: bool) -> Iterator[Parts]:
    """Open a safetensors file, and add its name to any error in the `with` block.

    The file is not `mapped` on a system where it could then not be saved again.
    """
    try:
        yield _parts(path, kind, mapped and not OPEN_FILES_STAY)
    except KeyError as error:
        raise ValueError(f"{path} is damaged or not written by {kind.writer}: it has no {error}") from None
    except (ValueError, SafetensorError) as error:
        raise ValueError(f"{path} cannot be loaded: {error}") from None


def _parts(path: FilePath, kind: Format, mapped: bool) -> Parts:
    local = local_file(path)
    if local is None:
        raise ValueError("only a local file can be opened; copy it here first")
    with with_retries(lambda: local.open("rb")) as file:
        header_size = int.from_bytes(file.read(8), "little")
        if not 0 < header_size <= LARGEST_HEADER:
            with reading(local) as unpacked:
                kinds.refuse_other_kinds(
                    unpacked.read(kinds.SIGNATURE_BYTES), "it is no safetensors file, since it", kinds.SAFETENSORS
                )
            raise ValueError("it is empty, compressed or no safetensors file of ours; for a pickle, use load()")
        file.seek(0)
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mapped else file.read()
    try:
        with safe_open(local, "numpy"):  # the library checks that the header fits the file, but would copy the tensors
            header = json.loads(content[8 : 8 + header_size])
    except SafetensorError as error:
        raise ValueError(f"it is cut off or damaged ({error}); restore it from a copy") from None
    metadata = header.pop("__metadata__", None) or {}
    if metadata.get("format") != kind.name:
        other = f": its format is {metadata['format']!r:.40}" if "format" in metadata else ""
        raise ValueError(f"it is a safetensors file, but not one that {kind.writer} wrote{other}")
    (parts := Parts({}, metadata)).check_version("version", kind.version)
    for name, entry in header.items():
        if entry["dtype"] not in DTYPES or len(entry["shape"]) != 1:
            raise ValueError(f"`{name:.40}` is not a list of floats or of unsigned integers")
        array = np.frombuffer(
            content, DTYPES[entry["dtype"]], entry["shape"][0], 8 + header_size + entry["data_offsets"][0]
        )
        parts.tensors[name] = np.require(array, requirements="A")
    return parts
