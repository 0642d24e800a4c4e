"""Columns of JSON Lines and Parquet files, a row at a time, and what all tables share."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, repeat
from typing import Any
from urllib.parse import unquote

from .._base.printing import listed
from .._base.reading import NOT_TEXT, reading

WORKBOOKS = ".xlsx", ".xlsm", ".xls", ".ods", ".numbers"

Row = tuple[int, list[Any]]  # its line, or its number in Parquet, and the cells that were asked for


def kind_of(path: str, encoding: str) -> str:
    if path.lower().endswith(WORKBOOKS):
        raise ValueError(f"{path} is a workbook; save it as CSV")
    with reading(path) as file:
        start = file.read(1 << 12)
    if start.startswith(b"PAR1") and b"\0" in start:
        return "parquet"
    text = start.decode(encoding, "ignore").removeprefix("\ufeff")
    if re.match(r'\s*\[\s*\{\s*"', text):
        raise ValueError(f"{path} is one JSON array; save it as JSON Lines, with an object on each line")
    return "json" if re.match(r'\s*\{\s*"[^"]*"\s*:', text) else "delimited"


@contextmanager
def lines_of(path: str, encoding: str) -> Iterator[Iterator[str]]:
    problem = f"{path} is not {encoding} text; if you know its `encoding`, pass that. {NOT_TEXT}"

    def checked(lines: Iterator[str]) -> Iterator[str]:
        for number, line in enumerate(lines):
            if "\0" in line:
                raise ValueError(problem)
            yield line if number else line.removeprefix("\ufeff")

    with reading(path) as file, io.TextIOWrapper(file, encoding, newline="") as text:
        try:
            yield checked(text)
        except UnicodeError as error:
            raise ValueError(problem) from error


def places_of(column: str, names: Sequence[str]) -> list[int]:
    """The places of a column, by its exact name or else whatever the case and the white space."""
    exact = [place for place, name in enumerate(names) if name == column]
    return exact or [place for place, name in enumerate(names) if name.lower().split() == column.lower().split()]


def one_place_each(columns: Sequence[str], names: Sequence[str], path: str, advice: str = "") -> list[int]:
    for column in columns:
        if len(places := places_of(column, names)) > 1:
            raise ValueError(f"{path} has {len(places)} columns called {column!r}; rename one")
        if not places:
            raise ValueError(f"{path} has no column {column!r}; its columns are {listed(names)}{advice}")
    return [places_of(column, names)[0] for column in columns]


def parquet_file(path: str) -> Any:
    try:
        from pyarrow import parquet
    except ImportError as error:
        raise ImportError(f"{path} is Parquet, which needs pyarrow or sdgensim's `parquet` extra") from error
    try:
        return parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)  # or it would hold the whole file
    except ValueError as error:
        raise ValueError(f"{path} is a Parquet file that is cut off, or compressed as a whole ({error})") from error


def parquet_columns(path: str) -> list[str]:
    file = parquet_file(path)
    return [*file.schema_arrow.names, *_implied_columns(file, path)]


def parquet_rows(path: str, columns: Sequence[str]) -> Iterator[Row]:
    file = parquet_file(path)
    stored, implied = file.schema_arrow.names, _implied_columns(file, path)
    every = [*stored, *implied]
    names = [every[place] for place in one_place_each(columns, every, path)]
    batches = file.iter_batches(1024, columns=[name for name in stored if name in names] or stored[:1])
    for number, row in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
        row |= {name: next(implied[name]) for name in implied.keys() & names}
        yield number, [row[name] for name in names]


def _implied_columns(file: Any, path: str) -> dict[str, Iterator[Any]]:
    """The columns that a Parquet file does not store: that of a folder such as `year=2020`, and pandas' range index."""
    columns: dict[str, Iterator[Any]] = {
        name: repeat(unquote(value)) for name, value in re.findall(r"([^/=]+)=([^/]*)/", path)
    }
    for index in (file.schema_arrow.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index.get("kind") == "range" and index["name"] is not None:
            values = range(index["start"], index["stop"], index["step"])
            if len(values) == file.metadata.num_rows:  # or else the file is only a part of the frame
                columns[str(index["name"])] = iter(values)
    return {name: values for name, values in columns.items() if name not in file.schema_arrow.names}


def json_records(path: str, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each line's number and record. NaN and Infinity, which Python writes though JSON has neither, are nulls."""
    parse = json.JSONDecoder(parse_constant=lambda _: None).decode
    with lines_of(path, encoding) as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip() and not isinstance(record := parse(line), dict):
                    raise ValueError(f"it is a {type(record).__name__}")
            except (ValueError, RecursionError) as error:
                raise ValueError(
                    f"line {number} of {path} is not a JSON object ({error}); JSON Lines has a whole one on each line"
                ) from None
            if line.strip():
                yield number, record


def json_rows(path: str, columns: Sequence[str], encoding: str) -> Iterator[Row]:
    """Yield the rows of a JSON Lines file. Any record may leave a field out, as long as some record has it."""
    fields: dict[str, None] = {}
    for _, record in json_records(path, encoding):
        if record.keys() - fields.keys():
            fields |= dict.fromkeys(record)
            if all(places_of(column, list(fields)) for column in columns):
                break
    names = [list(fields)[place] for place in one_place_each(columns, list(fields), path)]
    return ((number, [record.get(name) for name in names]) for number, record in json_records(path, encoding))
