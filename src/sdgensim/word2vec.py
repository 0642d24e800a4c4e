"""gensim's `Word2Vec` interface over the stochastic-dimensionality model."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import islice
from typing import IO, TYPE_CHECKING, Any, overload

import numpy as np
from gensim import matutils, utils
from gensim.models import Word2Vec
from scipy.special import softmax

from ._adapter import hooks, model_records, renamed, saving, state, updating, vocabulary
from ._adapter.corpora import source_of
from ._adapter.training import ModelRun, thread_backend
from ._adapter.vectors import AssignedVectors, cover_locks
from ._base.settings import DIM_PENALTY, INITIAL_SIZE, MIN_GAIN, MODEL_RANGES, check
from ._base.threads import with_value
from ._base.types import KEY_TYPES, FilePath, Key, Sentences
from ._dimensions import DimDistribution, DimMode
from ._dimensions.expectations import expected_dims
from ._evaluate import scores
from ._formats import records
from ._formats.tensors import is_safetensors
from ._recommend import files as recommender_files
from ._store.contents import Contents
from ._store.ragged import RaggedRows
from ._store.store import Store
from ._store.view import checked_matrix
from ._text.corpus import check_corpus, check_not_string, with_checked_keys
from ._text.reader import TokenIndex
from ._text.replay import Replay
from ._train.huffman import extended_paths
from ._train.plan import make_plan
from ._train.policy import Policy
from ._train.scoring import score_sentences
from ._train.span import SpanSize
from ._train.trainer import reserved
from ._train.vocabulary import cumulative_noise
from ._train.weights import Weights
from ._train.width_curve import WidthCurve
from .keyedvectors import SDKeyedVectors
from .recommender import Recommender

if TYPE_CHECKING:
    from typing_extensions import Self

logger = logging.getLogger(__name__)


class SDWord2Vec(Word2Vec):
    """A word2vec model that learns how many dimensions its corpus needs.

    It takes all the arguments of gensim's `Word2Vec`, in the same order and with the same meaning, except that
    `vector_size` and `epochs` may be left out.

    The model has one *width*. A word's *length* is the number of dimensions that it stores, which is lower for rare
    words, and look-ups pad its vector with zeros to the width. *z* is the paper's hidden variable: the number of
    dimensions that a word and its context use together.

    Parameters
    ----------
    sentences : iterable of lists of keys, optional
        The corpus. It is read once to count the words, and once for each epoch.
    corpus_file : str or os.PathLike, optional
        The corpus as a UTF-8 file with a sentence on each line, in place of `sentences`. It may be compressed.
    vector_size : int, optional
        A fixed width, as in gensim. Only rare words are then shorter, and no vector is trimmed. By default the model
        starts wide, and halfway through training it keeps the width that held-out text supports.
    epochs : int, optional
        The number of passes over the corpus. By default it is chosen when the vocabulary is built, and ranges from 30
        for a small corpus to 5 for a large one.
    alpha, window, min_count, max_vocab_size, sample, seed, workers, min_alpha, sg, hs, negative, ns_exponent
        As in gensim.
    cbow_mean, hashfxn, null_word, trim_rule, sorted_vocab, batch_words, compute_loss, callbacks, comment
        As in gensim.
    max_final_vocab, shrink_windows
        As in gensim.
    min_gain : float
        The trade-off between size and quality: double it for shorter vectors, and halve it for longer ones. A larger
        value narrows the model and shortens rare words. A trimmed vector has a cosine of at least exp(-`min_gain` / 2)
        with the whole one. With 0, the model grows whenever z calls for it, up to `vector_size`, and is not trimmed.
    dim_penalty : float
        The paper's `a`, above 1: each further dimension makes z this many times less likely. A larger value puts more
        information into the first dimensions, and shortens the longest vectors.
    l2_penalty : float
        The paper's lambda, the weight of the squared entries in the energy.
    initial_size : int
        The least length of a vector. None starts shorter, and none is trimmed below it.
    dim_step : int
        All lengths are multiples of this. Multiples of 16 train fastest, and then those of 8.
    z_samples : int
        With 0, training uses the exact gradient. Otherwise it uses the paper's estimator (Eq. 5), with this many draws.
    alpha_exponent : float
        How much faster rare words learn. A word's learning rate is `alpha` times a factor between 0.5 and 8, which is
        (30,000 / its uses in the run) to this power. With 0 every word learns at `alpha`, as in gensim.
    regularization : float
        The strength of the weight decay, and of the penalty that ties a word's vector to its context vector. With 0
        there is none, as in gensim. Pretrained vectors are never regularised.
    progress : bool
        Draw progress bars, on standard error or in a notebook, while the constructor counts and trains.

    Attributes
    ----------
    wv : SDKeyedVectors
        The word vectors.
    history : list of dict
        For each epoch trained so far: `loss` (None without `compute_loss`), and the `mean_length` and
        `longest_length` of the word vectors before any trimming.
    width_curve : WidthCurve or None
        The gain on held-out text against the number of dimensions, from which the width was chosen. It is None with a
        `vector_size`, with under four epochs, or if the corpus was too small to measure.
    repetition : float
        How often the median pair of neighbouring words occurs in the text that was counted. It is 1 for natural text,
        and more for walks over a graph. Counts are divided by it when they decide how long a vector may be.

    Examples
    --------
    >>> model = SDWord2Vec([["cats", "chase", "mice"], ["dogs", "chase", "cats"]], min_count=1)
    >>> len(model.wv), len(model.wv.most_similar("cats"))
    (4, 3)
    """

    wv = AssignedVectors[SDKeyedVectors]()  # ours, unless the user has just assigned gensim's
    epochs: Any  # None until there is a vocabulary, if the user gave no number
    history: list[dict[str, Any]]
    width_curve: WidthCurve | None = None
    repetition = 1.0
    _chosen_epochs: int | None = None
    _layout = records.MODEL
    _vectors_type: type[SDKeyedVectors] = SDKeyedVectors
    _is_filtered = True  # words may have been left out on purpose, for all that gensim's files and our older ones say

    @renamed.refusing_old_arguments("size", "iter")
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
        epochs: int | None = None,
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
        min_gain: float = MIN_GAIN,
        dim_penalty: float = DIM_PENALTY,
        l2_penalty: float = 0.0,
        initial_size: int = INITIAL_SIZE,
        dim_step: int = 16,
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
        self.history = []
        self.wv = self._new_vectors(0)
        self._weights = Weights(self.wv._store)

        # gensim's constructor would train too, but has no way to pass `progress` on.
        has_corpus = sentences is not None or corpus_file is not None
        Word2Vec.__init__(
            self, None, None, self.initial_size, alpha, window, min_count, max_vocab_size, sample, seed, workers,
            min_alpha, sg, hs, negative, ns_exponent, cbow_mean, hashfxn, epochs and int(epochs), null_word,
            None if has_corpus else trim_rule, sorted_vocab, int(batch_words), compute_loss,
            () if has_corpus else callbacks, comment, max_final_vocab, shrink_windows,
        )  # fmt: skip
        self._set_max_length(vector_size)
        self.lifecycle_events.clear()  # "created" comes last, as in gensim
        if has_corpus:
            self._check_corpus_sanity(sentences, corpus_file, passes=2)
            with with_value(vocabulary.SHOW_BAR, progress):
                self.build_vocab(sentences, corpus_file, trim_rule=trim_rule)
            totals = self.corpus_count, self.corpus_total_words
            self.train(sentences, corpus_file, *totals, self.epochs, callbacks=callbacks, progress=progress)
        self.add_lifecycle_event("created", params=str(self))

    def __repr__(self) -> str:
        summary = self.wv._summary() if isinstance(self.wv, SDKeyedVectors) else self.wv
        return f"{type(self).__name__}<{'skip-gram' if self.sg else 'CBOW'}, {summary}>"

    __str__ = __repr__

    if not TYPE_CHECKING:  # so that an editor reports these names too

        def __getattr__(self, name: str) -> Any:
            if name in renamed.OF_MODELS:
                renamed.refuse_attribute("model", name, renamed.OF_MODELS[name])
            return object.__getattribute__(self, name)  # for its own message

        def __getitem__(self, key: Any) -> Any:
            raise TypeError("`model[word]` and `word in model` are gensim 3's ways; use `model.wv` for `model` there")

    @classmethod
    def from_paper(
        cls, sentences: Sentences | None = None, corpus_file: FilePath | None = None, **overrides: Any
    ) -> Self:
        """Make a model with the settings of Nalisnick and Ravi's paper, any of which can be overridden.

        It has one width, which grows from 8 dimensions whenever a draw of z calls for more, up to 256, and it is not
        trimmed. Training is one epoch with window 6 and 5 negatives, at a rate of 0.025 (`sg=1`) or 0.05 (CBOW).
        For Eq. 5's estimator, single dimensions and lambda, pass `z_samples`, `dim_step=1` and `l2_penalty`.

        Parameters
        ----------
        sentences, corpus_file
            The corpus, as for the constructor.
        **overrides
            Any other arguments of the constructor.

        Returns
        -------
        SDWord2Vec
            The model, trained if a corpus was given.
        """
        settings: dict[str, Any] = {
            "alpha": 0.025 if overrides.get("sg") else 0.05,
            "window": 6,
            "negative": 5,
            "epochs": 1,
            "min_gain": 0,
            "dim_penalty": 1.02 if overrides.get("sg") else 1.005,
            "vector_size": 256,
            "initial_size": 8,
            "dim_step": 8,
            "alpha_exponent": 0,
            "regularization": 0,
        }
        return cls(sentences, corpus_file, **(settings | overrides))

    @renamed.refusing_old_arguments("sentences")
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
        """Train the model on a corpus. It takes gensim's arguments, and `progress`.

        An error in the corpus or a worker, or Ctrl-C, stops all threads and is raised here; the model
        keeps what it has learned.

        Parameters
        ----------
        corpus_iterable, corpus_file
            The corpus, as for the constructor.
        total_examples, total_words : int
            Its number of sentences, or of tokens, from which the learning rate knows how far training has come.
        epochs, start_alpha, end_alpha, word_count, queue_factor, report_delay, callbacks
            As in gensim.
        compute_loss : bool, optional
            As in gensim, but by default the model's own setting.
        progress : bool
            Draw a progress bar.

        Returns
        -------
        (int, int)
            The words trained after subsampling, and the words read.

        Examples
        --------
        >>> trained, read = model.train(sentences, total_examples=len(sentences), epochs=1)
        >>> read == sum(map(len, sentences))
        True
        """
        with reserved(self._weights):
            if epochs is None:
                raise ValueError("`epochs` must be given; the usual value is epochs=model.epochs")
            check(epochs=epochs, start_alpha=start_alpha, end_alpha=end_alpha, word_count=word_count)
            check(total_examples=total_examples, total_words=total_words)
            check(queue_factor=queue_factor, report_delay=report_delay)
            self._check_corpus_sanity(corpus_iterable, corpus_file, passes=epochs)
            size = SpanSize(total_examples, total_words)
            run = self._run(
                corpus_iterable, corpus_file, size, None, int(epochs), callbacks, progress,
                start_alpha, end_alpha, word_count, int(queue_factor), report_delay, compute_loss,
            )  # fmt: skip
        return run.finish()

    def update(
        self,
        sentences: Sentences | None = None,
        corpus_file: FilePath | None = None,
        *,
        replay: Sentences | FilePath | None = None,
        epochs: int | None = None,
        trim_rule: Callable[[Any, int, int], int] | None = None,
        callbacks: Sequence[Any] = (),
        progress: bool = False,
    ) -> tuple[int, int]:
        """Learn from new text: count it, add its words, and train.

        A word enters if it occurs `min_count` times in the new text, as in gensim, or in the new text and `replay`
        together. If the call fails or is interrupted, the model can still be used and saved.

        Parameters
        ----------
        sentences, corpus_file
            The new text, as for the constructor.
        replay : iterable of lists of keys, or str or os.PathLike, optional
            Earlier text, or the path of a file or a folder of it. Each epoch mixes in a fresh sample as large as the
            new text, which keeps the model from forgetting. It is read once.
        epochs : int, optional
            Passes over the new text; by default the model's `epochs`.
        trim_rule : callable, optional
            As for `build_vocab`, to decide which new words enter. A model does not keep its rule, so pass it again.
        callbacks : sequence
            As for `train`.
        progress : bool
            Draw progress bars.

        Returns
        -------
        (int, int)
            The words trained after subsampling, and the words read from the new text.

        Examples
        --------
        >>> _ = model.update([["firefighters", "use", "drones"]] * 5, replay=sentences)
        >>> "drones" in model.wv
        True
        """
        check(epochs=epochs)
        check_corpus(sentences, corpus_file, passes=2)
        with reserved(self._weights):
            text = updating.count_and_extend(self, sentences, corpus_file, replay, epochs, trim_rule, progress)
            usual_epochs = self.epochs
            try:
                return self._run(*text, int(epochs or usual_epochs), callbacks, progress).finish()
            finally:
                self.epochs = usual_epochs

    def _run(
        self, sentences: Sentences | None, corpus_file: FilePath | None, size: SpanSize, replay: Replay | None,
        epochs: int, callbacks: Sequence[Any], progress: bool, start_alpha: float | None = None,
        end_alpha: float | None = None, word_count: int = 0, queue_factor: int = 2, report_delay: float = 1.0,
        compute_loss: bool | None = None,
    ) -> ModelRun:  # fmt: skip
        """Train for `train` or `update`, which have checked the arguments and hold the lock."""
        self._check_training_sanity(epochs=epochs, total_examples=size.sentences, total_words=size.tokens)
        backend = thread_backend(self, sentences, corpus_file, size, replay)
        head_start = word_count / (size.tokens or self.corpus_total_words or math.inf)
        end_alpha = self.min_alpha if end_alpha is None else end_alpha
        with self._around_run():
            run = ModelRun(
                self, backend, callbacks, epochs=epochs, queue_factor=queue_factor, report_delay=report_delay,
                compute_loss=bool(self.compute_loss if compute_loss is None else compute_loss), progress=progress,
            )  # fmt: skip
            run.train(head_start, alpha=start_alpha or self.alpha, min_alpha=end_alpha, running_training_loss=0.0)
        return run

    def stop_training(self) -> None:
        """End the running `train` call early and normally. For a callback, or another thread."""
        if trainer := self._weights.trainer:
            trainer.stop()

    def recommend(
        self, baskets: Sentences, topn: int = 10, *, candidates: Iterable[Any] | None = None,
        exclude: Sentences | None = None, popularity: float = 1,
    ) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
        """Find the keys that most likely belong with each of many baskets, sessions or contexts.

        A key's neighbours by cosine are its substitutes. This scores a basket's vectors against the context vectors
        instead, which finds what is bought or used along with it, and it allows for how common each key is.

        Parameters
        ----------
        baskets : iterable of lists of keys
            Unknown keys are passed over, so a basket with no known one gets the most frequent keys.
        topn : int
            How many keys to find for each basket. A basket's own keys are left out.
        candidates : list of keys, optional
            Choose only among these keys, such as the products in stock. The time is in proportion to their number.
        exclude : iterable of lists of keys, optional
            For each basket, further keys to leave out, such as all that its user has already seen.
        popularity : float
            The weight of how common a key is. Lower it for keys that are more particular to the basket; 0.5 suits
            shopping baskets. Only with 1 are the scores log-probabilities.

        Returns
        -------
        indices, scores : numpy.ndarray of shape (n, topn)
            Indices into `wv.index_to_key`, the likeliest first, and their log-probabilities up to a constant for
            each basket. If the keys run out, there are only as many columns as some basket fills. A shorter row
            ends in minus infinity, and in the index `len(wv)`, which is no key's.

        Examples
        --------
        >>> indices, scores = model.recommend([["fire", "police"], ["cricket"]], topn=3)
        >>> indices.shape
        (2, 3)
        """
        outputs = state.outputs_of(self)
        recommender = Recommender(self._plain_vectors(), outputs)
        return recommender.recommend(baskets, topn, candidates=candidates, exclude=exclude, popularity=popularity)

    def save_recommender(self, path: FilePath, bits: int | None = None) -> None:
        """Write all that `recommend` needs to one safetensors file, which `Recommender.load` opens without a pickle.

        Parameters
        ----------
        path : str or os.PathLike
            Where to save. `SDKeyedVectors.load` also opens the file, as the word vectors.
        bits : {2, 3, 4, 8, 16}, optional
            Quantise the word and context vectors to this many bits an entry.
        """
        outputs, words = state.outputs_of(self), self._plain_vectors()._named_contents()._replace(subwords=None)
        rows = np.array([self.wv.key_to_index[key] for key in words.keys], np.intp)
        recommender_files.write(path, words, rows, outputs, bits)

    def dim_distribution(self, word: Any, context: Any = None) -> DimDistribution:
        """The distribution of the number of dimensions that a word uses: p(z|w), or p(z|w,c) in a context.

        Parameters
        ----------
        word : str or int
            A key of the vocabulary.
        context : key or list of keys, optional
            A word, or a sentence, whose unknown words and `word` itself are left out. Skip-gram gives each pair
            its own z, so a sentence's result is the mean over its words. CBOW has one z for a centre word and
            its window, and the context is that window.

        Returns
        -------
        DimDistribution
            The probability of each number of dimensions.
        """
        dimensions, index = state.dimensions_of(self), self.wv.get_index(word)
        if context is None:
            return dimensions.of_word(index)
        others = self._context_rows(context, index)
        return dimensions.of_pairs(index, others) if self.sg else dimensions.of_window(index, others, self.cbow_mean)

    def _context_rows(self, context: Any, word_row: int) -> np.ndarray:
        """The row of a word, or those of a sentence's other known words."""
        if isinstance(context, str) and not self.wv.has_index_for(context) and len(context.split()) > 1:
            context = context.split()
        if isinstance(context, KEY_TYPES):
            return np.array([self.wv.get_index(context)])
        if not (known := [row for word in context if (row := self.wv.get_index(word, -1)) not in (-1, word_row)]):
            raise KeyError(f"the context {context!r} has no other word that is in the vocabulary")
        return np.array(known)

    @overload
    def expected_dims(self, word: None = None) -> np.ndarray: ...
    @overload
    def expected_dims(self, word: Key) -> float: ...
    def expected_dims(self, word: Any = None) -> np.ndarray | float:
        """The expected number of dimensions that a word uses: E[z] under p(z|w).

        Parameters
        ----------
        word : str or int, optional
            The word whose exact figure is wanted. By default the result is an array for every word, in index
            order. In a large vocabulary each word's leading contexts are then summed exactly and the others
            sampled, the same ones each time, which is good to a few percent.

        Returns
        -------
        float or numpy.ndarray
            The expected number for the word, or an array with that of every word.
        """
        return expected_dims(*state.dimensions_of(self)) if word is None else self.dim_distribution(word).expected

    def dim_modes(self, word: Any, topn: int = 5) -> list[DimMode]:
        """The peaks of p(z|w) within the stored length, in order.

        Parameters
        ----------
        word : str or int
            A key of the vocabulary.
        topn : int
            How many neighbours, and how many contexts, to give for each peak.

        Returns
        -------
        list of DimMode
            The peaks, from the fewest dimensions to the most.
        """
        check(topn=topn)
        dimensions, keys, index, modes = state.dimensions_of(self), self.wv.index_to_key, self.wv.get_index(word), []
        for dims, probability, contexts in dimensions.modes(index, int(topn)):
            neighbours = [(keys[row], cosine) for row, cosine in dimensions.neighbours(index, dims, int(topn))]
            modes.append(DimMode(dims, probability, neighbours, [keys[row] for row in contexts]))
        return modes

    def evaluate_as_paper(
        self,
        pairs: Any,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Score word pairs as `wv.evaluate_word_pairs` does, but compare the words as the paper's authors did.

        For skip-gram that is the inner product of the two vectors up to z, averaged over p(z | first word, second
        word as its context). For CBOW it is the cosine of their rows of `syn1neg`, which are the centre word's.

        Parameters
        ----------
        pairs, delimiter, encoding, restrict_vocab, case_insensitive, dummy4unknown
            As for `evaluate_word_pairs`.

        Returns
        -------
        (pearson, spearman, float)
            The two correlations, each with its p-value, and the percentage of pairs with an unknown word.

        Examples
        --------
        >>> from gensim.test.utils import datapath
        >>> pearson, spearman, unknown = model.evaluate_as_paper(datapath("wordsim353.tsv"))
        """
        dimensions, rows = state.dimensions_of(self), self.wv.key_to_index
        measure = dimensions.expected_product if self.sg else dimensions.context_cosine
        spellings = scores.Spellings(self.wv.index_to_key[:restrict_vocab], case_insensitive)
        options = pairs, delimiter, encoding, dummy4unknown
        return scores.correlations(lambda first, second: measure(rows[first], rows[second]), spellings, *options)

    def dim_table(self) -> dict[str, Any]:
        """A table of every word's count, length and expected number of dimensions.

        Returns
        -------
        dict
            The columns `word`, `count`, `length` and `expected_dims`, as `pandas.DataFrame` takes them.
        """
        expected = self.expected_dims()
        return {
            "word": list(self.wv.index_to_key),
            "count": self.wv.expandos["count"].copy(),
            "length": self.wv.lengths.copy(),
            "expected_dims": expected,
        }

    def score(
        self,
        sentences: Sentences,
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> np.ndarray:
        """The log-probability of each sentence, as in gensim. It needs a model trained with `hs=1`."""
        check(total_sentences=total_sentences, chunksize=chunksize, queue_factor=queue_factor)
        if not self.hs or not self.wv.key_to_index:
            raise RuntimeError("score() needs a model trained with hs=1")
        stores, settings, words = state.adapt(self, queue_factor=int(queue_factor), report_delay=report_delay)
        scored = with_checked_keys(islice(sentences, int(total_sentences)), words.key_to_index)
        encoded = map(TokenIndex(words.key_to_index).encode, ([sentence] for sentence in scored))
        stores = replace(stores, inputs=self._plain_vectors()._store)
        return score_sentences(stores, make_plan(settings, words, Policy()), encoded, int(chunksize))

    def predict_output_word(self, context_words_list: Iterable[Any], topn: int = 10) -> list[tuple[Any, float]] | None:
        """The likeliest centre words for a context, by gensim's softmax of inner products.

        The context's own words are left out. Training ties a word's two vectors, so each would predict itself.
        """
        check_not_string(context_words_list)
        state.follow_keys(self)
        contexts = self._weights.contexts
        if not self.negative or contexts is None:
            raise RuntimeError("predict_output_word() needs a model trained with negative sampling (`negative` > 0)")
        wv = self._plain_vectors()
        known = [word for word in context_words_list if word in wv]
        if not known:
            logger.warning("all the context words are out of the vocabulary")
            return None
        products = contexts.rows.dots(wv[known].sum(axis=0) / (len(known) if self.cbow_mean else 1))
        chances, given = softmax(products), {self.wv.get_index(word, -1) for word in known}
        best = [row for row in matutils.argsort(products, topn + len(given), True) if row not in given]
        return [(self.wv.index_to_key[row], chances[row]) for row in best[:topn]]

    @property
    def vector_size(self) -> int:
        """The width of the padded vectors. It is the number that you gave, or else the longest vector's length."""
        return self.wv.vector_size

    @vector_size.setter
    def vector_size(self, size: int) -> None:
        check(vector_size=size)
        if not len(self.wv):
            self._set_max_length(size)
        elif size != self.wv.vector_size:
            raise ValueError("`vector_size` cannot change once there is a vocabulary; see wv.compress()")

    layer1_size = vector_size

    @property
    def syn1neg(self) -> np.ndarray:
        """The padded matrix of the context vectors of negative sampling."""
        return self._output_matrix("syn1neg")

    @syn1neg.setter
    def syn1neg(self, matrix: Any) -> None:
        self._weights.contexts = self._written(self._weights.contexts, "syn1neg", matrix)
        state.follow_keys(self, contexts_done=True)

    @syn1neg.deleter
    def syn1neg(self) -> None:
        self._weights.contexts = None

    @property
    def syn1(self) -> np.ndarray:
        """The padded matrix of the node vectors of the hierarchical softmax."""
        return self._output_matrix("syn1")

    @syn1.setter
    def syn1(self, matrix: Any) -> None:
        self._weights.nodes = self._written(self._weights.nodes, "syn1", matrix)

    @syn1.deleter
    def syn1(self) -> None:
        self._weights.nodes = None

    def _output_matrix(self, name: str) -> np.ndarray:
        hooks.refuse_inside_job()
        if len(self.wv) == len(self._weights.keys):  # or else the user may be about to delete the same rows here
            state.follow_keys(self)
        if (store := getattr(self._weights, state.OUTPUTS[name])) is None:
            raise AttributeError(f"this model has no `{name}`")
        store.set_width(self.vector_size)
        return store.matrix()

    def _written(self, store: Store | None, name: str, given: Any) -> Store:
        if (matrix := checked_matrix(given, np.float32)).shape != (shape := (len(self.wv), self.vector_size)):
            raise ValueError(f"`{name}` must have shape {shape}, not {matrix.shape}")
        (store := store or Store(RaggedRows.zeros(0, 0), 0)).write_all(matrix)
        return store

    def reset_from(self, other_model: Word2Vec) -> None:
        """Take a copy of another model's vocabulary, ours or gensim's, with fresh weights."""
        keys, expandos = other_model.wv.index_to_key, other_model.wv.expandos
        self.wv = self._new_vectors(width := self._weights.max_length or self.initial_size)
        tokenization = getattr(other_model.wv, "tokenization", self.wv.tokenization)
        self.wv._take(Contents(keys, RaggedRows.zeros(0, 0), width, expandos, tokenization=tokenization))
        self.corpus_count, self.corpus_total_words = other_model.corpus_count, other_model.corpus_total_words
        self.repetition = getattr(other_model, "repetition", 1.0)
        self._is_filtered = getattr(other_model, "_is_filtered", True)
        vocabulary.choose_epochs(self)
        if self.hs:
            self.create_binary_tree()
        self.make_cum_table()
        self.init_weights()

    def estimate_memory(self, vocab_size: int | None = None, report: Any = None) -> dict[str, int]:
        """Estimate the bytes of each part, as in gensim. Before training, the estimate is a lower bound."""
        weights, n_words = self._weights, vocab_size or len(self.wv)
        report = dict(report or {}, vocab=n_words * (700 if self.hs else 500))  # gensim's figures for its tables
        stores = {"vectors": getattr(self.wv, "_store", None), "syn1": weights.nodes, "syn1neg": weights.contexts}
        for name in ["vectors", *["syn1"] * bool(self.hs), *["syn1neg"] * bool(self.negative)]:
            report[name] = weights.estimated_bytes(stores[name], n_words, self.initial_size)
        return {**report, "total": sum(report.values())}

    def save(
        self, fname_or_handle: FilePath | IO[bytes], separately: Collection[str] | None = None,
        sep_limit: int = 10 * 1024**2, ignore: Collection[str] = frozenset(),
        pickle_protocol: int = utils.PICKLE_PROTOCOL,
    ) -> None:  # fmt: skip
        """Save the whole model, which can go on training after a load.

        Parameters
        ----------
        fname_or_handle, separately, sep_limit, ignore, pickle_protocol
            As for `SDKeyedVectors.save`.
        """
        saving.save(self, fname_or_handle, separately, sep_limit, ignore, pickle_protocol, self._weights.inputs.lock)

    @classmethod
    def load(
        cls, fname: FilePath | IO[bytes], mmap: Any = None, rethrow: bool = False, *, trusted: bool = False
    ) -> Self:
        """Load a saved model, ours or gensim's. A pickle that could run code is refused.

        Parameters
        ----------
        fname : str, os.PathLike or binary file
            The file that `save` wrote.
        mmap : {None, "r"}
            With "r", vectors in side files are mapped into memory and not read.
        rethrow : bool
            It is accepted because gensim has it, and changes nothing: errors are always raised.
        trusted : bool
            Open a pickle that holds more than models, arrays and plain containers. It can then run any code.

        Returns
        -------
        SDWord2Vec
            The model, which can go on training.

        Examples
        --------
        >>> model.save("news.model")
        >>> len(SDWord2Vec.load("news.model").wv) == len(model.wv)
        True
        """
        if is_safetensors(fname):
            raise ValueError(f"{fname} holds vectors and no model; open it with SDKeyedVectors.load")
        loaded = saving.as_ours(saving.load(fname, mmap, trusted), Word2Vec, _from_gensim, cls)
        if not isinstance(loaded, Word2Vec):  # gensim's kind of error for this
            raise AttributeError(f"{fname} holds a {type(loaded).__name__}, not a model; use that class's load()")
        return loaded

    # The rest are gensim's hooks.

    def scan_vocab(
        self, corpus_iterable: Any = None, corpus_file: FilePath | None = None, progress_per: int = 10000,
        workers: int | None = None, trim_rule: Any = None,
    ) -> tuple[int, int]:  # fmt: skip
        """Count the words into `raw_vocab`. Returns the numbers of tokens and of sentences."""
        return self._scan_vocab(source_of(corpus_iterable, corpus_file or None), progress_per, trim_rule)

    def prepare_vocab(
        self, update: bool = False, keep_raw_vocab: bool = False, trim_rule: Any = None, min_count: int | None = None,
        sample: float | None = None, dry_run: bool = False,
    ) -> dict[str, Any]:  # fmt: skip
        """Make the vocabulary from `raw_vocab`, as in gensim."""
        return vocabulary.prepare_vocab(self, update, keep_raw_vocab, trim_rule, min_count, sample, dry_run)

    def build_vocab_from_freq(self, word_freq: dict[Any, Any], *args: Any, **kwargs: Any) -> None:
        """Build the vocabulary from counts, as in gensim. They may be any kind of number."""
        super().build_vocab_from_freq(vocabulary.plain_counts(word_freq), *args, **kwargs)

    def init_weights(self) -> None:
        """Forget what was learned, and give rows to the words that have none."""
        state.weights_of(self, follow=False)
        self._forget_training()
        self.update_weights()

    def update_weights(self) -> None:
        """Give rows to the words that have none."""
        outputs, spread = (
            {"negative": bool(self.negative), "hs": bool(self.hs)},
            Policy.input_noise if self.min_gain else 1,
        )
        self._weights.cover(len(self.wv), self.initial_size, self.seed, spread=spread, **outputs)
        self._weights.keys = list(self.wv.index_to_key)
        self.wv.allocate_vecattrs()
        cover_locks(self.wv)

    def add_null_word(self) -> None:
        """Add gensim's null word, unless it is there already."""
        if "\0" not in self.wv.key_to_index:
            super().add_null_word()

    def make_cum_table(self, domain: int = 2**31 - 1) -> None:
        """Work out the distribution of negatives from the counts."""
        self.cum_table: Any = cumulative_noise(self.wv.expandos.get("count", np.zeros(0)), self.ns_exponent, domain)

    def create_binary_tree(self) -> None:
        """Give each word a path through the tree. Those that a trained tree has stay."""
        expandos, nodes = self.wv.expandos, self._weights.nodes
        counts, earlier = expandos.get("count", np.zeros(0)), (expandos.get("point", ()), expandos.get("code", ()))
        expandos["point"], expandos["code"] = extended_paths(counts, *earlier, n_earlier=len(nodes or ()))

    def _check_corpus_sanity(self, corpus_iterable: Any = None, corpus_file: Any = None, passes: int = 1) -> None:
        check_corpus(corpus_iterable, corpus_file, passes)

    def _check_training_sanity(self, *_: Any, **__: Any) -> None:
        """A hook that subclasses may add checks to. Our own checks are in `train` and `adapt`."""

    def _scan_vocab(self, sentences: Any, progress_per: int, trim_rule: Any) -> tuple[int, int]:
        return vocabulary.count_words(self, sentences, progress_per, trim_rule)

    def _do_train_job(self, sentences: Any, alpha: float, inits: Any) -> tuple[int, int]:
        """Train on some sentences, for a subclass's override of this hook.

        Returns the words trained and the words read.
        """
        return hooks.do_train_job(sentences, alpha)

    def __getstate__(self) -> dict[str, Any]:
        return model_records.record_of_model(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        saving.set_state(self, state, model_records.restore_model)

    def _save_specials(self, *_: Any) -> list[Any]:
        return []

    def _load_specials(self, path: str, mmap: Any, *_: Any) -> None:
        saving.read_side_files(self, path, mmap)

    def _set_max_length(self, size: int | None) -> None:
        self._weights.max_length = None if size is None else int(size)
        self.wv.vector_size = self._weights.max_length or self.initial_size
        self._weights.inputs.learned_width = size is None

    # What n-grams change.

    def _new_vectors(self, width: int) -> SDKeyedVectors:
        return SDKeyedVectors(width)

    def _adopt_vectors(self) -> None:
        if not isinstance(self.wv, self._vectors_type):
            own, given = self._new_vectors(self.wv.vector_size), SDKeyedVectors.from_keyedvectors(self.wv)
            own._take(given._contents()._replace(subwords=None))
            own.vectors_lockf, self.wv = getattr(given, "vectors_lockf", np.ones(1, np.float32)), own
        self._weights.inputs = self.wv._store
        self._weights.inputs.trainable()

    def _forget_training(self) -> None:
        self._weights.forget_outputs()
        self.history, self.train_count, self.total_train_time, self.running_training_loss = [], 0, 0.0, 0.0
        self.min_alpha_yet_reached, self.width_curve = self.alpha, None

    def _plain_vectors(self) -> Any:
        return self.wv

    def _around_run(self) -> AbstractContextManager[None]:
        return nullcontext()


def _from_gensim(original: Word2Vec) -> SDWord2Vec:
    wv = original.wv if isinstance(original.wv, SDKeyedVectors) else SDKeyedVectors._from_gensim(original.wv)
    model_records.take_over(model := SDWord2Vec(vector_size=wv.vector_size), wv, original)
    return model
