"""The first pass over a corpus, which cuts it into chunks of known size and may count its words."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._text.counting import Pruner
from .._text.pairs import PairSample, merged_pairs
from .._text.reader import WordCounter
from .files import ByteRange, File, Reader, on_boundaries

CHUNK = np.dtype([(name, np.int64) for name in ("file", "start", "stop", "tokens")])
CHUNKS_PER_WORKER = 1024  # so that the spans of a round come out about equal
CHUNK_BYTES = 256, 1 << 22  # the least and the most
MOST_TASK_BYTES = 1 << 30  # which is what the death of a worker costs


@dataclass(frozen=True)
class CorpusScan:
    files: list[File]
    chunks: np.ndarray  # in the corpus's order
    n_sentences: int

    @property
    def n_tokens(self) -> int:
        return int(self.chunks["tokens"].sum())

    def ranges(self, numbers: np.ndarray) -> list[ByteRange]:
        """Return the byte ranges of some chunks, with neighbouring chunks joined."""
        files = self.chunks["file"]
        ends = np.flatnonzero((np.diff(numbers) != 1) | (np.diff(files[numbers]) != 0)) + 1
        ranges = []
        for run in np.split(numbers, ends):
            first, last = self.chunks[run[0]], self.chunks[run[-1]]
            ends_file = run[-1] + 1 == len(files) or files[run[-1] + 1] != last["file"]
            stop = None if ends_file else int(last["stop"])
            ranges.append(ByteRange(self.files[first["file"]], int(first["start"]), stop))
        return ranges


@dataclass(frozen=True)
class CountLimits:
    """The model's settings, as far as they spare the cluster's memory and the client's."""

    min_count: float
    most_words: float


@dataclass(frozen=True)
class ScanTask:
    ranges: list[tuple[int, ByteRange]]  # each with its file's number
    chunk_bytes: int
    counting: CountLimits | None


@dataclass(frozen=True)
class PartialScan:
    chunks: np.ndarray
    n_sentences: int
    words: dict[str, int]  # in the order in which they first occur
    pairs: PairSample

    def __sizeof__(self) -> int:
        return self.chunks.nbytes + 100 * len(self.words)


def tasks_for(files: Sequence[File], n_workers: int, n_threads: int, counting: CountLimits | None) -> list[ScanTask]:
    """Divide the files into tasks for the scan: one for each thread, or more in a large corpus."""
    total = sum(file.size for file in files)
    task_bytes = min(total // n_threads + 1, MOST_TASK_BYTES)
    chunk_bytes = int(np.clip(total / (CHUNKS_PER_WORKER * n_workers), *CHUNK_BYTES))
    groups: defaultdict[int, list[tuple[int, ByteRange]]] = defaultdict(list)
    before = 0
    for number, file in enumerate(files):
        cuts = range(0) if file.whole else range(task_bytes - before % task_bytes, file.size, task_bytes)
        for start, stop in zip([0, *cuts], [*cuts, None], strict=True):
            middle = before + (start + (stop or file.size)) // 2
            groups[middle // task_bytes].append((number, ByteRange(file, start, stop)))
        before += file.size
    return [ScanTask(ranges, chunk_bytes, counting) for ranges in groups.values()]


def scan_part(task: ScanTask, check_wanted: Callable[[], Any]) -> PartialScan:
    counter, chunks, n_sentences = WordCounter(), [], 0
    for number, rough in task.ranges:
        byte_range = on_boundaries(rough)
        start = byte_range.start
        for block in Reader().blocks(byte_range, task.chunk_bytes):
            check_wanted()
            if task.counting:
                counter.count(block.text, block.ends)
            chunks.append((number, start, start + len(block.text), block.n_tokens))
            start += len(block.text)
            n_sentences += round(block.n_sentences)
    words: dict[str, int] = {}
    counter.add_to(words, range(len(counter)))
    return PartialScan(np.array(chunks, CHUNK), n_sentences, _pruned(words, task.counting), counter.pairs)


def merge_scans(counting: CountLimits | None, *parts: PartialScan) -> PartialScan:
    """One scan from the scans of parts that follow one another."""
    words = dict(parts[0].words)
    for part in parts[1:]:
        for word, count in part.words.items():
            words[word] = words.get(word, 0) + count
    chunks = np.concatenate([part.chunks for part in parts])
    pairs = merged_pairs(part.pairs.counted() for part in parts)
    return PartialScan(chunks, sum(part.n_sentences for part in parts), _pruned(words, counting), pairs)


def without_rare_words(counting: CountLimits | None, whole: PartialScan) -> PartialScan:
    least = counting.min_count if counting else 0
    return replace(whole, words={word: n for word, n in whole.words.items() if n >= least})


def _pruned(words: dict[str, int], counting: CountLimits | None) -> dict[str, int]:
    """The counts without the rarest words, if there are too many."""
    pruner = Pruner(counting.most_words if counting else math.inf)
    while pruner.prune(words):
        pass
    return words
