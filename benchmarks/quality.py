"""The score, twins and features beside gensim's, at one epoch and at five. Judge any change of a default by all."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cache import ARCHITECTURES, Runs
from report import Report, add_page_option
from twins import USES

DIRECTIONS = {"rare": "Rare word finds its twin", "common": "Common word finds its twin"}


def compare(runs: Runs, sg: int, epochs: int, sizes: list[int]) -> Iterator[list[Any]]:
    results = {"sdgensim": runs.result("sdgensim", sg, epochs=epochs)}
    results |= {f"gensim-{size}": runs.result("gensim", sg, epochs=epochs, vector_size=size) for size in sizes}
    for library, result in results.items():
        twins = [", ".join(f"{result[f'{name} {uses}']:.2f}" for uses in USES) for name in DIRECTIONS]
        floats = f"{result['mean_length']:.0f}"
        yield [ARCHITECTURES[sg], epochs, library, floats, result["score"], result["features"], *twins]


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("corpus", type=Path, help="as for run.py, of 10M tokens or more")
    parser.add_argument("data", type=Path, help="the folder with similarity/ and labelled/")
    parser.add_argument("--skip-gram", type=int, nargs="*", default=[1, 5], help="its numbers of epochs")
    parser.add_argument("--cbow", type=int, nargs="*", default=[1, 5], help="likewise")
    parser.add_argument("--sizes", type=int, nargs="*", default=[100, 200], help="gensim's")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="where models and results stay")
    add_page_option(parser)
    return parser.parse_args(argv)


if __name__ == "__main__":
    options = parse_arguments(None)
    runs = Runs(options.corpus.resolve(), "paper", options.work.resolve(), options.data, "every measure").on_twins()
    cases = [(1, epochs) for epochs in options.skip_gram] + [(0, epochs) for epochs in options.cbow]
    rows = [row for sg, epochs in cases for row in compare(runs, sg, epochs, options.sizes)]
    twins = [f"{title}, at {', '.join(map(str, USES))} uses ↑" for title in DIRECTIONS.values()]
    header = ["Model", "Epochs", "Library", "Floats a word", "Score ↑", "Features ↑", *twins]
    Report(options.page, options.corpus.stem).table("quality", header, rows)
