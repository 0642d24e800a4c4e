"""Objects that pose as gensim's own, so that we can borrow its methods. No other module plays this trick."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np
from gensim.models import KeyedVectors

from .._store.padded import Padded

Original = TypeVar("Original")


def twin(original: Original, **changed: Any) -> Original:
    """A short-lived object of the same class that shares all attributes but the `changed` ones."""
    copy = object.__new__(type(original))
    vars(copy).update(vars(original), **changed)
    return copy


class LazyMatrix:
    """As much of a padded matrix as gensim's queries use: its length, its dtype, one slice and `np.dot`."""

    def __init__(self, view: Padded, which: slice = slice(None)) -> None:
        self.view, self.which, self.dtype = view, which, view.rows.dtype

    def __len__(self) -> int:
        return len(range(len(self.view.rows))[self.which])

    def __getitem__(self, which: slice) -> LazyMatrix:
        return LazyMatrix(self.view, which)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return self.view.dots(args[1], self.which) if function is np.dot and args[0] is self else NotImplemented


class LazyNorms:
    """As much of the norms as gensim's queries use: one slice, with no zero in it."""

    def __init__(self, view: Padded) -> None:
        self.view = view

    def __getitem__(self, which: slice) -> np.ndarray:
        return self.view.divisors(which)


class WithLazyMatrix:
    """Stands in for `self` in a query of gensim's: the same vectors, but their matrix is never built."""

    def __init__(self, owner: KeyedVectors, view: Padded) -> None:
        self.owner, self.vectors, self.norms = owner, LazyMatrix(view), LazyNorms(view)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.owner, name)

    def __contains__(self, key: Any) -> bool:
        return key in self.owner

    def __getitem__(self, key: Any) -> np.ndarray:
        return self.owner[key]
