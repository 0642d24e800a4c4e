"""Versions 1 and 2 of the tokenizer's rules. A saved model reads text by the rules with which it was trained."""

import unicodedata

import regex

from .terms import INNER_MARKS, LETTER, WORD, TermFinder, term_pattern

VARIANTS = {"'": "\N{RIGHT SINGLE QUOTATION MARK}", "": "\N{SOFT HYPHEN}"}
TERM = term_pattern(LETTER, f"[{INNER_MARKS}]")

_VARIANTS = str.maketrans({variant: usual for usual, variant in VARIANTS.items()})
_FORMS = regex.compile("[\u2010\u2011\ufb00-\ufb06\uff01-\uffef]+")  # hyphens, ligatures, and full and half widths
_find_terms = TermFinder(TERM)


def tidied(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_VARIANTS))


def normalised(text: str) -> str:
    return tidied(text.lower())


def words_in(text: str) -> list[str]:
    """Find the words by version 1 of the rules, which keeps no plain numbers and no terms."""
    return [word for word in WORD.findall(normalised(text)) if not word.isdecimal()]


def terms_in(text: str) -> list[str]:
    """Find the terms by version 2 of the rules, with a `BREAK` for punctuation.

    That version has no emoji, and splits words at any mark but an apostrophe.
    """
    if not text.isascii():
        text = _FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]).replace("\u2010", "-"), tidied(text))
    return _find_terms(text)


def tokenize(text: str) -> list[str]:
    """The public function of version 2, which a saved vectorizer may have as its `tokenizer`."""
    return list(filter(None, terms_in(text.lower())))
