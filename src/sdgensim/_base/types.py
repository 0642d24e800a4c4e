"""The kinds of argument that several packages take."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

FilePath = str | os.PathLike[str]
Key = str | int | np.integer
Sentences = Iterable[Iterable[Any]]

INTEGERS = (int, np.integer)
KEY_TYPES = (str, *INTEGERS)


def is_missing(value: Any) -> bool:
    """Whether a value is None, or does not plainly equal itself, as NaN, NaT and pandas.NA do not."""
    same = value == value
    return value is None or not (isinstance(same, bool | np.bool_) and same)
