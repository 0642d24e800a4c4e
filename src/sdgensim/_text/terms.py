"""What the versions of the tokenizer's rules share. A change here would change how saved models read text.

The patterns are also valid in Oniguruma, which applies them in an export for model2vec.
"""

from itertools import pairwise

import regex

from .._base.printing import JOINERS

BREAK = ""  # among tokens, it stands for punctuation, which no phrase crosses

# Unlike Python's own, this \w takes in the marks that scripts set on their letters. An apostrophe, Catalan's
# middle dot and Hebrew's gershayim stand inside words.
INNER_MARKS = "'\u00b7\u05f4"
WORD = regex.compile(rf"\w+(?:[{INNER_MARKS}]\w+)*")

UNSPACED = r"(?=\w)[\p{Han}\p{Hiragana}\p{Katakana}" "\u30fc" r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
LETTER = rf"(?:(?!{UNSPACED})[\w{JOINERS}])"
HYPHEN_IN_TERM = (
    rf"(?<=\w)-(?=[\d\p{{Greek}}])|(?<=\d)-(?={LETTER}{{1,2}}(?!{LETTER}))"  # IL-6, TNF-alpha in Greek, 5-HT
)
_CHARACTER = regex.compile(r".\p{M}*")


def term_pattern(letter: str, inner_mark: str) -> str:
    """Letters with marks between them. Names such as C# and C++ keep their endings, and terms their hyphens."""
    mark = rf"{inner_mark}|(?<!\p{{Greek}}\p{{Greek}})(?:{HYPHEN_IN_TERM})|(?<=\d)[.,:/](?=\d)"
    return rf"(?:[A-Za-z]\#(?!\w)|{letter}+(?:(?:{mark}){letter}+)*(?:\+\+)?)"


class TermFinder:
    """Finds the terms of a pattern, with a `BREAK` for other punctuation than a hyphen between two words.

    A script without spaces gives every pair of neighbouring characters.
    """

    def __init__(self, term: str) -> None:
        self._parts = regex.compile(rf"({term})|((?:{UNSPACED}\p{{M}}*)+)|(?<!\w)-|-(?!\w)|[^\w\s-]")

    def __call__(self, text: str) -> list[str]:
        if text.isascii() and text[:-1].isalpha() and text[-1] in ",.;:!?":  # a word at a clause's end needs no regex
            return [text[:-1], BREAK]
        terms = []
        for term, run in self._parts.findall(text):
            if not run:
                terms.append(term)
                continue
            for first, second in list(pairwise(_CHARACTER.findall(run))) or [(run, "")]:
                terms += BREAK, first + second, BREAK  # pairs that overlap would always seem to be phrases
        return terms
