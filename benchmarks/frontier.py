"""Score against time over epochs and widths, and how near training comes to the machine's limits."""

import time
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
from cache import Runs
from matplotlib.figure import Figure
from models import subsampled_counts
from report import COLOURS, Report
from threadpoolctl import threadpool_limits

from sdgensim import SDWord2Vec
from sdgensim._train.plan import TILE
from sdgensim._train.policy import Policy

# By library, its name, and its widths and epochs. A width of None is learned.
CURVES = {
    "sdgensim": ("sdgensim", [(64, 1), (100, 1), (None, 1), (None, 2), (None, 5)]),
    "gensim": ("gensim", [(100, 1), (200, 1), (200, 5)]),
    "fasttext": ("fastText", [(100, 1), (200, 1)]),
}
WORKERS = 2


def score_against_time(runs: Runs, report: Report, _: Namespace) -> None:
    """For CBOW, the default."""
    figure, rows = Figure(figsize=(7.5, 3.8), dpi=150, layout="constrained"), []
    ax = figure.subplots()
    for library, (name, points) in CURVES.items():
        if library == "fasttext" and not find_spec("fasttext"):
            continue
        colour = COLOURS[library]
        results = [runs.result(library, 0, epochs=n, **{"vector_size": size} if size else {}) for size, n in points]
        ax.plot(*zip(*((each["total_s"], each["score"]) for each in results), strict=True), "o-", c=colour, label=name)
        for (size, epochs), each in zip(points, results, strict=True):
            label = str(size or "learned") + f", {epochs} epochs" * (epochs > 1)
            place = {"xytext": (-5, 5), "ha": "right"} if library != "fasttext" else {"xytext": (6, -9)}
            ax.annotate(label, (each["total_s"], each["score"]), textcoords="offset points", c=colour, size=8, **place)
            rows.append([name, size or "Learned", epochs, f"{each['total_s']:.0f} s", each["score"]])
    ax.set(xscale="log", xlabel="Seconds from start to finish, on two cores", ylabel="Similarity and analogy score")
    n_tokens = runs.result("sdgensim", 0)["tokens"]
    ax.set_title(
        f"CBOW on {n_tokens / 1e6:.0f}M tokens. Labels give the width, and any epochs past one", loc="left", size=10
    )
    ax.set_xticks(
        ticks := [tick for tick in (10, 20, 50, 100, 200, 500, 1000) if tick < ax.get_xlim()[1] * 1.5][-6:], ticks
    )
    ax.minorticks_off()
    ax.margins(x=0.08, y=0.1)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="upper left")
    report.picture("frontier", figure)
    report.table("frontier", ["CBOW", "Width", "Epochs", "Time ↓", "Score ↑"], rows)


def best_rate(make_work: Callable[[], Callable[[], object]], amount: float) -> float:
    """Per second, with every worker at it at once."""
    works, seconds = [make_work() for _ in range(WORKERS)], []
    with threadpool_limits(1), ThreadPoolExecutor(WORKERS) as pool:
        for _ in range(60):
            started = time.perf_counter()
            list(pool.map(lambda work: work(), works))
            seconds.append(time.perf_counter() - started)
    return WORKERS * amount / min(seconds)


def limits(runs: Runs, report: Report, options: Namespace) -> None:
    """The peak is BLAS's on large matrices, and the bandwidth that of updating an array far larger than the caches."""

    def product() -> Callable[[], object]:
        first, second = np.ones((2, 2000, 2000), np.float32)
        return lambda: first @ second

    def update() -> Callable[[], object]:
        array = np.ones(1 << 27, np.float32)
        return lambda: np.negative(array, out=array)

    peak, bandwidth, policy, rows = best_rate(product, 2000**3), best_rate(update, 8 << 27), Policy(), []
    for sg, architecture in options.architectures.items():
        model = SDWord2Vec.load((result := runs.result("sdgensim", sg))["folder"] / "model")
        kept, width = subsampled_counts(model).sum() / result["tokens"], model.vector_size
        negatives = policy.skip_gram_negatives if sg else policy.cbow_negatives
        # Three products with each column, and a read and a write of each row. No cache is counted on but for reuse.
        multiply_adds = kept * 3 * width * (negatives + (TILE if sg else 1))
        n_bytes = kept * 8 * width * (2 + negatives / TILE / policy.negative_reuse)
        speed = result["tokens"] / result["train_s"]
        shares = f"{multiply_adds * speed / peak:.0%}", f"{n_bytes * speed / bandwidth:.0%}"
        rows.append([architecture, width, f"{multiply_adds:,.0f}", shares[0], f"{n_bytes:,.0f}", shares[1]])
    of_peak, of_bandwidth = f"Of a peak of {peak / 1e9:.0f} billion a second ↑", f"Of {bandwidth / 1e9:.0f} GB/s ↑"
    report.table("limits", ["Model", "Width", "Multiply-adds a token", of_peak, "Bytes a token", of_bandwidth], rows)
