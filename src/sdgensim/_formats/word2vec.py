"""word2vec's text and binary formats, read and written a few rows at a time."""

import codecs
import io
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice, starmap, takewhile
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._base.limits import MAX_TOKEN_BYTES, MAX_VECTOR_SIZE
from .._base.reading import NOT_TEXT, name_of, reading
from .._store.contents import Contents
from .._store.rows import BATCH_FLOATS, Rows
from .._store.spooled import gathered
from . import kinds
from .atomic import writing

logger = logging.getLogger("sdgensim.keyedvectors")

Row = tuple[bytes, np.ndarray]

LONGEST_LINE = MAX_TOKEN_BYTES + 32 * MAX_VECTOR_SIZE
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})\s*")


@dataclass
class VectorReader:
    """An open file of vectors. `count` is None when there is no header.

    Where `binary` or `no_header` is None, the content decides.
    """

    file: io.BufferedReader
    name: str
    binary: bool | None
    encoding: str
    unicode_errors: str
    no_header: bool | None = False

    def __post_init__(self) -> None:
        if self.binary and self.no_header:
            raise NotImplementedError("`no_header` is for the text format only")
        self.count: int | None = None
        self._read_ahead = self._read_header()
        if not 0 < self.width <= MAX_VECTOR_SIZE:
            raise ValueError(f"{self.name} has vectors of {self.width} numbers; there must be 1 to {MAX_VECTOR_SIZE}")
        is_text = _text_row(next(_lines(self._read_ahead), b""), self.width) is not None
        if self.binary and is_text:
            raise ValueError(f"{self.name} is text, and not in the binary format; leave out `binary=True`")
        if self.binary is None:
            self.binary = self.count is not None and not is_text and _looks_binary(self._read_ahead, self.width)

    def read_all(self, dtype: DTypeLike, limit: int | None, on_disk: bool) -> tuple[list[str], Rows]:
        """The keys and their rows. Of a repeated key, the first vector is kept."""
        keys: dict[str, None] = {}

        def fresh_rows(batch: list[str], matrix: np.ndarray) -> np.ndarray:
            fresh = []
            for place, key in enumerate(batch):
                if key in keys:
                    logger.warning("%s holds %r more than once; keeping the first", self.name, key)
                else:
                    keys[key] = None
                    fresh.append(place)
            return matrix[fresh]

        rows = gathered(starmap(fresh_rows, self.batches(dtype, limit)), self.width, dtype, on_disk)
        return list(keys), rows

    def read_known(self, numbers: dict[Any, int], dtype: DTypeLike) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the keys that have one, and their vectors."""
        known: dict[int, np.ndarray] = {}
        for keys, matrix in self.batches(dtype):
            known |= {numbers[key]: row.copy() for key, row in zip(keys, matrix, strict=True) if key in numbers}
        return np.fromiter(known, np.intp), np.array(list(known.values()), dtype).reshape(-1, self.width)

    def batches(self, dtype: DTypeLike, limit: int | None = None) -> Iterator[tuple[list[str], np.ndarray]]:
        """Yield the keys and vectors in batches. All are read, even if the header counts too few."""
        rows, seen = islice(self._binary_rows() if self.binary else self._text_rows(), limit or None), 0
        while batch := list(islice(rows, BATCH_FLOATS // self.width)):
            keys = [
                _decoded(key, f"vector {number} of {self.name}", self.encoding, self.unicode_errors)
                for number, (key, _) in enumerate(batch, seen + 1)
            ]
            with np.errstate(over="ignore", invalid="ignore"):
                matrix = np.array([vector for _, vector in batch], dtype)
            if len(bad := np.flatnonzero(~np.isfinite(matrix).all(axis=1))):
                raise ValueError(
                    f"vector {seen + bad[0] + 1} of {self.name} ({keys[bad[0]]!r:.60}) holds NaN or a number too "
                    f"large for {matrix.dtype}; replace or drop that row"
                )
            seen += len(batch)
            yield keys, matrix
        if self.count is not None and seen < min(self.count, limit or self.count):
            raise EOFError(f"{self.name} is cut off: its header promises {self.count} vectors, but it holds {seen}")

    def _read_header(self) -> bytes:
        """Set the width and the count, and return what was read past the header."""
        text = self.file.read(LONGEST_LINE).removeprefix(codecs.BOM_UTF8)
        kinds.refuse_other_kinds(text, self.name, kinds.WORD2VEC)
        first, second, *_ = *islice(_lines(text), 2), b"", b""
        self.width = _width_of(first)
        header = first if self.width else second  # or else the first line is a title
        if not self.no_header and (numbers := _HEADER.fullmatch(header)):
            self.count, self.width = map(int, numbers.groups())
            rest = text.partition(first)[2]
            return (rest if header is first else rest.partition(header)[2]).removeprefix(b"\r")
        if not self.width or b"\0\0" in first:  # as in an archive's own header
            raise ValueError(
                f"{self.name} is not in word2vec's format: its first line ({first!r:.60}) is neither a header, with "
                "the number of words and of dimensions, nor a key and its numbers, with spaces between them. "
                + NOT_TEXT
            )
        if self.no_header is False:
            raise ValueError(
                f"{self.name} does not start with word2vec's header, the number of words and of dimensions. "
                "For text without one, such as GloVe's, pass `no_header=True`"
            )
        return text

    def _text_rows(self) -> Iterator[Row]:
        lines = chain.from_iterable(map(_lines, chain([self._read_ahead + self.file.readline()], self.file)))
        for number, line in enumerate(lines, 1):
            if row := _text_row(line, self.width):
                yield row
            elif number == 1 and self.count is not None and _looks_binary(self._read_ahead, self.width):
                raise ValueError(f"{self.name} is in the binary format; pass `binary=True`")
            else:
                raise ValueError(
                    f"vector {number} of {self.name} ({line.decode(self.encoding, 'replace')!r:.60}) is not a key and "
                    f"{self.width} numbers with decimal points; correct or drop that line"
                )

    def _binary_rows(self) -> Iterator[Row]:
        data, row_bytes, more = self._read_ahead, 4 * self.width, b"?"
        while more and len(data) <= LONGEST_LINE:  # so much that is no row will not become one
            data, start = data + (more := self.file.read(1 << 20)), 0
            while 0 <= (space := data.find(b" ", start)) < len(data) - row_bytes:
                yield data[start:space].lstrip(b"\n"), np.frombuffer(data, "<f4", self.width, space + 1)
                start = space + 1 + row_bytes
            data = data[start:]


@contextmanager
def opened(
    source: Any, binary: bool | None, encoding: str, unicode_errors: str, no_header: bool | None = False
) -> Iterator[VectorReader]:
    with reading(source, encoding) as file:
        yield VectorReader(file, name_of(source), binary, encoding, unicode_errors, no_header)


def _lines(text: bytes) -> Iterator[bytes]:
    """The lines that are not blank. A carriage return ends one too, unless it is the key or a part of it."""
    for match in re.finditer(rb"[^\n]+", text):
        parts = re.split(rb"(?<=[\d ])\r(?! )", match[0]) if b"\r" in match[0].rstrip() else [match[0]]
        yield from (part for part in parts if part and not part.isspace())


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _width_of(line: bytes) -> int:
    """How many numbers follow the key, which may be a number or white space itself."""
    key, tab, numbers = line.strip().partition(b"\t")
    fields = [key, *numbers.split()] if tab and b" " in numbers.strip() else line.split()
    return len(list(takewhile(_is_number, reversed(fields if line[:1].isspace() else fields[1:]))))


def _text_row(line: bytes, width: int) -> Row | None:
    """Split a line of text into its key and its numbers.

    The key is what stands before the last `width` numbers, or before a tab that is followed by as many.
    """
    key, *fields = line.rstrip().split(b" ")
    if (
        (parts := line.partition(b"\t"))[0].strip()
        and parts[2][:1].strip()
        and len(numbers := parts[2].split()) == width
    ):
        key, fields = parts[0].strip(), numbers
    if len(fields) != width or b"" in fields:
        if _width_of(line.lstrip()) != width:  # one number too many may be damage as well as the end of a key
            return None
        key, *fields = line.strip().rsplit(None, width)
    try:
        return key, np.array(fields, np.float64).reshape(width)
    except ValueError:
        return None


def _looks_binary(rows: bytes, width: int) -> bool:
    numbers = rows.partition(b" ")[2]
    return not numbers[: 4 * width].isascii() or bool(re.search(rb"[\0-\x08\x0e-\x1f]", numbers[:1024]))


def _decoded(key: bytes, place: str, encoding: str, unicode_errors: str) -> str:
    try:
        return key.decode(encoding, unicode_errors)
    except UnicodeDecodeError as error:
        error.reason = (
            f"the key of {place} ({key!r:.60}) is not {encoding}. If it was cut inside a character, pass "
            "`unicode_errors='replace'`; or else pass the file's `encoding`"
        )
        raise


def read_counts(source: Any, encoding: str, unicode_errors: str) -> dict[str, float]:
    counts: dict[str, float] = {}
    with reading(source, encoding) as file:
        for number, line in enumerate(_lines(file.read().removeprefix(codecs.BOM_UTF8)), 1):
            row, place = _text_row(line, 1), f"line {number} of {name_of(source)}"
            if row is None or not 0 <= (count := row[1].item()) < 2**63:
                raise ValueError(f"{place} is not a key and its count")
            counts[_decoded(row[0], place, encoding, unicode_errors)] = count if count % 1 else int(count)
    return counts


def write(
    target: Any, counts_target: Any, contents: Contents, binary: bool, total: int | None, header: bool, prefix: str,
    append: bool, sort_attr: str,
) -> None:  # fmt: skip
    if sort_attr in contents.attributes:
        contents = contents.selected(np.argsort(-contents.attributes[sort_attr].astype(np.float64), kind="stable"))
    elif counts_target is not None:
        raise ValueError(f"cannot write `fvocab`: the keys have no attribute {sort_attr!r}")
    keys, rows, width = _encoded(contents.keys, prefix), contents.rows, contents.width
    with writing(target, *([] if counts_target is None else [counts_target]), append=append) as [file, *count_files]:
        if header:
            file.write(f"{len(keys) if total is None else total} {width}\n".encode())
        if binary:
            vectors = (row.tobytes() for _, matrix in rows.batches(width) for row in matrix.astype("<f4"))
        else:
            vectors = (b" ".join(fields) + b"\n" for fields in as_text(rows, width))
        file.writelines(key + b" " + vector for key, vector in zip(keys, vectors, strict=True))
        for each in count_files:
            counts = contents.attributes[sort_attr]
            each.writelines(key + f" {count}\n".encode() for key, count in zip(keys, counts, strict=True))


def _encoded(keys: Sequence[Any], prefix: str) -> list[bytes]:
    encoded = [f"{prefix}{key}".encode() for key in keys]
    for key, text in zip(keys, encoded, strict=True):
        if b" " in text or b"\n" in text:
            raise ValueError(
                f"word2vec's format cannot hold the key {key!r}: the white space in it would end it. "
                "Replace that with underscores, or write a .safetensors file"
            )
    return encoded


def as_text(rows: Rows, width: int) -> Iterator[list[bytes]]:
    """Each row's numbers, in their shortest exact spelling."""
    for which, matrix in rows.batches(width):
        for row, length in zip(matrix, np.minimum(rows.lengths[which], width).tolist(), strict=True):
            yield [*row[:length].astype(bytes), *[b"0"] * (width - length)]
