from typing import Any

import numpy as np
from typing_extensions import disjoint_base

CACHE_LINE: int

@disjoint_base
class SharedRows:
    writable: bool
    def __init__(self, rows: Any) -> None: ...

def fill_with_noise(rows: SharedRows, starts: np.ndarray, spreads: np.ndarray, seed: int) -> None: ...
def copy_runs(
    source: np.ndarray, starts: np.ndarray, target: np.ndarray, places: np.ndarray, lengths: np.ndarray
) -> None: ...
def release_heap() -> None: ...
