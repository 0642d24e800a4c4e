from typing import Any

import numpy as np

from .rows import SharedRows

class Composer:
    def __init__(self) -> None: ...

def add_means(rows: SharedRows, words: np.ndarray, ngrams: SharedRows, spelling: Any, sign: float) -> None: ...
