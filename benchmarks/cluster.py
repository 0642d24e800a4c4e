"""Compare training on Dask workers with one process."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from cache import ARCHITECTURES, Result, Runs
from report import Report, add_page_option

VARIANTS = {None: "", "mishaps": ", one killed, then the client", "spark": ", Spark's rule"}

TIMED_PAIRS = 3  # of runs, which take turns; the median one is shown


def scores(runs: Runs, options: argparse.Namespace) -> Iterator[list[Any]]:
    for sg, architecture in options.architectures.items():
        alone = runs.result("sdgensim", sg)
        yield [architecture, "One process", "", f"{alone['mean_length']:.1f}", alone["score"], ""]
        for count in options.replicas:
            for variant, remark in VARIANTS.items() if count in options.variants else [(None, "")]:
                run = runs.result("sdgensim", sg, replicas=count, **({"variant": variant} if variant else {}))
                if run["tokens_read"] != alone["tokens_read"]:
                    raise RuntimeError(f"{run['folder']} has not read each token once")
                rounds, lead = "" if variant == "mishaps" else len(run["rounds"]), run["score"] - alone["score"]
                yield [
                    architecture,
                    f"{count}{remark}",
                    rounds,
                    f"{run['mean_length']:.1f}",
                    run["score"],
                    f"{lead:+.3f}",
                ]


def full_rounds(run: Result) -> dict[str, float]:
    """The median figures of the later half."""
    later = run["rounds"][len(run["rounds"]) // 2 :]
    rounds = [{**each, "merging": each["seconds"] - each["training"]} for each in later]
    return {name: float(np.median([each[name] for each in rounds])) for name in rounds[0]}


def costs(runs: Runs, options: argparse.Namespace) -> Iterator[list[Any]]:
    for sg, architecture in options.architectures.items():
        pairs = [
            (runs.result("sdgensim", sg, seed=seed), runs.result("sdgensim", sg, seed=seed, replicas=2))
            for seed in range(1, TIMED_PAIRS + 1)
        ]
        ratios = [two["total_s"] / alone["total_s"] for alone, two in pairs]
        alone, two = pairs[np.argsort(ratios)[len(pairs) // 2]]
        usual = full_rounds(two)
        yield [
            architecture,
            f"{alone['total_s']:.0f} s",
            f"{two['total_s']:.0f} s",
            f"{min(ratios):.2f}x to {max(ratios):.2f}x",
            f"{two['score'] - alone['score']:+.3f}",
            len(two["rounds"]),
            f"{usual['training']:.1f} s",
            f"{usual['merging']:.2f} s",
            f"{usual['bytes'] / 2e6:.0f} MB",
            f"{4 * two['floats'] / 1e6:.0f} MB",
        ]


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as for run.py")
    parser.add_argument("--pairs", type=Path, required=True, help="as for run.py")
    parser.add_argument("--replicas", type=int, nargs="+", default=[4, 8], help="the workers whose scores are compared")
    parser.add_argument(
        "--variants", type=int, nargs="*", default=[4, 8], help="those that also get mishaps and Spark's rule"
    )
    parser.add_argument("--sg", type=int, choices=ARCHITECTURES, help="run only skip-gram (1) or only CBOW (0)")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="where results stay")
    add_page_option(parser)
    options = parser.parse_args(argv)
    options.architectures = {sg: name for sg, name in ARCHITECTURES.items() if options.sg in (None, sg)}
    return options


if __name__ == "__main__":
    options = parse_arguments(None)
    runs = Runs(options.corpus.resolve(), "paper", options.work.resolve(), options.pairs, script="measure_cluster")
    report = Report(options.page, runs.corpus.stem)
    header = [
        "Model",
        "Time, one process ↓",
        "Time, two workers ↓",
        "Range of their ratio ↓",
        "Change in score ↑",
        "Rounds",
    ]
    header += ["Training in a round", "Merging in a round ↓", "Sent by a worker in a round ↓", "The model"]
    report.table("rounds", header, costs(runs, options))
    header = ["Model", "Workers", "Rounds", "Floats a word", "Score ↑", "Against one process ↑"]
    report.table("replicas", header, scores(runs, options))
