"""Running text, cut into words."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from .files import TextFiles

# Unlike Python's own, this \w takes in the marks that scripts set on their letters. An apostrophe, Catalan's
# middle dot and Hebrew's gershayim stand inside words.
_WORD = regex.compile(r"\w+(?:['\u00b7\u05f4]\w+)*")
_TIDIED = str.maketrans({"\N{RIGHT SINGLE QUOTATION MARK}": "'", "\N{SOFT HYPHEN}": None})


def normalised(text: str) -> str:
    """In lower case, with one spelling for each accented letter."""
    return unicodedata.normalize("NFC", text.lower().translate(_TIDIED))


def words_of(text: str) -> list[str]:
    """Without punctuation and plain numbers."""
    return [word for word in _WORD.findall(normalised(text)) if not word.isdecimal()]


@dataclass
class RawText:
    files: TextFiles

    def __iter__(self) -> Iterator[list[str]]:
        return (words_of(" ".join(tokens)) for tokens in self.files)
