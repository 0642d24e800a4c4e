"""The model's settings: their ranges, and the checks on them."""

import math
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .limits import MAX_ALPHA, MAX_LEARNED_LENGTH, MAX_NGRAM, MAX_VECTOR_SIZE, MAX_VOCABULARY

INITIAL_SIZE, MIN_GAIN, DIM_PENALTY = 16, 0.06, 1.002  # by default


class Objective(NamedTuple):
    """What the kernels need to know of the loss."""

    dim_penalty: float
    l2_penalty: float
    block_size: int  # the user's `dim_step`
    z_samples: int


class Settings(NamedTuple):
    """A model's settings as training needs them, under the names that users know."""

    objective: Objective
    sg: bool
    cbow_mean: bool
    window: int
    shrink_windows: bool
    negative: int
    min_gain: float
    alpha_exponent: float
    regularization: float
    compute_loss: bool
    workers: int
    epochs: int
    initial_size: int
    seed: int  # of the noise in new dimensions
    batch_words: int = 10_000
    queue_factor: int = 2
    report_delay: float = 1
    progress: bool = False


def noise_seed(seed: int | None) -> int:
    """`Settings.seed` for a user's seed."""
    return int(np.random.SeedSequence(seed or 0).generate_state(1)[0])


class Range(NamedTuple):
    low: float
    high: float = math.inf
    whole: bool = False
    above: bool = False  # `low` itself is ruled out
    optional: bool = False

    def __str__(self) -> str:
        words = ["a whole number" if self.whole else "a finite number"]
        if self.low > -math.inf:
            words.append(f"above {self.low}" if self.above else f"of at least {self.low}")
        if self.high < math.inf:
            words.append(f"and at most {self.high}")
        return " ".join(words)

    def __contains__(self, value: Any) -> bool:
        if value is None:
            return self.optional
        if not isinstance(value, Real) or not math.isfinite(value) or (self.whole and value % 1):
            return False
        return self.low <= float(value) <= self.high and not (self.above and value == self.low)

    def checked(self, name: str, value: Any) -> Any:
        if value not in self:
            hint = "; lower the learning rate" if "alpha" in name and value in Range(MAX_ALPHA) else ""
            raise ValueError(f"`{name}` must be {self}, not {value!r}{hint}")
        return value


COUNT = Range(1, whole=True)
OPTIONAL_COUNT = Range(1, whole=True, optional=True)
LEARNING_RATE = Range(0, MAX_ALPHA, above=True)

MODEL_RANGES = {
    "vector_size": Range(1, MAX_VECTOR_SIZE, whole=True, optional=True),
    "alpha": LEARNING_RATE,
    "min_alpha": Range(0, MAX_ALPHA),
    "window": COUNT,
    "min_count": Range(0),
    "max_vocab_size": Range(0, optional=True),
    "max_final_vocab": OPTIONAL_COUNT,
    "sample": Range(0, optional=True),
    "workers": COUNT,
    "negative": Range(0, 100_000, whole=True),
    "ns_exponent": Range(-math.inf),
    "epochs": OPTIONAL_COUNT,
    "batch_words": COUNT,
    "dim_penalty": Range(1, 1000, above=True),
    "l2_penalty": Range(0, 1000),
    "initial_size": Range(1, MAX_VECTOR_SIZE, whole=True),
    "dim_step": Range(1, MAX_LEARNED_LENGTH, whole=True),
    "z_samples": Range(0, 10_000, whole=True),
    "min_gain": Range(0),
    "alpha_exponent": Range(0, 1),
    "regularization": Range(0, 100),
}
RANGES = {
    **MODEL_RANGES,
    "start_alpha": LEARNING_RATE._replace(optional=True),
    "end_alpha": Range(0, MAX_ALPHA, optional=True),
    "total_examples": Range(0, optional=True),
    "total_words": Range(0, optional=True),
    "word_count": Range(0),
    "queue_factor": Range(0, whole=True),
    "report_delay": Range(0),
    "total_sentences": Range(0, whole=True),
    "chunksize": COUNT,
    "width": MODEL_RANGES["vector_size"],
    "min_n": Range(0, MAX_NGRAM, whole=True),
    "max_n": Range(0, MAX_NGRAM, whole=True),
    "bucket": Range(0, MAX_VOCABULARY, whole=True),
    "dims": OPTIONAL_COUNT,
    "mean_length": Range(1),
    "threshold": Range(-1, 1),
    "megabytes": Range(0, above=True, optional=True),
    "words": OPTIONAL_COUNT,
    "popularity": Range(0, 100),
    "repetition": Range(1),
    "n_groups": COUNT,
    "spelling_size": Range(0, MAX_VECTOR_SIZE, whole=True),
    "topn": Range(0, whole=True),
}


def check(**arguments: Any) -> None:
    """Raise ValueError, naming the first argument that is out of its range."""
    for name, value in arguments.items():
        RANGES[name].checked(name, value)
