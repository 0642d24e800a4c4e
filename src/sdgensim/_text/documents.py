"""The texts of files, with their ids: a line of plain text each, a row of tokens, or some columns of a table's row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import PurePath
from typing import Any

from .._base.printing import listed
from .._base.types import is_missing
from . import delimited, tables
from .corpus import as_keys
from .delimited import Dialect
from .list_cells import MISSING, are_lists, list_in, whole_number

SAMPLED_ROWS = 100  # which say whether a column's lists hold tokens or sentences
_INDEX = re.compile(r"\s*|index|Unnamed: 0|__index_level_0__")  # as pandas names it


def refuse_tables(paths: Sequence[str], dialect: Dialect) -> None:
    """Refuse a table where plain text is expected.

    Plain text may have commas and tabs too, so the suffix decides. Tokens between tabs read correctly as text.
    """
    for path in paths:
        suffixes, advice = PurePath(path.lower()).suffixes, ". If a row is one item of a basket, see `train --group-by`"
        if tables.kind_of(path, dialect.encoding) != "delimited":
            names = _columns_of(path, (), dialect)
        elif dialect.separator or not {".csv", ".tsv"} & set(suffixes):
            continue
        else:
            _, separator, names, line = delimited.heading_of(path, (), dialect)
            with tables.lines_of(path, dialect.encoding) as lines:
                has_prose = any(re.search(r"\w \w", each) for each in islice(lines, line, line + SAMPLED_ROWS))
            if not names or (
                ".csv" not in suffixes and not (has_prose and (len(names) > 1 or names[0].count(" ") < 3))
            ):
                continue
            tokens = f"`separator={separator!r}`" if len(names) > 1 else "`separator=' '`"
            advice += f". If it has no header, and each line is a sentence or a basket, pass {tokens}"
        columns = listed([name.strip() for name in names])
        raise ValueError(f"{path} is a table with the columns {columns}; name the text's with `column`{advice}")


def only_other_column(path: str, known: Sequence[str], dialect: Dialect) -> str:
    """The column of the items, in a table that has only that beside the `known` ones and perhaps an index."""
    names = _columns_of(path, known, dialect)
    taken = tables.one_place_each(known, names, path)
    others = [name for place, name in enumerate(names) if place not in taken and not _INDEX.fullmatch(name)]
    if len(others) != 1:
        raise ValueError(f"{path} has the columns {listed(names)}; name the items' with `column`")
    return others[0]


def _columns_of(path: str, known: Sequence[str], dialect: Dialect) -> Sequence[str]:
    if (kind := tables.kind_of(path, dialect.encoding)) == "parquet":
        return tables.parquet_columns(path)
    if kind == "json":
        return list(next(tables.json_records(path, dialect.encoding))[1])
    return delimited.heading_of(path, known, dialect).names


@dataclass(frozen=True)
class Documents:
    """The texts in some files or tables. Iterating gives the texts alone, and `raw` says that they are running text."""

    paths: Sequence[str]
    columns: Sequence[str] = ()
    id_column: str | None = None
    raw: bool = True
    dialect: Dialect = field(default_factory=Dialect)
    _dialects: dict[str, Dialect] = field(default_factory=dict)  # to work one out may take a pass over the file

    def __iter__(self) -> Iterator[str | list[Any]]:
        return (text for _, text in self.texts())

    def texts(self) -> Iterator[tuple[str | None, str | list[Any]]]:
        """Each text's id, if there is a column for that, and its text or its tokens."""
        for path in self.paths:
            if self.columns:
                yield from self._of_table(path)
            elif self.dialect.separator in (None, " "):
                with tables.lines_of(path, self.dialect.encoding) as lines:
                    yield from ((None, line.rstrip("\r\n")) for line in islice(lines, self.dialect.header, None))
            else:
                for _, cells in delimited.cell_rows(path, self._dialect_of(path, ())):
                    yield None, list(filter(None, map(str.strip, cells)))

    def grouped_items(self, group_columns: Sequence[str]) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
        """For each row, the ids of its group and its items. A whole cell is one item, and an empty cell is none."""
        for path in self.paths:
            for number, cells in self._rows(path, [*self.columns, *group_columns]):
                own, ids = cells[: len(self.columns)], zip(cells[len(self.columns) :], group_columns, strict=True)
                items = [whole_number(" ".join(str(item).split())) for item in _items(own)]
                yield tuple(_group_from(cell, name, number, path) for cell, name in ids), list(filter(None, items))

    def _of_table(self, path: str) -> Iterator[tuple[str | None, str | list[Any]]]:
        rows = self._rows(path, [*self.columns, *([] if self.id_column is None else [self.id_column])])
        first = list(islice(rows, SAMPLED_ROWS))
        are_tokens = not _are_sentences(
            [item for _, cells in first for cell in cells for item in _items(cell)], self.raw
        )
        for number, cells in chain(first, rows):
            key = None if self.id_column is None else _id_from(cells.pop(), self.id_column, number, path)
            if not (present := [cell for cell in cells if not is_missing(cell)]):
                raise ValueError(
                    f"row {number} of {path} has no {self.columns[0]!r}; fill it, if only with '', or drop it"
                )
            items = [item for cell in present for item in (_items(cell) if isinstance(cell, list) else [cell])]
            if odd := [item for item in items if isinstance(item, dict | bytes)]:
                raise ValueError(
                    f"row {number} of {path} has {odd[0]!r:.60}, which is neither text nor a list of tokens"
                )
            is_cut = are_tokens and all(isinstance(cell, list) for cell in present)
            yield key, items if is_cut else " ".join(map(str, items))

    def _rows(self, path: str, names: list[str]) -> Iterator[tables.Row]:
        if (kind := tables.kind_of(path, self.dialect.encoding)) == "parquet":
            return tables.parquet_rows(path, names)
        if kind == "json":
            return tables.json_rows(path, names, self.dialect.encoding)
        rows = delimited.delimited_rows(path, names, self._dialect_of(path, names))
        return _with_lists(rows, len(self.columns), path)

    def _dialect_of(self, path: str, names: Sequence[str]) -> Dialect:
        if path not in self._dialects:
            self._dialects[path] = delimited.resolved(path, names, self.dialect)
        return self._dialects[path]


def _with_lists(rows: Iterator[tables.Row], n_columns: int, path: str) -> Iterator[tables.Row]:
    """The rows, with the lists that are spelt out in their first `n_columns` cells."""
    first = list(islice(rows, SAMPLED_ROWS))
    places = [place for place in range(n_columns) if are_lists(cells[place] for _, cells in first)]
    for number, cells in chain(first, rows):
        for place in places:
            cell = cells[place] or ""
            cells[place] = items = list_in(cell) if cell.strip() else []
            if items is None or ... in items:
                raise ValueError(
                    f"row {number} of {path} has {cell!r:.60}, which is not a whole list as in the other rows. NumPy "
                    "shortens a long array to `...`, so convert arrays to lists before you save them, or use Parquet"
                )
        yield number, cells


def _items(cell: Any) -> list[Any]:
    """The items of a list, or of a list of lists, without nulls."""
    if not isinstance(cell, list):
        return []
    return as_keys([item for each in cell for item in (_items(each) if isinstance(each, list) else [each])])


def _are_sentences(items: list[Any], raw: bool) -> bool:
    """Say whether most items end as sentences do or, in running text, are longer than names like "New York City"."""
    sentence = re.compile(r"\S\s+\S.*[.!?\u3002]\W*$" + r"|(\S+\s+){3}\S" * raw, re.DOTALL)
    return 2 * sum(bool(sentence.search(str(item)[-200:])) for item in items) >= max(len(items), 1)


def _id_from(cell: Any, column: str, number: int, path: str) -> str:
    if is_missing(cell) or not str(cell).strip():
        raise ValueError(f"row {number} of {path} has no {column!r}; give it an id, or drop the row")
    return str(cell).strip()


def _group_from(cell: Any, column: str, number: int, path: str) -> str:
    """Read the id of a row's group. One that is spelt as missing is refused, or such rows would form a huge group."""
    return whole_number(_id_from(None if str(cell).strip() in MISSING else cell, column, number, path))
