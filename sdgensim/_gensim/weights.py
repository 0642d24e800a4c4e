"""gensim's hooks and attributes for its matrices, over `Weights`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import FastText
from numpy.typing import ArrayLike

from .._base.settings import INITIAL_SIZE
from .._store.ragged import RaggedRows
from .._store.store import Store
from .._store.view import checked_matrix
from .._train.policy import Policy
from .._train.subwords import with_means
from .._vectors.keys import cover_locks
from .._vectors.subwords import add_ngrams, ngram_index, start_ngrams
from ..keyedvectors import SDKeyedVectors
from .adapter import OUTPUTS, follow_keys, weights_of
from .hooks import refuse_inside_job

if TYPE_CHECKING:
    from ..word2vec import SDWord2Vec


def set_max_length(model: SDWord2Vec, size: int | None) -> None:
    weights = model.weight_stores
    weights.max_length = None if size is None else int(size)
    model.wv.vector_size = weights.max_length or model.initial_size
    weights.inputs.learned_width = size is None


def forget_training(model: SDWord2Vec) -> None:
    wv, weights = model.wv, model.weight_stores
    weights.forget_outputs()
    model.history, model.train_count, model.total_train_time, model.running_training_loss = [], 0, 0, 0
    model.min_alpha_yet_reached = model.alpha
    if isinstance(model, FastText):
        start_ngrams(wv, SDKeyedVectors(wv.vector_size), wv.min_n, wv.max_n, wv.bucket)
        weights.ngrams = wv.ngrams.row_store


def init_weights(self: SDWord2Vec) -> None:
    weights_of(self, follow=False)
    forget_training(self)
    self.update_weights()


def update_weights(self: SDWord2Vec) -> None:
    """Give rows to the words, and the n-grams, that have none yet."""
    wv, weights, policy, n_trained = self.wv, self.weight_stores, Policy(), len(self.wv.row_store)
    if isinstance(self, FastText):
        add_ngrams(wv, weights.initial_length(self.initial_size), policy.ngram_min_words, policy.small_table)
    length = self.initial_size
    if self.min_gain and length == INITIAL_SIZE:  # a node has few links, but must be told from all its neighbours
        length = max(length, min(self.dim_step * int(self.repetition), policy.walk_length))
    weights.cover(len(wv), length, self.seed, negative=bool(self.negative), hs=bool(self.hs))
    weights.keys = list(wv.index_to_key)
    wv.allocate_vecattrs()
    cover_locks(wv)
    if isinstance(self, FastText) and 0 < n_trained < len(wv):  # a new word starts from what its n-grams say
        rows, new = wv.row_store.trainable(), np.arange(n_trained, len(wv))
        started, index = RaggedRows.copy_of(rows.select(new)), ngram_index(wv)
        started.values[:] = 0
        started = with_means(started, new, wv.ngrams.row_store.trainable(), index, 1)
        known = np.flatnonzero(started.squares())  # the others keep their noise
        wv.row_store.replace(rows.assigned(new[known], started.select(known)))


def estimate_memory(self: SDWord2Vec, vocab_size: int | None = None, report: Any = None) -> dict[str, int]:
    """Bytes for the vocabulary and each set of vectors, at their present mean length.

    Before training that is `initial_size`, so the figure is a floor: rows grow.

    Parameters
    ----------
    vocab_size : int, optional
        The number of words; by default, the present one.
    report : dict, optional
        Entries to include in the result.

    Returns
    -------
    dict
        Bytes for each part, and their `total`.
    """
    weights, n_words = self.weight_stores, vocab_size or len(self.wv)
    report = dict(report or {}, vocab=n_words * (700 if self.hs else 500))  # gensim's figures for its tables
    for name, store, wanted in [
        ("vectors", getattr(self.wv, "row_store", None), True),
        ("syn1", weights.nodes, self.hs),
        ("syn1neg", weights.contexts, self.negative),
    ]:
        if wanted:
            report[name] = weights.estimated_bytes(store, n_words, self.initial_size)
    if (ngrams := getattr(self.wv, "ngrams", None)) is not None:
        report["vectors_ngrams"] = weights.estimated_bytes(ngrams.row_store, len(ngrams), 0)
    return {**report, "total": sum(report.values())}


def output_matrix(name: str, doc: str) -> property:
    """`syn1neg` or `syn1`."""
    role = OUTPUTS[name]

    def get(model: SDWord2Vec) -> np.ndarray:
        refuse_inside_job()
        if len(model.wv) == len(model.weight_stores.keys):  # or else the user may be about to delete the same rows here
            follow_keys(model)
        if (store := getattr(model.weight_stores, role)) is None:
            raise AttributeError(f"this model has no `{name}`")
        store.set_width(model.vector_size)
        return store.matrix()

    def assign(model: SDWord2Vec, given: ArrayLike) -> None:
        matrix, shape = checked_matrix(given, np.float32), (len(model.wv), model.vector_size)
        if matrix.shape != shape:
            raise ValueError(f"`{name}` must have shape {shape}, not {matrix.shape}")
        (store := getattr(model.weight_stores, role) or Store(RaggedRows.zeros(0, 0), 0)).write_all(matrix)
        setattr(model.weight_stores, role, store)
        if role == "contexts":
            follow_keys(model, contexts_done=True)

    return property(get, assign, lambda model: setattr(model.weight_stores, role, None), doc)
