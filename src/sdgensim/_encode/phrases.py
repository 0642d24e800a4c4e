"""Finding phrases, by the score of Mikolov et al. (2013): (pair's count - discount) x tokens / its words' counts.

The counts are exact for a corpus of any size, since the candidates wait in a temporary file and are counted in parts.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count, groupby
from typing import Any

import numpy as np
from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS

from .._base.spool import Spool
from .._text.phrases import PhraseTrie
from .._text.terms import BREAK
from .._text.tokenization import Text, Tokenization
from .._text.tokenized import batches

DISCOUNT, LEAST_SCORE = 5, 25  # on a million tokens, these give about the phrases of gensim's defaults
MOST_CANDIDATES = 10_000_000  # that are counted at once, at about 40 bytes each
BATCH_TOKENS = 1 << 18

# A connector, such as "of", stands only inside a phrase. The capital letter of "vitamin A" stands only at its end, and
# is counted apart from the article, which is too common to reach the score.
CONNECTORS, LETTER_A = sorted(ENGLISH_CONNECTOR_WORDS), "A"
MOST_CONNECTORS = 3  # in a row
RESERVED = [BREAK, *CONNECTORS, LETTER_A]  # the tokens with the first numbers
BASE = len(CONNECTORS) + 1  # of the number whose digits are a candidate's connectors


def phrases_in(texts: Iterable[Text], tokenization: Tokenization) -> frozenset[str]:
    """Find the phrases of some texts.

    The texts are read twice: first for pairs of words, and then for pairs of those pairs and words.
    """
    rules, phrases = tokenization.rules, set[str]()
    split = tokenization.splitter(
        lambda piece: [term if term == LETTER_A else rules.normalised(term) for term in rules.terms_in(piece)]
    )
    for _ in range(2):
        phrases.update(_pairs_that_score(_runs(map(split, texts), PhraseTrie(phrases).joined)))
    return frozenset(map(str.lower, phrases) if tokenization.raw else phrases)


def _runs(texts: Iterable[list[Any]], join: Callable[[list[str]], list[str]]) -> Iterator[list[str]]:
    """The stretches of words between punctuation. An "A" that starts one is the article, and is left out."""
    for text in texts:
        for run in (list(run) for are_words, run in groupby(text, _is_word) if are_words):
            yield join(run[1:] if run[0] == LETTER_A else run)


def _is_word(token: Any) -> bool:
    return isinstance(token, str) and token[:1].isalnum() and "_" not in token


def _pairs_that_score(runs: Iterable[list[str]]) -> Iterator[str]:
    text, words, counts = _numbered(runs)
    n_tokens, candidates = counts[1:].sum(), Spool()
    n_parts = int(n_tokens // MOST_CANDIDATES + 1)
    # Only the words that are commoner than the discount get a place in a candidate's code.
    common = np.flatnonzero(counts > DISCOUNT)
    places, shape = np.cumsum(counts > DISCOUNT) - 1, (len(common), BASE**MOST_CONNECTORS, len(common))
    for numbers in text.read() if len(common) else ():
        first, between, last = _candidates(numbers)
        hopeful = _scores(np.minimum(counts[first], counts[last]), counts[first], counts[last], n_tokens) > LEAST_SCORE
        codes = np.ravel_multi_index((places[first[hopeful]], between[hopeful], places[last[hopeful]]), shape)
        codes, repeats = np.unique(codes, return_counts=True)
        parts = (codes // np.prod(shape[1:]) + codes % shape[2]) % n_parts
        order = np.argsort(parts)
        for part, own in enumerate(np.split(order, np.searchsorted(parts[order], range(1, n_parts)))):
            candidates.add(np.stack([codes[own], repeats[own]]), part)
    for part in range(n_parts) if len(common) else ():
        codes, repeats = np.hstack(list(candidates.read(part)))
        codes, inverse = np.unique(codes, return_inverse=True)
        first, between, last = np.unravel_index(codes, shape)
        first, last = common[first], common[last]
        found = _scores(np.bincount(inverse, repeats), counts[first], counts[last], n_tokens) > LEAST_SCORE
        for start, code, end in zip(first[found], between[found], last[found], strict=True):
            inner = (int(digit, BASE) for digit in np.base_repr(code, BASE).lstrip("0"))
            yield "_".join(words[number] for number in (start, *inner, end))


def _numbered(runs: Iterable[list[str]]) -> tuple[Spool, list[str], np.ndarray]:
    """The text as numbers with 0 after each run, the word for each number, and its count."""
    text, numbers = Spool(), defaultdict(count(len(RESERVED)).__next__, zip(RESERVED, count()))
    counts = np.zeros(0, np.int64)
    for batch in batches(runs, len, BATCH_TOKENS):
        array = np.array([numbers[word] for run in batch for word in (*run, BREAK)], np.int32)
        counts = np.pad(counts, (0, len(numbers) - len(counts))) + np.bincount(array, minlength=len(numbers))
        text.add(array)
    return text, list(numbers), counts


def _candidates(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each word, the code of the connectors after it, and the word after those."""
    places = np.flatnonzero((numbers == 0) | (numbers >= BASE))
    starts, ends = places[:-1], places[1:]
    fits = (numbers[starts] >= len(RESERVED)) & (numbers[ends] > 0) & (ends - starts <= MOST_CONNECTORS + 1)
    starts, ends, between = starts[fits], ends[fits], np.zeros(fits.sum(), np.int64)
    for step in range(1, MOST_CONNECTORS + 1):
        inner = starts + step < ends
        between[inner] = between[inner] * BASE + numbers[starts[inner] + step]
    return numbers[starts], between, numbers[ends]


def _scores(together: np.ndarray, first: np.ndarray, last: np.ndarray, n_tokens: int) -> np.ndarray:
    return (together - DISCOUNT) / first * (n_tokens / last)
