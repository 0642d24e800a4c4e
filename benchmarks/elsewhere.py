"""Compare the defaults with gensim's away from English Wikipedia: other languages, documents and purchases."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from cache import ARCHITECTURES, Runs, written_once
from judges import lines_of
from report import Report, add_page_option


def text(path: Path) -> Iterator[list[str]]:
    """The last column of each line."""
    yield from (line.rpartition("\t")[2].split() for line in lines_of(path))


def all_but_the_last(path: Path) -> Iterator[list[str]]:
    return (history[:-1] for history in text(path))


class Job(NamedTuple):
    name: str
    path: str
    sentences: Callable[[Path], Iterable[list[str]]]
    judge: str


PEER_SIZE = 100
JOBS = [
    Job("German", "german/wikipedia.txt.xz", text, "words"),
    Job("Russian", "russian/literature.txt.xz", text, "words"),
    Job("Newsgroups", "labelled/20-newsgroups.tsv.xz", text, "newsgroups"),
    Job("Movie reviews", "labelled/movie-reviews.tsv.xz", text, "reviews"),
    Job("Purchases", "baskets/online-retail-histories.txt.xz", all_but_the_last, "purchases"),
]


def runs_of(job: Job, data: Path, work: Path) -> Runs:
    corpus = written_once(work / f"{job.name.lower().replace(' ', '-')}.txt", job.sentences(data / job.path))
    return Runs(corpus, "none", work, (data / job.path).parent, job.judge)


def compare(job: Job, runs: Runs) -> Iterator[list[Any]]:
    for sg, architecture in ARCHITECTURES.items():
        ours, peer = runs.result("sdgensim", sg), runs.result("gensim", sg, vector_size=PEER_SIZE)
        for test in ours["tests"]:
            lead, floats = f"{ours[test] - peer[test]:+.3f}", f"{ours['mean_length']:.0f}"
            yield [f"{job.name}, {test}", architecture, ours[test], peer[test], lead, floats]


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"a folder with {', '.join(job.path for job in JOBS)} and their tests")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="where models and results stay")
    add_page_option(parser)
    return parser.parse_args(argv)


if __name__ == "__main__":
    options = parse_arguments(None)
    rows = [row for job in JOBS for row in compare(job, runs_of(job, options.data, options.work.resolve()))]
    header = ["Test", "Model", "sdgensim ↑", f"gensim-{PEER_SIZE} ↑", "Our lead ↑", "Our floats a key"]
    Report(options.page, "table").table("elsewhere", header, rows)
