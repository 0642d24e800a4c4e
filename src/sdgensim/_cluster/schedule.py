"""Which replica trains which chunks of the corpus, in which round."""

import math

import numpy as np

from .._train.policy import Policy
from .scan import CorpusScan

LEAST_SPAN = 25_000  # tokens, below which a round's time is all Dask's

Round = dict[int, np.ndarray]  # for each replica that has any, the numbers of its chunks


def round_sizes(n_tokens: int, n_replicas: int, epochs: int, trained: int, left: int, policy: Policy) -> list[float]:
    """The tokens of each round, until `left` are used up. The call has `trained` others before.

    More replicas drift further apart in a round, and more epochs make up for drift. At first, while the vectors are
    choosing their directions, no round is longer than all before it together.
    """
    longest = n_tokens * math.sqrt(epochs / max(n_replicas - 1, 1)) / policy.rounds
    sizes, planned = [], 0.0
    while planned < left:
        sizes.append(max(min(longest, trained + planned), n_replicas * LEAST_SPAN))
        planned += sizes[-1]
    return sizes


def rounds_left(
    scan: CorpusScan, done: np.ndarray, n_replicas: int, epoch: int, epochs: int, policy: Policy
) -> list[Round]:
    """The rest of an epoch, with every chunk that is not `done` once."""
    tokens, n_tokens = scan.chunks["tokens"], scan.n_tokens
    partitions = [
        partition for partition in _partitions(scan, np.flatnonzero(~done & (tokens > 0)), n_replicas) if len(partition)
    ]
    if not partitions:
        return []
    left = int(tokens[~done].sum())
    sizes = np.array(round_sizes(n_tokens, len(partitions), epochs, (epoch + 1) * n_tokens - left, left, policy))
    rounds = zip(*(_cut(partition, tokens, sizes) for partition in partitions), strict=True)
    return [
        {partition: span for partition, span in enumerate(spans) if len(span)}
        for spans in rounds
        if any(map(len, spans))
    ]


def _partitions(scan: CorpusScan, numbers: np.ndarray, n_replicas: int) -> list[np.ndarray]:
    """Divide the chunks among the replicas.

    Files that cannot be split are dealt out, the largest first. Plain text then evens out the partitions.
    """
    files, tokens = scan.chunks["file"], scan.chunks["tokens"]
    is_whole = np.array([file.whole for file in scan.files])[files[numbers]]
    packed, plain = numbers[is_whole], numbers[~is_whole]
    whole_files = np.split(packed, np.flatnonzero(np.diff(files[packed])) + 1)
    dealt: list[list[np.ndarray]] = [[] for _ in range(n_replicas)]
    loads = np.zeros(n_replicas, np.int64)
    for chunks in sorted(whole_files, key=lambda chunks: -tokens[chunks].sum()):
        partition = int(loads.argmin())
        dealt[partition].append(chunks)
        loads[partition] += tokens[chunks].sum()
    level = ((np.cumsum(np.sort(loads)) + tokens[plain].sum()) / np.arange(1, n_replicas + 1)).min()
    fillings = _cut(plain, tokens, np.maximum(level - loads, 0))
    return [np.sort(np.concatenate([*whole, filling])) for whole, filling in zip(dealt, fillings, strict=True)]


def _cut(numbers: np.ndarray, tokens: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """Divide the chunks into runs whose tokens are in proportion to `weights`, as nearly as whole chunks allow."""
    sizes = tokens[numbers]
    ends = sizes.sum() * np.cumsum(weights)[:-1] / max(weights.sum(), 1)
    return np.split(numbers, np.searchsorted(np.cumsum(sizes) - sizes / 2, ends))
