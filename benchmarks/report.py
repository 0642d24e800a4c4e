"""Write tables and pictures into Markdown pages."""

import re
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

COLOURS = {"sdgensim": "#3b6ea5", "gensim": "#d9730d", "fasttext": "#6b737c"}  # the same in every chart


@dataclass
class Report:
    pages: Sequence[Path]
    prefix: str  # of every table's and picture's name

    def table(self, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Print a table, and put it between the first markers of that name, or else at the last page's end."""
        name = f"{self.prefix}-{name}"
        lines = [header, ["---"] * len(header), *([cell_text(cell) for cell in row] for row in rows)]
        parts = [f"<!-- {name} -->", "\n".join(f"| {' | '.join(line)} |" for line in lines), legend(header)]
        block = "\n\n".join([*filter(None, parts), "<!-- end -->"])
        print(block, flush=True)
        texts = {page: page.read_text("utf-8") if page.exists() else "" for page in self.pages}
        page = next((page for page, text in texts.items() if parts[0] in text), self.pages[-1])
        text, found = re.subn(f"{re.escape(parts[0])}.*?<!-- end -->", lambda _: block, texts[page], flags=re.DOTALL)
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(text if found else f"{text}\n{block}\n", "utf-8")

    def picture(self, name: str, figure: Any) -> None:
        path = self.pages[0].parent / "figures" / f"{self.prefix}-{name}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, dpi=figure.dpi)
        print("wrote", path, flush=True)


def add_page_option(parser: ArgumentParser) -> None:
    parser.add_argument("--page", type=Path, nargs="+", default=[Path("build/benchmarks/report.md")], help="to write")


def legend(header: Sequence[str]) -> str:
    """What the arrows in a table's header mean."""
    meanings = {"↑": "↑ higher is better", "↓": "↓ lower is better"}
    return "; ".join(meaning for arrow, meaning in meanings.items() if arrow in "".join(header))


def cell_text(cell: Any) -> str:
    if cell is None:
        return ""
    return f"{cell:.3f}" if isinstance(cell, float) else str(cell)
