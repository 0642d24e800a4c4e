"""Baskets from a table that has a row for each item, such as the lines of orders."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, pairwise
from typing import Any

import numpy as np


class Baskets:
    """The baskets of a table that has a row for each item.

    The order of the rows makes no difference: the baskets and their items are sorted, and then shuffled.
    Iterating gives each basket as a list. A row takes 16 bytes of memory, and each distinct id its own size.
    """

    def __init__(self, rows: Iterable[tuple[Any, list[Any]]]) -> None:
        """Collect the rows, each of which is the id of its basket and its items."""
        baskets, items = (defaultdict[Any, int](count().__next__) for _ in range(2))
        numbers = array("q")
        for basket, own in rows:
            for item in own:
                numbers.extend((baskets[basket], items[item]))
        random, table = np.random.default_rng(0), np.array(numbers, np.int64).reshape(-1, 2)
        self._items = np.array(sorted(items, key=repr), object)
        owners, members = random.permutation(len(baskets))[_ranks(baskets)][table[:, 0]], _ranks(items)[table[:, 1]]
        order = random.permutation(np.lexsort((members, owners)))
        order = order[np.argsort(owners[order], kind="stable")]
        self._members, self._ends = members[order], np.cumsum(np.bincount(owners))

    def __iter__(self) -> Iterator[list[Any]]:
        return (self._items[self._members[start:end]].tolist() for start, end in pairwise([0, *self._ends.tolist()]))


def _ranks(numbers: dict[Any, int]) -> np.ndarray:
    """For each number, its key's place among the sorted keys."""
    return np.argsort(np.array([numbers[key] for key in sorted(numbers, key=repr)], np.int64))
