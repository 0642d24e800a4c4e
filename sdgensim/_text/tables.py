"""Columns of CSV, TSV, JSON Lines and Parquet files, a row at a time."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import PurePath
from typing import Any

from .._base.reading import NOT_TEXT, reading
from .files import decoded

SEPARATORS = "\t,;|"
NO_SEPARATOR = "\x1f"  # for a single column; it is a control character, which no text has
FIRST_LINES = 20  # among which the header is looked for
LONGEST_CELL = 2**31 - 1  # characters; the csv module's own limit is shorter than many a document
COLUMN_NAME = re.compile(r"\s*([^\W\d][^\s]*( [^\s]+){0,2})?\s*")  # up to three words, or none for an index

Row = tuple[int, list[Any]]  # its line, or its number in Parquet, and the cells that were asked for


def table_columns(path: str) -> list[str] | None:
    """The names of a file's columns, or None if it is plain text."""
    kind = _kind_of(path)
    if kind == "parquet":
        return _parquet(path).schema_arrow.names
    if kind != "json" and not {".csv", ".tsv"} & set(PurePath(path.lower()).suffixes):
        return None
    with lines_of(path) as lines:
        start = [line for line in islice(lines, FIRST_LINES) if line.strip()]
    if kind == "json":
        return list(_record(start[0], path, 1)) if start else []
    # Plain text may have commas and tabs too, so it takes the suffix, a row of names, and running text below that.
    names, place = _widest_row(start)
    is_table = all(map(COLUMN_NAME.fullmatch, names)) and any(re.search(r"\w \w", line) for line in start[place + 1 :])
    return [name.strip() for name in names] if is_table else None


def table_rows(path: str, columns: Sequence[str]) -> Iterator[Row]:
    """A cell is None where it is missing."""
    return {"parquet": _parquet_rows, "json": _json_rows, "delimited": _delimited_rows}[_kind_of(path)](path, columns)


def _kind_of(path: str) -> str:
    with reading(path) as file:
        start = file.read(1 << 12)
    if start.startswith(b"PAR1") and b"\0" in start:
        return "parquet"
    if b"\0" in start:
        decoded(start, path)
    if re.match(rb'(\xef\xbb\xbf)?\s*\[\s*\{\s*"', start):
        raise ValueError(f"{path} is one JSON array; save it as JSON Lines, with an object on each line")
    return "json" if re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"[^"]*"\s*:', start) else "delimited"


@contextmanager
def lines_of(path: str) -> Iterator[Iterator[str]]:
    with reading(path) as file:
        try:
            yield io.TextIOWrapper(file, "utf-8-sig", newline="")
        except UnicodeDecodeError as error:
            error.reason = f"{path} is not UTF-8 text. {NOT_TEXT}"
            raise


def _place_of(column: str, names: Sequence[str], path: str) -> int | None:
    """As it is spelt, or else whatever the case and the spaces around it."""
    places = [place for place, name in enumerate(names) if name == column]
    places = places or [place for place, name in enumerate(names) if name.strip().lower() == column.strip().lower()]
    if len(places) > 1:
        raise ValueError(f"{path} has {len(places)} columns called {column!r}; rename one")
    return places[0] if places else None


def _places_of(columns: Sequence[str], names: Sequence[str], path: str) -> list[int]:
    places = {column: _place_of(column, names, path) for column in columns}
    if absent := [column for column in columns if places[column] is None]:
        raise ValueError(f"{path} has no column {absent[0]!r}; its columns are {listed(names)}")
    return [place for column in columns if (place := places[column]) is not None]


def listed(names: Sequence[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in names[:50]) or "none"


def _parquet(path: str) -> Any:
    try:
        from pyarrow import parquet
    except ImportError as error:
        raise ImportError(
            f"{path} is Parquet, which needs pyarrow: install it, or sdgensim's `parquet` extra"
        ) from error
    try:
        return parquet.ParquetFile(path, buffer_size=1 << 20)
    except ValueError as error:
        raise ValueError(f"{path} is a Parquet file that is cut off, or compressed as a whole ({error})") from error


def _parquet_rows(path: str, columns: Sequence[str]) -> Iterator[Row]:
    file = _parquet(path)
    names = [file.schema_arrow.names[place] for place in _places_of(columns, file.schema_arrow.names, path)]
    batches = file.iter_batches(1024, columns=list(dict.fromkeys(names)))
    rows = (zip(*(batch[name].to_pylist() for name in names), strict=True) for batch in batches)
    return enumerate(map(list, chain.from_iterable(rows)), 1)


def _record(line: str, path: str, number: int) -> dict[str, Any]:
    try:
        if isinstance(record := json.loads(line), dict):
            return record
        cause = f"it is a {type(record).__name__}"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise ValueError(f"line {number} of {path} is not a JSON object ({cause}); JSON Lines has a whole one on each line")


def _json_rows(path: str, columns: Sequence[str]) -> Iterator[Row]:
    """A record may leave a field out, but the first one must have all."""
    names: list[str] = []
    with lines_of(path) as lines:
        for number, line in enumerate(lines, 1):
            if line.strip():
                record = _record(line, path, number)
                names = names or [list(record)[place] for place in _places_of(columns, list(record), path)]
                yield number, [record.get(name) for name in names]


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True), [])


def _widest_row(lines: list[str]) -> tuple[list[str], int]:
    """The likeliest header among a file's first lines, and its place: the first that has several names."""
    csv.field_size_limit(LONGEST_CELL)
    rows = [max((_cells(line, separator) for separator in SEPARATORS), key=len) for line in lines]
    headers = (row for row in rows if sum(map(bool, row)) > 1 and all(map(COLUMN_NAME.fullmatch, row)))
    header = next(headers, rows[0] if rows else [])
    return header, rows.index(header) if rows else 0


def _header(start: list[str], columns: Sequence[str], path: str) -> tuple[int, str, list[str]]:
    """The first line with the first column's name, the separator that cuts it most, and its names."""
    csv.field_size_limit(LONGEST_CELL)
    for place, line in enumerate(start):
        cuts = [(separator, _cells(line, separator)) for separator in SEPARATORS]
        if cuts := [cut for cut in cuts if _place_of(columns[0], cut[1], path) is not None]:
            separator, names = max(cuts, key=lambda cut: len(cut[1]))
            return place, separator if len(names) > 1 else NO_SEPARATOR, names
    return 0, "", _widest_row([line for line in start if line.strip()])[0]


def _delimited_rows(path: str, columns: Sequence[str]) -> Iterator[Row]:
    with lines_of(path) as lines:
        start = list(islice(lines, FIRST_LINES))
        header, separator, names = _header(start, columns, path)
        places, numbered = _places_of(columns, names, path), enumerate(chain(start[header + 1 :], lines), header + 2)
        for number, line in numbered:
            try:
                cells = _row_from(line, (more for _, more in numbered), separator)
            except csv.Error as error:
                raise ValueError(
                    f"the row at line {number} of {path} has a stray or unclosed quote ({error}). Inside a quoted "
                    "cell, a quote must be doubled"
                ) from error
            if any(cell.strip() for cell in cells[len(names) :]):
                raise ValueError(
                    f"the row at line {number} of {path} has {len(cells)} cells, and the header has {len(names)}. "
                    f"A cell with {separator!r} in it must be quoted"
                )
            if any(cell.strip() for cell in cells):
                yield number, [cells[place] if place < len(cells) else None for place in places]


def _row_from(line: str, more_lines: Iterator[str], separator: str) -> list[str]:
    """A quoted cell may go on over more lines. Most TSV files quote nothing, so there a stray quote is text."""
    if '"' not in line:
        return line.rstrip("\r\n").split(separator)
    options: dict[str, Any] = {"delimiter": separator, "strict": True, "skipinitialspace": True}
    if separator in ("\t", NO_SEPARATOR):
        try:
            return next(csv.reader([line], **options))
        except csv.Error as error:
            if "expected after" in str(error):
                return line.rstrip("\r\n").split(separator)
    return next(csv.reader(chain([line], more_lines), **options))
