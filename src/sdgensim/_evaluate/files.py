"""Files of word pairs with a score, and of analogies, as people publish and save them."""

import csv
import logging
import math
import re
from collections import Counter
from collections.abc import Callable
from itertools import groupby, takewhile
from typing import Any, NamedTuple

from .._base.reading import name_of, reading
from .._text.files import decoded

logger = logging.getLogger("sdgensim.keyedvectors")

Pair = tuple[str, str, float]
Cells = list[str]

SEPARATORS = ("\t", ";", ",", "|", " ")
TYPE_HEADERS = ("type", "category", "section", "relation", "kind")


class Columns(NamedTuple):
    first: int
    second: int
    score: int
    numbered: bool = False  # column 0 is the number of the row

    def pair(self, cells: Cells) -> Pair | None:
        if len(cells) <= max(self.second, self.score) or (self.numbered and not cells[0]):
            return None
        first, second, score = cells[self.first], cells[self.second], _number(cells[self.score])
        return (first, second, score) if first and second and score is not None else None


def read_word_pairs(source: Any, delimiter: str, encoding: str, is_known: Callable[[str], bool]) -> list[Pair]:
    """Each line's two words and score. The separator and the columns are decided once, for the whole file."""
    lines = _read_lines(source, encoding)
    readings = [_pairs(lines, separator, is_known) for separator in dict.fromkeys((delimiter, *SEPARATORS))]
    # A space also cuts `a, b, 1` into three, so the first separator that fits most lines wins, not the best.
    pairs = next((each for each in readings if 2 * len(each) > max(map(len, readings))), {})
    if not pairs:
        raise ValueError(
            f"{name_of(source)} has no usable pair: no line holds two words and then a number, separated by tabs, "
            "commas, semicolons, spaces or the given `delimiter`"
        )
    # A header is reported too, since a first pair with no score looks just like one.
    _report(source, {number: line for number, line in lines.items() if number not in pairs}, "with no usable score")
    return list(pairs.values())


def read_analogies(source: Any) -> list[tuple[str, list[Cells]]]:
    """The sections, which start with a colon and a name, each with its questions of four words a line."""
    lines = _read_lines(source, "utf8")
    if not any(map(_is_section, lines.values())) and (table := _table_of_analogies(source, lines)):
        return table
    sections: list[tuple[str, list[Cells]]] = []
    readings = [
        _questions({number: _cells(line, each) for number, line in lines.items() if not _is_section(line)}, each)
        for each in SEPARATORS
    ]
    questions = next((each for each in readings if 2 * len(each) > max(map(len, readings))), {})
    if not questions:
        raise ValueError(f"{name_of(source)} has no analogy: no line holds four words, as `man king woman queen` does")
    skipped = {}
    for number, line in lines.items():
        if number in questions:
            sections = sections or [("questions", [])]
            sections[-1][1].append(questions[number])
        elif _is_section(line):
            sections.append((line.strip(' :\t,;|"'), []))
        else:
            skipped[number] = line
    _report(source, skipped, "that are not four words")
    return sections


def _table_of_analogies(source: Any, lines: dict[int, str]) -> list[tuple[str, list[Cells]]]:
    """The sections of a table whose rows have an index or a type beside their four words, or else nothing."""
    for separator in SEPARATORS:
        table = {number: _cells(line.rstrip(separator + " "), separator) for number, line in lines.items()}
        rows = {number: cells for number, cells in table.items() if len(cells) > 4 and all(cells)}
        rows = {number: cells for number, cells in rows.items() if separator != " " or "," not in lines[number]}
        if 2 * sum(cells[0].isdecimal() for cells in rows.values()) > len(rows):
            rows = {number: cells[1:] for number, cells in rows.items() if cells[0].isdecimal()}
        rows = {number: _without_scores(cells)[:5] for number, cells in rows.items()}
        rows = {number: cells for number, cells in rows.items() if len(cells) > 3}
        if rows and 2 * len(rows) >= len(lines):
            break
    else:
        return []
    # Questions come in runs of one type, so that column changes less often than the one at the other end.
    first, last = (len(list(groupby(cells[end] for cells in rows.values()))) for end in (0, -1))
    # But a first word comes in runs too. Unlike a type, it is also the third word of other questions.
    starts = {cells[0] for cells in rows.values()}
    has_type_first = first <= last and 2 * len(starts & {cells[2] for cells in rows.values()}) < len(starts)
    sections: dict[str, list[Cells]] = {}
    for number, cells in list(rows.items()):
        words, kind = (cells[-4:], cells[:-4]) if has_type_first else (cells[:4], cells[4:])
        if not sections and kind and kind[0].lower() in TYPE_HEADERS:
            del rows[number]
        else:
            sections.setdefault(kind[0].strip(": ") if kind else "questions", []).append(words)
    _report(source, {number: line for number, line in lines.items() if number not in rows}, "that are not four words")
    return list(sections.items())


def _without_scores(cells: Cells) -> Cells:
    return [*cells[:4], *(cell for cell in cells[4:] if _number(cell) is None or cells[3].isdecimal())]


def _read_lines(source: Any, encoding: str) -> dict[int, str]:
    """A file's lines by their numbers, without comments and lines that hold only separators."""
    with reading(source, encoding) as file:
        text = decoded(file.read(), name_of(source), encoding).removeprefix("\ufeff")
    lines = enumerate(re.split("\r\n|\r|\n", text), 1)
    return {number: line for number, line in lines if not re.match(r'[" ]*#|[\s,;|"]*$', line)}


def _report(source: Any, skipped: dict[int, str], why: str) -> None:
    if skipped:
        examples = ", ".join(f"{line!r:.60} (line {number})" for number, line in list(skipped.items())[:3])
        logger.warning("%s: skipped %i line(s) %s, such as %s", name_of(source), len(skipped), why, examples)


def _cells(line: str, separator: str) -> Cells:
    if '"' in line and len(separator) == 1 and len(line) < csv.field_size_limit():
        cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == " " else separator)
    return [cell.strip() for cell in cells]


def _is_section(line: str) -> bool:
    """Whether a line has only a colon and a name. In a table, a colon may also start each row's type."""
    return line.lstrip('" \t').startswith(":") and len(re.findall(r"[^,;|\t\s][^,;|\t]*", line)) < 5


def _questions(table: dict[int, Cells], separator: str) -> dict[int, Cells]:
    """The four words of each line that starts with them, in one cell or in four. Further cells are passed over."""
    questions = {}
    for number, cells in table.items():
        if separator == " ":  # a title has four words and more too, so only numbers and comments may follow
            cells = list(takewhile(lambda cell: not cell.startswith("#"), cells))
            cells = cells if all(_number(cell) is not None for cell in cells[4:]) else []
        filled = list(filter(None, cells))
        words = filled[0].split() if filled and len(filled[0].split()) > 1 else filled[:4]
        if len(words) == 4 == len(" ".join(words).split()):
            questions[number] = [word.rstrip(",;") or word for word in words]
    return questions


def _number(cell: str) -> float | None:
    try:
        number = float(cell.replace(",", "."))  # a comma left inside a cell is a decimal one
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _pairs(lines: dict[int, str], separator: str, is_known: Callable[[str], bool]) -> dict[int, Pair]:
    table = {number: _cells(line, separator) for number, line in lines.items()}
    unnamed_index = any(cells[:1] == [""] for cells in list(table.values())[:1])  # as pandas heads it
    rows = {
        number: cells
        for place, (number, cells) in enumerate(table.items())
        if len(cells) > 2 and any(_number(cell) is not None for cell in cells)
        if place or not _counts_from_zero([cell for cell in cells if cell])  # pandas' names for unnamed columns
    }
    if len({sum(map(bool, cells)) for cells in rows.values()}) == 1:  # no cell is missing, so empty ones only align
        rows = {number: [cell for cell in cells if cell] for number, cells in rows.items()}
    columns = _columns(list(rows.values()), unnamed_index, is_known) if rows else None
    return {number: pair for number, cells in rows.items() if columns and (pair := columns.pair(cells))}


def _columns(rows: list[Cells], unnamed_index: bool, is_known: Callable[[str], bool]) -> Columns | None:
    filled = Counter(place for cells in rows for place, cell in enumerate(cells) if cell)
    columns: dict[int, Cells] = {place: [] for place in sorted(filled) if 2 * filled[place] >= len(rows)}
    for cells in rows:
        for place, cell in enumerate(cells):
            if cell and place in columns:
                columns[place].append(cell)
    numeric = [place for place, cells in columns.items() if 2 * sum(_number(c) is None for c in cells) < len(cells)]
    words = [place for place in columns if place not in numeric]
    numbered = len(columns) > 3 and 0 in numeric and (unnamed_index or _is_numbering(columns[0]))

    def n_known(place: int) -> int:
        return sum(map(is_known, set(columns[place])))

    # A column of ids or of kinds may come before the words, as one of parts of speech may after them.
    while len(words) > 2 and not any(words[0] < place < words[2] for place in numeric):
        if 2 * n_known(words[0]) >= n_known(words[2]):
            break
        del words[0]
    if len(words) < 2:  # the keys are numbers
        words = list(columns)[numbered:]
    scores = [place for place in numeric[numbered:] if place not in words[:2]]
    if len(words) < 2 or not scores:
        return None
    score = next((place for place in scores if place > words[1]), scores[-1])
    return None if _is_numbering(columns[score]) and score == 0 else Columns(words[0], words[1], score, numbered)


def _counts_from_zero(cells: Cells) -> bool:
    return cells == [str(number) for number in range(len(cells))]


def _is_numbering(cells: Cells) -> bool:
    return _counts_from_zero(cells) or _counts_from_zero(["0", *cells])
