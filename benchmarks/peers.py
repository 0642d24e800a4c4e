"""Score, size, speed and memory beside gensim and fastText, with the same settings."""

from argparse import Namespace
from importlib.util import find_spec
from typing import Any

import numpy as np
from cache import Result, Runs
from report import Report
from scoring import HEADINGS, PARTS, parts_of

from sdgensim._kernels import simd

KERNELS = {"avx512": "AVX-512", "avx2": "AVX2", "portable": "portable"}
ORANGE, GREY = "#d9730d", "#9aa3ad"


def typical(runs: Runs, library: str, sg: int, n_seeds: int, **changes: Any) -> Result:
    """The median times and the mean scores over some seeds."""
    results = [runs.result(library, sg, seed=seed + 1, **changes) for seed in range(n_seeds)]
    times = {key: float(np.median([each[key] for each in results])) for key in ("total_s", "count_s", "peak_mb")}
    return results[0] | times | {part: float(np.mean([each[part] for each in results])) for part in PARTS}


def against_gensim(runs: Runs, report: Report, options: Namespace) -> None:
    scores, speeds, costs, size = [], [], [], options.peer_size
    for sg, architecture in options.architectures.items():
        ours, gensim = typical(runs, "sdgensim", sg, options.seeds), runs.result("gensim", sg, vector_size=size)
        libraries = {"sdgensim": ours, f"gensim-{size}": gensim}
        if not sg and find_spec("fasttext"):
            libraries[f"fastText-{size}"] = runs.result("fasttext", sg, vector_size=size)
        for name, result in libraries.items():
            scores.append([architecture, name, f"{result['mean_length']:.0f}", *parts_of(result)])
            costs.append([architecture, name, *(f"{result[key]:.0f} MB" for key in ("peak_mb", "saved_mb"))])
        fastest, *slower = simd.available()
        timed = {f"sdgensim, {KERNELS[fastest]} kernels": ours}
        for name in slower[:-1] if sg else slower:  # CBOW alone shows what the portable kernels cost
            timed[f"sdgensim, {KERNELS[name]} kernels"] = runs.result(f"sdgensim_on_{name}", sg)
        if options.baseline:
            name, checkout = options.baseline
            timed[f"sdgensim {name}"] = typical(runs, "sdgensim", sg, options.seeds, checkout=checkout)
        for name, result in (timed | {name: each for name, each in libraries.items() if each is not ours}).items():
            counting = f"{result['count_s']:.1f} s" if "count_s" in result else ""
            speed = f"{gensim['total_s'] / result['total_s']:.1f}x"
            speeds.append([architecture, name, f"{result['total_s']:.0f} s", counting, speed, result["score"]])
    report.table("scores", ["Model", "Library", "Floats a word", *HEADINGS], scores)
    header = ["Model", "Library", "Time, start to finish ↓", "Of that, counting ↓", "Speed against gensim ↑", "Score ↑"]
    report.table("speeds", header, speeds)
    report.table("costs", ["Model", "Library", "Peak memory ↓", "Saved vectors ↓"], costs)
