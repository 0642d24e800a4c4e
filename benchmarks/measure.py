"""Train one model and record its times, memory and score. Each run gets a process of its own."""

import json
import resource
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.word2vec import LineSentence
from scoring import score


def train_word2vec(model: Word2Vec, corpus: str, iterable: bool) -> dict[str, float]:
    source = {"corpus_iterable": LineSentence(corpus)} if iterable else {"corpus_file": corpus}
    started = time.perf_counter()
    model.build_vocab(**source)
    scanned = time.perf_counter()
    model.train(**source, total_examples=model.corpus_count, total_words=model.corpus_total_words, epochs=model.epochs)
    finished = time.perf_counter()
    return {"train_s": finished - scanned, "total_s": finished - started, "peak_mb": peak_megabytes()}


def train_fasttext(corpus: str, settings: dict[str, Any]) -> tuple[KeyedVectors, dict[str, float]]:
    import fasttext

    started = time.perf_counter()
    model = fasttext.train_unsupervised(
        corpus,
        model="skipgram" if settings["sg"] else "cbow",
        dim=settings["vector_size"],
        ws=settings["window"],
        epoch=settings["epochs"],
        lr=settings["alpha"],
        thread=settings["workers"],
        t=1e-3,  # gensim's `sample`
        maxn=0,
        bucket=0,
        verbose=0,
    )
    # fastText counts its vocabulary inside the same call, so it has a total time only.
    figures = {"total_s": time.perf_counter() - started, "peak_mb": peak_megabytes()}
    vectors = KeyedVectors(settings["vector_size"])
    vectors.add_vectors(model.words, model.get_input_matrix())
    return vectors, figures


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def measure(run: dict[str, Any], folder: Path, pairs_folder: Path) -> dict[str, Any]:
    if run["library"] == "fasttext":
        vectors, figures = train_fasttext(run["corpus"], run["settings"])
    else:
        if run["library"] == "gensim":
            model = Word2Vec(**run["settings"])
        else:
            from ablations import build_model

            model = build_model(run["library"], run["settings"])
        figures = train_word2vec(model, run["corpus"], run["iterable"])
        vectors = model.wv
        np.save(folder / "context.npy", model.syn1neg)
    vectors.save(str(folder / "vectors.kv"))
    lengths = getattr(vectors, "lengths", [vectors.vector_size])
    return {
        **figures,
        **score(vectors.index_to_key, vectors.vectors, pairs_folder),
        "words": len(vectors),
        "mean_length": float(np.mean(lengths)),
        "length_percentiles": np.percentile(lengths, [0, 50, 90, 99, 100]).tolist(),
        "saved_mb": sum(file.stat().st_size for file in folder.glob("vectors.kv*")) / 1e6,
    }


if __name__ == "__main__":
    run_folder, pairs = map(Path, sys.argv[1:])
    result = measure(json.loads((run_folder / "run.json").read_text()), run_folder, pairs)
    (run_folder / "result.tmp").write_text(json.dumps(result))
    (run_folder / "result.tmp").rename(run_folder / "result.json")
