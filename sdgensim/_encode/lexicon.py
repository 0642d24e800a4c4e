"""Finding the keys of any vocabulary in running text, whatever their case, and whether or not they are phrases."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any

from .._base.limits import MAX_PHRASE_WORDS
from .._text.raw import INNER_MARKS, WORD, normalised, tidied

_BETWEEN_WORDS = re.compile("[_ ]")  # of a phrase
_TAGS = re.compile(r"^(/\w+)+/|^[A-Z]+/|^[a-z]{2,3}:|[_/][A-Z][A-Z.]*$|[|#]\w+$|-[nvjar]$")
_INSIDE_WORD = re.compile(f"[_{INNER_MARKS}]")


def tagged_keys(keys: Iterable[Any]) -> dict[str, list[str]]:
    """By their bare word, those with a part of speech after it or a namespace before it, such as /c/en/cat."""
    found: dict[str, list[str]] = {}
    for key in keys:
        if isinstance(key, str) and not key.isalnum() and (bare := _TAGS.sub("", key)) != key:
            found.setdefault(normalised(bare), []).append(key)
    return found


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
        self.phrase_sizes: dict[str, set[int]] = {}  # by the first word, the numbers of words that phrases have
        for key in key_to_index:
            if not isinstance(key, str) or (key.isascii() and key.isalpha() and key.islower()):
                continue
            if (spelling := normalised(key).replace(" ", "_")) != key:
                self.respelt.setdefault(spelling, key)
            if 1 < len(words := _BETWEEN_WORDS.split(spelling)) <= MAX_PHRASE_WORDS and all(words):
                self.phrase_sizes.setdefault(words[0], set()).add(len(words))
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
        cut, sizes = Memo(self.words_in).__getitem__, Memo(self._sizes_from).__getitem__

        def tokenize(text: str) -> list[str]:
            words = list(chain.from_iterable(map(cut, text.split())))
            return list(self._joined(words, sizes, text.islower()))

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

    def hint_for(self, text: str | list[Any]) -> str:
        """For a text with no known word, the end of a message that shows a key which was probably meant."""
        words = WORD.findall(normalised(text[:1000] if isinstance(text, str) else " ".join(map(str, text[:100]))))
        meant = next((self._tagged[word][0] for word in words if word in self._tagged), None)
        return f". The keys are spelt like {meant!r}, so the words must be too" if meant else ""

    @cached_property
    def _tagged(self) -> dict[str, list[str]]:
        return tagged_keys(self.keys)

    def _sizes_from(self, word: str) -> list[int]:
        return sorted(self.phrase_sizes.get(normalised(word), ()), reverse=True)

    def _joined(self, words: list[str], sizes: Callable[[str], list[int]], has_no_capitals: bool) -> Iterator[str]:
        """With the longest phrase taken at each place."""
        at = 0
        while at < len(words):
            token, size = words[at], 1
            for tried in sizes(token):
                key = self.find(phrase := "_".join(words[at : at + tried]))
                # Where a text has capitals, "the who" is not "The_Who".
                if (
                    key is not None
                    and at + tried <= len(words)
                    and (has_no_capitals or key.islower() or key.replace(" ", "_") == phrase)
                ):
                    token, size = key, tried
                    break
            yield token
            at += size
