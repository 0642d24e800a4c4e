"""Dense vectors for texts, as a scikit-learn transformer."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

try:
    from sklearn import get_config
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.exceptions import NotFittedError
    from sklearn.utils import check_random_state
except ImportError as error:
    raise ImportError("SDTextVectorizer needs scikit-learn: install it, or sdgensim's `sklearn` extra") from error

from ._base.settings import check
from ._encode.phrases import phrases_in
from ._encode.pooling import idf_of
from ._encode.presets import SPELLING_SIZE, VECTOR_SIZE, document_settings
from ._formats import records
from ._text.corpus import checked_texts
from ._text.tokenization import Tokenization
from .keyedvectors import SDKeyedVectors, as_our_vectors
from .word2vec import SDWord2Vec

__all__ = ["SDTextVectorizer"]


class SDTextVectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turn texts into dense vectors with a norm of 1. Use it where you would use `TfidfVectorizer`.

    `fit` trains word vectors on the texts, and `transform` is their `encode`.

    Parameters
    ----------
    vectors : KeyedVectors or Word2Vec, optional
        Word vectors to use in place of training, ours or gensim's. Only `tokenizer` and `spelling_size` then matter.
    tokenizer : callable, optional
        A function from a string to its tokens, by default `sdgensim.tokenize`. Texts may also be lists of tokens.
    phrases : bool
        Find phrases such as "new york", and give each a vector of its own.
    vector_size, spelling_size : int
        The number of features from the word vectors, and the number from the tokens' spelling, which come after them.
    window : int, optional
        The words on each side that count as context; 20 by default.
    min_count : int, optional
        Leave out words that occur fewer times. By default the 200,000 most frequent stay.
    epochs : int, optional
        The number of passes over the texts. By default it follows their size, as in `SDWord2Vec`.
    workers : int
        The number of training threads. `random_state` repeats a fit exactly only with 1.
    random_state : int, RandomState or None
        The seed for training.

    Attributes
    ----------
    vectors_ : SDKeyedVectors
        The word vectors.

    Examples
    --------
    >>> SDTextVectorizer().fit_transform(["The fire spread north.", "Police closed the road."]).shape
    (2, 768)
    """

    def __init__(
        self,
        vectors: Any = None,
        *,
        tokenizer: Callable[[str], Iterable[Any]] | None = None,
        phrases: bool = False,
        vector_size: int = VECTOR_SIZE,
        spelling_size: int = SPELLING_SIZE,
        window: int | None = None,
        min_count: int | None = None,
        epochs: int | None = None,
        workers: int = 1,
        random_state: Any = 0,
    ) -> None:
        self.vectors = vectors
        self.tokenizer = tokenizer
        self.phrases = phrases
        self.vector_size = vector_size
        self.spelling_size = spelling_size
        self.window = window
        self.min_count = min_count
        self.epochs = epochs
        self.workers = workers
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> SDTextVectorizer:
        """Learn the word vectors from strings, or from lists of tokens."""
        check(spelling_size=self.spelling_size)
        texts = checked_texts(X)
        self.vectors_ = self._trained_on(texts) if self.vectors is None else as_our_vectors(self.vectors, "vectors")
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The texts' vectors, as from `SDKeyedVectors.encode`."""
        if not hasattr(self, "vectors_"):
            raise NotFittedError("this SDTextVectorizer is not fitted yet; call fit() first")
        return self._indexed_as(X, self._encode(checked_texts(X)))

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Learn the word vectors and return the texts' vectors. The texts may come from a generator."""
        texts = list(checked_texts(X))
        self.fit(texts)
        return self._indexed_as(X, self._encode(texts))  # scikit-learn would give the result of `transform` a new index

    def _encode(self, texts: Iterable[Any]) -> np.ndarray:
        return self.vectors_.encode(map(self._tokens, texts), spelling_size=self.spelling_size)

    def _indexed_as(self, X: Any, matrix: np.ndarray) -> Any:
        """Give the output the index of the input, if both are from pandas.

        For pandas output, scikit-learn 1.7 and earlier drop a Series' index, which mismatches a frame's rows.
        """
        output = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        if output == "pandas" and (pandas := sys.modules.get("pandas")) and isinstance(X, pandas.Series):
            return pandas.DataFrame(matrix, X.index)
        return matrix

    @property
    def _n_features_out(self) -> int:
        return self.vectors_.vector_size + self.spelling_size

    def _tokens(self, text: str | list[Any]) -> str | list[Any]:
        """A text's tokens by the user's tokenizer, or the text itself if there is none."""
        if self.tokenizer is None or not isinstance(text, str):
            return text
        if isinstance(tokens := self.tokenizer(text), str):
            raise TypeError("`tokenizer` must return a list of tokens, not a string")
        return [sys.intern(token) if type(token) is str else token for token in tokens]  # one copy of each word

    def _trained_on(self, given: Iterable[Any]) -> SDKeyedVectors:
        check(vector_size=self.vector_size)
        texts = [self._tokens(text[:]) for text in given]  # a generator may fill the same list again
        tokenization = Tokenization(raw=True)
        if self.phrases:
            tokenization = tokenization._replace(phrases=phrases_in(texts, tokenization))
        random, documents = check_random_state(self.random_state), list(map(tokenization.tokenizer(), texts))
        if not any(documents):
            raise ValueError("the texts have no words to learn from; punctuation needs a `tokenizer`")
        random.shuffle(documents)  # they often come sorted by label, and the last would then count most
        settings = document_settings(sum(map(len, documents)), self.vector_size or VECTOR_SIZE)
        settings |= {
            name: value for name in ("window", "min_count", "epochs") if (value := getattr(self, name)) is not None
        }
        vectors = SDWord2Vec(documents, **settings, workers=self.workers, seed=random.randint(2**31)).wv
        vectors.tokenization = tokenization._replace(raw=all(isinstance(text, str) for text in texts) or None)
        vectors.expandos["idf"] = idf_of(vectors.index_to_key, documents, tokenization.phrases)
        return vectors

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def __getstate__(self) -> records.Record:
        attributes = dict(super().__getstate__())
        random_state = records.plain_generator(attributes.pop("random_state"))
        return records.VECTORIZER.record(attributes, {}, random_state=random_state)

    def __setstate__(self, state: records.Record) -> None:
        record = records.VECTORIZER.upgraded(state)
        super().__setstate__(records.VECTORIZER.attributes(record))
        self.random_state = records.restored_generator(record["random_state"])
