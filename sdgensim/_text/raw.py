"""Running text, cut into words."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from .files import TextFiles

# Unlike Python's own, this \w takes in the marks that scripts set on their letters. An apostrophe, Catalan's
# middle dot and Hebrew's gershayim stand inside words.
INNER_MARKS = "'\u00b7\u05f4"
WORD = regex.compile(rf"\w+(?:[{INNER_MARKS}]\w+)*")
RESPELT = {"\N{RIGHT SINGLE QUOTATION MARK}": "'", "\N{SOFT HYPHEN}": ""}
_RESPELLING = str.maketrans(RESPELT)


def tidied(text: str) -> str:
    """With one spelling for each accented letter and for the apostrophe."""
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_RESPELLING))


def normalised(text: str) -> str:
    return tidied(text.lower())


def tokenize(text: str) -> list[str]:
    """Cut running text into lower-case words, without punctuation or plain numbers, as `sdgensim train --raw` does.

    A word is a run of Unicode's letters, marks, digits and underscores, and may have apostrophes inside.
    Languages that put no spaces between words need a segmenter instead.

    Parameters
    ----------
    text : str
        One text.

    Returns
    -------
    list of str
        Its words, in order.

    Examples
    --------
    >>> tokenize("Don't pour H2O on 2 fires!")
    ["don't", 'pour', 'h2o', 'on', 'fires']
    """
    if not isinstance(text, str):
        raise TypeError(f"tokenize() takes one string, not {type(text).__name__}: {text!r:.60}")
    return [word for word in WORD.findall(normalised(text)) if not word.isdecimal()]


@dataclass
class RawText:
    files: TextFiles

    def __iter__(self) -> Iterator[list[str]]:
        return (tokenize(" ".join(tokens)) for tokens in self.files)
