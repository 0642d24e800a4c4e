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


def typical(runs: Runs, library: str, sg: int, n_seeds: int, **changes: Any) -> Result:
    """The median times and the mean scores over some seeds."""
    results = [runs.result(library, sg, seed=seed + 1, **changes) for seed in range(n_seeds)]
    times = {key: float(np.median([each[key] for each in results])) for key in ("total_s", "peak_mb")}
    scores = {part: float(np.mean([each[part] for each in results])) for part in PARTS}
    lowest, *others = sorted(each["score"] for each in results)
    return results[0] | times | scores | {"range": f"{lowest:.3f} to {others[-1]:.3f}" if others else "One run"}


def against_gensim(runs: Runs, report: Report, options: Namespace) -> None:
    scores, costs, size = [], [], options.peer_size
    for sg, architecture in options.architectures.items():
        # gensim's skip-gram takes longer than all the other runs together, so its CBOW alone shows the spread.
        gensim = typical(runs, "gensim", sg, 1 if sg else options.seeds, vector_size=size)
        libraries = {"sdgensim": typical(runs, "sdgensim", sg, options.seeds), f"gensim-{size}": gensim}
        if not sg and find_spec("fasttext"):
            libraries[f"fastText-{size}"] = typical(runs, "fasttext", sg, 1, vector_size=size)
        scores += [[architecture, name, *parts_of(result), result["range"]] for name, result in libraries.items()]
        for name in simd.available()[1:]:
            libraries[f"sdgensim, {KERNELS[name]} kernels"] = runs.result(f"sdgensim_on_{name}", sg)
        if options.baseline:
            name, checkout = options.baseline
            libraries[f"sdgensim {name}"] = typical(runs, "sdgensim", sg, options.seeds, checkout=checkout)
        for name, result in libraries.items():
            time, speed = f"{result['total_s']:.0f} s", f"{gensim['total_s'] / result['total_s']:.1f}x"
            sizes = f"{result['mean_length']:.0f}", *(f"{result[key]:.0f} MB" for key in ("saved_mb", "peak_mb"))
            costs.append([architecture, name, time, speed, *sizes])
    report.table("scores", ["Model", "Library", *HEADINGS, "Range over seeds"], scores)
    header = ["Model", "Library", "Time ↓", "Speed ↑", "Floats a word", "Saved vectors ↓", "Peak memory ↓"]
    report.table("speeds", header, costs)
