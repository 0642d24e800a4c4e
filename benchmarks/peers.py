"""Score, size, speed and memory beside gensim and fastText, with the same settings."""

import time
from argparse import Namespace
from importlib.util import find_spec

import numpy as np
from gensim.models import KeyedVectors
from report import Report
from runs import ARCHITECTURES, Result, Runs
from scoring import HEADINGS, parts_of

QUERIES = 200


def side_by_side(runs: Runs, report: Report, options: Namespace) -> None:
    scores, costs = [], []
    for sg, architecture in ARCHITECTURES.items():
        size = options.peer_size
        ours = runs.result("sdgensim", sg)
        peers = {f"gensim-{size}": runs.result("gensim", sg, vector_size=size)}
        if sg in options.fasttext and find_spec("fasttext"):
            peers[f"fastText-{size}"] = runs.result("fasttext", sg, vector_size=size)
        for name, result in {"sdgensim": ours, **peers}.items():
            spread = "/".join(map(str, result["length_percentiles"])) if result is ours else ""
            scores.append([f"{architecture}, {name}", f"{result['mean_length']:.1f}", spread, *parts_of(result)])
        for name, peer in peers.items():
            search = f"{search_ratio(peer, ours):.1f}x" if name.startswith("gensim") else ""
            shares = [f"{ours[key] / peer[key]:.0%} of {peer[key]:.0f} MB" for key in ("peak_mb", "saved_mb")]
            speeds = [speed_ratio(peer, ours, key) for key in ("train_s", "total_s")]
            costs.append([f"{architecture}, {name}", *speeds, *shares, search])
    report.table("scores", ["Model", "Mean length", "Least/median/90%/most", *HEADINGS], scores)
    header = ["Against", "Training speed", "With the vocabulary scan", "Peak memory", "Saved vectors", "Search speed"]
    report.table("costs", header, costs)


def speed_ratio(peer: Result, ours: Result, key: str) -> str:
    return f"{peer[key] / ours[key]:.1f}x ({ours[key]:.0f} s, {peer[key]:.0f} s)" if key in peer else ""


def search_ratio(peer: Result, ours: Result) -> float:
    """Of the median times of `most_similar`, for the same words drawn by frequency, the two taking turns."""
    both = [KeyedVectors.load(str(result["folder"] / "vectors.kv")) for result in (peer, ours)]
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
