"""Compare SDFastText's skip-gram with gensim's FastText and Facebook's fastText, away from English and on typos."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from cache import SETTINGS, Runs
from elsewhere import JOBS, Job, runs_of, text
from report import Report, add_page_option

PEERS = {"gensim": "gensim's `FastText`", "fasttext": "Facebook's fastText"}
PEER_SIZE = 100
TESTS = {
    "known pairs": "Pairs of known words ↑",
    "pairs with an unknown word": "Pairs with an unknown word ↑",
    "analogies": "Analogies ↑",
    "typos": "Typos put right ↑",
}
LANGUAGES = {job.name: job for job in JOBS if job.judge == "words"}
TYPOS = Job("wiki-16M", "wikipedia/part-1.txt.xz", text, "misspellings")


def compare(name: str, runs: Runs, peers: list[str], is_timed: bool) -> Iterator[list[Any]]:
    def row(model: str, scores: dict[str, float], megabytes: float, seconds: float | None) -> list[Any]:
        time = f"{seconds:.0f} s" if seconds and is_timed else ""
        return [name, model, *map(scores.get, TESTS), f"{megabytes:.1f} MB", time]

    ours = runs.result("sdgensim", 1)
    yield row("`SDFastText`", ours["scores"], ours["saved_mb"], ours["total_s"])
    yield row("`SDFastText`, 4 bits", ours["coded_scores"], ours["coded_mb"], None)
    if is_timed:
        plain = replace(runs, script="measure").result("sdgensim", 1)
        yield row("`SDWord2Vec`", {"known pairs": plain["word pairs"]}, plain["saved_mb"], plain["total_s"])
    for library in peers:
        peer = runs.result(library, 1, **SETTINGS["gensim"][1], vector_size=PEER_SIZE)
        yield row(PEERS[library], peer["scores"], peer["saved_mb"], peer["total_s"])


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help=f"as for elsewhere.py, with {TYPOS.path} and similarity/misspellings.tsv"
    )
    parser.add_argument("--corpora", nargs="+", choices=[*LANGUAGES, TYPOS.name], default=[*LANGUAGES, TYPOS.name])
    parser.add_argument("--timed", nargs="*", choices=[*LANGUAGES], default=[*LANGUAGES], help="whose times are shown")
    parser.add_argument("--alone", nargs="*", default=[], help="corpora on which the peers, which are slow, do not run")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="where results stay")
    add_page_option(parser)
    return parser.parse_args(argv)


if __name__ == "__main__":
    options, rows = parse_arguments(None), []
    for name in options.corpora:
        runs = replace(
            runs_of(LANGUAGES.get(name, TYPOS), options.data, options.work.resolve()), script="measure_subwords"
        )
        if name == TYPOS.name:
            runs.pairs_folder = options.data / "similarity"
        peers = [] if name in options.alone else list(PEERS) if name in LANGUAGES else ["gensim"]
        rows += compare(name, runs, peers, name in options.timed)
    columns = zip(["Corpus", "Model", *TESTS.values(), "Saved ↓", "Time ↓"], *rows, strict=True)
    header, *filled = zip(*(column for column in columns if any(column[1:])), strict=True)
    Report(options.page, "table").table("subwords", header, filled)
