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
from peers import search_ratio
from report import Report

N_KEYS, REPEATS = 10_000, 5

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

    size = our_file.stat().st_size / 1e6
    rows = [
        ["The file", f"{size:.1f} MB against {peer['saved_mb']:.0f} MB"],
        ["From loading to the first `most_similar`", f"{their_seconds / our_seconds:.1f}x as fast"],
        ["The memory that this adds", f"{our_mb / their_mb:.0%} of {their_mb:.0f} MB"],
        ["One `most_similar`", f"{search_ratio(plain, coded):.1f}x as fast"],
        [
            f"`nearest` for {len(keys):,} keys, against faiss's `IndexFlatIP`",
            f"{faiss_seconds / nearest_seconds:.1f}x as fast",
        ],
    ]
    report.table("shipping", [f"{options.architectures[sg]} at 4 bits", f"Against gensim-{options.peer_size}"], rows)
