"""Users' text where people will see it."""

import unicodedata

JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"  # a part of the spelling in Persian and in emoji


def printable(text: str) -> str:
    """With escapes in place of what a terminal would obey, or XML refuse."""
    return "".join(each if each.isprintable() or each in JOINERS else repr(each)[1:-1] for each in text)


def spreadsheet_text(text: str) -> str:
    """A cell of a TSV file. An apostrophe keeps a spreadsheet from reading a formula, or the start of a quoted cell."""
    text = printable(text)
    return "'" + text if unicodedata.normalize("NFKC", text).lstrip().startswith(tuple('=+-@"')) else text
