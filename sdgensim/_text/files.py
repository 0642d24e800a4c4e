"""Text files, as blocks of bytes and as sentences."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, NamedTuple

from .._base.limits import MAX_TOKEN_BYTES
from .._base.reading import reading
from .._base.types import FilePath
from .reader import measure

SENTENCE_PIECE = 10_000  # longer sentences are trained in pieces of this size, or of `batch_words`
LINE_BYTES = 60_000  # a block goes on for up to this many bytes to reach the end of its line

# Every white space character lies at or below U+3000.
SPACE = re.compile(b"|".join(re.escape(chr(code).encode()) for code in range(0x3001) if chr(code).isspace()))
_UP_TO_LAST_SPACE = re.compile(b"(?s).*(?:" + SPACE.pattern + b")")


class Block(NamedTuple):
    """Whole tokens, as valid UTF-8."""

    text: bytes
    lines: dict[str, int]  # how they fall into sentences: `Lines` in tokens.pxd
    n_tokens: int
    n_sentences: int  # that start here


@dataclass(frozen=True)
class TextFiles:
    """UTF-8 files with a sentence a line. A line of over `longest` tokens is several."""

    paths: Sequence[FilePath]
    longest: int = SENTENCE_PIECE
    literal: bool = False  # as gensim's LineSentence: a byte order mark is text, and a carriage return a space

    def blocks(self, size: int) -> Iterator[Block]:
        for path in self.paths:
            yield from _measured(self._texts(path, size), path, self.longest, self.literal)

    def __iter__(self) -> Iterator[list[str]]:
        for path in self.paths:
            tokens: list[str] = []
            for text in self._texts(path, 1 << 16):
                decoded = _decoded(text, path)
                for number, line in enumerate((decoded if self.literal else decoded.replace("\r", "\n")).split("\n")):
                    if number and tokens:
                        yield tokens
                    tokens = line.split() if number else tokens + line.split()
                    whole = len(tokens) - len(tokens) % self.longest
                    if whole:
                        yield from (tokens[start : start + self.longest] for start in range(0, whole, self.longest))
                        tokens = tokens[whole:]
            if tokens:
                yield tokens

    def _texts(self, path: FilePath, size: int) -> Iterator[bytes]:
        with reading(path) as file:
            start = b"" if self.literal else file.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
            yield from _cut(file, path, size, start)


def blocks_in(file: IO[bytes], name: FilePath, size: int) -> Iterator[Block]:
    """The rest of an open file, to its last byte."""
    return _measured(_cut(file, name, size), name, SENTENCE_PIECE, literal=False)


def _measured(texts: Iterable[bytes], path: FilePath, longest: int, literal: bool) -> Iterator[Block]:
    filled = 0
    for text in texts:
        if not text.isascii():
            _decoded(text, path)
        lines = {"return_ends_line": not literal, "longest": longest, "filled": filled}
        n_tokens, n_sentences, filled = measure(text, lines)
        yield Block(text, lines, n_tokens, n_sentences)


def _cut(file: IO[bytes], path: FilePath, size: int, rest: bytes = b"") -> Iterator[bytes]:
    """`rest` and the file in blocks that end with a line or, inside a very long line, with a token."""
    while more := file.read(size):
        block = rest + more + file.readline(LINE_BYTES)
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r") + 1
        if not end and (tokens := _UP_TO_LAST_SPACE.match(block)):
            end = tokens.end()
        if not end and len(block) > MAX_TOKEN_BYTES:
            raise ValueError(
                f"{path} has a token of over {MAX_TOKEN_BYTES:,} bytes; tokens must be separated by white space"
            )
        if end:
            yield block[:end]
        rest = block[end:]
    if rest:
        yield rest


def _decoded(text: bytes, path: FilePath) -> str:
    try:
        return text.decode("utf-8")
    except UnicodeDecodeError as error:
        nearby = text[max(error.start - 20, 0) : error.end + 20]
        error.reason = f"{path} is not UTF-8 text (near {nearby!r}); save it again as UTF-8"
        raise
