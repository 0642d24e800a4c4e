"""The command that finds the words which two corpora use differently."""

import json
import re
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .. import SDKeyedVectors, SDWord2Vec
from .._base.printing import listed, spreadsheet_text
from .._base.progress import is_terminal
from .._base.threads import n_processors
from .._formats.atomic import writing
from .._text.documents import Documents
from .._text.list_cells import NUMBER
from .._text.listing import files_at
from .._text.tokenization import Tokenization
from .._text.tokenized import Tokenized
from .inputs import Result, documents_of, load, texts_of, tokenization_for
from .paths import check_output, save_plot

_DATE = re.compile(r"\d{4}-\d\d")


def changes(arguments: Namespace) -> Result:
    _check_flags(arguments)
    paths = [files_at(name) for name in (arguments.first, arguments.second) if name]
    wv = load(arguments)[0] if arguments.model else None
    if wv is None:
        tokenization = Tokenization(raw=arguments.raw is not False)
    else:
        tokenization = wv.tokenization = tokenization_for(paths[0], arguments, wv)
    if arguments.split_by:
        names, sides = _split(documents_of(paths[0], arguments, arguments.split_by, bool(tokenization.raw)), arguments)
    else:
        names, sides = [arguments.first, arguments.second], [texts_of(each, arguments, True) for each in paths]
    corpora = [Tokenized(side, tokenization) for side in sides]
    table = (_trained_on(corpora, arguments) if wv is None else wv).usage_changes(*corpora)
    columns = (column if isinstance(column, list) else column.tolist() for column in table.values())
    rows = [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]
    if arguments.output:
        _write(arguments.output, rows)
    if arguments.plot:
        from ..plots import plot_usage_changes

        save_plot(plot_usage_changes(table), arguments.plot)
    return {
        "corpora": list(map(str, names)),
        "tokens": [int(table[name].sum()) for name in ("first_count", "second_count")],
        "n_words": len(rows),
        "n_significant": int(table["significant"].sum()),
        "words": rows[: arguments.topn],
        "output": arguments.output and str(arguments.output),
    }


def _check_flags(arguments: Namespace) -> None:
    if bool(arguments.second) == bool(arguments.split_by):
        raise ValueError("give either two corpora, or one table and the column to split it by as --split-by")
    if arguments.split_by and not arguments.column:
        raise ValueError("--split-by needs a table; name its column of texts with --column")
    if (arguments.at or arguments.values) and not arguments.split_by:
        raise ValueError("--at and --values say where to split a table; pass --split-by too")
    for output in filter(None, [arguments.output, arguments.plot]):
        check_output(output)
    if arguments.output and not {".tsv", ".json"} & set(Path(arguments.output.name.lower()).suffixes):
        raise ValueError(f"cannot tell which format {arguments.output} should have; end its name in .tsv or .json")


def _split(table: Documents, arguments: Namespace) -> tuple[list[str], list[Any]]:
    """The names of a table's two parts, and their texts."""
    column, values = arguments.split_by, list(dict.fromkeys(str(value) for value, _ in table.texts()))
    if arguments.at:
        is_before, names = _is_before(arguments.at, values, column), [f"{column} before", f"{column} from"]
        names = [f"{name} {arguments.at}" for name in names]
        parts = [{value for value in values if is_before(value) == wanted} for wanted in (True, False)]
    else:
        wanted = arguments.values or sorted({value.casefold(): value for value in reversed(values)}.values())
        if len({value.casefold() for value in wanted}) != 2:
            raise ValueError(
                f"two values of {column!r} are needed, and it has {listed(values)}; choose two with --values, or "
                "split them in order with --at"
            )
        names = [f"{column} {value}" for value in wanted]
        parts = [{value for value in values if value.casefold() == each.casefold()} for each in wanted]
    for name, part in zip(names, parts, strict=True):
        if not part:
            raise ValueError(f"no row has {name}; the column's values are {listed(values)}")

    def texts_in(part: set[str]) -> Iterator[Any]:
        return (text for value, text in table.texts() if value in part)

    return names, list(map(texts_in, parts))


def _is_before(limit: str, values: list[str], column: str) -> Callable[[str], bool]:
    """Return a test of whether a cell's value comes before `limit`.

    Numbers are compared as numbers. Dates must start with the year, so that they can be compared as text.
    """
    for value in (limit, *values):
        if not NUMBER.fullmatch(value) and not _DATE.match(value):
            raise ValueError(
                f"--at needs numbers, or dates that start as 2020-12-31 does, and {column!r} is compared with or has "
                f"{value!r:.60}; for names, use --values"
            )
    if all(map(NUMBER.fullmatch, (limit, *values))):
        return lambda value: float(value) < float(limit)
    return lambda value: value < limit


def _trained_on(corpora: list[Tokenized], arguments: Namespace) -> SDKeyedVectors:
    """Train vectors on both corpora. Contexts need only rough ones, so a third of the usual epochs will do."""
    both = Tokenized.joined(corpora)
    model = SDWord2Vec(sg=1, workers=arguments.workers or n_processors(), seed=arguments.seed)
    model.build_vocab(both)
    model.train(both, total_words=model.corpus_total_words, epochs=-(-model.epochs // 3), progress=is_terminal())
    return model.wv


def _write(path: Path, rows: list[dict[str, Any]]) -> None:
    def cell(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.3g}"
        return spreadsheet_text(" ".join(map(str, value)) if isinstance(value, list) else str(value))

    if ".json" in Path(path.name.lower()).suffixes:
        text = json.dumps(rows, default=str)
    else:
        text = "\n".join("\t".join(map(cell, row)) for row in [rows[0], *(each.values() for each in rows)])
    with writing(path) as [file]:
        file.write(f"{text}\n".encode())
