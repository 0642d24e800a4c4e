"""What a user gets with no settings, from 50k to 16M tokens, beside gensim and beside our own fixed widths."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cache import ARCHITECTURES, Result, Runs
from gensim.models import KeyedVectors
from judges import neighbours_shared
from matplotlib import pyplot
from report import COLOURS, Report, add_page_option

SIZES = [50_000, 250_000, 1_000_000, 4_000_000, 16_000_000]
FIXED_WIDTHS = 32, 64, 128, 256
MOST_FOR_TWO_SEEDS = 1_000_000  # tokens
TWINS_AT, TWINS = 4_000_000, {"common": range(700, 7500), "uses": [20]}
LIBRARIES = "sdgensim", "gensim"
LINES = {library: COLOURS[library] for library in LIBRARIES} | {"gensim, our epochs": "#999999"}

Ladder = dict[int, Runs]


def label(size: int) -> str:
    return f"{size // 10**6}M" if size >= 10**6 else f"{size // 1000}k"


def results_of(runs: Runs, sg: int) -> dict[str, Result]:
    results = {library: runs.result(library, sg) for library in LIBRARIES}
    return results | {"gensim, our epochs": runs.result("gensim", sg, epochs=results["sdgensim"]["epochs"])}


def default_rows(ladder: Ladder) -> Iterator[list[Any]]:
    for sg, model in ARCHITECTURES.items():
        for size, runs in ladder.items():
            ours, theirs = (runs.result(library, sg) for library in LIBRARIES)
            sizes = ours["epochs"], ours["width"], f"{ours['mean_length']:.0f}"
            yield [model, label(size), *sizes, f"{ours['processor_s'] / theirs['processor_s']:.2f}x"]


def quality_rows(ladder: Ladder, measure: str) -> Iterator[list[Any]]:
    for sg, model in ARCHITECTURES.items():
        for size, runs in ladder.items():
            fixed = {width: runs.result("sdgensim", sg, vector_size=width)[measure] for width in FIXED_WIDTHS}
            best, figures = max(fixed, key=fixed.__getitem__), [each[measure] for each in results_of(runs, sg).values()]
            yield [model, label(size), *figures, f"{fixed[best]:.3f} at {best}"]


def agreement_rows(ladder: Ladder) -> Iterator[list[Any]]:
    def agreement(runs: Runs, library: str, sg: int, **settings: Any) -> float:
        folders = (runs.result(library, sg, seed=seed, **settings)["folder"] for seed in (1, 2))
        return neighbours_shared(*(KeyedVectors.load(str(folder / "vectors.kv")) for folder in folders))

    for sg, model in ARCHITECTURES.items():
        for size, runs in ladder.items():
            if size <= MOST_FOR_TWO_SEEDS:
                at_ours = agreement(runs, "gensim", sg, epochs=runs.result("sdgensim", sg)["epochs"])
                yield [model, label(size), *(agreement(runs, library, sg) for library in LIBRARIES), at_ours]


def twin_rows(runs: Runs) -> Iterator[list[Any]]:
    for sg, model in ARCHITECTURES.items():
        for library in LIBRARIES:
            result = runs.result(library, sg)
            yield [model, library, *(f"{result[f'{word} 20']:.2f}" for word in ("rare", "common"))]


def chart(ladder: Ladder) -> Any:
    figure, panels = pyplot.subplots(1, 2, figsize=(9, 3.6), dpi=120, sharey=True, layout="constrained")
    for ax, sg in zip(panels, (0, 1), strict=True):
        results = [results_of(runs, sg) for runs in ladder.values()]
        for name, colour in LINES.items():
            ax.plot(list(ladder), [each[name]["pairs"] for each in results], "o-", color=colour, label=name)
        ax.set(title=ARCHITECTURES[sg], xscale="log", xlabel="tokens of Wikipedia")
        ax.set_xticks(list(ladder), list(map(label, ladder)))
        ax.minorticks_off()
        ax.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("word pairs, Spearman")
    panels[1].legend(frameon=False, loc="lower right")
    return figure


def publish(whole: Runs, sizes: list[int], report: Report) -> None:
    ladder, start = {size: whole.on_head(size) for size in sizes}, ["Model", "Tokens"]
    header = [*start, "Epochs", "Width", "Floats a word", "Processor time, against gensim's ↓"]
    report.table("defaults", header, default_rows(ladder))
    peers = [f"{name} ↑" for name in LINES]
    for measure in ("pairs", "features"):
        report.table(measure, [*start, *peers, "Our best fixed width ↑"], quality_rows(ladder, measure))
    report.table("agreement", [*start, *peers], agreement_rows(ladder))
    if TWINS_AT in ladder:
        header = ["Model", "Library", "Rare word finds its twin ↑", "Common word finds its twin ↑"]
        report.table("twins", header, twin_rows(ladder[TWINS_AT].on_twins(**TWINS)))
    report.picture("pairs", chart(ladder))


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as for run.py; each step of the ladder is its start")
    parser.add_argument("data", type=Path, help="the folder with similarity/ and labelled/")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES, help="in tokens")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="where models and results stay")
    add_page_option(parser)
    return parser.parse_args(argv)


if __name__ == "__main__":
    options = parse_arguments(None)
    runs = Runs(options.corpus.resolve(), "none", options.work.resolve(), options.data, "small corpus")
    publish(runs, options.sizes, Report(options.page, "ladder"))
