"""Counting a corpus's words. The counts come in the order in which the words first occur, as gensim's do."""

import logging
import math
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from .._base.progress import Progress
from .._base.threads import ThreadPool
from .corpus import checked_sentences
from .files import Block, TextFiles
from .pairs import PairSample, merged_pairs
from .reader import TokenIndex, WordCounter

logger = logging.getLogger("sdgensim.word2vec")

BLOCK_BYTES = 1 << 18
MOST_COUNTERS = 4  # each holds most of the vocabulary, and more would wait for the thread that reads the file


class Counts(NamedTuple):
    words: defaultdict[Any, int]
    n_tokens: int
    n_sentences: int
    repetition: float  # as `PairSample` measures it


def counting_progress(show_bar: bool, sentences_a_line: float = math.inf) -> Progress:
    return Progress(sentences_a_line, show_bar, desc="counting", unit=" words", unit_scale=True)


def _report(progress: Progress, n_sentences: int, n_tokens: int, n_words: int) -> None:
    if progress.advance(n_tokens, n_sentences):
        logger.info(
            "PROGRESS: at sentence #%i, processed %i words, keeping %i word types", n_sentences, n_tokens, n_words
        )


class Pruner:
    """gensim's way to meet `max_vocab_size`: whenever there are too many words, drop those under a rising count."""

    def __init__(self, most_words: float, keeps: Callable[[Any, int, int], bool] | None = None) -> None:
        self.most_words, self._keeps, self._min_count = most_words, keeps or (lambda _, n, least: n >= least), 0

    def prune(self, words: dict[Any, int]) -> bool:
        """Whether there were too many."""
        if too_many := len(words) > self.most_words:
            self._min_count += 1
            for word in [word for word, count in words.items() if not self._keeps(word, count, self._min_count)]:
                del words[word]
        return too_many


def count_corpus(corpus: Iterable[Any], n_workers: int, progress: Progress, pruner: Pruner) -> Counts:
    if isinstance(corpus, TextFiles) and (counts := _count_files(corpus, n_workers, progress, pruner.most_words)):
        return counts
    words: Counter[Any] = Counter()
    index = TokenIndex({})  # the faster way, if no word will be dropped
    count = index.count if pruner.most_words == math.inf else words.update
    n_tokens, n_sentences, pairs = 0, 0, PairSample()
    for sentence in checked_sentences(corpus):
        _report(progress, n_sentences, n_tokens, len(words or index.numbers))
        count(sentence)
        pairs.add(sentence)
        n_tokens += len(sentence)
        n_sentences += 1
        pruner.prune(words)
    return Counts(
        defaultdict(int, words or zip(index.numbers, index.counted(), strict=True)),
        n_tokens,
        n_sentences,
        pairs.repetition(),
    )


def _count_files(files: TextFiles, n_workers: int, progress: Progress, most_words: float) -> Counts | None:
    """None if there are more than `most_words`: pruning depends on the order, so it cannot be shared out."""
    own = threading.local()

    def count(block: Block) -> tuple[WordCounter, range]:
        if not hasattr(own, "counter"):
            own.counter = WordCounter()
        return own.counter, own.counter.count(block.text, block.ends)

    # A thread takes its blocks in order, so a word is new to it in the block where the corpus first has it.
    new_words: list[tuple[WordCounter, range]] = []
    n_tokens = n_sentences = 0
    with ThreadPool[tuple[WordCounter, range]](min(n_workers, MOST_COUNTERS), 2) as workers:
        for block in files.blocks(BLOCK_BYTES):
            n_words = new_words[-1][1].stop if new_words else 0  # at least
            if n_words > most_words:
                return None
            _report(progress, n_sentences, n_tokens, n_words)
            workers.submit(count, block)
            n_tokens += block.n_tokens
            n_sentences += block.n_sentences
            new_words += workers.overflow()
        new_words += workers.drain()
    words: defaultdict[Any, int] = defaultdict(int)
    for counter, entries in new_words:
        counter.add_to(words, entries)
    pairs = merged_pairs(counter.pairs.counted() for counter in {counter for counter, _ in new_words})
    return Counts(words, n_tokens, n_sentences, pairs.repetition()) if len(words) <= most_words else None
