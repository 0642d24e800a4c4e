"""gensim's `Word2Vec` interface over the stochastic-dimensionality model."""

from __future__ import annotations

import logging
import pickle
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np
from gensim import matutils
from gensim.models import KeyedVectors, Word2Vec
from numpy.typing import ArrayLike
from scipy.special import softmax

from ._base.files import FilePath
from ._base.settings import MAX_VOCABULARY, MODEL_RANGES, Objective, check
from ._gensim.dimensions import DimensionMethods
from ._gensim.saving import Persistent
from ._gensim.training import Totals, Training
from ._store.ragged import SLOT, RaggedRows
from ._text import corpus as _corpus
from ._text.reader import WordTable
from ._train.plan import make_plan
from ._train.progress import Progress
from ._train.scoring import score_sentences
from .keyedvectors import SDKeyedVectors, _checked_matrix

logger = logging.getLogger(__name__)

Sentences = Iterable[Iterable[Any]]

ALWAYS_KEPT = 2**32 - 1  # as a word's `sample_int`


def _padded_store(attribute: str, name: str, doc: str) -> property:
    """A store of the model as a matrix that, like `wv.vectors`, can be assigned but not written in place."""

    def read(model: SDWord2Vec) -> np.ndarray:
        rows = getattr(model, attribute)
        if rows is None:
            raise AttributeError(f"this model has no `{name}`")
        if model._matrices.get(name, np.empty((0, 0))).shape != (len(rows), model.vector_size):
            model._matrices = {**model._matrices, name: rows.padded(model.vector_size)}
            model._matrices[name].setflags(write=False)
        return model._matrices[name]

    def write(model: SDWord2Vec, matrix: ArrayLike) -> None:
        matrix = _checked_matrix(matrix, np.float32)
        if matrix.shape != (len(model.wv), model.vector_size):
            raise ValueError(f"`{name}` must have shape {len(model.wv), model.vector_size}, not {matrix.shape}")
        setattr(model, attribute, RaggedRows.from_matrix(matrix))
        model._matrices = {}

    def delete(model: SDWord2Vec) -> None:
        setattr(model, attribute, None)
        model._matrices = {}

    return property(read, write, delete, doc)


def _renew_keys(wv: SDKeyedVectors) -> None:
    """Make the words anew, side by side. Scattered among those that the scan dropped, they pin all its memory."""
    if all(type(key) is str for key in wv.index_to_key):
        packed = pickle.dumps(wv.index_to_key)
        wv.index_to_key, wv.key_to_index = [], {}
        wv.index_to_key = pickle.loads(packed)
        wv.key_to_index = {key: index for index, key in enumerate(wv.index_to_key)}


class SDWord2Vec(Persistent, DimensionMethods, Word2Vec):
    """word2vec in which every word learns how many dimensions it needs.

    It takes all the arguments of gensim's `Word2Vec`, in the same order and with the same meaning,
    except that `vector_size` may be left out.

    Parameters
    ----------
    vector_size : int, optional
        A ceiling on the lengths, and the exact width of padded vectors. By default there is none, and
        the width is that of the longest row.
    min_gain : float
        The size-for-quality dial: what a dimension must be worth to its word, in nats per pass over the
        corpus, to be stored. Double it for shorter vectors, halve it for longer ones. With 0, rows grow
        whenever z calls for it and are never trimmed, as in the paper.
    dim_penalty : float
        The paper's `a`, above 1: each further dimension makes z this many times less likely.
    l2_penalty : float
        The paper's lambda, the weight of the squared entries in the energy.
    initial_size : int
        The length at which rows start, and below which none is trimmed.
    dim_step : int
        z takes the multiples of this, and rows grow by this much. Multiples of 8 are the fastest.
    z_samples : int
        0 uses the exact gradient; more uses the paper's estimator (its Eq. 5) with that many draws of z.
    alpha_exponent : float
        A word's vector learns at `alpha` times (30,000 / its uses in a pass) to this power, kept between
        0.5 and 4. With 0 every word learns at `alpha`, as in gensim.
    regularization : float
        The strength of the prior that draws a word's vector and its context vector towards each other and
        towards zero. With 0 there is none, as in gensim. It leaves alone the vectors that you stored.
    progress : bool
        Draw a progress bar on standard error while the constructor trains.

    Attributes
    ----------
    wv : SDKeyedVectors
        The word vectors.
    history : list of dict
        For each epoch trained so far: `loss` (None without `compute_loss`), and the `mean_length` and
        `longest_length` of the word vectors before any trimming.
    """

    _STORES: ClassVar = {"syn1neg": "_contexts", "syn1": "_nodes"}
    _TRANSIENT: ClassVar = {"cum_table": None, "_matrices": {}, "_stopping": False, "_training": False}

    syn1neg = _padded_store("_contexts", "syn1neg", "The context vectors of negative sampling, padded.")
    syn1 = _padded_store("_nodes", "syn1", "The tree's vectors of the hierarchical softmax, padded.")

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: FilePath | None = None,
        vector_size: int | None = None,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int = 1,
        workers: int = 3,
        min_alpha: float = 0.0001,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[Any], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: Callable[[Any, int, int], int] | None = None,
        sorted_vocab: int = 1,
        batch_words: int = 10_000,
        compute_loss: bool = False,
        callbacks: Sequence[Any] = (),
        comment: Any = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        min_gain: float = 0.07,
        dim_penalty: float = 1.002,
        l2_penalty: float = 0.0,
        initial_size: int = 24,
        dim_step: int = 8,
        z_samples: int = 0,
        alpha_exponent: float = 0.3,
        regularization: float = 1.0,
        progress: bool = False,
    ) -> None:
        given = locals()
        check(**{name: given[name] for name in MODEL_RANGES})
        self.min_gain, self.dim_penalty, self.l2_penalty = float(min_gain), float(dim_penalty), float(l2_penalty)
        self.initial_size, self.dim_step, self.z_samples = int(initial_size), int(dim_step), int(z_samples)
        self.alpha_exponent, self.regularization = float(alpha_exponent), float(regularization)
        self.history: list[dict[str, Any]] = []
        self._ceiling = None if vector_size is None else int(vector_size)
        self._stopping = self._training = False
        self.wv: SDKeyedVectors = SDKeyedVectors(self._ceiling or self.initial_size)
        self._forget_weights()

        # gensim's constructor would train too, but has no way to pass `progress` on.
        has_corpus = sentences is not None or corpus_file is not None
        super().__init__(
            None, None, self.wv.vector_size, alpha, window, min_count, max_vocab_size, sample, seed, workers,
            min_alpha, sg, hs, negative, ns_exponent, cbow_mean, hashfxn, int(epochs), null_word,
            None if has_corpus else trim_rule, sorted_vocab, int(batch_words), compute_loss,
            () if has_corpus else callbacks, comment, max_final_vocab, shrink_windows,
        )  # fmt: skip
        if has_corpus:
            self.lifecycle_events.clear()  # "created" comes last, as in gensim
            self._check_corpus_sanity(sentences, corpus_file, passes=self.epochs + 1)
            self.build_vocab(sentences, corpus_file, trim_rule=trim_rule)
            totals = self.corpus_count, self.corpus_total_words
            self.train(sentences, corpus_file, *totals, self.epochs, callbacks=callbacks, progress=progress)
            self.add_lifecycle_event("created", params=str(self))

    @classmethod
    def from_paper(
        cls, sentences: Sentences | None = None, corpus_file: FilePath | None = None, **overrides: Any
    ) -> SDWord2Vec:
        """A model with the settings of Nalisnick and Ravi's paper; any of them can be overridden.

        Rows grow one dimension at a time from 10, ungated and untrimmed, with a = 1.1 and sampled z.
        Training is one epoch with window 6 and 5 negatives, at a rate of 0.025 (`sg=1`) or 0.05 (CBOW).
        """
        settings: dict[str, Any] = {
            "alpha": 0.025 if overrides.get("sg") else 0.05,
            "window": 6,
            "negative": 5,
            "epochs": 1,
            "min_gain": 0,
            "dim_penalty": 1.1,
            "l2_penalty": 1e-4,
            "initial_size": 10,
            "dim_step": 1,
            "z_samples": 1,
            "alpha_exponent": 0,
            "regularization": 0,
        }
        return cls(sentences, corpus_file, **(settings | overrides))

    # Width

    @property
    def vector_size(self) -> int:
        """The width of padded vectors: the ceiling if one was given, or else the longest row."""
        return self.wv.vector_size

    @vector_size.setter
    def vector_size(self, size: int) -> None:
        if size != self.wv.vector_size:
            check(vector_size=size)
            if len(self.wv):
                raise ValueError("`vector_size` cannot change once there is a vocabulary; see wv.compress()")
            self._ceiling = self.wv.vector_size = int(size)

    layer1_size = vector_size

    @property
    def _initial_length(self) -> int:
        return min(self.initial_size, self._ceiling or self.initial_size)

    @property
    def _objective(self) -> Objective:
        return Objective(self.dim_penalty, self.l2_penalty, int(self.dim_step), int(self.z_samples))

    def _weights_changed(self) -> None:
        stores = [rows for rows in (self.wv._rows, self._contexts, self._nodes) if rows is not None]
        self.wv.vector_size = max(self._ceiling or self._initial_length, *(rows.longest for rows in stores))
        self.wv._learned_width = self._ceiling is None
        self.wv._changed()
        self._matrices: dict[str, np.ndarray] = {}

    def _forget_weights(self) -> None:
        self.wv._rows = RaggedRows.zeros(0, 0)
        self._contexts: RaggedRows | None = None
        self._nodes: RaggedRows | None = None
        self._moments = np.zeros((4, 0))  # the growth rule's evidence
        self._weights_changed()

    def _adopt_vectors(self) -> None:
        """Bring whatever the user assigned to `wv` into the form that the kernels train."""
        if self._ceiling and self.wv.vector_size != self._ceiling:
            raise ValueError(f"`wv` is {self.wv.vector_size} wide, but the model's `vector_size` is {self._ceiling}")
        if not isinstance(self.wv, SDKeyedVectors):
            self.wv = SDKeyedVectors.from_keyedvectors(self.wv)
        if self.wv._rows.values.dtype != np.float32:
            self.wv._rows.values = self.wv._rows.values.astype(np.float32)
            self.wv._changed()
        if not hasattr(self.wv, "vectors_lockf"):
            self.wv.vectors_lockf = np.ones(1, np.float32)

    # Vocabulary

    def _check_corpus_sanity(self, corpus_iterable: Any = None, corpus_file: Any = None, passes: int = 1) -> None:
        _corpus.check_corpus(corpus_iterable, corpus_file, passes)

    def scan_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: FilePath | None = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: Any = None,
    ) -> tuple[int, int]:
        sentences = _corpus.file_sentences(corpus_file) if corpus_file else _corpus.checked_sentences(corpus_iterable)
        total_words, total_sentences = super().scan_vocab(sentences, None, progress_per, workers, trim_rule)
        if not total_words:
            raise _corpus.empty_corpus_error()
        return total_words, total_sentences

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: Any = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, Any]:
        if len(self.raw_vocab) > MAX_VOCABULARY:
            raise ValueError(f"the vocabulary may hold {MAX_VOCABULARY:,} words; set `max_vocab_size`")
        if dry_run:
            # gensim's dry run still sorts the vocabulary and rebuilds its tables, so it gets a scratch model.
            scratch: Any = object.__new__(type(self))
            vars(scratch).update(vars(self), lifecycle_events=None, null_word=0, sorted_vocab=0, hs=0, negative=0)
            return Word2Vec.prepare_vocab(scratch, update, keep_raw_vocab, trim_rule, min_count, sample, True)
        self._adopt_vectors()
        wv = self.wv
        if update and not len(wv._rows):
            raise RuntimeError("there is no vocabulary to update; call build_vocab without `update=True` first")
        if not update:
            if len(wv._rows):
                logger.warning("starting afresh with a new vocabulary; `update=True` would keep the trained vectors")
            wv.expandos, wv._integer_keys = {}, False
            wv.vectors_lockf = wv.vectors_lockf if len(wv.vectors_lockf) == 1 else np.ones(1, np.float32)
            self._forget_weights()
        wv._note_keys(self.raw_vocab)
        report = super().prepare_vocab(update, keep_raw_vocab, trim_rule, min_count, sample)
        if not update:
            _renew_keys(wv)
        # Words that the scan did not reach have no rate of subsampling, and gensim would never train them.
        wv.allocate_vecattrs(["count", "sample_int"], [int, np.uint32])
        wv.expandos["sample_int"][wv.expandos["sample_int"] == 0] = ALWAYS_KEPT
        return report

    def add_null_word(self) -> None:
        if "\0" not in self.wv.key_to_index:
            super().add_null_word()

    def make_cum_table(self, domain: int = 2**31 - 1) -> None:
        counts = self.wv.expandos.get("count", np.zeros(0))
        # In logarithms, so that no exponent overflows. A word that was never counted counts once.
        weights = softmax(self.ns_exponent * np.log(np.maximum(counts, 1))) if len(counts) else counts
        self.cum_table = np.round(np.cumsum(weights) * domain).astype(np.uint32)

    def create_binary_tree(self) -> None:
        # gensim's builder names rows by number, which integer keys would shadow: give it rows without keys.
        numbered = KeyedVectors(0, len(self.wv))
        numbered.expandos = {"count": self.wv.expandos.get("count")}
        numbered.allocate_vecattrs(["code", "point"], [object, object])
        Word2Vec.create_binary_tree(SimpleNamespace(wv=numbered))
        self.wv.expandos.update(code=numbered.expandos["code"], point=numbered.expandos["point"])

    def init_weights(self) -> None:
        self._adopt_vectors()
        self._contexts = self._nodes = None
        self._moments = np.zeros((4, 0))
        self.update_weights()

    def update_weights(self) -> None:
        wv, length = self.wv, self._initial_length
        wv._add_random_rows(length, self.seed)
        if 1 < len(wv.vectors_lockf) < len(wv):
            wv.vectors_lockf = np.pad(wv.vectors_lockf, (0, len(wv) - len(wv.vectors_lockf)), constant_values=1)
        for attribute, wanted in [("_contexts", self.negative), ("_nodes", self.hs)]:
            rows = getattr(self, attribute)
            if rows is not None and len(rows) <= len(wv):
                rows.append(RaggedRows.zeros(len(wv) - len(rows), length))
            elif wanted:
                setattr(self, attribute, RaggedRows.zeros(len(wv), length))
        self._weights_changed()

    def reset_from(self, other_model: Word2Vec) -> None:
        """Take a copy of another model's vocabulary, with fresh weights."""
        other = other_model.wv
        self.wv = SDKeyedVectors._assemble(
            other.index_to_key, RaggedRows.zeros(0, 0), self._ceiling or self.initial_size, other.expandos
        )
        self.corpus_count, self.corpus_total_words = other_model.corpus_count, other_model.corpus_total_words
        if self.hs:
            self.create_binary_tree()
        self.make_cum_table()
        self.init_weights()

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Bytes for the vocabulary and each set of vectors, at their present mean length.

        Before training that is `initial_size`, so the figure is a floor: rows grow.
        """
        vocab_size = vocab_size or len(self.wv)
        report = dict(report or {}, vocab=vocab_size * (700 if self.hs else 500))  # gensim's figures for its tables
        for name, rows, wanted in [
            ("vectors", getattr(self.wv, "_rows", None), True),
            ("syn1", self._nodes, self.hs),
            ("syn1neg", self._contexts, self.negative),
        ]:
            if wanted:
                mean_length = rows.lengths.mean() if rows else self._initial_length
                report[name] = round(vocab_size * (4 * mean_length + SLOT.itemsize))
        return {**report, "total": sum(report.values())}

    # Training

    def train(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: FilePath | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool | None = None,
        callbacks: Sequence[Any] = (),
        *,
        progress: bool = False,
    ) -> tuple[int, int]:
        """Train, with gensim's arguments. Returns the words trained after subsampling, and the words read.

        `compute_loss` defaults to the model's own setting, and `progress` draws a bar on standard error.
        An error in the corpus or a worker, or Ctrl-C, stops all threads and is raised here; the model
        keeps what it has learned.
        """
        if self._training:
            raise RuntimeError("this model is already training; wait for that call of train() to return")
        if epochs is None:
            raise ValueError("`epochs` must be given; the usual value is epochs=model.epochs")
        check(epochs=epochs, start_alpha=start_alpha, end_alpha=end_alpha, word_count=word_count)
        check(total_examples=total_examples, total_words=total_words)
        check(queue_factor=queue_factor, report_delay=report_delay)
        if total_words is None and (total_examples is None or corpus_file is not None):
            raise ValueError(
                "the learning rate needs the size of the corpus: give total_words=model.corpus_total_words or, "
                "for an iterable, total_examples=model.corpus_count"
            )
        self._check_settings()
        self._check_corpus_sanity(corpus_iterable, corpus_file, passes=epochs)
        self._check_trainable()

        sentences = () if corpus_iterable is None else corpus_iterable
        jobs: Any = partial(_corpus.sentence_jobs, sentences, self.wv.key_to_index, int(self.batch_words))
        if corpus_file is not None:
            jobs = partial(_corpus.file_jobs, corpus_file, WordTable(self.wv.index_to_key), int(self.batch_words))
        head_start = word_count / (total_words or self.corpus_total_words or np.inf)
        totals = Totals(total_examples if corpus_file is None else None, total_words, head_start)
        reporter = Progress(int(epochs), lambda: self.wv._rows.lengths, report_delay, progress)
        callbacks = list(callbacks)
        training = Training(self, jobs, totals, int(queue_factor), callbacks, reporter)

        self.epochs: int = int(epochs)
        self.alpha: float = start_alpha or self.alpha
        self.min_alpha: float = self.min_alpha if end_alpha is None else end_alpha
        self.compute_loss: bool = self.compute_loss if compute_loss is None else bool(compute_loss)
        self.running_training_loss = 0.0
        if self.alpha > self.min_alpha_yet_reached:
            logger.warning("Effective 'alpha' higher than previous training cycles")
        self.add_lifecycle_event(
            "train",
            msg=f"training model with {self.workers} workers on {len(self.wv)} vocabulary, using sg={self.sg} "
            f"hs={self.hs} sample={self.sample} negative={self.negative} window={self.window} "
            f"shrink_windows={self.shrink_windows} min_gain={self.min_gain} {self._objective}",
        )
        self._stopping, self._training = False, True
        try:
            tally = training.run()
        finally:
            self._training = False
        self._log_train_end(tally.tokens, tally.trained_words, reporter.elapsed, tally.jobs)
        self.train_count += 1
        for callback in callbacks:
            callback.on_train_end(self)
        return tally.trained_words, tally.tokens

    def stop_training(self) -> None:
        """End the running `train` call early and normally. For a callback, or another thread."""
        self._stopping = True

    def _check_settings(self) -> None:
        check(**{name: getattr(self, name) for name in MODEL_RANGES})
        if not self.hs and not self.negative:
            raise ValueError("`hs` and `negative` are both 0, so nothing would be trained; set one of them")
        self._adopt_vectors()

    def _check_trainable(self) -> None:
        if not self.wv.key_to_index:
            raise RuntimeError(
                "you must first build vocabulary before training the model. If build_vocab has run, no word "
                f"occurred `min_count` ({self.min_count}) times: lower it, or use more text"
            )
        if self.hs and self.negative:
            logger.warning("Both hierarchical softmax and negative sampling are activated. Was negative=0 meant?")

    # Using the model

    def score(
        self,
        sentences: Sentences,
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> np.ndarray:
        """The log-probability of each of the first `total_sentences` sentences. It needs `hs=1`."""
        check(total_sentences=total_sentences, chunksize=chunksize, queue_factor=queue_factor)
        if not self.hs or not self.wv.key_to_index:
            raise RuntimeError("score() needs a model trained with hs=1")
        self._check_settings()
        return score_sentences(
            make_plan(self),
            self.wv.key_to_index,
            islice(sentences, int(total_sentences)),
            n_workers=self.workers,
            chunksize=int(chunksize),
            queue_factor=int(queue_factor),
            report_delay=report_delay,
        )

    def predict_output_word(self, context_words_list: Iterable[Any], topn: int = 10) -> list[tuple[Any, float]] | None:
        """The likeliest centre words for a context, by gensim's softmax of inner products; None if no word is known."""
        if not self.negative or self._contexts is None:
            raise RuntimeError("predict_output_word() needs a model trained with negative sampling (`negative` > 0)")
        known = [word for word in context_words_list if word in self.wv]
        if not known:
            logger.warning("all the context words are out of the vocabulary")
            return None
        query = self.wv[known].sum(axis=0) / (len(known) if self.cbow_mean else 1)
        chances = softmax(self._contexts.dots(query))
        return [(self.wv.index_to_key[index], chances[index]) for index in matutils.argsort(chances, topn, True)]

    # Saving

    def _inconsistency(self) -> str | None:
        for name, rows in [("syn1neg", self._contexts), ("syn1", self._nodes)]:
            if rows is not None and (rows.values.dtype != np.float32 or len(rows) > len(self.wv)):
                return f"`{name}` does not hold float32 rows of the vocabulary's words"
        return None

    def _restore(self) -> None:
        super()._restore()
        if self._contexts is not None:
            self.make_cum_table()

    def _load_specials(self, *args: Any) -> None:
        if isinstance(self.wv, SDKeyedVectors):
            self.wv._load_specials(*args)
        super()._load_specials(*args)
