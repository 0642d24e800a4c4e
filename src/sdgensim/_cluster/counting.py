"""The client's side of the first pass over the corpus."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

from .._text.corpus import empty_corpus_error
from .._text.counting import counting_progress
from . import tasks
from .files import CHECKED_BYTES, File, checksum, find
from .pool import WorkerPool
from .scan import CorpusScan, CountLimits, merge_scans, tasks_for, without_rare_words

logger = logging.getLogger("sdgensim.distributed")

MERGED_AT_ONCE = 4


def files_of(
    pool: WorkerPool, names: Sequence[str], options: dict[str, Any], is_ours: Callable[[str], bool]
) -> list[File]:
    """The corpus's files as every worker finds them, but for the URLs to which this run itself writes."""

    def ask() -> list[list[File]]:
        pool.refresh()
        return [
            [file for file in found if not is_ours(file.url)]
            for found in pool.on_each(partial(find, list(names), options))
        ]

    first, *others = pool.retry(ask)
    if not first:
        raise empty_corpus_error()
    for other in others:
        if differing := set(first) ^ set(other):
            raise OSError(
                f"the workers do not all see the same {min(file.url for file in differing)}; put the corpus on "
                "storage that they share"
            )
    if len(first) < len(pool.members) and all(file.whole for file in first if file.size):
        message = "%i of %i workers will have nothing to train: a compressed file goes to one. Unpack or split it"
        logger.warning(message, len(pool.members) - len(first), len(pool.members))
    return first


def checksums_of(pool: WorkerPool, files: list[File]) -> dict[str, list[int]]:
    def ask() -> dict[str, list[int]]:
        pool.refresh()
        asked = [[pool.submit(checksum, file, at) for at in range(0, file.size or 1, CHECKED_BYTES)] for file in files]
        return {file.url: pool.results(futures) for file, futures in zip(files, asked, strict=True)}

    return pool.retry(ask)


def scan_corpus(
    pool: WorkerPool, files: list[File], counting: CountLimits | None, show_bar: bool
) -> tuple[CorpusScan, dict[str, int], float]:
    """Measure the corpus.

    If its words are to be counted, also return those that are frequent enough, and the repetition.
    """

    def run() -> tuple[CorpusScan, dict[str, int], float]:
        pool.refresh()
        work = tasks_for(files, len(pool.members), sum(pool.members.values()), counting)
        parts = [pool.submit(tasks.scan, pool.name, task) for task in work]
        sizes = [pool.submit(tasks.tokens_in, part, priority=1) for part in parts]
        while len(parts) > 1:  # joining comes first, since it frees memory
            groups = [parts[start : start + MERGED_AT_ONCE] for start in range(0, len(parts), MERGED_AT_ONCE)]
            parts = [pool.submit(merge_scans, counting, *group, priority=1) for group in groups]
            del groups
        whole = pool.submit(without_rare_words, counting, parts.pop())
        with counting_progress(show_bar) as progress:
            for n_tokens in accumulate(pool.results([size])[0] for size in sizes if show_bar):
                progress.advance(n_tokens)
        [part] = pool.results([whole])
        return CorpusScan(files, part.chunks, part.n_sentences), part.words, part.pairs.repetition()

    scan, words, repetition = pool.retry(run)
    if not scan.n_tokens:
        raise empty_corpus_error()
    return scan, words, repetition
