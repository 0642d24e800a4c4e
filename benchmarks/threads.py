"""How training uses many cores: what stays serial, what the threads share, and the curve of speed against workers."""

from argparse import Namespace

import numpy as np
from cache import Runs
from gensim.models import KeyedVectors
from matplotlib.figure import Figure
from peers import GREY, ORANGE
from report import Report

from sdgensim._base.threads import n_processors
from sdgensim._train.plan import TILE, subsampled
from sdgensim._train.policy import Policy

SOURCES = {"file": "A file", "lists": "A list of lists"}
MANY_WORKERS = 16, 64
RANKS = 1, 10, 100, 1000


def serial_share(runs: Runs, report: Report, options: Namespace) -> None:
    rows = []
    for sg, architecture in options.architectures.items():
        for source, name in SOURCES.items():
            result = runs.result("sdgensim", sg, source=source)
            shares = (f"{result[key]:.1%}" for key in ("serial_share", "serial_in_training"))
            rows.append([architecture, name, f"{result['total_s']:.0f} s", *shares])
    report.table("serial", ["Model", "Corpus", "Time ↓", "Serial, start to finish ↓", "Serial, in `train` ↓"], rows)


def many_workers(runs: Runs, report: Report, options: Namespace) -> None:
    """Only the scores, so it needs no more cores than there are."""
    rows = [
        [architecture, *(runs.result("sdgensim", sg, workers=count)["score"] for count in (2, *MANY_WORKERS))]
        for sg, architecture in options.architectures.items()
    ]
    report.table("workers", ["Model", *(f"Score, {count} workers ↑" for count in (2, *MANY_WORKERS))], rows)


def shared_writes(runs: Runs, report: Report, options: Namespace) -> None:
    """A skip-gram tile writes each distinct row once. This counts the tiles that have a word, in a drawn text."""
    columns = KeyedVectors.load(str(runs.result("sdgensim", 1)["folder"] / "vectors.kv")).expandos
    random, n_tiles = np.random.default_rng(0), 100_000

    def drawn(weights: np.ndarray, size: int) -> np.ndarray:
        return random.choice(len(weights), (n_tiles, size), p=weights / weights.sum())

    words = drawn(subsampled(columns["count"], columns["sample_int"]).astype(float), TILE)
    contexts = np.hstack([words, drawn(columns["count"] ** 0.75, Policy().skip_gram_negatives)])
    rows = [
        [f"{rank:,}", *(f"{(tiles == rank - 1).any(axis=1).mean():.1%}" for tiles in (words, contexts))]
        for rank in RANKS
    ]
    header = ["The word's rank by frequency", "Tiles that write its vector ↓", "Tiles that write its context vector ↓"]
    report.table("writes", header, rows)


def curve(runs: Runs, report: Report, options: Namespace) -> None:
    counts = sorted({*(2**power for power in range(n_processors().bit_length())), n_processors()})
    figure, rows = Figure(figsize=(4 * len(options.architectures), 3.5), layout="constrained"), []
    axes = figure.subplots(1, len(options.architectures), squeeze=False)[0]
    for ax, (sg, architecture) in zip(axes, options.architectures.items(), strict=True):
        for library, size, colour in [("sdgensim", {}, ORANGE), ("gensim", {"vector_size": options.peer_size}, GREY)]:
            results = [runs.result(library, sg, workers=count, **size) for count in counts]
            speeds = [result["tokens"] / result["total_s"] / 1e6 for result in results]
            ax.plot(counts, speeds, marker="o", color=colour, label=library)
            rows.append([architecture, library, *(f"{result['total_s']:.1f} s" for result in results)])
        ax.set(title=architecture, xlabel="workers", ylabel="million tokens of corpus a second", xticks=counts)
        ax.set_ylim(bottom=0)
        ax.legend(frameon=False)
    report.table("curve", ["Model", "Library", *(f"Time, `workers={count}` ↓" for count in counts)], rows)
    report.picture("curve", figure)
