"""What the adapter reads of the public classes. It also reads each setting by its name, as `MODEL_RANGES` has them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np

from .._formats.records import Layout
from .._store.store import Store
from .._text.tokenization import Tokenization
from .._train.weights import Weights
from .._train.width_curve import WidthCurve


class Saved(Protocol):
    _layout: Layout
    vector_size: int

    def __getstate__(self) -> dict[str, Any]: ...
    def add_lifecycle_event(self, event_name: str, **event: Any) -> None: ...


class Vectors(Saved, Protocol):
    index_to_key: list[Any]
    key_to_index: dict[Any, int]
    expandos: dict[str, np.ndarray]
    vectors_lockf: np.ndarray
    _store: Store
    _has_integer_keys: bool
    tokenization: Tokenization
    _check_keys: Callable[..., None]


class Model(Saved, Protocol):
    wv: Any  # `Vectors`, unless the user has just assigned gensim's
    _weights: Weights

    sg: int
    hs: int
    negative: int
    alpha: float
    min_count: int
    sample: float
    max_vocab_size: int | None
    max_final_vocab: int | None
    null_word: int
    sorted_vocab: int
    epochs: Any  # None until there is a vocabulary, if the user gave no number
    _chosen_epochs: int | None
    workers: int
    seed: int
    compute_loss: bool
    min_gain: float
    initial_size: int
    dim_step: int

    # What counting leaves.
    raw_vocab: dict[Any, Any]
    effective_min_count: int
    corpus_count: int
    corpus_total_words: int
    cum_table: Any
    repetition: float
    _raw_repetition: float
    _is_filtered: bool

    # What training leaves.
    random: np.random.RandomState
    history: list[dict[str, Any]]
    width_curve: WidthCurve | None
    train_count: int
    total_train_time: float
    running_training_loss: float
    min_alpha_yet_reached: float

    # gensim's hooks, which subclasses override, and ours.
    scan_vocab: Callable[..., tuple[int, int]]
    prepare_vocab: Callable[..., Any]
    prepare_weights: Callable[..., None]
    build_vocab_from_freq: Callable[..., None]
    make_cum_table: Callable[[], None]
    create_binary_tree: Callable[[], None]
    _get_next_alpha: Callable[[float, int], float]
    _adopt_vectors: Callable[[], None]  # makes `wv` ours, and gives its stores to `_weights`
    _forget_training: Callable[[], None]
    _plain_vectors: Callable[[], Any]  # those that go with the context vectors
    _around_run: Callable[[], AbstractContextManager[None]]


class SubwordModel(Model, Protocol):
    _unmixed: Any  # the plain vectors of the words that `wv` shows mixed with their n-grams, or None
