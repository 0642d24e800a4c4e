"""Compare the defaults with gensim's away from English Wikipedia: other languages, documents, purchases and a graph."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from cache import ARCHITECTURES, Runs, written_once
from judges import lines_of
from report import Report, add_page_option
from scipy import sparse

WALKS, WALK_LENGTH = 10, 40  # from each node


def text(path: Path) -> Iterator[list[str]]:
    """The last column of each line."""
    yield from (line.rpartition("\t")[2].split() for line in lines_of(path))


def all_but_the_last(path: Path) -> Iterator[list[str]]:
    return (history[:-1] for history in text(path))


def walks(path: Path) -> Iterator[list[str]]:
    ends = np.array(list(text(path)), int).T
    graph = sparse.csr_array((np.ones(2 * ends.shape[1]), np.hstack([ends, ends[::-1]])))
    random = np.random.default_rng(0)
    steps = [random.permutation(np.tile(np.arange(graph.shape[0]), WALKS))]
    for _ in range(WALK_LENGTH - 1):
        steps.append(graph.indices[random.integers(graph.indptr[steps[-1]], graph.indptr[steps[-1] + 1])])
    yield from (list(map(str, walk.tolist())) for walk in np.transpose(steps))


class Job(NamedTuple):
    name: str
    path: str
    sentences: Callable[[Path], Iterable[list[str]]]
    judge: str
    peer_size: int = 100
    settings: dict[str, Any] | None = None


JOBS = [
    Job("German", "german/wikipedia.txt.xz", text, "words"),
    Job("Russian", "russian/literature.txt.xz", text, "words"),
    Job("Newsgroups", "labelled/20-newsgroups.tsv.xz", text, "newsgroups"),
    Job("Movie reviews", "labelled/movie-reviews.tsv.xz", text, "reviews"),
    Job("Purchases", "baskets/online-retail-histories.txt.xz", all_but_the_last, "purchases"),
    Job("Graph", "graph/facebook-pages-edges.txt.xz", walks, "nodes", 128, {"epochs": 2}),
]


def runs_of(job: Job, data: Path, work: Path) -> Runs:
    corpus = written_once(work / f"{job.name.lower().replace(' ', '-')}.txt", job.sentences(data / job.path))
    return Runs(corpus, "gensim", work, (data / job.path).parent, job.judge)


def compare(job: Job, runs: Runs) -> Iterator[list[Any]]:
    for sg, architecture in ARCHITECTURES.items():
        settings = job.settings or {}
        ours, peer = (
            runs.result("sdgensim", sg, **settings),
            runs.result("gensim", sg, vector_size=job.peer_size, **settings),
        )
        for test in ours["tests"]:
            floats = f"{ours['mean_length']:.0f}, {job.peer_size}"
            yield [
                f"{job.name}, {test}",
                architecture,
                ours[test],
                peer[test],
                f"{ours[test] - peer[test]:+.3f}",
                floats,
            ]


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"a folder with {', '.join(job.path for job in JOBS)} and their tests")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="where models and results stay")
    add_page_option(parser)
    return parser.parse_args(argv)


if __name__ == "__main__":
    options = parse_arguments(None)
    rows = [row for job in JOBS for row in compare(job, runs_of(job, options.data, options.work.resolve()))]
    header = ["Job", "Model", "sdgensim", "gensim", "Lead", "Floats a key, ours and gensim's"]
    Report(options.page, "table").table("elsewhere", header, rows)
