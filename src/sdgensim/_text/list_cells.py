"""Lists as programs write them into a cell of a CSV file: Python's, NumPy's, JSON's, Spark's and PostgreSQL's."""

import ast
import json
import re
from collections.abc import Iterable
from typing import Any

_BRACKETED = re.compile(r"\s*(?:\[(.*)\]|\((.*)\)|\{(.*)\}|set\(\))\s*", re.DOTALL)
_QUOTED = re.compile(r"""(?<![^\s,(\[{])(u?'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""", re.DOTALL)
_TYPE_OR_BRACKET = re.compile(r"\bnp\.\w+\(|[\[\](){}]")  # NumPy 2 writes np.int64(7)
NUMBER = re.compile(r"-?\d+(\.\d*)?")
MISSING = {"nan", "NaN", "None", "null", "NULL", "<NA>"}


def are_lists(cells: Iterable[Any]) -> bool:
    """Whether the first cells of a column show that it holds lists. A text such as "[deleted]" is none."""
    filled = [cell for cell in cells if isinstance(cell, str) and cell.strip()]
    lists = [(cell, items) for cell in filled if (items := list_in(cell)) is not None]
    is_plain = any(_QUOTED.search(cell) or (len(items) > 1 and cell.strip()[0] != "(") for cell, items in lists)
    return is_plain and 10 * len(lists) >= 9 * len(filled)


def list_in(cell: str) -> list[Any] | None:
    """The items of a list, or of a list of lists, or None if the cell is no list. NumPy's `...` gives `Ellipsis`."""
    if not (bracketed := _BRACKETED.fullmatch(cell)):
        return None
    items: list[Any] = []
    parts = _QUOTED.split("".join(filter(None, bracketed.groups())))
    try:
        for place, part in enumerate(parts):
            items += [_unquoted(part)] if place % 2 else _bare_items(part)
    except (ValueError, SyntaxError):
        return None
    return items


def _unquoted(text: str) -> str:
    if "\\" not in text:
        return text.removeprefix("u")[1:-1]
    is_json = text[0] == '"' and not re.search(r"\\[xU']", text)
    return json.loads(text, strict=False) if is_json else ast.literal_eval(text)


def _bare_items(text: str) -> list[Any]:
    """Split a list whose items have no quotes.

    Numbers may stand between spaces, as NumPy writes them. Names without quotes need commas.
    """
    words = _TYPE_OR_BRACKET.sub(" ", text).replace(",", " ").split()
    if not all(NUMBER.fullmatch(word) or word in MISSING or word == "..." for word in words):
        words = [word for each in text.split(",") if (word := each.strip().strip("[]{}"))]
    return [... if word == "..." else whole_number(word) for word in words if word not in MISSING]


def whole_number(item: str) -> str:
    """An id such as "7.0" as "7". pandas writes integers as floats where some are missing."""
    return re.sub(r"^(-?\d+)\.0?$", r"\1", item) if "." in item else item
