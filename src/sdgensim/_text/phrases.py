"""Joining neighbouring words into the phrases of a vocabulary."""

from collections.abc import Callable, Iterable
from typing import Any

from .terms import BREAK


class PhraseTrie:
    """A trie of phrases, for finding them in a list of words.

    A node has its children under their words, and under `Ellipsis` the phrase that ends there.
    """

    def __init__(self, phrases: Iterable[str]) -> None:
        self._root: dict[Any, Any] = {}
        for phrase in phrases:
            node = self._root
            for word in phrase.split("_"):
                node = node.setdefault(word, {})
            node[...] = phrase

    def joined(
        self, words: list[Any], spellings: list[Any] | None = None, key_of: Callable[[list[Any]], Any] | None = None
    ) -> list[Any]:
        """The words with the longest phrase taken at each place, and with no `BREAK`.

        If the words may be in another case than the phrases, their `spellings` are looked up. `key_of` then gives
        the token for some words that match, or None to leave them apart.
        """
        spellings, root, tokens, taken = spellings or words, self._root, [], 0
        for start, token in enumerate(words):
            if start < taken or token == BREAK:
                continue
            node, end = root.get(spellings[start]), start + 1
            while node and end < len(words) and (node := node.get(spellings[end])):
                end += 1
                if ... in node and (key := key_of(words[start:end]) if key_of else node[...]):
                    token, taken = key, end
            tokens.append(token)
        return tokens
