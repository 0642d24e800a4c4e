"""gensim's `Word2Vec`, with `Weights` in place of its matrices."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np
from gensim.models import Word2Vec
from numpy.typing import ArrayLike

from .._base.settings import MODEL_RANGES, Objective, Pricing, Settings, check
from .._store.padded import checked_matrix
from .._store.ragged import RaggedRows
from .._store.store import Store
from .._train.credit import own_counts
from .._train.plan import Ngrams, Plan, Words, flat_tree, make_plan
from .._train.weights import Weights
from .keys import UNKNOWN, check_keys, earlier_rows
from .vectors import StoredVectors, assemble, cover_locks, rows_of, unlock_attributes, with_rows

UNTRAINED = "untrained_count"  # in `wv.expandos`, from build_vocab until its text has been trained


class WeightedModel(Word2Vec):
    """The attributes and hooks that gensim ties to matrices."""

    _VECTORS_CLASS: ClassVar[type[StoredVectors]]
    _PRICING: ClassVar = Pricing()

    wv: Any  # of `_VECTORS_CLASS`, unless the user has just assigned gensim's
    initial_size: int
    cum_table: Any
    total_train_time: float
    running_training_loss: float
    history: list[dict[str, Any]]

    def _new_vectors(self, width: int) -> StoredVectors:
        return self._VECTORS_CLASS(width)

    def _ngrams(self) -> Ngrams | None:
        return None

    def _start_empty(self) -> None:
        self.wv = self._new_vectors(0)
        self._weights = Weights(self.wv.row_store)
        self._known_keys: list[Any] = []  # whose rows the contexts are, in order

    @property
    def vector_size(self) -> int:
        """The width of padded vectors: the ceiling if one was given, or else the longest row."""
        return self.wv.vector_size

    @vector_size.setter
    def vector_size(self, size: int) -> None:
        check(vector_size=size)
        if not len(self.wv):
            self._set_ceiling(size)
        elif size != self.wv.vector_size:
            raise ValueError("`vector_size` cannot change once there is a vocabulary; see wv.compress()")

    layer1_size = vector_size

    @property
    def syn1neg(self) -> np.ndarray:
        """The context vectors of negative sampling, padded."""
        if len(self.wv) == len(self._known_keys):  # or else the user may be about to delete the same rows here
            self._follow_keys()
        return self._matrix_of(self._weights.contexts, "syn1neg")

    @syn1neg.setter
    def syn1neg(self, matrix: ArrayLike) -> None:
        self._weights.contexts = self._store_with(matrix, self._weights.contexts, "syn1neg")
        self._follow_keys(contexts_done=True)

    @syn1neg.deleter
    def syn1neg(self) -> None:
        self._weights.contexts = None

    @property
    def syn1(self) -> np.ndarray:
        """The tree's vectors of the hierarchical softmax, padded."""
        return self._matrix_of(self._weights.nodes, "syn1")

    @syn1.setter
    def syn1(self, matrix: ArrayLike) -> None:
        self._weights.nodes = self._store_with(matrix, self._weights.nodes, "syn1")

    @syn1.deleter
    def syn1(self) -> None:
        self._weights.nodes = None

    def init_weights(self) -> None:
        self._adopt_vectors()
        self._forget_training()
        self.update_weights()

    def update_weights(self) -> None:
        wv = self.wv
        self._weights.cover(len(wv), self.initial_size, self.seed, negative=bool(self.negative), hs=bool(self.hs))
        self._known_keys = list(wv.index_to_key)
        wv.allocate_vecattrs()
        cover_locks(wv)

    def reset_from(self, other_model: Word2Vec) -> None:
        """Take a copy of another model's vocabulary, with fresh weights."""
        other, width = other_model.wv, self._weights.ceiling or self.initial_size
        self.wv = assemble(self._new_vectors, other.index_to_key, RaggedRows.zeros(0, 0), width, other.expandos)
        self.corpus_count, self.corpus_total_words = other_model.corpus_count, other_model.corpus_total_words
        if self.hs:
            self.create_binary_tree()
        self.make_cum_table()
        self.init_weights()

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Bytes for the vocabulary and each set of vectors, at their present mean length.

        Before training that is `initial_size`, so the figure is a floor: rows grow.
        """
        vocab_size, weights = vocab_size or len(self.wv), self._weights
        report = dict(report or {}, vocab=vocab_size * (700 if self.hs else 500))  # gensim's figures for its tables
        for name, store, wanted in [
            ("vectors", getattr(self.wv, "row_store", None), True),
            ("syn1", weights.nodes, self.hs),
            ("syn1neg", weights.contexts, self.negative),
        ]:
            if wanted:
                report[name] = weights.estimated_bytes(store, vocab_size, self.initial_size)
        return {**report, "total": sum(report.values())}

    def _set_ceiling(self, size: int | None) -> None:
        self._weights.ceiling = None if size is None else int(size)
        self.wv.vector_size = self._weights.ceiling or self.initial_size
        self._weights.inputs.learned_width = size is None

    def _forget_training(self) -> None:
        self._weights.forget_outputs()
        self.history, self.train_count, self.total_train_time, self.running_training_loss = [], 0, 0, 0
        self.min_alpha_yet_reached: float = self.alpha

    def _matrix_of(self, store: Store | None, name: str) -> np.ndarray:
        if store is None:
            raise AttributeError(f"this model has no `{name}`")
        if store.width != self.vector_size and not store.in_training:
            store.refresh(width=self.vector_size)
        return store.matrix()

    def _store_with(self, weights: ArrayLike, store: Store | None, name: str) -> Store:
        matrix = checked_matrix(weights, np.float32)
        if matrix.shape != (len(self.wv), self.vector_size):
            raise ValueError(f"`{name}` must have shape {len(self.wv), self.vector_size}, not {matrix.shape}")
        store = store or Store(RaggedRows.zeros(0, 0), 0)
        store.write_all(matrix)
        return store

    def _adopt_vectors(self) -> None:
        """Make whatever the user assigned to `wv` the weights' inputs."""
        wv, ceiling = self.wv, self._weights.ceiling
        if ceiling and wv.vector_size != ceiling:
            raise ValueError(f"`wv` is {wv.vector_size} wide, but the model's `vector_size` is {ceiling}")
        if not isinstance(wv, self._VECTORS_CLASS):
            wv = self.wv = with_rows(self._new_vectors, wv, rows_of(wv), wv.vector_size)
        if not hasattr(wv, "vectors_lockf"):
            wv.vectors_lockf = np.ones(1, np.float32)
        unlock_attributes(wv)
        self._weights.inputs = wv.row_store
        wv.row_store.trainable()

    def _follow_keys(self, *, contexts_done: bool = False) -> None:
        """After keys of `wv` were sorted or deleted, or it was replaced, move along all else that belongs to them."""
        wv, known, weights = self.wv, self._known_keys, self._weights
        if wv.index_to_key[: len(known)] == known and not contexts_done:
            return
        if not contexts_done:
            check_keys(wv)
        rows = earlier_rows(known, wv.index_to_key, may_be_renamed=getattr(wv, "row_store", None) is weights.inputs)
        if weights.contexts is not None and not contexts_done:
            weights.contexts.rearrange(rows, weights.initial_length(self.initial_size))
        if len(wv) < len(known) and UNKNOWN not in rows:
            wv.expandos = {name: each[rows] if len(each) == len(known) else each for name, each in wv.expandos.items()}
            if len(getattr(wv, "vectors_lockf", ())) == len(known):
                wv.vectors_lockf = wv.vectors_lockf[rows]
        self._known_keys = list(wv.index_to_key)
        if UNKNOWN in rows and not contexts_done:
            self.cum_table = None  # new words have no counts yet, so training is refused until build_vocab has run
        elif self.cum_table is not None and not np.array_equal(rows, np.arange(len(known))):
            self.make_cum_table()

    def _objective(self) -> Objective:
        return Objective(self.dim_penalty, self.l2_penalty, int(self.dim_step), int(self.z_samples))

    def _noise(self) -> np.ndarray:
        """Each word's chance of being drawn as a negative."""
        return np.diff(self.cum_table, prepend=0) / self.cum_table[-1]

    def _check_settings(self) -> None:
        check(**{name: getattr(self, name) for name in MODEL_RANGES})
        if not self.hs and not self.negative:
            raise ValueError("`hs` and `negative` are both 0, so nothing would be trained; set one of them")
        self._follow_keys()
        self._adopt_vectors()

    def _plan(self, queue_factor: int, compute_loss: bool, pass_tokens: float = math.inf, epochs: int = 0) -> Plan:
        """The model as the rooms below see it. `_check_settings` must have passed."""
        weights, expandos = self._weights, self.wv.expandos
        needed = [weights.inputs, expandos.get("count"), expandos.get("sample_int")]
        needed += [weights.contexts, self.cum_table] if self.negative else []
        needed += [weights.nodes, expandos.get("point"), expandos.get("code")] if self.hs else []
        if any(part is None or len(part) != len(self.wv) for part in needed):
            raise RuntimeError(
                "some words have no training weights: vectors were added or replaced, or `hs` or `negative` was turned "
                "on, after the vocabulary was built. Call build_vocab(corpus, update=True) first"
            )
        settings = Settings(
            objective=self._objective(),
            sg=bool(self.sg),
            cbow_mean=bool(self.cbow_mean),
            window=int(self.window),
            shrink_windows=bool(self.shrink_windows),
            negative=int(self.negative),
            min_gain=self.min_gain,
            alpha_exponent=self.alpha_exponent,
            regularization=self.regularization,
            compute_loss=bool(compute_loss),
            workers=int(self.workers),
            queue_factor=int(queue_factor),
            epochs=int(epochs or self.epochs),
            pricing=self._PRICING,
            seed=int(np.random.SeedSequence(0 if self.seed is None else self.seed).generate_state(1)[0]),
        )
        words = Words(
            counts=expandos["count"],
            own_counts=own_counts(expandos["count"], expandos.get(UNTRAINED), pass_tokens),
            known_share=expandos["count"].sum() / pass_tokens if pass_tokens < math.inf else 1,
            min_count=getattr(self, "effective_min_count", 0),
            keep_chances=expandos["sample_int"],
            locks=self.wv.vectors_lockf,
            from_noise=weights.inputs.from_noise,
            noise=self._noise() if self.negative else None,
            tree=flat_tree(expandos["point"], expandos["code"]) if self.hs else None,
            ngrams=self._ngrams(),
        )
        return make_plan(settings, words)
