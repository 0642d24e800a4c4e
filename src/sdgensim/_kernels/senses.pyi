from typing import final

import numpy as np

LIMITS: dict[str, int]

def sample_uses(words: np.ndarray, left: np.ndarray, wanted: np.ndarray, seed: int) -> np.ndarray: ...

@final
class Clusterer:
    def __init__(self, table: np.ndarray, shares: np.ndarray, threshold: float, most_uses: int) -> None: ...
    def senses_of(self, uses: np.ndarray, least_uses: int) -> tuple[np.ndarray, np.ndarray]: ...
