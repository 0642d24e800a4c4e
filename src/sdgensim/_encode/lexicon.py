"""Finding the keys of any vocabulary in running text, whatever their case, and whether or not they are phrases."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from .._base.limits import MAX_PHRASE_WORDS
from .._text.raw import BREAK, INNER_MARKS, WORD, normalised, terms_in, tidied
from .._text.tokenization import Tokenization

_BETWEEN_WORDS = re.compile("[_ ]")  # of a phrase
_TAGS = re.compile(r"^(/\w+)+/|^[A-Z]+/|^[a-z]{2,3}:|[_/][A-Z][A-Z.]*$|[|#]\w+$|-[nvjar]$")
_INSIDE_WORD = re.compile(f"[_{INNER_MARKS}]")
FIRST_UNSPACED = "\u0e00"  # no script before Thai is written without spaces
LEAST_PHRASE = 0.25  # times the count of its rarest word; a rarer key was a stray, and most uses were not joined


def tagged_keys(keys: Iterable[Any]) -> dict[str, list[str]]:
    """By their bare word, those with a part of speech after it or a namespace before it, such as /c/en/cat."""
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


class Memo(dict[Any, Any]):
    """A function's results. `map(memo.__getitem__, ...)` finds the known ones without running any Python."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __missing__(self, argument: Any) -> Any:
        result = self[argument] = self.function(argument)
        return result


class Lexicon:
    """Of several keys that differ only in case, an exact match counts, or else the first."""

    def __init__(self, key_to_index: dict[Any, int], shares: np.ndarray, tokenization: Tokenization) -> None:
        self.keys, self.tokenization, self._shares = key_to_index, tokenization, shares
        self.respelt: dict[str, str] = {}  # the keys that differ from their normal spelling, under that
        self.phrases: set[str] = set()  # the keys that stand for neighbouring words
        self._phrase_sizes: dict[str, set[int]] = {}  # by the first word, the numbers of words that those have
        candidates = {}
        for key in key_to_index:
            if not isinstance(key, str) or (key.isascii() and key.isalpha() and key.islower()):
                continue
            if (spelling := normalised(key).replace(" ", "_")) != key:
                self.respelt.setdefault(spelling, key)
            if 1 < len(words := _BETWEEN_WORDS.split(spelling)) <= MAX_PHRASE_WORDS and all(words):
                candidates[key] = words
        for key, words in candidates.items():
            if self._is_phrase(key, words):
                self.phrases.add(key)
                self._phrase_sizes.setdefault(words[0], set()).add(len(words))
        self.has_capitals = any(key != key.lower() for key in self.respelt.values())

    def find(self, token: Any) -> Any:
        """The key that a token stands for, or None."""
        if token in self.keys:
            return token
        if not isinstance(token, str):
            return None
        if token.isascii():
            spelling = token.lower()
        elif (spelling := tidied(token)) not in self.keys:
            spelling = normalised(token)
        if spelling in self.keys:
            return spelling
        return key if (key := self.respelt.get(spelling)) in self.keys else None

    def splitter(self) -> Callable[[str], list[str]]:
        """From a text to its words and phrases, or else to its pieces. It remembers, so keep it for one batch."""
        if self.tokenization.raw:
            return self.joiner
        if not self.phrases:
            return str.split  # most of what stands between two spaces is a key as it is
        cut, sizes = Memo(self.words_in).__getitem__, Memo(self._sizes_from).__getitem__

        def split(text: str) -> list[str]:
            words = list(chain.from_iterable(map(cut, text.split())))
            return list(self._joined(words, sizes, text.islower()))

        return split

    @cached_property
    def joiner(self) -> Callable[[Any], list[Any]]:
        """The tokenizer, with those of its phrases that are keys."""
        return self.tokenization._replace(phrases=self.tokenization.phrases & self.phrases).tokenizer()

    def words_in(self, piece: str) -> list[str]:
        """Of what stands between two spaces, with each `BREAK`. That may be a key itself, such as "e-mail"."""
        is_first_version = self.tokenization.version == 1
        if (piece.isalpha() and (is_first_version or max(piece) < FIRST_UNSPACED)) or self.find(piece) is not None:
            return [piece]
        if not is_first_version:
            return terms_in(piece)
        words = []
        for word in WORD.findall(tidied(piece)):
            parts = [word] if word.isalnum() or self.find(word) is not None else filter(None, _INSIDE_WORD.split(word))
            words += [part for part in parts if not part.isdecimal() or part in self.keys]
        return words

    def stand_ins(self, word: str) -> list[str]:
        """For a word that is no key: the words of "man's", or the term "il-99" itself and its known words."""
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

    def _sizes_from(self, word: str) -> list[int]:
        return sorted(self._phrase_sizes.get(normalised(word), ()), reverse=True)

    def _joined(self, words: list[str], sizes: Callable[[str], list[int]], has_no_capitals: bool) -> Iterator[str]:
        """With the longest phrase taken at each place."""
        at = 0
        while at < len(words):
            token, size = words[at], 1
            for tried in sizes(token):
                key = self.find(phrase := "_".join(words[at : at + tried]))
                # Where a text has capitals, "the who" is not "The_Who".
                if (
                    key in self.phrases
                    and at + tried <= len(words)
                    and (has_no_capitals or key.islower() or key.replace(" ", "_") == phrase)
                ):
                    token, size = key, tried
                    break
            if token != BREAK:
                yield token
            at += size
