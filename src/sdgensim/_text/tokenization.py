"""How a model's text was tokenized, as data that is saved with it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, NamedTuple

from .._base.memo import Memo
from . import earlier_rules as earlier
from . import normalisation, raw
from .phrases import PhraseTrie

Text = str | list[Any]
VERSION = 3
MOST_PIECES = 500_000  # that a tokenizer remembers; a look-up is ten times as fast as the regular expression
_PLAIN_THEN_OTHER = re.compile(r"((?:[a-z\s]*\s)?)(\S*)")  # most pieces between two spaces are tokens already


class Rules(NamedTuple):
    """One version of the rules for running text. The last two take a piece, which is what stands between two spaces."""

    tidied: Callable[[str], str]
    normalised: Callable[[str], str]
    terms_in: Callable[[str], list[str]]
    lower_terms_in: Callable[[str], list[str]]


RULES = {
    1: Rules(earlier.tidied, earlier.normalised, earlier.terms_in, earlier.words_in),
    2: Rules(earlier.tidied, earlier.normalised, earlier.terms_in, lambda piece: earlier.terms_in(piece.lower())),
    3: Rules(normalisation.tidied, normalisation.normalised, raw.terms_in, raw.lower_terms_in),
}


class Tokenization(NamedTuple):
    raw: bool | None = None  # running text, or tokens between white space; None if the user's own code split it
    version: int = VERSION  # of the rules for running text, and for finding keys in it
    phrases: frozenset[str] = frozenset()  # their words are joined by underscores

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Tokenization:
        raw, version, phrases = record["raw"], record["version"], frozenset(record.get("phrases", ()))
        if raw not in (None, False, True) or version not in tuple(RULES) or not set(map(type, phrases)) <= {str}:
            raise ValueError("the saved tokenization is damaged, or from a newer sdgensim")
        return cls(raw, version, phrases)

    @property
    def rules(self) -> Rules:
        return RULES[self.version]

    def record(self, keys: Iterable[Any]) -> dict[str, Any]:
        """Describe the tokenizer for a file. A phrase that is no key is left out, since it would only reveal text."""
        phrases = sorted(self.phrases.intersection(keys)) if self.phrases else []
        return {"raw": self.raw, "version": self.version, "phrases": phrases}

    def tokenizer(self) -> Callable[[Text], list[Any]]:
        """A function from a text to its tokens. A list of tokens only has its phrases joined."""
        terms_in, trie = self.rules.lower_terms_in, PhraseTrie(self.phrases)
        split = self.splitter(terms_in if self.phrases else lambda piece: list(filter(None, terms_in(piece))))
        return (lambda text: trie.joined(split(text))) if self.phrases else split

    def splitter(self, terms_in: Callable[[str], list[str]]) -> Callable[[Text], list[Any]]:
        """A function from a text to its words. If it is running text, `terms_in` finds those of each piece."""
        if not self.raw:
            return lambda text: text.split() if isinstance(text, str) else text
        words = Memo(terms_in, MOST_PIECES).__getitem__
        return lambda text: list(chain.from_iterable(map(words, text.split()))) if isinstance(text, str) else text

    def rewriter(self) -> Callable[[str], str]:
        """A function from running text to its words between spaces, on the same lines. It makes no list of them."""
        terms_in = self.rules.lower_terms_in
        spaced = Memo(lambda piece: " ".join(terms_in(piece)), MOST_PIECES).__getitem__

        def rewrite(text: str) -> str:
            parts = _PLAIN_THEN_OTHER.split(text)
            parts[2::3] = map(spaced, parts[2::3])
            return "".join(parts)

        return rewrite
