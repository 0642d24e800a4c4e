"""Running text, cut into words. docs/files.md states the rules."""

import unicodedata
from itertools import pairwise

import regex

from .._base.printing import JOINERS

# Unlike Python's own, this \w takes in the marks that scripts set on their letters. An apostrophe, Catalan's
# middle dot and Hebrew's gershayim stand inside words.
INNER_MARKS = "'\u00b7\u05f4"
WORD = regex.compile(rf"\w+(?:[{INNER_MARKS}]\w+)*")
RESPELT = {"\N{RIGHT SINGLE QUOTATION MARK}": "'", "\N{SOFT HYPHEN}": ""}
_RESPELLING = str.maketrans(RESPELT)

# These patterns are also valid for Oniguruma, which cuts the texts of an export for model2vec.
UNSPACED = r"(?=\w)[\p{Han}\p{Hiragana}\p{Katakana}" "\u30fc" r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
LETTER = rf"(?:(?!{UNSPACED})[\w{JOINERS}])"
HYPHEN_IN_TERM = (
    rf"(?<=\w)-(?=[\d\p{{Greek}}])|(?<=\d)-(?={LETTER}{{1,2}}(?!{LETTER}))"  # IL-6, TNF-alpha in Greek, 5-HT
)
_MARK_IN_TERM = rf"[{INNER_MARKS}]|(?<!\p{{Greek}}\p{{Greek}})(?:{HYPHEN_IN_TERM})|(?<=\d)[.,:/](?=\d)"
TERM = regex.compile(rf"(?:[A-Za-z]\#(?!\w)|{LETTER}+(?:(?:{_MARK_IN_TERM}){LETTER}+)*(?:\+\+)?)")
_PARTS = regex.compile(rf"({TERM.pattern})|((?:{UNSPACED}\p{{M}}*)+)|(?<!\w)-|-(?!\w)|[^\w\s-]")
_CHARACTER = regex.compile(r".\p{M}*")
_VARIANTS = regex.compile("[\u2010\u2011\ufb00-\ufb06\uff01-\uffef]+")  # hyphens, ligatures, and full and half widths

BREAK = ""  # among words, it stands for punctuation, which no phrase crosses


def tidied(text: str) -> str:
    """With one spelling for each accented letter and for the apostrophe."""
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_RESPELLING))


def normalised(text: str) -> str:
    return tidied(text.lower())


def terms_in(text: str) -> list[str]:
    """With each `BREAK`. A script without spaces gives every pair of neighbouring characters."""
    if text.isascii() and text[:-1].isalpha() and text[-1] in ",.;:!?":  # a word at a clause's end needs no regex
        return [text[:-1], BREAK]
    if not text.isascii():
        text = _VARIANTS.sub(lambda found: unicodedata.normalize("NFKC", found[0]).replace("\u2010", "-"), tidied(text))
    terms = []
    for term, run in _PARTS.findall(text):
        if not run:
            terms.append(term)
            continue
        for first, second in list(pairwise(_CHARACTER.findall(run))) or [(run, "")]:
            terms += BREAK, first + second, BREAK  # pairs that overlap would always seem to be phrases
    return terms


def words_in(text: str) -> list[str]:
    """The rule of version 1, which the files of its time keep: no plain numbers, and no terms."""
    return [word for word in WORD.findall(normalised(text)) if not word.isdecimal()]


def tokenize(text: str) -> list[str]:
    """Cut running text into lower-case words, numbers and terms, as `sdgensim train --raw` does.

    Chinese, Japanese, Thai and other scripts without spaces give each pair of neighbouring characters.

    Parameters
    ----------
    text : str
        One text.

    Returns
    -------
    list of str
        Its tokens, in order, without punctuation.

    Examples
    --------
    >>> tokenize("Don't give 3.5 mg of well-known IL-6!")
    ["don't", 'give', '3.5', 'mg', 'of', 'well', 'known', 'il-6']
    """
    if not isinstance(text, str):
        raise TypeError(f"tokenize() takes one string, not {type(text).__name__}: {text!r:.60}")
    return list(filter(None, terms_in(text.lower())))
