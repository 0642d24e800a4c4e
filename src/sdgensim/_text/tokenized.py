"""A corpus that is tokenized once, into a temporary file, and is then read as often as training needs."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from .._base.reading import FunctionReader
from .._base.spool import Spool
from .files import SENTENCE_PIECE, Block, Lines, blocks_in, sentences_in
from .tokenization import Text, Tokenization

BATCH_CHARACTERS = 1 << 18


class Tokenized:
    """A corpus that is tokenized once, and kept in a temporary file.

    Running text is kept as text, which the workers read without the GIL.
    Other texts are kept as token lists, since their tokens may be numbers or have spaces.
    """

    def __init__(self, texts: Iterable[Text], tokenization: Tokenization) -> None:
        self._spool, self.is_text = Spool(), True
        self._longest, self._literal = SENTENCE_PIECE, False
        if isinstance(texts, Lines) and tokenization.raw and not tokenization.phrases:
            self._longest, self._literal = texts.files.longest, texts.files.literal
            self._add(_rewritten_files(texts, tokenization))
        else:
            self._add(_tokenized_batches(texts, tokenization))

    @classmethod
    def joined(cls, corpora: Iterable["Tokenized"]) -> "Tokenized":
        """A corpus that has some others, one after another."""
        whole = cls((), Tokenization())
        whole._add(part for corpus in corpora for part in corpus._spool.read())  # noqa: SLF001
        return whole

    def _add(self, parts: Iterable[bytes | list[list[Any]]]) -> None:
        for part in filter(None, parts):
            self._spool.add(part)
            self.is_text &= isinstance(part, bytes)

    def blocks(self, size: int) -> Iterator[Block]:
        """The text in blocks of about `size` bytes. It is only for a corpus that `is_text`."""
        parts = self._spool.read()
        file = io.BufferedReader(FunctionReader(lambda _: next(parts, b"")))
        return blocks_in(file, "the corpus", size, b"", self._longest, self._literal, is_checked=True)

    def __iter__(self) -> Iterator[list[Any]]:
        if self.is_text:
            yield from sentences_in(self.blocks(1 << 16))
            return
        for part in self._spool.read():
            yield from map(str.split, part.decode().splitlines()) if isinstance(part, bytes) else part


def _rewritten_files(lines: Lines, tokenization: Tokenization) -> Iterator[bytes]:
    rewrite = tokenization.rewriter()
    for path in lines.files.paths:
        text = "\n"
        for block in replace(lines.files, paths=[path]).blocks(BATCH_CHARACTERS):
            yield rewrite(text := block.text.decode()).encode()
        if not text.endswith("\n"):  # or the next file would go on in this one's last word
            yield b"\n"


def _tokenized_batches(texts: Iterable[Text], tokenization: Tokenization) -> Iterator[bytes | list[list[Any]]]:
    tokenize, rewrite = tokenization.tokenizer(), tokenization.rewriter()
    for batch in batches((text[:] for text in texts), len, BATCH_CHARACTERS):  # a generator may refill its list
        strings = [text for text in batch if isinstance(text, str)]
        if not tokenization.raw or len(strings) < len(batch):
            yield list(map(tokenize, batch))
        elif tokenization.phrases:
            yield "".join(" ".join(tokenize(text)) + "\n" for text in strings).encode()
        else:
            yield rewrite("".join(" ".join(text.splitlines()) + "\n" for text in strings)).encode()


def batches(texts: Iterable[Any], size_of: Callable[[Any], int], size: int) -> Iterator[list[Any]]:
    batch, filled = [], 0
    for text in texts:
        batch.append(text)
        if (filled := filled + 1 + size_of(text)) >= size:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch
