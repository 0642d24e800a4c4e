"""The kinds of argument that several packages take."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

FilePath = str | os.PathLike[str]
Sentences = Iterable[Iterable[Any]]

INTEGERS = (int, np.integer)
KEY_TYPES = (str, *INTEGERS)
