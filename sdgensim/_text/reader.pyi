from collections.abc import Iterable
from typing import Any

import numpy as np

class WordTable:
    def __init__(self, keys: Iterable[Any]) -> None: ...
    def encode(self, text: bytes) -> tuple[np.ndarray, int]: ...

def encode_sentences(sentences: list[list[Any]], key_to_index: dict[Any, int]) -> np.ndarray: ...
