"""A sample of earlier text, to be mixed into an update."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np

from .._base.types import Sentences
from .corpus import checked_sentences
from .files import TextFiles
from .jobs import BYTES_PER_TOKEN, Job
from .reader import TokenIndex, WordTable

PIECE_TOKENS = 1000  # the text is drawn in runs of whole sentences of about this size
MOST_TOKENS = 1 << 26  # in the sample, at four bytes each

Piece = tuple[int, Callable[[], np.ndarray]]  # its tokens, and the function that gives their word numbers


class Replay:
    """Up to `n_tokens` of a corpus, drawn evenly in one pass: the pieces whose random keys are highest."""

    def __init__(self, corpus: Sentences | TextFiles, numbers: dict[Any, int], n_tokens: int, seed: int) -> None:
        random, wanted = np.random.default_rng(seed), min(n_tokens, MOST_TOKENS)
        heap: list[tuple[float, int, int, np.ndarray]] = []
        self.n_tokens = 0
        for number, (size, encode) in enumerate(_pieces(corpus, numbers)):
            key = random.random()
            if size and (self.n_tokens < wanted or key > heap[0][0]):
                heapq.heappush(heap, (key, number, size, encode().copy()))
                self.n_tokens += size
                while self.n_tokens - heap[0][2] >= wanted:
                    self.n_tokens -= heapq.heappop(heap)[2]
        self._pieces = cycle([piece[2:] for piece in sorted(heap)])

    def mixed_into(self, jobs: Iterable[Job]) -> Iterator[Job]:
        """After each job, as much earlier text, but none twice in one epoch. It does not count as progress."""
        owed, left = 0, self.n_tokens
        for job in jobs:
            yield job
            owed, parts = min(owed + job.tokens, left), []
            while owed > 0:
                size, words = next(self._pieces)
                owed, left = owed - size, left - size
                parts.append(words)
            if parts:
                yield Job(partial(_train, np.concatenate(parts)), 0, 0)


def _train(words: np.ndarray, train: Callable[[np.ndarray, float], int], alpha: float) -> int:
    return train(words, alpha)


def _pieces(corpus: Sentences | TextFiles, numbers: dict[Any, int]) -> Iterator[Piece]:
    if isinstance(corpus, TextFiles):
        table = WordTable(numbers)
        for block in corpus.blocks(PIECE_TOKENS * BYTES_PER_TOKEN):
            yield block.n_tokens, partial(table.encode, block.text, block.ends)
        return
    index, sentences, size = TokenIndex(numbers), [], 0
    for sentence in checked_sentences(corpus):
        sentences.append(sentence if isinstance(corpus, list) else sentence.copy())  # a generator may reuse its list
        if (size := size + len(sentence)) >= PIECE_TOKENS:
            yield size, partial(index.encode, sentences)
            sentences, size = [], 0
    yield size, partial(index.encode, sentences)
