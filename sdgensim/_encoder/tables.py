"""Tables as columns of plain Python values, and those values as numbers."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from sklearn.preprocessing import OrdinalEncoder
from sklearn.utils import check_array

UNKNOWN = -1


def as_table(table: Any) -> Any:
    """A DataFrame as it is, since one array of all its columns would change their types; else a 2-D array."""
    if hasattr(table, "iloc") and table.ndim == 2 and table.size:
        return table
    return check_array(table, dtype=None if hasattr(table, "dtype") else object, ensure_all_finite=False)


def column_values(table: Any, column: int) -> list[Any]:
    return (table.iloc[:, column] if hasattr(table, "iloc") else table[:, column]).tolist()


def is_missing(value: Any) -> bool:
    """None, or anything that does not plainly equal itself: NaN, NaT, pandas.NA."""
    same = value == value
    return value is None or not (isinstance(same, bool | np.bool_) and same)


@dataclass
class Categories:
    """One column's values. Equal values, such as 7 and 7.0, are one; so are all missing ones, under None."""

    numbers: dict[Any, int]  # from 0, the most frequent first; all rare values have the same one
    rare: int  # that number, or UNKNOWN if no value is rare

    @classmethod
    def learn(cls, values: list[Any], min_frequency: float | None, max_categories: int | None) -> Categories:
        try:
            distinct = {None if is_missing(value) else value for value in set(values)}
        except TypeError as error:
            raise TypeError(f"each argument must be a string or a number, in every cell ({error})") from error
        ordered = sorted(distinct, key=_sort_key)
        codes = cls({value: code for code, value in enumerate(ordered)}, UNKNOWN).look_up(values)
        pruner = OrdinalEncoder(min_frequency=min_frequency, max_categories=max_categories).fit(codes[:, None])
        merged = pruner.transform(np.arange(len(ordered))[:, None])[:, 0].astype(int)
        ranks = np.argsort(np.argsort(-np.bincount(merged[codes]), kind="stable"))[merged]
        rare = getattr(pruner, "infrequent_categories_", [None])[0]
        return cls(dict(zip(ordered, ranks.tolist(), strict=True)), UNKNOWN if rare is None else int(ranks[rare[0]]))

    def look_up(self, values: list[Any]) -> np.ndarray:
        """Each value's number. One that was never seen counts as rare."""
        numbers = np.fromiter((self.numbers.get(value, UNKNOWN) for value in values), np.int32, len(values))
        missing = self.numbers.get(None, self.rare)
        for place in np.flatnonzero(numbers == UNKNOWN):
            numbers[place] = missing if is_missing(values[place]) else self.rare
        return numbers


def _sort_key(value: Any) -> tuple[int, Any]:
    """scikit-learn's order, which settles ties in pruning, extended to columns of mixed types."""
    if isinstance(value, Real):
        return 0, value
    return (3, "") if value is None else (1 if isinstance(value, str) else 2, str(value))
