"""From a corpus to an `Inventory`, in two passes: one counts the words, and one samples their uses."""

from functools import partial
from typing import NamedTuple

import numpy as np

from .._base.progress import Progress
from .._base.threads import ThreadPool
from .._base.types import Sentences
from .._kernels.senses import LIMITS, Clusterer
from .._store.contents import Contents
from .._store.view import View
from .._text.files import TextFiles
from .._uses.contexts import ContextSpace
from .._uses.sampling import MOST_USES, WINDOW, UseSample, by_word, check_overlap, numbered_blocks
from .inventory import Inventory

LEAST_USES = 50  # below which a word has one sense: half as many could hardly show two
RIDGE = 0.1  # times the mean variance of the words' mean contexts


class Senses(NamedTuple):
    """The senses of some words, in order. `words` has an entry for each sense."""

    words: np.ndarray
    shares: np.ndarray
    centres: np.ndarray
    typical: np.ndarray
    examples: np.ndarray


def induce(
    vectors: Contents, corpus: Sentences | TextFiles, threshold: float, workers: int, seed: int | None, show_bar: bool
) -> Inventory:
    view, numbers, n_words = View(vectors.rows, vectors.width), vectors.numbers(), len(vectors.keys)
    blocks, bar = partial(numbered_blocks, corpus, numbers, n_words, workers), partial(Progress, np.inf, show_bar)
    counts, done = np.zeros(n_words + 1, np.int64), 0
    with bar(desc="counting", unit=" words", unit_scale=True) as progress:
        for words in blocks():
            np.add.at(counts, words[words >= 0], 1)
            progress.advance(done := done + len(words))
    check_overlap(counts)
    with UseSample((counts := counts[:-1])[None], np.random.default_rng(seed)) as sample:
        with bar(desc="sampling", total=done, unit=" words", unit_scale=True) as progress:
            done = 0
            for words in blocks():
                sample.add(words)
                progress.advance(done := done + len(words))
        if not sample.saw_the_same_corpus:
            raise ValueError(
                "the corpus gave other words the second time. It is read twice, so pass a list, a `corpus_file`, or an "
                "object whose __iter__ starts afresh"
            )
        space = ContextSpace.fit(view, counts)
        with bar(desc="clustering", total=sample.n_uses, unit=" uses", unit_scale=True) as progress:
            senses = _all_senses(sample, space.terms(view.rows, slice(None)), counts, threshold, workers, progress)
    starts = np.searchsorted(senses.words, np.arange(n_words + 1))
    regression = _regression(view, senses, starts, np.flatnonzero(counts >= min(LEAST_USES, counts.max())))
    return Inventory(space, starts, senses.shares, senses.centres, regression, senses.typical, senses.examples)


def _all_senses(
    sample: UseSample, table: np.ndarray, counts: np.ndarray, threshold: float, workers: int, progress: Progress
) -> Senses:
    shares, n_uses = (counts / counts.sum()).astype(np.float32), np.cumsum(np.minimum(counts, MOST_USES))
    parts = [_unseen(np.flatnonzero(counts == 0), table.shape[1])]

    def cluster(uses: np.ndarray) -> Senses:
        return _clustered(Clusterer(table, shares, threshold, MOST_USES), uses, unknown=len(counts))

    with ThreadPool[Senses](workers) as pool:
        for part in pool.map(cluster, (uses for uses, _ in sample.batches() if len(uses))):
            parts.append(part)
            progress.advance(int(n_uses[part.words[-1]]))
    order = np.argsort(np.concatenate([part.words for part in parts]), kind="stable")
    return Senses(*(np.concatenate(field)[order] for field in zip(*parts, strict=True)))


def _unseen(words: np.ndarray, width: int) -> Senses:
    """Give each of these words one sense, with no typical contexts and no example."""
    typical, examples = (np.full((len(words), size), -1, np.int32) for size in (LIMITS["typical"], 2 * WINDOW + 1))
    return Senses(words, np.ones(len(words), np.float32), np.zeros((len(words), width), np.float16), typical, examples)


def _clustered(clusterer: Clusterer, uses: np.ndarray, unknown: int) -> Senses:
    each = [(word, own, *clusterer.senses_of(own, LEAST_USES)) for word, own in by_word(uses)]
    n_senses, found = [len(found) for _, _, found, _ in each], np.vstack([found for _, _, found, _ in each])
    words, n_uses = np.repeat([(word, len(own)) for word, own, *_ in each], n_senses, axis=0).T
    centres = np.vstack([sums for *_, sums in each]) / found[:, :1]
    examples = np.vstack([own[found[:, 1]] for _, own, found, _ in each])
    for side in (examples[:, WINDOW:], examples[:, WINDOW::-1]):  # an unknown word ends the example
        side[np.maximum.accumulate(side == unknown, axis=1)] = -1
    order, shares = np.lexsort((-found[:, 0], words)), (found[:, 0] / n_uses).astype(np.float32)
    return Senses(*(field[order] for field in (words, shares, centres.astype(np.float16), found[:, 2:], examples)))


def _regression(view: View, senses: Senses, starts: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Ridge regression from the mean contexts of these words to their vectors."""
    chosen = np.flatnonzero(np.isin(senses.words, words))
    means = np.add.reduceat(
        senses.shares[chosen, None] * senses.centres[chosen], np.searchsorted(chosen, starts[words])
    )
    means -= means.mean(axis=0)
    gram = means.T.astype(np.float64) @ means
    gram += (RIDGE * np.trace(gram) / len(gram) or 1) * np.eye(len(gram))
    products = sum(means[which].T @ matrix for which, matrix in view.rows.select(words).batches(view.width))
    return np.linalg.solve(gram, products).astype(np.float32)
