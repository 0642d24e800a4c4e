"""A sample of every word's uses. It waits in a temporary file, so that memory does not grow with the corpus."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._base.files import temporary_file
from .._base.threads import ThreadPool
from .._base.types import Sentences
from .._kernels.senses import LIMITS, sample_uses
from .._text.corpus import checked_sentences, empty_corpus_error
from .._text.files import TextFiles
from .._text.reader import TokenIndex, WordTable
from .._text.tokenized import Tokenized

WINDOW = LIMITS["window"]
USE_BYTES = 4 * (2 * WINDOW + 2)  # with its label
LEAST_KNOWN_SHARE = 0.25  # of a corpus's tokens
MOST_USES = 1500  # of one word
BATCH_USES = 1 << 16  # about how many are read back at once
BLOCK_TOKENS = 1 << 18


def numbered_blocks(
    corpus: Sentences | TextFiles, numbers: dict[Any, int], unknown: int, workers: int
) -> Iterator[np.ndarray]:
    """One pass, as word numbers with -1 after each sentence."""
    if isinstance(corpus, TextFiles) or (isinstance(corpus, Tokenized) and corpus.is_text):
        table = WordTable(numbers, unknown)
        with ThreadPool[np.ndarray](workers) as pool:
            yield from pool.map(
                lambda block: table.encode(block.text, block.ends).copy(), corpus.blocks(4 * BLOCK_TOKENS)
            )
        return
    index, parts, size = TokenIndex(numbers, unknown), [np.zeros(0, np.int32)], 0
    for sentence in checked_sentences(corpus):
        parts.append(index.encode([sentence]))
        if (size := size + len(sentence) + 1) >= BLOCK_TOKENS:
            yield np.concatenate(parts)
            parts, size = parts[:1], 0
    yield np.concatenate(parts)


def check_overlap(counts: np.ndarray, name: str = "the corpus") -> None:
    """Refuse a corpus of which the vectors know too little. The last of `counts` is that of the unknown tokens."""
    if not counts.any():
        raise empty_corpus_error(name)
    if (share := 1 - counts[-1] / counts.sum()) < LEAST_KNOWN_SHARE:
        raise ValueError(
            f"the vectors know only {share:.0%} of the tokens of {name}. Tokenize it as the vectors' own corpus was "
            "tokenized, and in the same case"
        )


class UseSample:
    """Up to `MOST_USES` of each word from each of some corpora. `counts` has a row for each corpus.

    Words with neighbouring numbers share a batch, and each batch has its own stretch of the file.
    """

    def __init__(self, counts: np.ndarray, random: np.random.Generator) -> None:
        self._left, self._wanted, self._random = counts.copy(), np.minimum(counts, MOST_USES), random
        sizes = self._wanted.sum(axis=0)
        self.n_uses, starts = int(sizes.sum()), np.cumsum(sizes) - sizes
        _, first_words, self._batch_of = np.unique(starts // BATCH_USES, return_index=True, return_inverse=True)
        self._starts, self._ends = starts[first_words], starts[first_words]
        self._file = temporary_file()

    def __enter__(self) -> "UseSample":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    @property
    def saw_the_same_corpus(self) -> bool:
        return not self._left.any()

    def add(self, words: np.ndarray, corpus: int = 0, label: int = 0) -> None:
        """Sample the next part of a corpus. Its uses come back with that `label`."""
        uses = sample_uses(words, self._left[corpus], self._wanted[corpus], int(self._random.integers(2**63)))
        labelled = np.pad(uses, [(0, 0), (0, 1)], constant_values=label)
        for batch, part in _grouped(labelled, self._batch_of[uses[:, WINDOW]]):
            self._file.seek(self._ends[batch] * USE_BYTES)
            self._file.write(part.data)
            self._ends[batch] += len(part)

    def batches(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """All the uses of some words, with their labels."""
        for start, end in zip(self._starts.tolist(), self._ends.tolist(), strict=True):
            self._file.seek(start * USE_BYTES)
            rows = np.frombuffer(self._file.read((end - start) * USE_BYTES), np.int32).reshape(-1, USE_BYTES // 4)
            yield rows[:, :-1], rows[:, -1]


def by_word(uses: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each word with its uses, in the corpus's order."""
    return _grouped(uses, uses[:, WINDOW])


def _grouped(rows: np.ndarray, groups: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    order = np.argsort(groups, kind="stable")
    names, starts = np.unique(groups[order], return_index=True)
    return zip(names.tolist(), np.split(rows[order], starts)[1:], strict=True)
