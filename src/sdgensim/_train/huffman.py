"""The tree of the hierarchical softmax."""

import heapq
import math
from typing import Any

import numpy as np

SPLIT_SHARE = 0.01  # of the earlier words, at most, share their leaves with new ones


class _Node(float):
    """A node of the Huffman tree.

    It is ordered by its count alone, so that ties fall as in gensim's heap, and without a call into Python.
    """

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


def extended_paths(counts: np.ndarray, points: Any, codes: Any, n_earlier: int) -> tuple[np.ndarray, np.ndarray]:
    """A tree that keeps the trained one of the first `n_earlier` words, if their paths still fit it.

    A full tree has no free leaf, so a few rare words' leaves each become the root of a small Huffman tree.
    """
    paths = [path for path in points[:n_earlier] if isinstance(path, np.ndarray) and len(path)]
    if not 0 < len(paths) == n_earlier <= len(counts) or np.concatenate(paths).max() >= n_earlier - 1:
        return huffman_paths(counts)
    points, codes, new = np.resize(points, len(counts)), np.resize(codes, len(counts)), range(n_earlier, len(counts))
    rare = np.argsort(counts[:n_earlier], kind="stable")[: n_earlier // 2]
    shallowest = rare[np.argsort([len(paths[word]) for word in rare], kind="stable")]  # so that updates add no depth
    split, first_node = shallowest[: min(math.ceil(SPLIT_SHARE * n_earlier), len(new))], n_earlier - 1
    for number, word in enumerate(split):
        members, above = [word, *new[number :: len(split)]], (points[word], codes[word])
        for member, nodes, turns in zip(members, *huffman_paths(counts[members]), strict=True):
            points[member], codes[member] = np.append(above[0], nodes + first_node), np.append(above[1], turns)
        first_node += len(members) - 1
    return points, codes


def _cut(flat: np.ndarray, ends: np.ndarray) -> np.ndarray:
    pieces = map(slice, [0, *ends.tolist()], ends.tolist())
    return np.fromiter(map(flat.__getitem__, pieces), object, len(ends))
