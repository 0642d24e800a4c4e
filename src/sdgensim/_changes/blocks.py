"""Two corpora as blocks of consecutive tokens, which are the units that the test shuffles."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._base.spool import Spool
from .._base.threads import n_processors
from .._base.types import Sentences
from .._text.files import TextFiles
from .._uses.sampling import check_overlap, numbered_blocks

NAMES = "the first corpus", "the second corpus"
FEWEST_BLOCKS, MOST_BLOCKS = 16, 48  # of one corpus; more of the larger one would add little to the test's power
FEWEST_TOKENS = 1000


class Blocks:
    """Two corpora, divided into blocks of consecutive tokens.

    All blocks have the same size, so that they are exchangeable however the corpora differ in theirs.
    The corpora wait in a temporary file. Only the words that they have get numbers, and `rows` leads back from those.
    """

    def __init__(self, corpora: Sequence[Sentences | TextFiles], numbers: dict[Any, int]) -> None:
        self._text, counts, lengths = Spool(), np.zeros((2, len(numbers) + 1), np.int64), np.zeros(2, np.int64)
        for side, corpus in enumerate(corpora):
            for words in numbered_blocks(corpus, numbers, len(numbers), n_processors()):
                np.add.at(counts[side], words[words >= 0], 1)
                lengths[side] += len(words)
                self._text.add(words, side)
            check_overlap(counts[side], NAMES[side])
            if (n_known := counts[side, :-1].sum()) < FEWEST_TOKENS:
                raise ValueError(
                    f"{NAMES[side]} is too small to compare: it has {n_known:,} known tokens. It needs "
                    f"{FEWEST_TOKENS:,} at least, and a hundred times as many to show much"
                )
        occurs = counts[:, :-1].any(axis=0)
        self.rows = np.flatnonzero(occurs)
        self.counts = counts[:, self.rows]
        # The last two entries are for an unknown word, and for the -1 that ends a sentence.
        self._renumbered = np.append(np.cumsum(occurs) - 1, [len(self.rows), -1]).astype(np.int32)
        self._size = int(lengths.min() // FEWEST_BLOCKS)
        sizes = np.minimum(lengths // self._size, MOST_BLOCKS)
        self._starts = [np.arange(size) * length // size for size, length in zip(sizes, lengths, strict=True)]
        self.sides = np.repeat([0, 1], sizes)  # of each block

    def pieces(self) -> Iterator[tuple[int, np.ndarray]]:
        """The text of the blocks in order, each piece after the number of its block."""
        for side, starts in enumerate(self._starts):
            offset, first_block = 0, int(np.searchsorted(self.sides, side))
            for words in self._text.read(side):
                for block in np.flatnonzero((starts < offset + len(words)) & (starts + self._size > offset)).tolist():
                    start = starts[block] - offset
                    yield first_block + block, self._renumbered[words[max(start, 0) : start + self._size]]
                offset += len(words)
