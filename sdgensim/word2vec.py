"""gensim's `Word2Vec` interface over the stochastic-dimensionality model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from gensim.models import Word2Vec

from ._analysis import DimDistribution, DimMode
from ._base.settings import MODEL_RANGES, check
from ._base.types import FilePath, Sentences
from ._gensim.cluster import ClusterTraining
from ._gensim.inference import Inference
from ._gensim.vocabulary import Vocabulary
from .keyedvectors import SDKeyedVectors


class SDWord2Vec(ClusterTraining, Vocabulary, Inference, replaces=Word2Vec):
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
        The paper's `a`, above 1: each further dimension makes z this many times less likely. A larger one
        puts more into the first dimensions, and shortens the longest rows.
    l2_penalty : float
        The paper's lambda, the weight of the squared entries in the energy.
    initial_size : int
        The length at which rows start, and below which none is trimmed.
    dim_step : int
        z takes the multiples of this, and rows grow by this much. Multiples of 16 are the fastest, then those of 8.
    z_samples : int
        0 uses the exact gradient; more uses the paper's estimator (its Eq. 5) with that many draws of z.
    alpha_exponent : float
        A word's vector learns at `alpha` times (30,000 / its uses in a pass) to this power, kept between
        0.5 and 4. With 0 every word learns at `alpha`, as in gensim.
    regularization : float
        The strength of the prior that draws a word's vector and its context vector towards each other and
        towards zero. With 0 there is none, as in gensim. It leaves alone the vectors that you stored.
    progress : bool
        Draw progress bars, on standard error or in a notebook, while the constructor counts and trains.

    Attributes
    ----------
    wv : SDKeyedVectors
        The word vectors.
    history : list of dict
        For each epoch trained so far: `loss` (None without `compute_loss`), and the `mean_length` and
        `longest_length` of the word vectors before any trimming.
    """

    _VECTORS_CLASS: ClassVar[type[SDKeyedVectors]] = SDKeyedVectors

    wv: SDKeyedVectors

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
        dim_penalty: float = 1.006,
        l2_penalty: float = 0.0,
        initial_size: int = 32,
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
        self._start_empty()

        # gensim's constructor would train too, but has no way to pass `progress` on.
        has_corpus = sentences is not None or corpus_file is not None
        super().__init__(
            None, None, self.initial_size, alpha, window, min_count, max_vocab_size, sample, seed, workers,
            min_alpha, sg, hs, negative, ns_exponent, cbow_mean, hashfxn, int(epochs), null_word,
            None if has_corpus else trim_rule, sorted_vocab, int(batch_words), compute_loss,
            () if has_corpus else callbacks, comment, max_final_vocab, shrink_windows,
        )  # fmt: skip
        self._set_ceiling(vector_size)
        self.lifecycle_events.clear()  # "created" comes last, as in gensim
        if has_corpus:
            self._check_corpus_sanity(sentences, corpus_file, passes=self.epochs + 1)
            self._build_vocab(sentences, corpus_file, trim_rule, progress)
            totals = self.corpus_count, self.corpus_total_words
            self.train(sentences, corpus_file, *totals, self.epochs, callbacks=callbacks, progress=progress)
        self.add_lifecycle_event("created", params=str(self))

    @classmethod
    def from_paper(
        cls, sentences: Sentences | None = None, corpus_file: FilePath | None = None, **overrides: Any
    ) -> SDWord2Vec:
        """A model with the settings of Nalisnick and Ravi's paper; any of them can be overridden.

        Rows grow one dimension at a time from 10, ungated and untrimmed, with sampled z.
        Training is one epoch with window 6 and 5 negatives, at a rate of 0.025 (`sg=1`) or 0.05 (CBOW).
        The paper leaves `dim_penalty` open. It is 1.05 or 1.01 here; a larger one gives shorter rows, and is faster.

        Parameters
        ----------
        sentences, corpus_file
            The corpus, as for the constructor.
        **overrides
            Any other arguments of the constructor.
        """
        settings: dict[str, Any] = {
            "alpha": 0.025 if overrides.get("sg") else 0.05,
            "window": 6,
            "negative": 5,
            "epochs": 1,
            "min_gain": 0,
            "dim_penalty": 1.05 if overrides.get("sg") else 1.01,
            "l2_penalty": 1e-4,
            "initial_size": 10,
            "dim_step": 1,
            "z_samples": 1,
            "alpha_exponent": 0,
            "regularization": 0,
        }
        return cls(sentences, corpus_file, **(settings | overrides))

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
        """Train, with gensim's arguments and one more.

        An error in the corpus or a worker, or Ctrl-C, stops all threads and is raised here; the model
        keeps what it has learned.

        Parameters
        ----------
        compute_loss : bool, optional
            As in gensim, but by default the model's own setting.
        progress : bool
            Draw a progress bar.

        Returns
        -------
        (int, int)
            The words trained after subsampling, and the words read.
        """
        return self._train(
            corpus_iterable, corpus_file, total_examples, total_words, epochs, start_alpha, end_alpha, word_count,
            queue_factor, report_delay, compute_loss, callbacks, progress,
        )  # fmt: skip

    def stop_training(self) -> None:
        """End the running `train` call early and normally. For a callback, or another thread."""
        self._request_stop()

    def recommend(self, baskets: Sentences, topn: int = 10) -> tuple[np.ndarray, np.ndarray]:
        """The keys that most likely belong with each of many baskets, sessions or contexts.

        Neighbours by cosine are substitutes. This scores a basket's vectors against the context vectors,
        which finds what comes along with it, and allows for how common each key is.

        Parameters
        ----------
        baskets : iterable of lists of keys
            Unknown keys are passed over, so a basket with no known one gets the most frequent keys.
        topn : int
            How many to find for each. A basket's own keys are left out.

        Returns
        -------
        indices, scores : numpy.ndarray of shape (n, topn)
            Places in `wv.index_to_key`, the likeliest first, and their log-probabilities up to a constant for
            each basket. If the keys run out, the rest are -1 and minus infinity.
        """
        check(topn=topn)
        return self._recommend(baskets, int(topn))

    def dim_distribution(self, word: Any, context: Any = None) -> DimDistribution:
        """How many dimensions a word uses: p(z|w), or p(z|w,c) in a context.

        Parameters
        ----------
        word : str or int
            A key of the vocabulary.
        context : key or list of keys, optional
            A word, or a sentence, whose unknown words and `word` itself are left out. Skip-gram gives each pair
            its own z, so a sentence's result is the mean over its words. CBOW has one z for a centre word and
            its window, and the context is that window.
        """
        dimensions, index = self._dimensions(), self.wv.get_index(word)
        if context is None:
            return dimensions.of_word(index)
        others = self._known_context(context, index)
        return dimensions.of_pairs(index, others) if self.sg else dimensions.of_window(index, others, self.cbow_mean)

    def expected_dims(self, word: Any = None) -> Any:
        """E[z] under p(z|w).

        Parameters
        ----------
        word : str or int, optional
            The word whose exact figure is wanted. By default the result is an array for every word, in index
            order. In a large vocabulary each word's leading contexts are then summed exactly and the others
            sampled, the same ones each time, which is good to a few percent.
        """
        return self._dimensions().expectations() if word is None else self.dim_distribution(word).expected

    def dim_modes(self, word: Any, topn: int = 5) -> list[DimMode]:
        """The peaks of p(z|w) within the stored length, in order.

        Parameters
        ----------
        word : str or int
            A key of the vocabulary.
        topn : int
            How many neighbours, and how many contexts, to give for each peak.
        """
        check(topn=topn)
        wv = self.wv
        return [
            DimMode(
                dims, probability, wv.most_similar([word], topn=topn, dims=dims), [wv.index_to_key[i] for i in rows]
            )
            for dims, probability, rows in self._dimensions().modes(wv.get_index(word), topn)
        ]

    def dim_table(self) -> dict[str, Any]:
        """Columns `word`, `count`, `length` and `expected_dims`, as `pandas.DataFrame` takes them."""
        expected = self.expected_dims()
        return {
            "word": list(self.wv.index_to_key),
            "count": self.wv.expandos["count"].copy(),
            "length": self.wv.lengths.copy(),
            "expected_dims": expected,
        }
