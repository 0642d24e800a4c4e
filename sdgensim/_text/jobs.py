"""A corpus cut into jobs for the training threads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Sentences
from .corpus import checked_sentences
from .files import SENTENCE_PIECE, Block, TextFiles
from .reader import TokenIndex, WordTable

BYTES_PER_TOKEN = 6  # about right for English; it only sizes jobs
MOST_BATCHES, FEWEST_JOBS = 4, 1000  # a large file's jobs hold several batches, so that threads meet less often


class Job(NamedTuple):
    encode: Callable[[], np.ndarray]  # gives the word numbers
    tokens: int
    sentences: float  # a piece of a sentence may count as its share


class Text(NamedTuple):
    """One pass over a corpus, and its size as far as that was stated."""

    jobs: Iterable[Job]
    n_sentences: float | None
    n_tokens: float | None

    def share(self, tokens: int, sentences: float) -> float:
        """How much of the pass those amount to."""
        return min(sentences / self.n_sentences if self.n_sentences else tokens / (self.n_tokens or 1), 1)


class Corpus:
    """Sentences or files, to be read any number of times."""

    def __init__(self, source: Sentences | TextFiles, n_sentences: float | None, n_tokens: float | None) -> None:
        self.source, self.n_sentences, self.n_tokens = source, n_sentences, n_tokens
        self._table: WordTable | None = None

    def forget_vocabulary(self) -> None:
        """To be called when words may have got other numbers."""
        self._table = None

    def text(self, key_to_index: dict[Any, int], batch_words: int, likely_tokens: float = 0) -> Text:
        if isinstance(self.source, TextFiles):
            if self._table is None:
                self._table = WordTable(key_to_index)
            jobs = block_jobs(self.source.blocks(job_bytes(batch_words, likely_tokens)), self._table)
        else:
            jobs = sentence_jobs(self.source, TokenIndex(key_to_index), batch_words)
        return Text(jobs, self.n_sentences, self.n_tokens)


def sentence_jobs(sentences: Iterable[Any], numbering: TokenIndex, batch_words: int) -> Iterator[Job]:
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
                yield _encoded_job(pieces, numbering, tokens, share)
                pieces, tokens, share = [], 0, 0.0
    if share:
        yield _encoded_job(pieces or [[]], numbering, tokens, share)


def _encoded_job(pieces: list[list[Any]], numbering: TokenIndex, tokens: int, share: float) -> Job:
    words = numbering.encode(pieces)
    return Job(lambda: words, tokens, share)


def job_bytes(batch_words: int, likely_tokens: float) -> int:
    """How much of a file makes a job, in a corpus of that size."""
    n_batches = int(np.clip(likely_tokens / (FEWEST_JOBS * batch_words), 1, MOST_BATCHES))
    return min(n_batches * batch_words * BYTES_PER_TOKEN, 1 << 26)


def block_jobs(blocks: Iterable[Block], table: WordTable) -> Iterator[Job]:
    """Jobs of raw bytes, which the workers split and look up without the GIL."""
    for block in blocks:
        yield Job(partial(table.encode, block.text, block.lines), block.n_tokens, block.n_sentences)
