from typing import Any

import numpy as np
from typing_extensions import disjoint_base

from .rows import SharedRows

@disjoint_base
class NgramAverager:
    def __init__(self) -> None: ...

def add_means(rows: SharedRows, words: np.ndarray, ngrams: SharedRows, index: Any, sign: float) -> None: ...
