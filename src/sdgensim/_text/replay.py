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

Piece = tuple[int, np.ndarray]  # how many tokens it has, and the numbers of the known ones


class Replay:
    """Up to `n_tokens` of a corpus, drawn evenly in one pass: the pieces whose random keys are highest.

    The same pass gives `counts`, by number, of the words in the whole corpus.
    """

    def __init__(self, corpus: Sentences | TextFiles, numbers: dict[Any, int], n_tokens: int, seed: int) -> None:
        random, wanted = np.random.default_rng(seed), min(n_tokens, MOST_TOKENS)
        heap: list[tuple[float, int, int, np.ndarray]] = []
        self.n_tokens, self.counts = 0, np.zeros(max(numbers.values(), default=0) + 1, np.int64)
        for number, (size, words) in enumerate(_pieces(corpus, numbers)):
            np.add.at(self.counts, words[words >= 0], 1)
            key = random.random()
            if size and (self.n_tokens < wanted or key > heap[0][0]):
                heapq.heappush(heap, (key, number, size, words.copy()))
                self.n_tokens += size
                while self.n_tokens - heap[0][2] >= wanted:
                    self.n_tokens -= heapq.heappop(heap)[2]
        self._sample = [piece[2:] for piece in sorted(heap)]
        self._pieces = cycle(self._sample)

    def renumber(self, numbers: np.ndarray) -> None:
        """Word i becomes `numbers[i]`, or is left out if that is negative."""
        table = np.append(numbers, -1).astype(np.int32)  # the last entry is for the -1 that ends a sentence
        for place, (size, words) in enumerate(self._sample):
            self._sample[place] = size, table[words[(words < 0) | (table[words] >= 0)]]

    def mixed_into(self, jobs: Iterable[Job]) -> Iterator[Job]:
        """Yield each job, followed by as much earlier text.

        No earlier text comes twice in one epoch, and it does not count as progress.
        """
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
            yield block.n_tokens, table.encode(block.text, block.ends)
        return
    index, sentences, size = TokenIndex(numbers), [], 0
    for sentence in checked_sentences(corpus):
        sentences.append(sentence.copy())  # a generator may reuse its list
        if (size := size + len(sentence)) >= PIECE_TOKENS:
            yield size, index.encode(sentences)
            sentences, size = [], 0
    yield size, index.encode(sentences)
