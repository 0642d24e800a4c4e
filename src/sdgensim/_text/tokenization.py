"""How a model's text was cut, as data that is saved with it."""

from __future__ import annotations

import pickle
import re
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import IO, Any, NamedTuple, cast

from .files import Block, Lines, TextFiles
from .raw import BREAK, terms_in, words_in

Text = str | list[Any]
VERSION = 2
MOST_PIECES, LONGEST_PIECE = 500_000, 40  # that a tokenizer remembers
SPOOLED_TOKENS, SPOOLED_BYTES = 1 << 16, 1 << 20  # at a time
_PLAIN_THEN_OTHER = re.compile(r"((?:[a-z\s]*\s)?)(\S*)")  # most pieces between two spaces are tokens already


class Tokenization(NamedTuple):
    raw: bool | None = None  # running text, or tokens between white space; None if the user's own code cut it
    version: int = VERSION  # of the rules for running text
    phrases: frozenset[str] = frozenset()  # their words are joined by underscores

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Tokenization:
        raw, version, phrases = record["raw"], record["version"], frozenset(record.get("phrases", ()))
        if raw not in (None, False, True) or version not in (1, VERSION) or not set(map(type, phrases)) <= {str}:
            raise ValueError("the saved tokenization is damaged, or from a newer sdgensim")
        return cls(raw, version, phrases)

    def record(self, keys: Iterable[Any]) -> dict[str, Any]:
        """A phrase that is no key would only reveal some of the text."""
        phrases = sorted(self.phrases.intersection(keys)) if self.phrases else []
        return {"raw": self.raw, "version": self.version, "phrases": phrases}

    def tokenizer(self) -> Callable[[Text], list[Any]]:
        """From a text to its tokens. A list of tokens only has its phrases joined."""
        cut, join = self.splitter(breaks=bool(self.phrases)), joiner(self.phrases)
        return (lambda text: join(cut(text))) if self.phrases else cut

    def splitter(self, *, breaks: bool) -> Callable[[Text], list[Any]]:
        """From a text to its words, with or without each `BREAK`."""
        if not self.raw:
            return lambda text: text.split() if isinstance(text, str) else text
        cut = self._cut
        words = _Pieces(cut if breaks else lambda piece: list(filter(None, cut(piece)))).__getitem__
        return lambda text: list(chain.from_iterable(map(words, text.split()))) if isinstance(text, str) else text

    def rewriter(self) -> Callable[[str], str]:
        """From running text to its words between spaces, on the same lines. It makes no list of the words."""
        spaced = _Pieces(lambda piece: " ".join(self._cut(piece))).__getitem__

        def rewrite(text: str) -> str:
            parts = _PLAIN_THEN_OTHER.split(text.lower())
            parts[2::3] = map(spaced, parts[2::3])
            return "".join(parts)

        return rewrite

    def _cut(self, piece: str) -> list[str]:
        return words_in(piece) if self.version == 1 else terms_in(piece.lower())


class _Pieces(dict[str, Any]):
    """The words in what stands between two spaces. A look-up is ten times as fast as the regular expression."""

    def __init__(self, cut: Callable[[str], Any]) -> None:
        self.cut = cut

    def __missing__(self, piece: str) -> Any:
        words = self.cut(piece)
        if len(self) == MOST_PIECES:
            self.clear()
        if len(piece) <= LONGEST_PIECE:
            self[piece] = words
        return words


def joiner(phrases: Iterable[str]) -> Callable[[list[Any]], list[Any]]:
    """By a trie, whose nodes have their children under their words, and under `Ellipsis` the phrase that ends there."""
    root: dict[Any, Any] = {}
    for phrase in phrases:
        node = root
        for word in phrase.split("_"):
            node = node.setdefault(word, {})
        node[...] = phrase
    return lambda words: _joined(words, root)


def _joined(words: list[Any], trie: dict[Any, Any]) -> list[Any]:
    """With the longest phrase taken at each place, and no `BREAK`."""
    tokens, taken, n_words = [], 0, len(words)
    for at, token in enumerate(words, 1):
        if at <= taken or token == BREAK:
            continue
        node, end = trie.get(token), at
        while node and end < n_words and (node := node.get(words[end])):
            end += 1
            if ... in node:
                token, taken = node[...], end
        tokens.append(token)
    return tokens


def tokenized(texts: Iterable[Text], tokenization: Tokenization) -> Tokenized | TokenizedFile:
    """Texts that are cut once, into a temporary file with no name, and are then read as often as training likes."""
    if not (isinstance(texts, Lines) and tokenization.raw) or tokenization.phrases:
        return Tokenized(texts, tokenization)
    file, rewrite = tempfile.TemporaryFile(), tokenization.rewriter()  # noqa: SIM115
    result = TokenizedFile([cast(Any, file)], texts.files.longest, texts.files.literal)
    weakref.finalize(result, file.close)
    for path in texts.files.paths:
        text = "\n"
        for block in replace(texts.files, paths=[path]).blocks(SPOOLED_BYTES):
            file.write(rewrite(text := block.text.decode()).encode())
        if not text.endswith("\n"):  # or the next file would go on in this one's last word
            file.write(b"\n")
    return result


class TokenizedFile(TextFiles):
    """Plain text stays text, which the workers read without the GIL. It has one reader at a time."""

    def blocks(self, size: int, *, is_checked: bool = False) -> Iterator[Block]:
        cast(IO[bytes], self.paths[0]).seek(0)
        yield from super().blocks(size, is_checked=True)


class Tokenized:
    """Any other texts are pickled, since their tokens may be numbers or have spaces."""

    def __init__(self, texts: Iterable[Text], tokenization: Tokenization) -> None:
        self._file, self._starts, self.n_tokens = tempfile.TemporaryFile(), list[int](), 0  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for batch in batches(map(list, map(tokenization.tokenizer(), texts)), len, SPOOLED_TOKENS):
            self._starts.append(self._file.tell())
            self.n_tokens += sum(map(len, batch))
            pickle.dump(batch, self._file)

    def __iter__(self) -> Iterator[list[Any]]:
        for start in self._starts:
            self._file.seek(start)
            yield from pickle.load(self._file)


def batches(texts: Iterable[Any], size_of: Callable[[Any], int], size: int) -> Iterator[list[Any]]:
    batch, filled = [], 0
    for text in texts:
        batch.append(text)
        if (filled := filled + 1 + size_of(text)) >= size:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch
