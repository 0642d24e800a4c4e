"""What 4-bit codes in one file cost and save, beside gensim's vectors and faiss."""

import subprocess
import sys
import time
from argparse import Namespace
from pathlib import Path

import faiss
import numpy as np
from cache import Runs
from gensim.models import KeyedVectors
from report import Report

N_KEYS, QUERIES, REPEATS = 10_000, 200, 5

FIRST_ANSWER = """
import re, sys, time
from {module} import {name} as Vectors

def peak_kilobytes():
    return int(re.findall(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[0])

before, started = peak_kilobytes(), time.perf_counter()
vectors = Vectors.load(sys.argv[1], mmap="r")
vectors.most_similar(vectors.index_to_key[0])
print(time.perf_counter() - started, (peak_kilobytes() - before) * 1024 / 1e6)
"""


def first_answer(module: str, name: str, path: Path) -> np.ndarray:
    """Seconds and added megabytes, in a new process."""
    program = FIRST_ANSWER.format(module=module, name=name)
    return np.array(subprocess.check_output([sys.executable, "-c", program, path]).split(), float)


def search_seconds(*both: KeyedVectors) -> np.ndarray:
    """The median times of `most_similar`, for the same words drawn by frequency, the two taking turns."""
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
    return np.median(seconds, axis=1)


def one_file(runs: Runs, report: Report, options: Namespace) -> None:
    sg = next(iter(options.architectures))
    ours, peer = runs.result("sdgensim", sg), runs.result("gensim", sg, vector_size=options.peer_size)
    our_file, their_file = ours["folder"] / "vectors.safetensors", peer["folder"] / "vectors.kv"
    coded, plain = KeyedVectors.load(str(ours["folder"] / "vectors.kv")).quantize(4), KeyedVectors.load(str(their_file))
    coded.save_safetensors(our_file)
    loads = [
        [
            first_answer("sdgensim", "SDKeyedVectors", our_file),
            first_answer("gensim.models", "KeyedVectors", their_file),
        ]
        for _ in range(REPEATS)
    ]
    (our_seconds, our_mb), (their_seconds, their_mb) = np.median(loads, axis=0)

    keys = np.random.default_rng(0).choice(plain.index_to_key, min(N_KEYS, len(plain)), replace=False).tolist()
    index = faiss.IndexFlatIP(plain.vector_size)
    index.add(unit := plain.get_normed_vectors())
    started = time.perf_counter()
    index.search(unit[[plain.get_index(key) for key in keys]], 11)  # ten, and the key itself
    faiss_done = time.perf_counter()
    coded.nearest(keys)
    faiss_seconds, nearest_seconds = np.diff([started, faiss_done, time.perf_counter()])

    their_search, our_search = 1000 * search_seconds(plain, coded)
    rows = [
        ["The file", f"{our_file.stat().st_size / 1e6:.1f} MB", f"{peer['saved_mb']:.0f} MB"],
        ["From loading to the first `most_similar`", f"{1000 * our_seconds:.0f} ms", f"{1000 * their_seconds:.0f} ms"],
        ["The memory that this adds", f"{our_mb:.0f} MB", f"{their_mb:.0f} MB"],
        ["One `most_similar`", f"{our_search:.1f} ms", f"{their_search:.1f} ms"],
        [f"The neighbours of {len(keys):,} words at once", f"{nearest_seconds:.1f} s", f"{faiss_seconds:.1f} s"],
    ]
    report.table("shipping", ["Cost", "sdgensim at 4 bits ↓", f"gensim-{options.peer_size} ↓"], rows)
