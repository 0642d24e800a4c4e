"""Score, size, speed and memory beside gensim and fastText, with the same settings."""

import time
from argparse import Namespace
from importlib.util import find_spec

import numpy as np
from cache import Result, Runs
from gensim.models import KeyedVectors
from report import Report
from scoring import HEADINGS, parts_of

from sdgensim._kernels import simd

QUERIES = 200


def against_gensim(runs: Runs, report: Report, options: Namespace) -> None:
    scores, speeds, costs = [], [], []
    for sg, architecture in options.architectures.items():
        ours, peer = runs.result("sdgensim", sg), runs.result("gensim", sg, vector_size=options.peer_size)
        spread = "/".join(map(str, ours["length_percentiles"]))
        scores.append([f"{architecture}, sdgensim", f"{ours['mean_length']:.1f}", spread, *parts_of(ours)])
        scores.append([f"{architecture}, gensim-{options.peer_size}", options.peer_size, "", *parts_of(peer)])
        shares = [f"{ours[key] / peer[key]:.0%} of {peer[key]:.0f} MB" for key in ("peak_mb", "saved_mb")]
        both = (KeyedVectors.load(str(result["folder"] / "vectors.kv")) for result in (peer, ours))
        costs.append([scores[-1][0], *shares, f"{search_ratio(*both):.1f}x"])
        fastest, *others = simd.available()
        on_each = {fastest: ours} | {name: runs.result(f"sdgensim_on_{name}", sg) for name in others if name == "avx2"}
        for name, result in on_each.items():
            ratios = (speed_ratio(peer, result, key) for key in ("total_s", "count_s", "train_s"))
            speeds.append([scores[-1][0], name, *ratios, result["score"]])
    report.table("scores", ["Model", "Mean length", "Least/median/90%/most", *HEADINGS], scores)
    report.table("speeds", ["Against", "Kernels", "Start to finish", "Counting", "Training", "Our score"], speeds)
    report.table("costs", ["Against", "Peak memory", "Saved vectors", "Search speed"], costs)


def against_fasttext(runs: Runs, report: Report, options: Namespace) -> None:
    if not find_spec("fasttext"):
        print("skipping the section `fasttext`, which needs that package")
        return
    rows = []
    for sg, architecture in options.architectures.items():
        ours, peer = runs.result("sdgensim", sg, epochs=1), runs.result("fasttext", sg, epochs=1, vector_size=200)
        rows.append([f"{architecture}, sdgensim", speed_ratio(peer, ours, "total_s"), *parts_of(ours)])
        rows.append([f"{architecture}, fastText-200", "", *parts_of(peer)])
    report.table("fasttext", ["One epoch", "Speed, with the vocabulary scan", *HEADINGS], rows)


def speed_ratio(peer: Result, ours: Result, key: str) -> str:
    return f"{peer[key] / ours[key]:.1f}x ({ours[key]:.0f} s, {peer[key]:.0f} s)"


def search_ratio(*both: KeyedVectors) -> float:
    """Of the median times of `most_similar`, for the same words drawn by frequency, the two taking turns."""
    counts = both[0].expandos["count"]
    words = [
        both[0].index_to_key[row]
        for row in np.random.default_rng(0).choice(len(counts), QUERIES, p=counts / counts.sum())
    ]
    seconds: list[list[float]] = [[], []]
    for batch in np.array_split(words, 4):
        for vectors, taken in zip(both, seconds, strict=True):
            for word in batch.tolist():
                started = time.perf_counter()
                vectors.most_similar(word)
                taken.append(time.perf_counter() - started)
    return float(np.median(seconds[0]) / np.median(seconds[1]))
