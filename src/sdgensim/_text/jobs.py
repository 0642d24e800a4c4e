"""A corpus cut into jobs for the training threads."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .corpus import checked_sentences
from .files import SENTENCE_PIECE, Block
from .reader import TokenIndex, WordTable

BYTES_PER_TOKEN = 6  # about right for English; it only sizes jobs
MOST_BATCHES = 8  # in a job of a large corpus, so that threads wait for the GIL less often
FEWEST_JOBS = 1000  # in a run that has such jobs: the learning rate and the width change between jobs
JOBS_A_WORKER = 50  # likewise for each worker, since jobs that run side by side cannot learn from each other
FEWEST_IN_EPOCH = 16  # for each worker, so that the last jobs of an epoch leave few of them idle


Train = Callable[[np.ndarray, float], int]  # takes word numbers and a learning rate, and counts the words it trained


class Job(NamedTuple):
    run: Callable[[Train, float], int | None]  # in a worker thread, with the job's learning rate
    tokens: int
    sentences: float  # a piece of a sentence may count as its share


def _job(encode: Callable[[], np.ndarray], tokens: int, sentences: float) -> Job:
    return Job(lambda train, alpha: train(encode(), alpha), tokens, sentences)


def sentence_jobs(sentences: Iterable[Any], index: TokenIndex, batch_words: int) -> Iterator[Job]:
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
                yield _job(index.encode(pieces).view, tokens, share)
                pieces, tokens, share = [], 0, 0.0
    if share:
        yield _job(index.encode(pieces or [[]]).view, tokens, share)


def job_tokens(batch_words: int, epoch_tokens: float, epochs: int, workers: int) -> int:
    """How many tokens make a job, in a corpus of that size."""
    n_jobs = max(max(FEWEST_JOBS, JOBS_A_WORKER * workers) / max(epochs, 1), FEWEST_IN_EPOCH * workers)
    return min(batch_words * int(np.clip(epoch_tokens / (n_jobs * batch_words), 1, MOST_BATCHES)), 1 << 23)


def block_jobs(blocks: Iterable[Block], table: WordTable) -> Iterator[Job]:
    """Jobs of raw bytes, which the workers split and look up without the GIL."""
    for block in blocks:
        yield _job(partial(table.encode, block.text, block.ends), block.n_tokens, block.n_sentences)
