"""A corpus cut into jobs for the training threads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._base.types import FilePath, Sentences
from .corpus import checked_sentences
from .files import BYTES_PER_TOKEN, SENTENCE_PIECE, decoded, file_blocks
from .reader import WordTable, encode_sentences


class Job(NamedTuple):
    encode: Callable[[], tuple[np.ndarray, int]]  # gives the word numbers and the true count of tokens
    tokens: int  # an estimate, for a file
    sentences: float  # a piece of a sentence counts as its share; 0 for a file


class Text(NamedTuple):
    """One pass over a corpus, and its size as far as that was stated."""

    jobs: Iterable[Job]
    n_sentences: float | None
    n_tokens: float | None

    def share(self, tokens: int, sentences: float) -> float:
        """How much of the pass those amount to."""
        return min(sentences / self.n_sentences if self.n_sentences else tokens / (self.n_tokens or 1), 1)


class Corpus:
    """Sentences or a file, to be read any number of times."""

    def __init__(
        self, sentences: Sentences | None, path: FilePath | None, n_sentences: float | None, n_tokens: float | None
    ) -> None:
        self.sentences, self.path, self.n_sentences, self.n_tokens = sentences, path, n_sentences, n_tokens
        self._table: WordTable | None = None

    def forget_vocabulary(self) -> None:
        """To be called when words may have got other numbers."""
        self._table = None

    def text(self, key_to_index: dict[Any, int], batch_words: int) -> Text:
        if self.path is None:
            jobs = sentence_jobs(() if self.sentences is None else self.sentences, key_to_index, batch_words)
        else:
            self._table = self._table or WordTable(key_to_index)
            jobs = file_jobs(self.path, self._table, batch_words)
        return Text(jobs, self.n_sentences, self.n_tokens)


def sentence_jobs(sentences: Iterable[Any], key_to_index: dict[Any, int], batch_words: int) -> Iterator[Job]:
    """Jobs of about `batch_words` tokens, looked up here, since that needs the GIL."""
    piece_size = max(batch_words, SENTENCE_PIECE)
    pieces: list[list[Any]] = []
    tokens, share = 0, 0.0
    for sentence in checked_sentences(sentences):
        share += not sentence
        for start in range(0, len(sentence), piece_size):
            pieces.append(sentence[start : start + piece_size])
            tokens += len(pieces[-1])
            share += len(pieces[-1]) / len(sentence)
            if tokens >= batch_words:
                yield _encoded_job(pieces, key_to_index, tokens, share)
                pieces, tokens, share = [], 0, 0.0
    if share:
        yield _encoded_job(pieces or [[]], key_to_index, tokens, share)


def _encoded_job(pieces: list[list[Any]], key_to_index: dict[Any, int], tokens: int, share: float) -> Job:
    words = encode_sentences(pieces, key_to_index)
    return Job(lambda: (words, tokens), tokens, share)


def file_jobs(path: FilePath, table: WordTable, batch_words: int) -> Iterator[Job]:
    """Jobs of raw bytes, which the workers split and look up without the GIL."""
    for block in file_blocks(path, min(batch_words * BYTES_PER_TOKEN, 1 << 26)):
        if not block.isascii():
            decoded(block, path)
        yield Job(partial(table.encode, block), len(block) // BYTES_PER_TOKEN, 0)
