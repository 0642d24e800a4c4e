"""Twins: rare words with a perfect common synonym, made by renaming a few uses of common words before training."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, cycle

import numpy as np
from scoring import unit_rows

USES = (20, 50, 150)  # of a rare twin
COMMON = range(3000, 30_001)  # uses of a word that may get one
MOST_WORDS, NEAREST, MARK = 1200, 10, "#"


def with_twins(
    sentences: Iterable[list[str]], common: range = COMMON, uses: Sequence[int] = USES
) -> Iterator[list[str]]:
    """`river` becomes `river#50` in 50 random places. It reads the sentences twice."""
    counts, random = Counter(chain.from_iterable(sentences)), np.random.default_rng(0)
    words = random.permutation([word for word, count in counts.items() if count in common])[:MOST_WORDS].tolist()
    renamed = {word: set(random.choice(counts[word], n, replace=False).tolist()) for word, n in zip(words, cycle(uses))}
    seen: Counter[str] = Counter()

    def name(word: str) -> str:
        seen[word] += 1
        return f"{word}{MARK}{len(renamed[word])}" if seen[word] - 1 in renamed[word] else word

    for sentence in sentences:
        yield [name(word) if word in renamed else word for word in sentence]


def twins_found(keys: Sequence[str], vectors: np.ndarray) -> dict[str, float]:
    """For each number of uses, how often a rare word has its twin among its ten nearest, and the reverse."""
    (index, unit), figures = unit_rows(keys, vectors), {}
    for uses in USES:
        pairs = [(row, index[key.rpartition(MARK)[0]]) for key, row in index.items() if key.endswith(f"{MARK}{uses}")]
        for name, ordered in [("rare", pairs), ("common", [pair[::-1] for pair in pairs])] if pairs else []:
            asked, wanted = np.transpose(ordered)
            cosines = unit[asked] @ unit.T
            nearer = (cosines > cosines[np.arange(len(asked)), wanted, None]).sum(axis=1)  # the word itself is one
            figures[f"{name} {uses}"] = float(np.mean(nearer <= NEAREST))
    return figures
