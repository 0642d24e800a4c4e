"""Users' text where people will see it."""

JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"  # a part of the spelling in Persian and in emoji


def printable(text: str) -> str:
    """With escapes in place of what a terminal would obey, or XML refuse."""
    return "".join(each if each.isprintable() or each in JOINERS else repr(each)[1:-1] for each in text)
