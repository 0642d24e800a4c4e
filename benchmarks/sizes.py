"""Score against bytes: one compressed model, beside gensim retrained at each size or cut by PCA."""

from argparse import Namespace
from collections.abc import Iterator

from cache import Result, Runs
from gensim.models import KeyedVectors
from matplotlib.figure import Figure
from report import Report
from scoring import HEADINGS, parts_of, score
from sklearn.decomposition import PCA

BUDGETS = (16, 24, 32)
STYLES = [{"color": "#d9730d", "linewidth": 2.5}, {"color": "#3b6ea5"}, {"color": "#777777", "linestyle": "--"}]
TICKS = (64, 100, 200, 400, 800)
LENGTH_BYTES = 4  # that we save with each row

Curve = Iterator[tuple[float, Result]]  # bytes a word, and the scores


def score_against_bytes(runs: Runs, report: Report, options: Namespace) -> None:
    figure = Figure(figsize=(2 + 4 * len(options.architectures), 3.6), layout="constrained")
    rows = []
    axes = figure.subplots(1, len(options.architectures), sharey=True, squeeze=False)[0]
    for ax, (sg, architecture) in zip(axes, options.architectures.items(), strict=True):
        retrained = {size: runs.result("gensim", sg, vector_size=size) for size in sorted(options.sizes)}
        curves = {
            "sdgensim, compressed": compressed(runs, runs.result("sdgensim", sg)),
            "gensim, retrained": ((4 * size, result) for size, result in retrained.items()),
            f"gensim-{max(retrained)}, cut by PCA": cut_by_pca(
                runs, retrained[max(retrained)], sorted({16, 32, 50, 100, *retrained})
            ),
        }
        for (name, curve), style in zip(curves.items(), STYLES, strict=True):
            sizes, results = zip(*curve, strict=True)
            ax.plot(sizes, [result["score"] for result in results], marker="o", markersize=4, label=name, **style)
            rows += [[f"{architecture}, {name}", round(n), *parts_of(r)] for n, r in zip(sizes, results, strict=True)]
        ax.set(title=f"{architecture}, {runs.corpus.stem}", xlabel="bytes a word", xscale="log")
        ax.set_xticks(TICKS, map(str, TICKS))
        ax.minorticks_off()
        ax.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("score")
    figure.axes[0].legend(frameon=False, loc="lower right")
    report.table("sizes", ["Model", "Bytes a word", *HEADINGS], rows)
    report.picture("sizes", figure)


def compressed(runs: Runs, result: Result) -> Curve:
    vectors = KeyedVectors.load(str(result["folder"] / "vectors.kv"))
    for budget in (budget for budget in BUDGETS if budget < result["mean_length"]):
        smaller = vectors.compress(budget)
        yield 4 * smaller.lengths.mean() + LENGTH_BYTES, score(smaller.index_to_key, smaller.vectors, runs.pairs_folder)
    yield 4 * result["mean_length"] + LENGTH_BYTES, result


def cut_by_pca(runs: Runs, result: Result, sizes: list[int]) -> Curve:
    vectors = KeyedVectors.load(str(result["folder"] / "vectors.kv"))
    rotated = PCA().fit_transform(vectors.vectors)
    for size in (size for size in sizes if size <= vectors.vector_size):
        yield 4 * size, score(vectors.index_to_key, rotated[:, :size], runs.pairs_folder)
