"""The hierarchical softmax beside gensim's, on text and on walks over a graph."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from cache import ARCHITECTURES, Runs, written_once
from graphs import walks
from judges import lines_of
from report import Report, add_page_option

PEER_SIZE, WALK_LENGTH = 128, 40
TREE = {"hs": 1, "negative": 0}


def compare(name: str, runs: Runs) -> Iterator[list[Any]]:
    for sg, architecture in ARCHITECTURES.items():
        ours, peer = runs.result("sdgensim", sg, **TREE), runs.result("gensim", sg, vector_size=PEER_SIZE, **TREE)
        for library, result in [("sdgensim", ours), (f"gensim-{PEER_SIZE}", peer)]:
            time, speed = f"{result['total_s']:.0f} s", f"{peer['total_s'] / result['total_s']:.1f}x"
            yield [
                name,
                architecture,
                library,
                time,
                speed,
                f"{result['mean_length']:.0f}",
                result[result["tests"][-1]],
            ]


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as for run.py")
    parser.add_argument("data", type=Path, help="the folder with similarity/ and graph/")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="where results stay")
    add_page_option(parser)
    return parser.parse_args(argv)


if __name__ == "__main__":
    options = parse_arguments(None)
    graph, work = options.data / "graph", options.work.resolve()
    links = np.array([line.split() for line in lines_of(graph / "facebook-pages-edges.txt.xz")], int)
    on_graph = written_once(work / "walks.txt", walks(links, WALK_LENGTH, np.random.default_rng(1)))
    rows = [
        *compare(options.corpus.stem, Runs(options.corpus.resolve(), "paper", work, options.data / "similarity")),
        *compare("Walks", Runs(on_graph, "paper", work, graph, "nodes")),
    ]
    header = ["Corpus", "Model", "Library", "Time ↓", "Speed against gensim ↑", "Floats a key", "Score or accuracy ↑"]
    Report(options.page, "table").table("trees", header, rows)
