"""Tables as columns of plain Python values, and those values as numbers."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from numbers import Number, Real
from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
import sklearn
from sklearn.preprocessing import OrdinalEncoder
from sklearn.utils import check_array

from .._base.types import is_missing

UNKNOWN = -1
SKLEARN_READS_ANY_FRAME = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 9)


class _Header:
    """A frame's names and shape, in the protocol that earlier scikit-learns read and that polars 2 has dropped."""

    def __init__(self, frame: narwhals.DataFrame) -> None:
        self.shape, self.column_names = frame.shape, lambda: frame.columns

    def __dataframe__(self) -> _Header:
        return self


class Table:
    """A data frame of any library, a 2-D array or a list of rows. A frame's columns keep their own types."""

    def __init__(self, given: Any) -> None:
        frame = narwhals.from_native(given, pass_through=True)
        if isinstance(frame, narwhals.LazyFrame):
            raise TypeError("the table is lazy, so its rows cannot be read; pass `table.collect()`")
        self._columns: list[Any]
        if isinstance(frame, narwhals.DataFrame) and all(frame.shape):
            self.for_sklearn = given if SKLEARN_READS_ANY_FRAME else _Header(frame)
            self._columns = list(frame.iter_columns())
        else:
            array = check_array(given, dtype=None if hasattr(given, "dtype") else object, ensure_all_finite=False)
            self.for_sklearn, self._columns = array, list(array.T)
        self.shape = len(self._columns[0]), len(self._columns)

    def __len__(self) -> int:
        return self.shape[0]

    def values(self, place: int) -> list[Any]:
        column = self._columns[place]
        if not isinstance(column, np.ndarray):
            return column.to_list()
        return list(column) if column.dtype.kind in "mM" else column.tolist()  # which makes integers of some times


@dataclass
class Categories:
    """One column's values. Equal values, such as 7 and 7.0, are one; so are all missing ones, under None."""

    numbers: dict[Any, int]  # from 0, the most frequent first; all rare values have the same one
    rare: int  # that number, or UNKNOWN if no value is rare

    @classmethod
    def learn(cls, values: list[Any], min_frequency: float | None, max_categories: int | None) -> Categories:
        try:
            distinct = set(map(_plain, set(values)))
        except TypeError as error:
            raise TypeError(f"each argument must be a string or a number, in every cell ({error})") from error
        ordered = sorted(distinct, key=_sort_key)
        codes = cls({value: code for code, value in enumerate(ordered)}, UNKNOWN).look_up(values)
        pruner = OrdinalEncoder(min_frequency=min_frequency, max_categories=max_categories)
        pruner.set_output(transform="default").fit(codes[:, None])
        merged = pruner.transform(np.arange(len(ordered))[:, None])[:, 0].astype(int)
        ranks = np.argsort(np.argsort(-np.bincount(merged[codes]), kind="stable"))[merged]
        rare = getattr(pruner, "infrequent_categories_", [None])[0]
        return cls(dict(zip(ordered, ranks.tolist(), strict=True)), UNKNOWN if rare is None else int(ranks[rare[0]]))

    def look_up(self, values: list[Any]) -> np.ndarray:
        """Each value's number. One that was never seen, not even as another type, counts as rare."""
        numbers = np.fromiter((self.numbers.get(value, UNKNOWN) for value in values), np.int32, len(values))
        found: dict[Any, int] = {}
        for place in np.flatnonzero(numbers == UNKNOWN):
            if (value := values[place]) not in found:
                found[value] = next((self.numbers[each] for each in self._twins_of(value)), self.rare)
            numbers[place] = found[value]
        return numbers

    def check_types(self, values: list[Any], name: Any) -> None:
        """Refuse a column that has changed its type so that its values are lost, or could each be one of several."""
        fitted = self._example_by_kind
        present = [value for value in set(values) if not is_missing(value)]
        foreign = [value for value in present if value not in self.numbers and _kind(value) not in fitted]
        twins = {value: {self.numbers[each] for each in self._twins_of(value)} for value in foreign}
        is_lost = fitted and not any(twins.values()) and len(foreign) == len(present)
        if odd := [value for value in foreign if is_lost or len(twins[value]) > 1]:
            raise TypeError(
                f"column {name!r} had values such as {next(iter(fitted.values()))!r} in fit, and now has {odd[0]!r}, "
                "which is of another type and matches no single one of them. Give the column the same type in both"
            )

    def _twins_of(self, value: Any) -> list[Any]:
        """Find the fitted values that mean the same as this one, but came in another container or type."""
        if same := [each for each in _spellings(value) if each in self.numbers]:
            return same[:1]
        others = [each for each in self._by_meaning.get(_meaning(value), ()) if _kind(each) != _kind(value)]
        return [each for each in others if str(each) == str(value)] or others

    @cached_property
    def _example_by_kind(self) -> dict[type, Any]:
        return {_kind(value): value for value in self.numbers if value is not None}

    @cached_property
    def _by_meaning(self) -> dict[Any, list[Any]]:
        groups = defaultdict(list)
        for value in self.numbers:
            groups[_meaning(value)].append(value)
        return groups


def _kind(value: Any) -> type:
    """Classify a value, such that values of one kind compare equal wherever they mean the same."""
    value = value.item() if isinstance(value, np.bool_) else _plain(value)
    return next((kind for kind in (Number, str, bytes, date, timedelta) if isinstance(value, kind)), object)


def _meaning(value: Any) -> Any:
    """What is left of a value after a round trip through a CSV file: "010001", b"10001" and 10001.0 mean the same."""
    value = _plain(value)
    text = (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()
    with suppress(ArithmeticError):
        if (number := Decimal({"true": "1", "false": "0"}.get(text.lower(), text))).is_finite():
            return number
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    return None if value is None or text in ("", "nan", "None", "<NA>", "NaT") else text


def _spellings(value: Any) -> list[Any]:
    """The same value as other containers hold it, which Python takes to be unequal or hashes otherwise."""
    if is_missing(value):
        return [None]
    if isinstance(value, np.timedelta64):
        return [value.astype("m8[us]").item(), value.item()]
    if isinstance(value, np.datetime64):
        moment = value.astype("M8[us]").item()
        return [moment, *_spellings(moment), value.item()]  # the last is what earlier releases saved
    if isinstance(value, datetime):
        return [value.date()] if value.tzinfo is None and value.time() == time.min else []
    return [datetime.combine(value, time.min)] if isinstance(value, date) else []


def _plain(value: Any) -> Any:
    return _spellings(value)[0] if isinstance(value, np.datetime64 | np.timedelta64) or is_missing(value) else value


def _sort_key(value: Any) -> tuple[int, Any]:
    """scikit-learn's order, which settles ties in pruning, extended to columns of mixed types."""
    if isinstance(value, Real):
        return 0, value
    return (3, "") if value is None else (1 if isinstance(value, str) else 2, str(value))
