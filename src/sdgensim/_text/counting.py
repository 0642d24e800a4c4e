"""Counting a corpus's words. The counts come in the order in which the words first occur, as gensim's do."""

import logging
import math
import threading
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from .._base.progress import Progress
from .._base.threads import ThreadPool
from .corpus import as_keys, checked_sentences
from .files import SENTENCE_PIECE, Block, TextFiles
from .lists import blocks_and_rest
from .pairs import PairSample, merged_pairs
from .reader import TokenIndex, WordCounter

logger = logging.getLogger("sdgensim.word2vec")

BLOCK_BYTES, BLOCK_TOKENS = 1 << 19, 1 << 16
MOST_COUNTERS = 4  # each holds most of the vocabulary, and more would wait for the thread that reads the file
RARE = 5  # gensim's `min_count`, so that its order stays under the default


class Counts(NamedTuple):
    words: defaultdict[Any, int]
    n_tokens: int
    n_sentences: int
    repetition: float  # as `PairSample` measures it


def with_rare_words_shuffled(counts: Mapping[Any, Any]) -> defaultdict[Any, Any]:
    """The same counts, with the rare words last and in the order of their checksums.

    In the order in which they first occur, they would spell out the passages that they come from.
    """
    spelt = {word: str(word).encode("utf-8", "surrogatepass") for word, count in counts.items() if count < RARE}
    rare = sorted(spelt, key=lambda word: (zlib.crc32(spelt[word]), spelt[word]))
    common = (word for word in counts if word not in spelt)
    return defaultdict(int, {word: counts[word] for word in (*common, *rare)})


def counting_progress(show_bar: bool, sentences_a_line: float = math.inf) -> Progress:
    return Progress(sentences_a_line, show_bar, desc="counting", unit=" words", unit_scale=True)


class Pruner:
    """gensim's way to meet `max_vocab_size`: whenever there are too many words, drop those under a rising count."""

    def __init__(self, most_words: float, keeps: Callable[[Any, int, int], bool] | None = None) -> None:
        self.most_words, self._keeps, self._min_count = most_words, keeps or (lambda _, n, least: n >= least), 0

    def prune(self, words: dict[Any, int]) -> bool:
        """Drop the rarest words if there are too many, and say whether there were."""
        if too_many := len(words) > self.most_words:
            self._min_count += 1
            for word in [word for word, count in words.items() if not self._keeps(word, count, self._min_count)]:
                del words[word]
        return too_many


def count_corpus(corpus: Iterable[Any], n_workers: int, progress: Progress, pruner: Pruner) -> Counts:
    """Count a corpus's words. Pruning depends on their order, so one thread counts a corpus that needs it."""
    tally = _Tally(progress)
    if isinstance(corpus, TextFiles):
        if tally.add_blocks(corpus.blocks(BLOCK_BYTES), n_workers, pruner.most_words):
            return tally.counts()
        tally = _Tally(progress)
    elif pruner.most_words == math.inf:
        blocks, corpus = blocks_and_rest(corpus, BLOCK_TOKENS, SENTENCE_PIECE)
        tally.add_blocks(blocks, n_workers, math.inf)
    tally.add_sentences(corpus, pruner)
    return tally.counts()


class _Tally:
    def __init__(self, progress: Progress) -> None:
        self.words: defaultdict[Any, int] = defaultdict(int)
        self.n_tokens, self.n_sentences, self.pairs, self.progress = 0, 0.0, PairSample(), progress

    def counts(self) -> Counts:
        return Counts(self.words, self.n_tokens, round(self.n_sentences), self.pairs.repetition())

    def add_sentences(self, sentences: Iterable[Any], pruner: Pruner) -> None:
        words: Counter[Any] = Counter()
        index = TokenIndex({})  # the faster way, if no word will be dropped
        count = index.count if pruner.most_words == math.inf else words.update
        for sentence in checked_sentences(sentences):
            self._advance(len(sentence), 1, max(len(self.words), len(words or index.numbers)))
            count(keys := as_keys(sentence))
            self.pairs.add(keys)
            pruner.prune(words)
        for word, times in words.items() or zip(index.numbers, index.counted(), strict=True):
            self.words[word] += times

    def add_blocks(self, blocks: Iterable[Block], n_workers: int, most_words: float) -> bool:
        """Count the words of some blocks. Returns False if they have more than `most_words`."""
        own = threading.local()

        def count(block: Block) -> tuple[WordCounter, range]:
            if not hasattr(own, "counter"):
                own.counter = WordCounter()
            return own.counter, own.counter.count(block.text, block.ends)

        # A thread takes its blocks in order, so a word is new to it in the block where the corpus first has it.
        new_words: list[tuple[WordCounter, range]] = []
        with ThreadPool[tuple[WordCounter, range]](min(n_workers, MOST_COUNTERS), 2) as workers:
            for block in blocks:
                n_words = new_words[-1][1].stop if new_words else 0  # at least
                if n_words > most_words:
                    return False
                self._advance(block.n_tokens, block.n_sentences, n_words)
                workers.submit(count, block)
                new_words += workers.overflow()
            new_words += workers.drain()
        for counter, entries in new_words:
            counter.add_to(self.words, entries)
        self.pairs = merged_pairs(counter.pairs.counted() for counter in {counter for counter, _ in new_words})
        return len(self.words) <= most_words

    def _advance(self, n_tokens: int, n_sentences: float, n_words: int) -> None:
        if self.progress.advance(self.n_tokens, self.n_sentences):
            figures = self.n_sentences, self.n_tokens, n_words
            logger.info("PROGRESS: at sentence #%i, processed %i words, keeping %i word types", *figures)
        self.n_tokens += n_tokens
        self.n_sentences += n_sentences
