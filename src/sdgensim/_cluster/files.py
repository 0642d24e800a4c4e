"""A corpus's files as a worker finds and reads them, through fsspec."""

import codecs
import io
import re
import weakref
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from typing import IO, Any

import fsspec

from .._base.limits import MAX_TOKEN_BYTES
from .._base.reading import FunctionReader, is_packed, reading
from .._text.files import LINE_BYTES, SPACE, Block, blocks_in
from .._text.listing import list_files

SKIP_BYTES = 1 << 22  # that are unpacked at a time on the way to an offset
CHECKED_BYTES = 1 << 30  # in one task


@dataclass(frozen=True)
class File:
    url: str
    size: int
    whole: bool  # it can only be read from its start, as when it is compressed
    options: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)  # fsspec's; they may be secret


@dataclass(frozen=True)
class ByteRange:
    """A range of the bytes of a file's decompressed text. A `stop` of None means the file's end."""

    file: File
    start: int
    stop: int | None


def find(names: Sequence[str], options: dict[str, Any]) -> list[File]:
    try:
        return [_describe(url, options) for url in list_files(names, options)]
    except FileNotFoundError as error:
        raise FileNotFoundError(f"{error}. Every worker must be able to read the corpus, at one path or URL") from None


def _describe(url: str, options: dict[str, Any]) -> File:
    system, path = fsspec.url_to_fs(url, **options)
    size = system.size(path) or 0  # a web server may not say
    return File(url, size, not size or is_packed(path), options)


def checksum(file: File, start: int) -> int:
    """The checksum of the `CHECKED_BYTES` from there on, as they are stored."""
    total = 0
    with closing(Stream(replace(file, whole=False))) as stream:
        if start:
            stream.seek(start)
        while data := stream.read(min(SKIP_BYTES, start + CHECKED_BYTES - stream.offset)):
            total = zlib.crc32(data, total)
    return total


class Stream:
    """An open file that knows how far into its unpacked text it is."""

    def __init__(self, file: File) -> None:
        stack = ExitStack()
        self.close = weakref.finalize(self, stack.close)
        self.file, self.offset = file, 0
        # Kept, since an archive's closes its files when it goes.
        self._system, path = fsspec.url_to_fs(file.url, **file.options)
        self._text: IO[bytes] = stack.enter_context(self._system.open(path, "rb"))
        if isinstance(self._text, io.BytesIO):  # memory:// gives all readers one object, and so one position
            self._text = io.BytesIO(self._text.getvalue())
        if file.whole:
            self._text = stack.enter_context(reading(self._text, name=path))

    def read(self, size: int) -> bytes:
        data = self._text.read(size)
        self.offset += len(data)
        return data

    def seek(self, offset: int) -> None:
        """Move to an offset. In a file that can only be read from its start, it must lie ahead."""
        if not self.file.whole:
            self.offset = self._text.seek(offset)
        while self.offset < offset and self.read(min(offset - self.offset, SKIP_BYTES)):
            pass

    def blocks(self, stop: int | None, size: int) -> Iterator[Block]:
        window = FunctionReader(lambda n: self.read(n if stop is None else max(min(n, stop - self.offset), 0)))
        try:
            yield from blocks_in(io.BufferedReader(window), self.file.url, size)
        except UnicodeDecodeError as error:  # which would lose its message on the way to the client
            raise ValueError(error.reason) from None


def on_boundaries(rough: ByteRange) -> ByteRange:
    """The range with its ends moved on to where lines end. Stretches that met before still do."""
    with closing(Stream(rough.file)) as stream:
        stop = None if rough.stop is None else _boundary(stream, rough.stop)
        return ByteRange(rough.file, _boundary(stream, rough.start), stop)


def _boundary(stream: Stream, offset: int) -> int:
    """The offset past the next line's end or, where none is near, a token's.

    At the start, it is past a byte order mark.
    """
    stream.seek(offset)
    if not offset:
        return len(codecs.BOM_UTF8) if stream.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8 else 0
    if line_end := re.search(rb"[\n\r]", stream.read(LINE_BYTES)):
        return offset + line_end.end()
    far = stream.offset
    space = SPACE.search(stream.read(2 * MAX_TOKEN_BYTES))  # with none, the reader refuses the token
    return far + space.end() if space else stream.offset


class Reader:
    """Reads ranges of files.

    A file that cannot be split stays open for its next range, which would otherwise decompress it from its start.
    """

    def __init__(self) -> None:
        self._open: dict[File, Stream] = {}

    def blocks(self, byte_range: ByteRange, size: int) -> Iterator[Block]:
        stream = self._open.pop(byte_range.file, None)
        if stream is None or stream.offset > byte_range.start:
            stream = Stream(byte_range.file)
        stream.seek(byte_range.start)
        yield from stream.blocks(byte_range.stop, size)
        if byte_range.file.whole and byte_range.stop is not None:
            self._open[byte_range.file] = stream
