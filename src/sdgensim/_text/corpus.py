"""The checks on what a user gives as a corpus."""

import os
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping, Sized
from itertools import filterfalse
from numbers import Real
from typing import Any

import numpy as np

from .._base.types import is_missing
from .files import decoded

CHECKED_TOKENS = 10_000


class KeyTypeError(KeyError, TypeError):
    """An id is a number where the keys are text, or the reverse."""

    def __init__(self, given: Any, key: Any) -> None:
        kind = "str" if isinstance(key, str) else "int"
        super().__init__(f"{given!r} is no key, since these keys are of type {kind}; write {key!r}, or use {kind}()")

    __str__ = TypeError.__str__  # a KeyError would put it in quotes

    def __reduce__(self) -> tuple[Any, ...]:
        return TypeError, self.args


def check_key_types(keys: Iterable[Any], numbers: Container[Any]) -> None:
    """Refuse a number where the key is text, or the reverse, which would otherwise be skipped as unknown."""
    for key in filterfalse(numbers.__contains__, keys):
        if isinstance(key, str):
            other: Any = int(key) if key.isdecimal() and len(key) < 40 else key
        else:
            other = str(int(key)) if isinstance(key, Real) and key % 1 == 0 else key  # type: ignore[call-overload]
        if other in numbers:
            raise KeyTypeError(key, other)


def with_checked_keys(sentences: Iterable[Any], numbers: Container[Any]) -> Iterator[list[Any]]:
    """Yield the sentences, and check the types of their keys. Only the first tokens are checked, to save time."""
    n_checked = 0
    for sentence in checked_sentences(sentences):
        if n_checked < CHECKED_TOKENS:
            check_key_types(sentence, numbers)
            n_checked += len(sentence)
        yield sentence


def check_corpus(iterable: Any, path: Any, passes: int) -> None:
    if (iterable is None) == (path is None):
        raise TypeError("give the corpus either as an iterable of sentences or as `corpus_file`, and not as both")
    if path is not None:
        if not isinstance(path, str | os.PathLike) or not os.path.isfile(path):
            raise TypeError(f"`corpus_file` must be the path of a file, and there is none at {path!r}")
    elif isinstance(iterable, str | bytes | os.PathLike):
        raise TypeError("the corpus must be an iterable of token lists; to train on a file, pass `corpus_file=`")
    elif not isinstance(iterable, Iterable):
        raise TypeError(f"the corpus must be an iterable of token lists, not {type(iterable).__name__}")
    # Some corpora are their own iterator but rewind in __iter__; only a pass can tell, so those are let through.
    elif passes > 1 and isinstance(iterable, Iterator) and not hasattr(type(iterable).__iter__, "__code__"):
        raise TypeError(
            f"the corpus is read more than once, but a {type(iterable).__name__} is an iterator that can be read only "
            "once. Pass list(corpus), or an object whose __iter__ starts afresh, such as gensim's LineSentence"
        )


def empty_corpus_error(name: str = "the corpus") -> RuntimeError:
    return RuntimeError(
        f"{name} is empty: it gave no tokens. Pass at least one sentence with words in it, and if it is an "
        "iterator that has been read before, pass a list instead"
    )


def lone_words_error(n_alone: int, n_known: int) -> ValueError:
    return ValueError(
        f"there is nothing to learn from: a word is learned from its neighbours, and {n_alone:,} of the {n_known:,} "
        "known tokens are alone in their sentences. Most likely the sentences were not split into tokens, as with "
        "[[line]], commas between items or text without spaces, or the corpus has one token a line. Give each "
        "sentence or basket as a list of all its tokens; if they are so already, lower `min_count`. For a table with "
        "one item a row, `sdgensim train --group-by COLUMN` makes the baskets"
    )


def checked_sentences(sentences: Iterable[Any]) -> Iterator[list[Any]]:
    for number, sentence in enumerate(sentences):
        if type(sentence) is list:
            yield sentence
        elif isinstance(sentence, str | bytes) or not isinstance(sentence, Sized):
            raise TypeError(
                f"each sentence must be a list of tokens, but sentence {number} is a {type(sentence).__name__}: "
                f"{sentence!r:.60}. Split text first, for example with `line.split()`"
            )
        else:
            # tolist() gives Python's own str and int, which make better keys than NumPy's.
            yield sentence.tolist() if isinstance(sentence, np.ndarray) else list(sentence)  # type: ignore[call-overload]


def as_keys(tokens: list[Any]) -> list[Any]:
    """The tokens without any padding. pandas pads rows with NaN or None, and makes floats of integers to do so."""
    if {str, int}.issuperset(map(type, tokens)):
        return tokens
    return [
        int(token) if isinstance(token, float | np.floating) and token.is_integer() else token
        for token in tokens
        if not (isinstance(token, Hashable) and is_missing(token))
    ]


def check_not_string(*lists: Any) -> None:
    """Refuse a string where a list of keys belongs, since it would be taken letter by letter."""
    if strings := [each for each in lists if isinstance(each, str | bytes)]:
        raise TypeError(
            f"a list of tokens is needed, not a string: {strings[0]!r:.60}. Split text first, with `text.split()` "
            "or sdgensim.tokenize(text), and put a single key into a list"
        )


def checked_texts(texts: Any) -> Iterator[str | list[Any]]:
    """Strings and token lists, from a list, a generator, a column, or a table of one column."""
    if isinstance(texts, str | bytes | os.PathLike | Mapping) or not isinstance(texts, Iterable | Sized):
        raise TypeError(f"the texts must be a list of texts, not a {type(texts).__name__}; for one text, pass [text]")
    if hasattr(texts, "columns") or (isinstance(texts, np.ndarray) and texts.ndim == 2 and texts.shape[1] == 1):
        if (n_columns := np.shape(texts)[1]) != 1:  # type: ignore[call-overload]
            raise TypeError(f"the texts are a table of {n_columns} columns; pass one, such as table['text']")
        texts = np.asarray(texts)[:, 0]
    return (_checked_text(text, number) for number, text in enumerate(texts))


def _checked_text(text: Any, number: int) -> str | list[Any]:
    if isinstance(text, str):
        return text
    if isinstance(text, bytes):
        return decoded(text, f"text {number}")
    if hasattr(text, "words") and hasattr(text, "tags"):  # gensim's TaggedDocument
        return _checked_text(text.words, number)
    if hasattr(text, "as_py"):  # a cell of PyArrow
        return _checked_text(text.as_py(), number)
    if isinstance(text, Sized) and not isinstance(text, Mapping):
        return as_keys(text.tolist() if isinstance(text, np.ndarray) else list(text))  # type: ignore[call-overload]
    if is_missing(text):
        raise ValueError(f"text {number} is missing ({text}); drop it, or fill it with '' to get a vector of zeros")
    raise TypeError(f"text {number} is a {type(text).__name__}, not a string or a list of tokens: {text!r:.60}")
