"""Finding phrases, by gensim's `Phrases` with its default settings."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases

from .._text.tokenization import Text, Tokenization, joiner

MOST_CANDIDATES = 10_000_000  # at about 100 bytes each; past it the rarest are dropped
DELIMITER = "\0"  # its own would be mistaken for that inside a phrase of the first pass


def phrases_in(texts: Iterable[Text], tokenization: Tokenization) -> frozenset[str]:
    """The texts are read twice: for pairs of words, and for pairs of those and words."""
    split, phrases = tokenization.splitter(breaks=True), set[str]()
    for _ in range(2):
        join = joiner(phrases)
        runs = (join(list(run)) for text in texts for are_words, run in groupby(split(text), _is_word) if are_words)
        model = Phrases(
            runs, max_vocab_size=MOST_CANDIDATES, delimiter=DELIMITER, connector_words=ENGLISH_CONNECTOR_WORDS
        )
        phrases.update(phrase.replace(DELIMITER, "_") for phrase in model.export_phrases())
    return frozenset(phrases)


def _is_word(token: Any) -> bool:
    return isinstance(token, str) and token[:1].isalnum() and "_" not in token
