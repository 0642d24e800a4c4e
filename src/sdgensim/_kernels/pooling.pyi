from typing import Any

import numpy as np

from .lookup import RowReader

def rows_of_tokens(
    token_lists: list[list[Any]], numbers: dict[Any, int], fallbacks: list[Any]
) -> tuple[np.ndarray, np.ndarray]: ...
def add_terms(reader: RowReader, factors: np.ndarray, rows: np.ndarray, ends: np.ndarray, sums: np.ndarray) -> None: ...
def add_spellings(
    keys: list[Any],
    unknown: list[Any],
    factors: np.ndarray,
    unknown_weight: float,
    rows: np.ndarray,
    ends: np.ndarray,
    sums: np.ndarray,
) -> None: ...
