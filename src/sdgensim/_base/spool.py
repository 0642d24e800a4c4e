"""Intermediate results that wait in a temporary file, so that memory need not grow with the corpus."""

import pickle
import weakref
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from .files import temporary_file


class Spool:
    """Items are added to numbered groups, and each group can be read back in order, any number of times."""

    def __init__(self) -> None:
        self._file, self._starts = temporary_file(), defaultdict[int, list[int]](list)
        weakref.finalize(self, self._file.raw.close)

    def add(self, item: Any, group: int = 0) -> None:
        self._starts[group].append(self._file.seek(0, 2))
        pickle.dump(item, self._file)

    def read(self, group: int = 0) -> Iterator[Any]:
        for start in self._starts[group]:
            self._file.seek(start)
            yield pickle.load(self._file)
