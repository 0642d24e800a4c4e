"""Counting a corpus's words. The counts come in the order in which the words first occur, as gensim's do."""

from __future__ import annotations

import logging
import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from .._base.progress import Progress
from .._base.threads import ThreadPool
from .corpus import checked_sentences
from .files import TextFiles
from .reader import TokenIndex, WordCounter, count_tokens

logger = logging.getLogger("sdgensim.word2vec")

BLOCK_BYTES = 1 << 18
MOST_COUNTERS = 4  # each holds most of the vocabulary, and more would wait for the thread that reads the file


class Counts(NamedTuple):
    words: defaultdict[Any, int]
    n_tokens: int
    n_sentences: int


def counting_progress(show_bar: bool, sentences_a_line: float = math.inf) -> Progress:
    return Progress(sentences_a_line, show_bar, desc="counting", unit=" words", unit_scale=True)


def _report(progress: Progress, n_sentences: int, n_tokens: int, n_words: int) -> None:
    if progress.advance(n_tokens, n_sentences):
        logger.info(
            "PROGRESS: at sentence #%i, processed %i words, keeping %i word types", n_sentences, n_tokens, n_words
        )


def count_sentences(
    sentences: Iterable[Any], progress: Progress, most_words: float, prune: Callable[[dict[Any, int]], None]
) -> Counts:
    """`prune` is called after each sentence that leaves more than `most_words`."""
    words: defaultdict[Any, int] = defaultdict(int)
    index = TokenIndex({})  # the faster way, if no word will be dropped
    count = index.count if most_words == math.inf else partial(count_tokens, words)
    n_tokens = n_sentences = 0
    for sentence in checked_sentences(sentences):
        _report(progress, n_sentences, n_tokens, len(words or index.numbers))
        count(sentence)
        n_tokens += len(sentence)
        n_sentences += 1
        if len(words) > most_words:
            prune(words)
    words.update(zip(index.numbers, index.counted(), strict=True))
    return Counts(words, n_tokens, n_sentences)


def count_files(files: TextFiles, n_workers: int, progress: Progress, most_words: float) -> Counts | None:
    """None if there are more than `most_words`: pruning depends on the order, so it cannot be shared out."""
    own = threading.local()

    def count(text: bytes) -> tuple[WordCounter, range]:
        if not hasattr(own, "counter"):
            own.counter = WordCounter()
        return own.counter, own.counter.count(text)

    # A thread takes its blocks in order, so a word is new to it in the block where the corpus first has it.
    new_words: list[tuple[WordCounter, range]] = []
    n_tokens = n_sentences = 0
    workers: ThreadPool[tuple[WordCounter, range]] = ThreadPool(min(n_workers, MOST_COUNTERS), 2, stop=lambda: None)
    with workers:
        for block in files.blocks(BLOCK_BYTES):
            n_words = new_words[-1][1].stop if new_words else 0  # at least
            if n_words > most_words:
                return None
            _report(progress, n_sentences, n_tokens, n_words)
            workers.submit(count, block.text)
            n_tokens += block.n_tokens
            n_sentences += block.n_sentences
            new_words += workers.overflow()
        new_words += workers.drain()
    words: defaultdict[Any, int] = defaultdict(int)
    for counter, entries in new_words:
        counter.add_to(words, entries)
    return Counts(words, n_tokens, n_sentences) if len(words) <= most_words else None
