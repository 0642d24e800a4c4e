"""Score against bytes: one model cut and coded, beside gensim retrained at each size or coded by faiss."""

from argparse import Namespace
from collections.abc import Iterator

import faiss
from cache import Result, Runs
from gensim.models import KeyedVectors
from matplotlib.figure import Figure
from report import Report
from scoring import score

CODINGS = [(24, 2), (32, 2), (24, 3), (32, 3), (None, 3), (None, 4), (None, 8)]  # mean lengths and bits
PRODUCT_BYTES = (10, 25, 50)
STYLES = [{"color": "#d9730d", "linewidth": 2.5}, {"color": "#3b6ea5"}, {"color": "#4d9078"}, {"color": "#777777"}]
TICKS = (6, 12, 25, 50, 100, 200, 400, 800)

Curve = Iterator[tuple[str, float, Result]]  # a setting, its bytes a word, and its scores


def score_against_bytes(runs: Runs, report: Report, options: Namespace) -> None:
    sg, architecture = next(iter(options.architectures.items()))
    retrained = {size: runs.result("gensim", sg, vector_size=size) for size in sorted(options.sizes)}
    widest, peer = f"gensim-{max(retrained)}", retrained[max(retrained)]
    products = [f"PQ{n_bytes}np" for n_bytes in PRODUCT_BYTES if max(retrained) % n_bytes == 0]
    curves = {
        "sdgensim": coded(runs, runs.result("sdgensim", sg)),
        "gensim, retrained": ((f"{size} floats", 4 * size, result) for size, result in retrained.items()),
        f"{widest}, faiss's scalar quantiser": under_faiss(runs, peer, ["SQ4", "SQ8"]),
        f"{widest}, faiss's product quantiser": under_faiss(runs, peer, products),
    }
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    ax = figure.subplots()
    for (name, curve), style in zip(curves.items(), STYLES, strict=True):
        points = list(curve)
        ax.plot([p[1] for p in points], [p[2]["score"] for p in points], marker="o", markersize=4, label=name, **style)
        for setting, n_bytes, result in points:
            print(f"{name}, {setting}: {n_bytes:.1f} bytes a word, a score of {result['score']:.3f}")
    ax.set(title=f"{architecture}, {runs.corpus.stem}", xlabel="bytes of vector a word", ylabel="score", xscale="log")
    ax.set_xticks(TICKS, map(str, TICKS))
    ax.minorticks_off()
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="lower right")
    report.picture("sizes", figure)


def coded(runs: Runs, result: Result) -> Curve:
    vectors = KeyedVectors.load(str(result["folder"] / "vectors.kv"))
    for mean_length, bits in CODINGS:
        smaller = (vectors.compress(mean_length) if mean_length else vectors).quantize(bits)
        setting = f"`compress({mean_length})`, {bits} bits" if mean_length else f"{bits} bits"
        n_bytes = (-(-smaller.lengths * bits // 8)).mean()
        yield setting, n_bytes, score(smaller.index_to_key, smaller.vectors, runs.pairs_folder)
    yield "floats", 4 * result["mean_length"], result


def under_faiss(runs: Runs, result: Result, factories: list[str]) -> Curve:
    vectors = KeyedVectors.load(str(result["folder"] / "vectors.kv"))
    unit = vectors.get_normed_vectors()
    for factory in factories:
        index = faiss.index_factory(vectors.vector_size, factory)
        index.train(unit)
        decoded = index.sa_decode(index.sa_encode(unit))
        yield factory.removesuffix("np"), index.sa_code_size(), score(vectors.index_to_key, decoded, runs.pairs_folder)
