"""Text files, as blocks of bytes and as sentences."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import IO, NamedTuple

import numpy as np

from .._base.limits import MAX_TOKEN_BYTES
from .._base.reading import NOT_TEXT, reading
from .._base.types import FilePath
from .reader import split_sentences

SENTENCE_PIECE = 10_000  # longer sentences are trained in pieces of this size, or of `batch_words`
LINE_BYTES = 60_000  # a block goes on for up to this many bytes to reach the end of its line

# Every white space character lies at or below U+3000.
SPACE = re.compile(b"|".join(re.escape(chr(code).encode()) for code in range(0x3001) if chr(code).isspace()))
_UP_TO_LAST_SPACE = re.compile(b"(?s).*(?:" + SPACE.pattern + b")")


class Block(NamedTuple):
    """Whole tokens, as valid UTF-8."""

    text: bytes
    ends: np.ndarray  # the offsets at which sentences end
    n_tokens: int
    n_sentences: float  # a piece of a sentence may count as its share


@dataclass(frozen=True)
class TextFiles:
    """UTF-8 files with a sentence a line. A line of over `longest` tokens is several."""

    paths: Sequence[FilePath]
    longest: int = SENTENCE_PIECE
    literal: bool = False  # as gensim's LineSentence: a byte order mark is text, and a carriage return a space

    def blocks(self, size: int, *, is_checked: bool = False) -> Iterator[Block]:
        """Yield the files' text in blocks of about `size` bytes.

        Checking text that is not ASCII holds the GIL, so a later epoch says that it `is_checked` already.
        """
        for path in self.paths:
            with reading(path) as file:
                start = b"" if self.literal else file.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
                yield from blocks_in(file, path, size, start, self.longest, self.literal, is_checked)

    def __iter__(self) -> Iterator[list[str]]:
        for path in self.paths:
            yield from sentences_in(replace(self, paths=[path]).blocks(1 << 16))


@dataclass(frozen=True)
class Lines:
    """The sentences of some files, as strings."""

    files: TextFiles

    def __iter__(self) -> Iterator[str]:
        return map(" ".join, self.files)


def blocks_in(
    file: IO[bytes],
    name: FilePath,
    size: int,
    start: bytes = b"",
    longest: int = SENTENCE_PIECE,
    literal: bool = False,
    is_checked: bool = False,
) -> Iterator[Block]:
    """Yield blocks of the bytes `start`, followed by the rest of an open file."""
    filled = 0
    for text in _cut(file, name, size, start):
        if not is_checked and (b"\0" in text or not text.isascii()):
            decoded(text, name)
        continued = filled > 0
        ends, n_tokens, filled = split_sentences(text, not literal, longest, filled)
        yield Block(text, ends, n_tokens, len(ends) + (filled > 0) - continued)


def sentences_in(blocks: Iterable[Block]) -> Iterator[list[str]]:
    tokens: list[str] = []
    for text, ends, *_ in blocks:
        for start, end in pairwise([0, *ends.tolist(), None]):
            tokens += text[start:end].decode().split()
            if end is not None:
                yield tokens
                tokens = []
    if tokens:
        yield tokens


def _cut(file: IO[bytes], path: FilePath, size: int, rest: bytes) -> Iterator[bytes]:
    """`rest` and the file in blocks that end with a line or, inside a very long line, with a token."""
    while more := file.read(size):
        block = rest + more + file.readline(LINE_BYTES)
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r") + 1
        if not end and (tokens := _UP_TO_LAST_SPACE.match(block)):
            end = tokens.end()
        _check_token_sizes(block, path)
        if end:
            yield block[:end]
        rest = block[end:]
    if rest:
        yield rest


def _check_token_sizes(block: bytes, path: FilePath) -> None:
    start = 0
    while len(block) - start > MAX_TOKEN_BYTES:
        if not (tokens := _UP_TO_LAST_SPACE.match(block, start, start + MAX_TOKEN_BYTES + 1)):
            raise ValueError(
                f"{path} has a token of over {MAX_TOKEN_BYTES:,} bytes; tokens must be separated by white space"
            )
        start = tokens.end()


def decoded(text: bytes, name: FilePath, encoding: str = "UTF-8") -> str:
    try:
        result = text.decode(encoding)
    except UnicodeDecodeError as error:
        nearby = text[max(error.start - 20, 0) : error.end + 20]
        error.reason = f"{name} is not {encoding} text, near {nearby!r}. {NOT_TEXT}"
        raise
    if "\0" in result:
        raise ValueError(f"{name} is not {encoding} text, since it has a NUL character. {NOT_TEXT}")
    return result
