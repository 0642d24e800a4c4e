"""Finding the keys of any vocabulary in running text, whatever their case, and whether or not they are phrases."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from .._text.raw import INNER_MARKS, WORD, normalised, tidied

_BETWEEN_WORDS = re.compile("[_ ]")  # of a phrase
_INSIDE_WORD = re.compile(f"[_{INNER_MARKS}]")


class Memo(dict[Any, Any]):
    """A function's results. `map(memo.__getitem__, ...)` finds the known ones without running any Python."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __missing__(self, argument: Any) -> Any:
        result = self[argument] = self.function(argument)
        return result


class Lexicon:
    """Of several keys that differ only in case, an exact match counts, or else the first."""

    def __init__(self, key_to_index: dict[Any, int]) -> None:
        self.keys = key_to_index
        self.respelt: dict[str, str] = {}  # the keys that differ from their normal spelling, under that
        self.phrase_sizes: dict[str, int] = {}  # by the first word, the most words that a phrase has
        for key in key_to_index:
            if not isinstance(key, str) or (key.isascii() and key.isalpha() and key.islower()):
                continue
            if (spelling := normalised(key).replace(" ", "_")) != key:
                self.respelt.setdefault(spelling, key)
            if len(words := _BETWEEN_WORDS.split(spelling)) > 1 and all(words):
                self.phrase_sizes[words[0]] = max(self.phrase_sizes.get(words[0], 0), len(words))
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

    def tokenizer(self) -> Callable[[str], list[str]]:
        """A function from a text to its words and phrases. It remembers what it has seen, so keep it for one batch."""
        cut, longest = Memo(self.words_in).__getitem__, Memo(self._longest_phrase).__getitem__

        def tokenize(text: str) -> list[str]:
            words = list(chain.from_iterable(map(cut, text.split())))
            return list(self._joined(words, longest, text.islower()))

        return tokenize

    def words_in(self, piece: str) -> list[str]:
        """Of what stands between two spaces. That may be a key itself, such as "c++"."""
        if piece.isalpha() or self.find(piece) is not None:
            return [piece]
        if piece[:-1].isalpha() and piece[-1] in ",.;:!?" and piece.isascii():  # the commonest case, without a regex
            return [piece[:-1]]
        words = []
        for word in WORD.findall(tidied(piece)):
            parts = [word] if word.isalnum() or self.find(word) is not None else filter(None, _INSIDE_WORD.split(word))
            words += [part for part in parts if not part.isdecimal() or part in self.keys]
        return words

    def _longest_phrase(self, word: str) -> int:
        return self.phrase_sizes.get(normalised(word), 0)

    def _joined(self, words: list[str], longest: Callable[[str], int], has_no_capitals: bool) -> Iterator[str]:
        """With the longest phrase taken at each place."""
        at = 0
        while at < len(words):
            token, size = words[at], 1
            for tried in range(min(longest(token), len(words) - at), 1, -1):
                key = self.find(phrase := "_".join(words[at : at + tried]))
                # Where a text has capitals, "the who" is not "The_Who".
                if key is not None and (has_no_capitals or key.islower() or key.replace(" ", "_") == phrase):
                    token, size = key, tried
                    break
            yield token
            at += size
