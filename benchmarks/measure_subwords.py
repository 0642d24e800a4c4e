"""Train one model with n-grams, and record its time, size and scores. Each run gets a process of its own."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gensim.models import FastText
from judges import lines_of
from measure import record
from models import facebook_model
from scoring import ANALOGY_VOCABULARY, analogy_accuracy, pair_correlation, unit_rows

NEAREST = 10


class Trained(NamedTuple):
    keys: list[str]  # the most frequent first
    vector: Callable[[str], np.ndarray]  # of any string
    save: Callable[[str], None]


def train(library: str, corpus: str, settings: dict[str, Any]) -> tuple[Trained, Any]:
    if library == "fasttext":
        model = facebook_model(corpus, settings)
        return Trained(model.words, model.get_word_vector, model.save_model), model
    from sdgensim import SDFastText

    wv = (FastText if library == "gensim" else SDFastText)(corpus_file=corpus, **settings).wv
    return Trained(wv.index_to_key, wv.get_vector, wv.save), wv


def unit_vectors(trained: Trained, keys: list[str]) -> tuple[dict[str, int], np.ndarray]:
    return unit_rows(keys, np.array([trained.vector(key) for key in keys]))


def words(trained: Trained, folder: Path) -> dict[str, float]:
    """The mean correlation over all pairs of the folder's sets, known or not, and its analogies if it has any."""
    sets = sorted(folder.glob("*.tsv"))
    asked = sorted({word for path in sets for word in path.read_text("utf-8").lower().split()})
    figures = {"word pairs": float(np.mean([pair_correlation(*unit_vectors(trained, asked), path) for path in sets]))}
    if (questions := folder / "analogies.txt").exists():
        figures["analogies"] = analogy_accuracy(*unit_vectors(trained, trained.keys[:ANALOGY_VOCABULARY]), questions)
    return figures


def misspellings(trained: Trained, folder: Path) -> dict[str, float]:
    """Of those that are unknown, while the word that was meant is known."""
    index, unit = unit_vectors(trained, trained.keys)
    cases = [line.split("\t") for line in lines_of(folder / "misspellings.tsv")]
    typed, meant = zip(
        *((wrong, index[right]) for wrong, right in cases if wrong not in index and right in index), strict=True
    )
    found = 0
    for query, row in zip(unit_vectors(trained, list(typed))[1], meant, strict=True):
        cosines = unit @ query
        found += int((cosines >= cosines[row]).sum() <= NEAREST)
    return {f"meant word in {NEAREST}": found / len(typed)}


JUDGES = {"words": words, "misspellings": misspellings}


def megabytes(save: Callable[[str], None], folder: Path) -> float:
    save(str(folder / "saved"))
    sizes = [(path.stat().st_size, path.unlink())[0] for path in list(folder.glob("saved*"))]
    return sum(sizes) / 1e6


def measure(run: dict[str, Any], folder: Path) -> dict[str, Any]:
    import sdgensim  # noqa: F401 - so that no time is spent on it below

    started = time.perf_counter()
    trained, vectors = train(run["library"], run["corpus"], run["settings"])
    result: dict[str, Any] = {"total_s": time.perf_counter() - started, "saved_mb": megabytes(trained.save, folder)}
    judge, tests = JUDGES[run["judge"]], Path(run["tests"])
    result["scores"] = judge(trained, tests)
    if run["library"] == "sdgensim":
        coded = vectors.quantize(4)
        result["coded_scores"] = judge(trained._replace(vector=coded.get_vector), tests)
        result["coded_mb"] = megabytes(coded.save_safetensors, folder)
    return result


if __name__ == "__main__":
    record(measure)
