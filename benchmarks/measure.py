"""Train one model and record its times, memory and score. Each run gets a process of its own."""

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.word2vec import LineSentence
from judges import JUDGES
from models import adjust_model, build_model, facebook_model
from serial_time import ParallelTime

SOURCES = {
    "file": lambda path: {"corpus_file": path},
    "LineSentence": lambda path: {"corpus_iterable": LineSentence(path)},
    "lists": lambda path: {"corpus_iterable": list(LineSentence(path))},
}


def train_word2vec(run: dict[str, Any]) -> tuple[Word2Vec, dict[str, float]]:
    """The constructor's work, in its three steps."""
    model, source = build_model(run["library"], run["settings"]), SOURCES[run["source"]](run["corpus"])
    parallel = ParallelTime(run["library"] == "sdgensim" and "checkout" not in run["settings"])
    started, all_threads = time.perf_counter(), time.process_time()
    model.corpus_total_words, model.corpus_count = model.scan_vocab(**source)
    counted = time.perf_counter()
    model.prepare_vocab()
    model.prepare_weights()
    adjust_model(model, run["library"])
    prepared, before_training = time.perf_counter(), (time.process_time(), parallel.seconds)
    model.train(**source, total_examples=model.corpus_count, total_words=model.corpus_total_words, epochs=model.epochs)
    finished = time.perf_counter()
    times = {"count_s": counted - started, "train_s": finished - prepared, "total_s": finished - started}
    times["processor_s"] = time.process_time() - all_threads
    times["serial_share"] = 1 - parallel.seconds / (time.process_time() - all_threads)
    times["serial_in_training"] = 1 - (parallel.seconds - before_training[1]) / (
        time.process_time() - before_training[0]
    )
    return model, {**times, "peak_mb": peak_megabytes(), "tokens": model.corpus_total_words, "epochs": model.epochs}


def train_fasttext(corpus: str, settings: dict[str, Any]) -> tuple[KeyedVectors, dict[str, float]]:
    started = time.perf_counter()
    model = facebook_model(corpus, settings, lr=settings["alpha"], maxn=0, bucket=0)
    # fastText counts its vocabulary inside the same call, so it has a total time only.
    figures = {"total_s": time.perf_counter() - started, "peak_mb": peak_megabytes()}
    vectors = KeyedVectors(settings["vector_size"])
    vectors.add_vectors(model.words, model.get_input_matrix())
    return vectors, figures


def peak_megabytes() -> float:
    """Linux's high-water mark. `getrusage` would count the memory of the process that started this one."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def measure(run: dict[str, Any], folder: Path) -> dict[str, Any]:
    if run["library"] == "fasttext":
        vectors, figures = train_fasttext(run["corpus"], run["settings"])
    else:
        model, figures = train_word2vec(run)
        model.save(str(folder / "model"))
        vectors = model.wv
    vectors.save(str(folder / "vectors.kv"))
    lengths = getattr(vectors, "lengths", [vectors.vector_size])
    scores = JUDGES[run["judge"]](vectors.index_to_key, vectors.vectors, Path(run["tests"]))
    return {
        **figures,
        **scores,
        "tests": list(scores),
        "words": len(vectors),
        "width": vectors.vector_size,
        "mean_length": float(np.mean(lengths)),
        "length_percentiles": np.percentile(lengths, [0, 50, 90, 100]).astype(int).tolist(),
        "saved_mb": sum(file.stat().st_size for file in folder.glob("vectors.kv*")) / 1e6,
    }


def record(measure: Callable[[dict[str, Any], Path], dict[str, Any]]) -> None:
    """Measure the run in the folder that the command line names, and leave the result there."""
    folder = Path(sys.argv[1])
    result = measure(json.loads((folder / "run.json").read_text()), folder)
    (folder / "result.tmp").write_text(json.dumps(result))
    (folder / "result.tmp").rename(folder / "result.json")


if __name__ == "__main__":
    record(measure)
