"""Users' text where people will see it."""

import sys
import unicodedata
import warnings
from collections.abc import Sequence
from itertools import takewhile
from traceback import walk_stack

JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"  # a part of the spelling in Persian and in emoji


def printable(text: str) -> str:
    """The text with escapes in place of what a terminal would obey, or XML refuse."""
    return "".join(each if each.isprintable() or each in JOINERS else repr(each)[1:-1] for each in text)


def listed(names: Sequence[str]) -> str:
    """Some names for a message, each in quotes. Only the first fifty are shown."""
    return ", ".join(f"{name!r:.80}" for name in names[:50]) or "none"


def spreadsheet_text(text: str) -> str:
    """A cell of a TSV file. An apostrophe keeps a spreadsheet from reading a formula, or the start of a quoted cell."""
    text = printable(text)
    return "'" + text if unicodedata.normalize("NFKC", text).lstrip().startswith(tuple('=+-@"')) else text


def warn(message: str) -> None:
    """Warn at the user's own line, however many of our calls lie between."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe()))  # noqa: SLF001
    warnings.warn(message, stacklevel=1 + len(list(takewhile(lambda name: name.startswith("sdgensim."), modules))))
