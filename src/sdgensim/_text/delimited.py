"""CSV and TSV. `csv.reader` reads the rows; this chooses the separator, the header, and whether quotes count."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from .tables import Row, lines_of, one_place_each, places_of

SEPARATORS = "\t,;|"
NO_SEPARATOR = "\x1f"  # for a single column; it is a control character, which no text has
FIRST_LINES = 40  # among which the header is looked for
MOST_HEADER_LINES = 10_000  # over which its quoted cells may go on
LONGEST_CELL = 2**31 - 1  # characters; the csv module's own limit is shorter than many a document


class Dialect(NamedTuple):
    """How a CSV or TSV file is written. A field that is None is worked out from the file."""

    encoding: str = "UTF-8"
    separator: str | None = None
    header: int | None = None  # its line, from 1; 0 if there is none
    quotes: bool | None = None
    backslashes: bool = False  # whether they escape the quotes in a quoted cell, as Spark writes them


class _Heading(NamedTuple):
    line: int
    separator: str
    names: tuple[str, ...]
    last_line: int  # a quoted name may have line breaks


def resolved(path: str, columns: Sequence[str], given: Dialect) -> Dialect:
    """The dialect with all its fields worked out.

    With no `columns`, the file has no header, and its rows may have any number of cells.
    """
    if not columns:
        return _with_escapes(path, given._replace(header=given.header or 0, quotes=given.quotes is not False), None)
    heading = heading_of(path, columns, given)
    dialect = _with_escapes(path, given._replace(separator=heading.separator, header=heading.line), len(heading.names))
    if dialect.backslashes:
        return dialect
    return dialect._replace(quotes=_has_quotes(path, dialect, heading) if given.quotes is None else given.quotes)


def cell_rows(path: str, dialect: Dialect) -> Iterator[Row]:
    """The rows after the header, without the empty ones. In a table of one column, "" is an empty cell."""
    first = line = max(dialect.header, heading_of(path, (), dialect).last_line) + 1 if dialect.header else 1
    with lines_of(path, dialect.encoding) as lines:
        last = ""  # the line that was read last
        read = (last := each for each in islice(lines, first - 1, None))
        reader = _reader(_unescaped(read) if dialect.backslashes else read, str(dialect.separator), dialect.quotes)
        try:
            for cells in reader:
                if any(map(str.strip, cells)) or (dialect.separator == NO_SEPARATOR and last.strip()):
                    yield line, cells
                line = first + reader.line_num
        except csv.Error as error:
            raise ValueError(
                f"the row at line {line} of {path} has a stray or unclosed quote ({error}). Inside a quoted cell, a "
                "quote must be doubled; if quotes are just text in this file, pass `no_quotes`"
            ) from error


def delimited_rows(path: str, columns: Sequence[str], dialect: Dialect) -> Iterator[Row]:
    names = heading_of(path, columns, dialect).names
    places = one_place_each(columns, names, path)
    for line, cells in cell_rows(path, dialect):
        if len(cells) > len(names) and _width(cells) > len(names):
            raise ValueError(
                f"the row at line {line} of {path} has {len(cells)} cells, and the header has {len(names)}. "
                f"A cell with {dialect.separator!r} in it must be quoted"
            )
        if len(cells) < _width(names):
            raise ValueError(
                f"row {line} of {path} has no {names[len(cells)]!r:.80}: line {line} has {len(cells)} cells, and the "
                f"header has {_width(names)}. A cell with a line break in it must be quoted, and an empty one still "
                "needs its separator"
            )
        yield line, [cells[place] if place < len(cells) else None for place in places]


def heading_of(path: str, columns: Sequence[str], given: Dialect) -> _Heading:
    """The widest line that has all the names, if only a title stands above it. With no `columns`, the likeliest."""
    with lines_of(path, given.encoding) as lines:
        start = list(islice(lines, max(FIRST_LINES, given.header or 0)))
        n_quotes = "".join(start).count('"')
        while n_quotes % 2 and len(start) < MOST_HEADER_LINES and (line := next(lines, "")):
            start.append(line)
            n_quotes += line.count('"')
    found = (each for separator in given.separator or SEPARATORS for each in _headings(start, separator, given))
    every = sorted(set(found), key=lambda each: (-min(_width(each.names), 2), each.line, -_width(each.names), each))
    named = [each for each in every if all(places_of(column, each.names) for column in columns)]
    if given.header or not named:
        heading = (named or every or [_Heading(1, NO_SEPARATOR, (), 1)])[0]
        heading = heading if named or given.header else _below_title(heading, every, start)
        one_place_each(columns, heading.names, path)
        return heading
    if not columns:
        return _below_title(named[0], every, start)
    heading = named[0]
    first, *later = sorted(each for each in named if each.separator in (heading.separator, NO_SEPARATOR))
    if later and not "".join(start[first.last_line : later[0].line - 1]).strip():  # a title may repeat a column's name
        is_exact = [set(columns) <= set(each.names) for each in (first, later[0])]
        is_wider = _width(later[0].names) > _width(first.names)
        if not is_exact[0] or (is_wider and is_exact[1]):
            return later[0] if is_wider or is_exact[1] or len(first.names) == 1 else first
        if len(first.names) == 1:
            raise ValueError(f"line {first.line} or {later[0].line} of {path} could be the header; pass `header`")
    heading = first if first.line < heading.line and set(columns) <= set(first.names) else heading
    above = [each for each in every if each.separator == heading.separator and each.line < heading.line]
    if real := next((each for each in above if not _is_title(each, heading, start)), None):
        one_place_each(
            columns, real.names, path, f". If line {heading.line} is the header, pass `header={heading.line}`"
        )
    return heading


def _headings(start: list[str], separator: str, given: Dialect) -> Iterator[_Heading]:
    """Each record that could be the header. One of several cells needs rows of several below it."""
    records = list(islice(_records(start, given.header or 1, separator, given.quotes is not False), FIRST_LINES))
    for place, record in enumerate(records):
        below = [len(later.names) > 1 for later in records[place + 1 :]]
        if given.header in (None, record.line) and (
            len(record.names) == 1 or given.header or 2 * sum(below) >= len(below)
        ):
            yield record


def _records(start: list[str], line: int, separator: str, quotes: bool) -> Iterator[_Heading]:
    """The records from that line on that are not empty. A line with a stray quote is a record by itself."""
    while line <= len(start):
        try:
            cells, last = next(reader := _reader(start[line - 1 :], separator, quotes)), line + reader.line_num - 1
        except csv.Error:
            cells, last = next(_reader([start[line - 1].rstrip("\r\n")], separator, quotes, strict=False), []), line
        if _width(cells):
            yield _Heading(line, separator if len(cells) > 1 else NO_SEPARATOR, tuple(cells), last)
        line = last + 1


def _is_title(above: _Heading, heading: _Heading, start: list[str]) -> bool:
    """Say whether the record `above` a heading is only a title.

    A title is narrower than the heading, or set apart by an empty line, or, in one column, reads as prose.
    """
    is_apart = any(not line.strip(SEPARATORS + " \r\n") for line in start[above.last_line : heading.line - 1])
    is_prose = re.search("[ =`]", above.names[0]) and re.search(r" .* | \d|[:=`]", start[heading.line - 2])
    is_near = len(heading.names) == 1 and heading.line <= 4
    return _width(above.names) < _width(heading.names) or is_apart or bool(is_prose and is_near)


def _below_title(first: _Heading, every: list[_Heading], start: list[str]) -> _Heading:
    after = [each for each in every if each.separator == first.separator and each.line > first.line]
    return after[0] if after and len(first.names) > 1 and _is_title(first, after[0], start) else first


def _has_quotes(path: str, dialect: Dialect, heading: _Heading) -> bool:
    """Say whether the file quotes its cells.

    CSV does by its standard. Many TSV files quote nothing, and there a stray quote would join rows.
    """
    is_tsv, width = dialect.separator == "\t" or ".tsv" in path.lower(), len(heading.names)
    if heading.last_line > heading.line or (not is_tsv and dialect.separator != NO_SEPARATOR):
        return True
    readings = {quotes: _n_rows(path, dialect._replace(quotes=quotes), width) for quotes in (True, False)}
    n_rows = {quotes: count for quotes, count in readings.items() if count is not None}
    if is_tsv and len(set(n_rows.values())) > 1:
        raise ValueError(
            f"{path} has {n_rows[True]:,} rows if quotes enclose cells, and {n_rows[False]:,} if they are just text; "
            "pass `quotes` or `no_quotes`"
        )
    return next(iter(n_rows), True)


def _with_escapes(path: str, dialect: Dialect, width: int | None) -> Dialect:
    """Take backslashes to escape quotes, but only if the standard reading fails and that one gives rows that fit."""
    with lines_of(path, dialect.encoding) as lines:
        if dialect.quotes is False or not any('\\"' in line for line in lines):
            return dialect
    standard, spark = (dialect._replace(quotes=True, backslashes=each) for each in (False, True))
    return spark if _n_rows(path, standard, width) is None and _n_rows(path, spark, width) is not None else dialect


def _n_rows(path: str, dialect: Dialect, width: int | None) -> int | None:
    """The number of rows, or None unless all can be read and fit a header of that width."""
    with suppress(ValueError):
        fits = [width is None or _width(cells) <= width <= len(cells) for _, cells in cell_rows(path, dialect)]
        return len(fits) if all(fits) else None
    return None


def _unescaped(lines: Iterable[str]) -> Iterator[str]:
    """Spark's lines as standard CSV. The csv module's `escapechar` would drop the backslashes of unquoted cells too."""
    is_quoted = False

    def standard(found: re.Match[str]) -> str:
        nonlocal is_quoted
        is_quoted ^= found[0] == '"'
        return {'\\"': '""', "\\\\": "\\"}.get(found[0], found[0]) if is_quoted else found[0]

    return (re.sub(r'\\["\\]|"', standard, line) for line in lines)


def _reader(lines: Iterable[str], separator: str, quotes: bool | None, *, strict: bool = True) -> Any:
    csv.field_size_limit(LONGEST_CELL)
    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=separator, quoting=quoting, strict=strict, skipinitialspace=True)


def _width(cells: Sequence[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    return next((place for place in range(len(cells), 0, -1) if cells[place - 1].strip()), 0)
