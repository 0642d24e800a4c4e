"""A corpus of token lists, as blocks of text as far as its tokens allow."""

from collections.abc import Iterable, Iterator
from itertools import chain, starmap
from typing import Any

from .corpus import checked_sentences
from .files import Block
from .jobs import BYTES_PER_TOKEN
from .joining import Joiner
from .tokenized import Tokenized


def blocks_and_rest(sentences: Iterable[Any], size: int, longest: int) -> tuple[Iterator[Block], Iterator[list[Any]]]:
    """Blocks of about `size` tokens. Once those have ended, the sentences from the first that is no plain text."""
    if isinstance(sentences, Tokenized) and sentences.is_text:
        return sentences.blocks(size * BYTES_PER_TOKEN), iter(())
    checked = checked_sentences(sentences)
    joiner = Joiner(checked, size, longest)

    def rest() -> Iterator[list[Any]]:
        yield from chain([joiner.refused] if joiner.refused else [], checked)

    return starmap(Block, joiner), rest()
