"""One spelling for each word: Unicode's compatibility normalisation (NFKC), and the variants that it leaves apart.

The patterns are also valid in Oniguruma, which applies them in an export for model2vec.
"""

import unicodedata

import regex

from .._base.printing import JOINERS

# Each pattern, with what takes its place before NFKC.
BEFORE_NFKC = {
    # Invisible characters go, such as marks of direction and emoji's selectors. Tags stay, since they spell flags.
    f"(?![{JOINERS}\u200b\U000e0020-\U000e007f])\\p{{Default_Ignorable_Code_Point}}": "",
    # A joiner means something only inside an emoji, or inside a word of a script such as Persian.
    rf"[{JOINERS}]+(?![^\s\p{{P}}])|(?<![^\s\p{{P}}\p{{Latin}}\p{{Cyrillic}}])[{JOINERS}]+": "",
    "\N{ACUTE ACCENT}": "'",
    # NFKC spells these signs, fractions and exponents with letters or digits, which must not join the word beside them.
    "[\u200b\u00a9\u00ae\u2120\u2122]|(?<=\\d)(?=[\u00b2\u00b3\u00b9\u2070-\u2079])"
    "|(?=[\u00bc-\u00be\u2150-\u215f\u2460-\u249b])|(?<=[\u2116\u2460-\u249b])": " ",
}

# Each character, with the variants that it replaces after NFKC.
VARIANTS = {
    "'": "`\u02b9\u02bb\u02bc\u055a\u05f3\u2018\u2019\u201b\u2032",
    '"': "\N{HEBREW PUNCTUATION GERSHAYIM}",
    "-": "\N{HYPHEN}",
    "I": "\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}",
    "\N{ARABIC LETTER KAF}": "\N{ARABIC LETTER KEHEH}",
    "\N{ARABIC LETTER YEH}": "\N{ARABIC LETTER FARSI YEH}",
}
_DIGITS = regex.findall(r"\d", "".join(map(chr, range(0x80, 0x2000))))  # of the living scripts
VARIANTS |= {str(value): "".join(each for each in _DIGITS if int(each) == value) for value in range(10)}

# Marks that writers may leave out: Arabic's tatweel, the vowels of Arabic, Hebrew and Syriac, Russian stress, and the
# dot that lower-casing leaves of a Turkish capital I.
OPTIONAL_MARKS = "\u0640\\p{Mn}*|(?<=[\\p{Arabic}\\p{Hebrew}\\p{Syriac}])\\p{Mn}+|(?<=\\p{Cyrillic})\u0301|(?<=i)\u0307"

_BEFORE_NFKC = {regex.compile(pattern): replacement for pattern, replacement in BEFORE_NFKC.items()}
_VARIANTS = str.maketrans({variant: usual for usual, variants in VARIANTS.items() for variant in variants})
_OPTIONAL_MARKS = regex.compile(OPTIONAL_MARKS)
_ACCENTS = regex.compile("[\u0300-\u036f\u0653-\u0655]")  # but not the vowel signs of Indic scripts
# The letters that people replace when they type without accents, and that Unicode does not decompose.
_PLAIN_LETTERS = str.maketrans("đðħ\u0131łø\u0649\u0629", "ddhilo\u064a\u0647") | str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe"}
)


def tidied(text: str) -> str:
    """The text with one spelling for each letter, digit and apostrophe, in its own case."""
    if text.isascii():
        return text.replace("`", "'")
    for pattern, replacement in _BEFORE_NFKC.items():
        text = pattern.sub(replacement, text)
    return _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKC", text).translate(_VARIANTS))


def lowered(text: str) -> str:
    """Lower the case, and compose again, since a few accented letters have a single code point only in lower case."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.lower())


def normalised(text: str) -> str:
    return lowered(tidied(text))


def without_accents(word: str) -> str:
    """A lower-case word as people type it on a keyboard that lacks its accents."""
    return word if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", word)).translate(_PLAIN_LETTERS)
