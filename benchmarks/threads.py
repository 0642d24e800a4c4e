"""Training on many cores: what stays serial, the score with many workers, and the speed against their number."""

from argparse import Namespace

from cache import Runs
from matplotlib.figure import Figure
from report import COLOURS, Report

from sdgensim._base.threads import n_processors

SOURCES = {"file": "A file", "lists": "A list of lists"}
MANY_WORKERS = 16, 64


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


def curve(runs: Runs, report: Report, options: Namespace) -> None:
    counts = sorted({*(2**power for power in range(n_processors().bit_length())), n_processors()})
    figure, rows = Figure(figsize=(4 * len(options.architectures), 3.5), layout="constrained"), []
    axes = figure.subplots(1, len(options.architectures), squeeze=False)[0]
    for ax, (sg, architecture) in zip(axes, options.architectures.items(), strict=True):
        for library, size in [("sdgensim", {}), ("gensim", {"vector_size": options.peer_size})]:
            results = [runs.result(library, sg, workers=count, **size) for count in counts]
            speeds = [result["tokens"] / result["total_s"] / 1e6 for result in results]
            ax.plot(counts, speeds, marker="o", color=COLOURS[library], label=library)
            rows.append([architecture, library, *(f"{result['total_s']:.1f} s" for result in results)])
        ax.set(title=architecture, xlabel="workers", ylabel="million tokens of corpus a second", xticks=counts)
        ax.set_ylim(bottom=0)
        ax.legend(frameon=False)
    report.table("curve", ["Model", "Library", *(f"Time, `workers={count}` ↓" for count in counts)], rows)
    report.picture("curve", figure)
