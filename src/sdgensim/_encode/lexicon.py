"""Finding the keys of any vocabulary in running text, whatever their case, and whether or not they are phrases."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from .._base.limits import MAX_PHRASE_WORDS
from .._base.memo import Memo
from .._text.normalisation import normalised, without_accents
from .._text.phrases import PhraseTrie
from .._text.terms import INNER_MARKS, WORD
from .._text.tokenization import Tokenization

_BETWEEN_WORDS = re.compile("[_ ]")  # of a phrase
_TAGS = re.compile(r"^(/\w+)+/|^[A-Z]+/|^[a-z]{2,3}:|[_/][A-Z][A-Z.]*$|[|#]\w+$|-[nvjar]$")
_INSIDE_WORD = re.compile(f"[_{INNER_MARKS}]")
FIRST_UNSPACED = "\u0e00"  # no script before Thai is written without spaces
LEAST_PHRASE = 0.25  # times the count of its rarest word; a rarer key was a stray, and most uses were not joined


def tagged_keys(keys: Iterable[Any]) -> dict[str, list[str]]:
    """The keys that have a part of speech or a namespace, such as /c/en/cat, under their bare word."""
    found: dict[str, list[str]] = {}
    for key in keys:
        if isinstance(key, str) and not key.isalnum() and (bare := _TAGS.sub("", key)) != key:
            found.setdefault(normalised(bare), []).append(key)
    return found


def hint_for(text: str | list[Any], tagged: dict[str, list[str]]) -> str:
    """For a text with no known word, the end of a message that shows a key which was probably meant."""
    words = WORD.findall(normalised(text[:1000] if isinstance(text, str) else " ".join(map(str, text[:100]))))
    meant = next((tagged[word][0] for word in words if word in tagged), None)
    return f". The keys are spelt like {meant!r}, so the words must be too" if meant else ""


class Lexicon:
    """Finds a text's keys. Of several keys that differ only in case, an exact match counts, or else the first."""

    def __init__(self, key_to_index: dict[Any, int], shares: np.ndarray, tokenization: Tokenization) -> None:
        self.keys, self.tokenization, self._shares, self.rules = key_to_index, tokenization, shares, tokenization.rules
        self.respelt: dict[str, str] = {}  # the keys that differ from their normal spelling, under that
        candidates = {}
        for key in key_to_index:
            if not isinstance(key, str) or (key.isascii() and key.isalpha() and key.islower()):
                continue
            if (spelling := self.rules.normalised(key).replace(" ", "_")) != key:
                self.respelt.setdefault(spelling, key)
            if 1 < len(words := spelling.split("_")) <= MAX_PHRASE_WORDS and all(words):
                candidates[key] = words
        # The keys that stand for neighbouring words.
        self.phrases = {key for key, words in candidates.items() if self._is_phrase(key, words)}
        self.has_capitals = any(key != key.lower() for key in self.respelt.values())

    def find(self, token: Any) -> Any:
        """The key that a token stands for, or None."""
        if token in self.keys:
            return token
        if not isinstance(token, str):
            return None
        if (spelling := self.rules.tidied(token)) not in self.keys:
            spelling = self.rules.normalised(token)
        if spelling in self.keys:
            return spelling
        return key if (key := self.respelt.get(spelling)) in self.keys else None

    def but_for_accents(self, word: str) -> list[str]:
        """The keys that differ from a word only in accents. Up to version 2 of the rules, none counts."""
        if self.tokenization.version < 3:
            return []
        plain = without_accents(normalised(word))
        return [*filter(None, [self.find(plain)]), *self._accented.get(plain, ())]

    def parts_of(self, key: Any) -> list[str]:
        """The words through which a phrase counts too. Up to version 2 of the rules, it has none."""
        has_parts = key in self.phrases and self.tokenization.version >= 3 and _BETWEEN_WORDS.search(key)
        return _BETWEEN_WORDS.split(key) if has_parts else []

    @cached_property
    def whole_keys(self) -> dict[Any, int]:
        """The rows of the keys that count for themselves alone."""
        return {key: row for key, row in self.keys.items() if not self.parts_of(key)} if self.phrases else self.keys

    def splitter(self) -> Callable[[str], list[str]]:
        """A function from a text to its words and phrases, or else to its pieces.

        It remembers, so keep it for one batch.
        """
        if self.tokenization.raw:
            return self.joiner
        if not self.phrases:
            return str.split  # most of what stands between two spaces is a key as it is
        words_in, spelling_of = Memo(self.words_in).__getitem__, Memo(self.rules.normalised).__getitem__

        def split(text: str) -> list[str]:
            words = list(chain.from_iterable(map(words_in, text.split())))
            return self._trie.joined(words, list(map(spelling_of, words)), partial(self._phrase_of, text.islower()))

        return split

    @cached_property
    def joiner(self) -> Callable[[Any], list[Any]]:
        """The tokenizer, with those of its phrases that are keys."""
        return self.tokenization._replace(phrases=self.tokenization.phrases & self.phrases).tokenizer()

    def words_in(self, piece: str) -> list[str]:
        """The words that stand between two spaces, with each `BREAK`.

        The whole piece may be a key itself, such as "e-mail".
        """
        is_first_version = self.tokenization.version == 1
        if (piece.isalpha() and (is_first_version or max(piece) < FIRST_UNSPACED)) or self.find(piece) is not None:
            return [piece]
        if not is_first_version:
            return self.rules.terms_in(piece)
        words = []
        for word in WORD.findall(self.rules.tidied(piece)):
            parts = [word] if word.isalnum() or self.find(word) is not None else filter(None, _INSIDE_WORD.split(word))
            words += [part for part in parts if not part.isdecimal() or part in self.keys]
        return words

    def stand_ins(self, word: str) -> list[str]:
        """What stands in for a word that is no key.

        That is the words of "man's", or the term "il-99" itself and its known words.
        """
        if word.isalnum() or self.tokenization.version == 1:
            return [word]
        if all(map(str.isalnum, parts := list(filter(None, _INSIDE_WORD.split(word))))):
            return parts
        return [
            word,
            *(part for part in WORD.findall(word) if part != word and not part.isdecimal() and self.find(part)),
        ]

    @cached_property
    def tagged(self) -> dict[str, list[str]]:
        return tagged_keys(self.keys)

    def _is_phrase(self, key: str, words: list[str]) -> bool:
        if self.tokenization.raw or self.tokenization.phrases:
            return key in self.tokenization.phrases
        shares = [0 if (found := self.find(word)) is None else self._shares[self.keys[found]] for word in words]
        return self.tokenization.version == 1 or self._shares[self.keys[key]] >= LEAST_PHRASE * min(shares)

    @cached_property
    def _accented(self) -> dict[str, list[str]]:
        """The keys that have accents, under their spelling without."""
        found: dict[str, list[str]] = {}
        for key in (key for key in self.keys if isinstance(key, str) and not key.isascii()):
            if (plain := without_accents(spelling := normalised(key))) != spelling and self.find(spelling) == key:
                found.setdefault(plain, []).append(key)
        return found

    @cached_property
    def _trie(self) -> PhraseTrie:
        return PhraseTrie(self.rules.normalised(key).replace(" ", "_") for key in self.phrases)

    def _phrase_of(self, has_no_capitals: bool, words: list[str]) -> str | None:
        """The key that some words stand for, or None. Where a text has capitals, "the who" is not "The_Who"."""
        if (key := self.find(phrase := "_".join(words))) not in self.phrases:
            return None
        return key if has_no_capitals or key.islower() or key.replace(" ", "_") == phrase else None
