"""Tokenizing running text, by Unicode's word boundaries (UAX 29) and a few rules of ours. docs/files.md lists them."""

from .earlier_rules import words_in as words_in  # saved vectorizers name it here
from .normalisation import lowered, tidied
from .terms import BREAK, UNSPACED, TermFinder, term_pattern

EMOJI = r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}]|[#*]" "\u20e3)\\X"
# French, Italian and Catalan drop a word's last vowel before another vowel. English endings start with a consonant.
ELISION = (
    r"(?i:(?<=[cdjlmnstvz]|qu|ch)'(?=[aeiouyà-æè-ïò-öù-üœ0-9])"  # l'eau, dell'acqua
    r"|(?<=\b[cdjlmnst]|qu|ll|\bun)'(?=h))"  # l'homme, but not aujourd'hui
)
SENTENCE_END = r"(?<=\p{Ll}\p{Ll})[.:](?=\p{Lu})"  # with its space left out

_LETTER = rf"(?:(?!{UNSPACED})(?![\U0001f170-\U0001f1ff])[\w\p{{WB=ALetter}}\p{{WB=Numeric}}])"
_ALPHABETIC = r"[\p{WB=ALetter}\p{WB=Hebrew_Letter}]"
_INNER_MARK = (
    rf"(?!{ELISION})'"
    rf"|(?!{SENTENCE_END})(?<={_ALPHABETIC}\p{{M}}*)[\p{{WB=MidLetter}}\p{{WB=MidNumLet}}](?={_ALPHABETIC})"
    r"|(?<=\d)\p{WB=MidNum}(?=\d)"
    r'|(?<=\p{Hebrew})"(?=\p{Hebrew})'
)
TERM = rf"{EMOJI}|(?!\p{{M}}){term_pattern(_LETTER, _INNER_MARK)}(?:(?<=\p{{Hebrew}})')?"
_find_terms = TermFinder(TERM)


def terms_in(text: str) -> list[str]:
    """The tokens in their own case, with a `BREAK` for punctuation."""
    return _find_terms(tidied(text))


def lower_terms_in(text: str) -> list[str]:
    return [text.lower()] if text.isascii() and text.isalpha() else list(map(lowered, terms_in(text)))


def tokenize(text: str) -> list[str]:
    """Split running text into lower-case words, numbers, terms and emoji, as `sdgensim train --raw` does.

    The text is normalised first, so that the different ways of typing a word give the same token. Chinese, Japanese,
    Thai and other scripts without spaces give each pair of neighbouring characters.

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
    >>> tokenize("L'eau et le CO₂")
    ['l', 'eau', 'et', 'le', 'co2']
    """
    if not isinstance(text, str):
        raise TypeError(f"tokenize() takes one string, not {type(text).__name__}: {text!r:.60}")
    return [token for piece in text.split() for token in lower_terms_in(piece) if token != BREAK]
