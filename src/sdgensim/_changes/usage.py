"""From two corpora to a table of the words whose contexts differ. docs/methods.md has the steps."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from .._base.threads import ThreadPool, n_processors
from .._base.types import Sentences
from .._encode.pooling import unit_rows
from .._store.contents import Contents
from .._store.view import View
from .._text.files import TextFiles
from .._uses.contexts import ContextSpace
from .._uses.sampling import MOST_USES, WINDOW, UseSample
from .blocks import Blocks
from .significance import FEWEST_BLOCKS, N_BINS, Distances, distances_of, n_shuffles_for, p_values_of

REACH = 5  # tokens on each side of a use; the nearer ones weigh more, as in training
N_TYPICAL = 6  # context words that are listed for each side
WORDS_AT_ONCE = 1024


def usage_changes(vectors: Contents, corpora: Sequence[Sentences | TextFiles]) -> dict[str, Any]:
    blocks = Blocks(corpora, vectors.numbers())
    found, null, typical = _compared(blocks, View(vectors.rows.select(blocks.rows), vectors.width))
    if (found.least_p == 1).all():
        raise ValueError(
            f"the corpora cannot be compared: no word occurs in {FEWEST_BLOCKS} separate parts of each. Use more text, "
            "and check that both are in one language and tokenized alike"
        )
    p_values, significant = p_values_of(found, null)
    # Where nearly all words differ, p-values only follow frequency. Among the other words, `change` alone is too noisy.
    clarity = -ndtri(p_values.clip(max=0.5)) * np.sqrt(found.changes)
    order = np.lexsort((p_values, -np.where(significant, found.changes, clarity), ~significant))
    keys = [vectors.keys[row] for row in blocks.rows.tolist()]
    listed = [[[keys[word] for word in own if word >= 0] for own in side[order].tolist()] for side in typical]
    return {
        "word": [keys[word] for word in order.tolist()],
        "change": found.changes[order],
        "p_value": p_values[order],
        "significant": significant[order],
        "first_count": blocks.counts[0, order],
        "second_count": blocks.counts[1, order],
        "first_contexts": listed[0],
        "second_contexts": listed[1],
    }


def _compared(blocks: Blocks, view: View) -> tuple[Distances, np.ndarray, np.ndarray]:
    """Every word's distance, the histogram of the null, and each side's typical context words."""
    totals, n_words, sides = blocks.counts.sum(axis=0), len(blocks.rows), blocks.sides
    # All context words weigh alike. The rare ones come in bursts, which would hide a change in noise.
    table, shares = ContextSpace.fit(view, totals, idf=1).terms(view.rows, slice(None)), totals / totals.sum()
    counts = np.zeros((2, n_words + 1), np.int64)  # in the blocks, and last the unknown words
    for block, words in blocks.pieces():
        np.add.at(counts[sides[block]], words[words >= 0], 1)
    counts = counts[:, :-1] * (counts[:, :-1].min(axis=0) >= FEWEST_BLOCKS)
    n_shuffles = n_shuffles_for(int(np.count_nonzero(counts[0])))

    def compare(part: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, Distances, np.ndarray, np.ndarray]:
        (uses, labels), contexts = part, _contexts(part[0], n_words)
        words, owners = np.unique(uses[:, WINDOW], return_inverse=True)
        groups = _sums(owners * len(sides) + labels, len(words) * len(sides), contexts.getnnz(axis=1) > 0)
        sizes = groups.sum(axis=1).A1.reshape(len(words), -1)
        means = (groups @ unit_rows(contexts @ table)).reshape(*sizes.shape, -1) / np.maximum(sizes, 1)[..., None]
        tested = distances_of(means - backgrounds, sizes, sides, n_shuffles, np.random.default_rng(words[0]))
        return words, *tested, _typical(contexts.tocoo(), owners, sides[labels], shares)

    found, null, typical = Distances.untested(n_words), np.zeros(N_BINS, int), np.full((2, n_words, N_TYPICAL), -1)
    with UseSample(counts, np.random.default_rng(0)) as sample, ThreadPool[Any](n_processors()) as pool:
        for block, words in blocks.pieces():
            sample.add(words, sides[block], block)
        backgrounds = _backgrounds(sample, table, sides, np.maximum(counts / MOST_USES, 1))
        for words, distances, histogram, own_typical in pool.map(compare, _parts(sample)):
            null, typical[:, words] = null + histogram, own_typical
            for whole, part in zip(found, distances, strict=True):
                whole[words] = part
    return found, null, typical


def _parts(sample: UseSample) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """All the uses of a few words, with their blocks. A batch of rare words would have too many means at once."""
    for uses, labels in sample.batches():
        parts = np.unique(uses[:, WINDOW], return_inverse=True)[1] // WORDS_AT_ONCE
        yield from ((uses[parts == part], labels[parts == part]) for part in range(parts.max(initial=-1) + 1))


def _contexts(uses: np.ndarray, n_words: int) -> Any:
    """A sparse matrix with the weights of the other known words near each use."""
    near = uses[:, WINDOW - REACH : WINDOW + REACH + 1]
    counted = (near >= 0) & (near < n_words) & (near != uses[:, WINDOW, None])
    weights = np.broadcast_to(REACH + 1 - abs(np.arange(-REACH, REACH + 1, dtype=np.float32)), near.shape)
    ends = np.append(0, np.cumsum(counted.sum(axis=1)))
    return sparse.csr_matrix((weights[counted], near[counted], ends), (len(uses), n_words))


def _sums(groups: np.ndarray, n_groups: int, weights: np.ndarray) -> Any:
    """The sparse matrix whose product with some rows gives the weighted sum of each group of them."""
    return sparse.csc_matrix((weights.astype(np.float32), groups, np.arange(len(groups) + 1)), (n_groups, len(groups)))


def _backgrounds(sample: UseSample, table: np.ndarray, sides: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each block's mean context, which is its style and subject, and no word's usage. `weights` undo the sampling."""
    sums, sizes = np.zeros((len(sides), table.shape[1])), np.zeros(len(sides))
    step = 1 + sample.n_uses // (4000 * len(sides))  # so many uses of a block are plenty for its mean
    for uses, labels in sample.batches():
        uses, labels = uses[::step], labels[::step]
        own = weights[sides[labels], uses[:, WINDOW]]
        sums += _sums(labels, len(sides), own) @ unit_rows(_contexts(uses, len(table)) @ table)
        sizes += np.bincount(labels, own, len(sides))
    return (sums / np.maximum(sizes, 1)[:, None]).astype(np.float32)


def _typical(contexts: Any, owners: np.ndarray, sides: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """For each side and word, the context words that are commonest against both the other side and chance."""
    n_owners, n_words = owners.max() + 1, len(shares)
    pairs = owners[contexts.row] * n_words + contexts.col
    codes, counts = np.unique(2 * pairs + sides[contexts.row], return_counts=True)
    side, (owner, word) = codes % 2, np.divmod(codes // 2, n_words)
    groups = side * n_owners + owner
    here, there = counts / np.bincount(groups, counts)[groups], np.zeros(len(codes))
    both = np.flatnonzero(np.diff(codes // 2) == 0)  # the entries that the second side has next
    there[both], there[both + 1] = here[both + 1], here[both]
    scores = (counts > 1) * (here - 2 * there).clip(0) * np.log(here / shares[word]).clip(0)
    best = np.flatnonzero(scores)
    best = best[np.lexsort((-scores[best], groups[best]))]
    ranks = np.arange(len(best)) - np.searchsorted(groups[best], groups[best])
    typical, shown = np.full((2 * n_owners, N_TYPICAL), -1), ranks < N_TYPICAL
    typical[groups[best[shown]], ranks[shown]] = word[best[shown]]
    return typical.reshape(2, n_owners, N_TYPICAL)
