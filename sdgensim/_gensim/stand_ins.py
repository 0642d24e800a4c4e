"""Runs gensim's own query methods on the ragged store, so that they give gensim's answers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._store.ragged import RaggedRows

if TYPE_CHECKING:
    from ..keyedvectors import SDKeyedVectors


class LazyMatrix:
    """As much of a padded matrix as those methods use: its length, its dtype, slices and `np.dot`."""

    def __init__(self, rows: RaggedRows, width: int) -> None:
        self.rows, self.width, self.dtype = rows, width, rows.values.dtype

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice) -> LazyMatrix:
        return LazyMatrix(self.rows.select(which), self.width)

    def dot(self, vector: Any) -> np.ndarray:
        if np.shape(vector) != (self.width,):
            raise ValueError(f"the vectors have {self.width} entries, but the query has shape {np.shape(vector)}")
        return self.rows.dots(np.asarray(vector))

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return self.dot(args[1]) if function is np.dot and args[0] is self else NotImplemented


class WithLazyMatrix:
    """Stands in for `self` in a gensim method: the same object, but for `vectors` and `norms`."""

    def __init__(self, owner: SDKeyedVectors) -> None:
        self.owner = owner
        self.vectors = LazyMatrix(owner._rows, owner.vector_size)

    @property
    def norms(self) -> np.ndarray:
        return self.owner._divisors()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.owner, name)

    def __contains__(self, key: Any) -> bool:
        return key in self.owner

    def __getitem__(self, key: Any) -> np.ndarray:
        return self.owner[key]
