"""The tree of the hierarchical softmax."""

import heapq

import numpy as np


class _Node(float):
    """Ordered by its count alone, so that ties fall as in gensim's heap, and without a call into Python."""

    __slots__ = ("number",)
    number: int


def _node(count: float, number: int) -> _Node:
    node = _Node(count)
    node.number = number
    return node


def huffman_paths(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each word, an array of the nodes on its path from the root, and one of its codes. The root is the last."""
    n_words = len(counts)
    heap = list(map(_node, counts.tolist(), range(n_words)))
    children: list[int] = []
    heapq.heapify(heap)
    for number in range(n_words, 2 * n_words - 1):
        left, right = heapq.heappop(heap), heapq.heappop(heap)
        children += left.number, right.number
        heapq.heappush(heap, _node(left + right, number))
    # A child's place in that list is twice its parent's number, plus its code.
    places = np.full(2 * n_words, -1)
    places[children] = np.arange(len(children))
    words, steps = np.arange(n_words), []
    at = places[words]
    while len(words := words[at >= 0]):
        steps.append((words, at := at[at >= 0]))
        at = places[n_words + at // 2]
    ends = np.cumsum(np.bincount(np.concatenate([words, *(words for words, _ in steps)]), minlength=n_words))
    flat = np.empty(ends[-1] if n_words else 0, np.uint32)
    for height, (words, at) in enumerate(steps, 1):
        flat[ends[words] - height] = at
    return _cut(flat // 2, ends), _cut((flat % 2).astype(np.uint8), ends)


def _cut(flat: np.ndarray, ends: np.ndarray) -> np.ndarray:
    pieces = map(slice, [0, *ends.tolist()], ends.tolist())
    return np.fromiter(map(flat.__getitem__, pieces), object, len(ends))
