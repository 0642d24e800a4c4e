"""word2vec's text and binary formats, read and written a few rows at a time."""

from __future__ import annotations

import codecs
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike

from .._base.files import open_binary
from .._base.limits import MAX_VECTOR_SIZE
from .._store.padded import checked_matrix
from .._store.ragged import RaggedRows
from .._store.rows import BATCH_FLOATS, Rows

logger = logging.getLogger("sdgensim.keyedvectors")


@dataclass
class VectorReader:
    """An open file of vectors. `count` is None when there is no header."""

    file: IO[bytes]
    name: Any
    binary: bool
    encoding: str
    unicode_errors: str
    no_header: bool = False

    def __post_init__(self) -> None:
        if self.binary and self.no_header:
            raise NotImplementedError("`no_header` is for the text format only")
        self.lines = (fields for line in self.file if (fields := line.removeprefix(codecs.BOM_UTF8).split()))
        first = next(self.lines, [])
        self.count: int | None = None
        if self.no_header and first:
            self.width = len(first) - 1
            self.lines = (fields for fields in chain([first], self.lines))
        elif len(first) == 2 and all(field.isdigit() for field in first):
            self.count, self.width = map(int, first)
        else:
            raise ValueError(
                f"{self.name} does not start with word2vec's header, the number of words and of dimensions. "
                "For UTF-8 text without one, such as GloVe's, pass `no_header=True`"
            )
        if not 0 < self.width <= MAX_VECTOR_SIZE:
            raise ValueError(
                f"{self.name} has vectors of {self.width} space-separated numbers; there must be 1 to {MAX_VECTOR_SIZE}"
            )

    def read_all(self, dtype: DTypeLike, limit: int | None) -> tuple[list[str], RaggedRows]:
        """Of a repeated key, the first vector is kept."""
        keys: dict[str, None] = {}
        rows = RaggedRows.zeros(0, 0, dtype)
        for batch, matrix in self.batches(dtype, limit):
            fresh = []
            for place, key in enumerate(batch):
                if key in keys:
                    logger.warning("%s holds %r more than once; keeping the first", self.name, key)
                else:
                    keys[key] = None
                    fresh.append(place)
            rows = rows.appended(RaggedRows.from_matrix(checked_matrix(matrix[fresh], dtype)))
        return list(keys), rows

    def batches(self, dtype: DTypeLike, limit: int | None = None) -> Iterator[tuple[list[str], np.ndarray]]:
        wanted = min((n for n in (self.count, limit or None) if n is not None), default=None)
        rows = islice(self._binary_rows() if self.binary else self._text_rows(dtype), wanted)
        seen = 0
        while batch := list(islice(rows, BATCH_FLOATS // self.width)):
            seen += len(batch)
            keys = [key.decode(self.encoding, self.unicode_errors) for key, _ in batch]
            yield keys, np.array([vector for _, vector in batch], dtype)
        if self.count is not None and seen != wanted:
            raise EOFError(f"{self.name} is cut off: its header promises {self.count} vectors, but it holds {seen}")

    def _text_rows(self, dtype: DTypeLike) -> Iterator[tuple[bytes, np.ndarray]]:
        for number, (key, *fields) in enumerate(self.lines, 1):
            try:
                vector = np.array(fields, np.float64).astype(dtype).reshape(self.width)
            except ValueError:
                raise ValueError(
                    f"vector {number} of {self.name} ({key!r:.40}) is not a key and {self.width} numbers with "
                    "decimal points. If the file is binary, pass `binary=True`"
                ) from None
            yield key, vector

    def _binary_rows(self) -> Iterator[tuple[bytes, np.ndarray]]:
        data, start, row_bytes = b"", 0, 4 * self.width
        while more := self.file.read(1 << 20):
            data, start = data[start:] + more, 0
            while 0 <= (space := data.find(b" ", start)) < len(data) - row_bytes:
                yield data[start:space].lstrip(b"\n"), np.frombuffer(data, "<f4", self.width, space + 1)
                start = space + 1 + row_bytes


def read_counts(source: Any, encoding: str, unicode_errors: str) -> dict[str, int]:
    counts = {}
    with open_binary(source, "rb") as file:
        for number, line in enumerate(file, 1):
            match line.removeprefix(codecs.BOM_UTF8).split():
                case []:
                    pass
                case [key, count] if count.isdigit():
                    counts[key.decode(encoding, unicode_errors)] = int(count)
                case _:
                    raise ValueError(f"line {number} of {source} is not a key and its count")
    return counts


def encode_keys(keys: Sequence[Any], prefix: str) -> list[bytes]:
    encoded = [f"{prefix}{key}".encode() for key in keys]
    for key, text in zip(keys, encoded, strict=True):
        if text.split() != [text]:
            raise ValueError(
                f"word2vec's format cannot hold the key {key!r}: it is empty or has white space in it. "
                "Replace spaces with underscores, or use save()"
            )
    return encoded


def write_header(file: IO[bytes], count: int, width: int) -> None:
    file.write(f"{count} {width}\n".encode())


def write_counts(file: IO[bytes], keys: list[bytes], counts: np.ndarray) -> None:
    for key, count in zip(keys, counts, strict=True):
        file.write(key + f" {count}\n".encode())


def write_vectors(file: IO[bytes], keys: list[bytes], rows: Rows, width: int, binary: bool) -> None:
    for index, key in enumerate(keys):
        row = rows.row(index)
        if binary:
            file.write(key + b" " + row.astype("<f4").tobytes() + bytes(4 * (width - len(row))))
        else:
            file.write(b" ".join([key, *row.astype(bytes), *[b"0"] * (width - len(row))]) + b"\n")
