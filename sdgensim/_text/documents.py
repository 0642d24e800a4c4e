"""The texts of files, with their ids: a line of plain text each, or some columns of a table's row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .raw import tokenize
from .tables import lines_of, listed, table_columns, table_rows


def refuse_tables(paths: Sequence[str]) -> None:
    for path in paths:
        if (names := table_columns(path)) is not None:
            raise ValueError(f"{path} is a table with the columns {listed(names)}; name the text's with `column`")


@dataclass(frozen=True)
class Documents:
    """Iterating gives their tokens, for training."""

    paths: Sequence[str]
    columns: Sequence[str] = ()
    id_column: str | None = None
    raw: bool = True

    def __iter__(self) -> Iterator[list[Any]]:
        cut = tokenize if self.raw else str.split
        return (cut(text) if isinstance(text, str) else text for _, text in self.texts())

    def texts(self) -> Iterator[tuple[str | None, str | list[Any]]]:
        """Each one's id, if there is a column for that, and its text. A cell may hold a list of tokens."""
        for path in self.paths:
            if not self.columns:
                with lines_of(path) as lines:
                    yield from ((None, line.rstrip("\r\n")) for line in lines)
                continue
            names = [*self.columns, *([] if self.id_column is None else [self.id_column])]
            for number, cells in table_rows(path, names):
                key = None if self.id_column is None else _id_from(cells.pop(), self.id_column, number, path)
                yield key, _text_from(cells, self.columns, number, path)


def _id_from(cell: Any, column: str, number: int, path: str) -> str:
    if cell is None or not str(cell).strip():
        raise ValueError(f"row {number} of {path} has no {column!r}; give it an id, or drop the row")
    return str(cell).strip()


def _text_from(cells: list[Any], columns: Sequence[str], number: int, path: str) -> str | list[Any]:
    present = [cell for cell in cells if cell is not None]
    if not present:
        raise ValueError(f"row {number} of {path} has no {columns[0]!r}; fill it, if only with '', or drop the row")
    if all(isinstance(cell, list) and all(isinstance(token, str | int) for token in cell) for cell in present):
        return [token for cell in present for token in cell]
    if odd := [cell for cell in present if isinstance(cell, list | dict | bytes)]:
        raise ValueError(f"row {number} of {path} has {odd[0]!r:.60}, which is neither text nor a list of tokens")
    return " ".join(map(str, present))
