"""The score of a set of word vectors: four word-pair tests and gensim's analogies."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from gensim.test.utils import datapath
from scipy.stats import spearmanr

PAIR_FILES = {"ws353": "wordsim353.tsv", "men": "men.tsv", "simlex": "simlex999.tsv", "rw": "rw.tsv"}
PARTS = (*PAIR_FILES, "analogy", "score")
HEADINGS = ("WordSim-353 ↑", "MEN ↑", "SimLex-999 ↑", "Rare Words ↑", "Analogies ↑", "Score ↑")
ANALOGY_VOCABULARY = 30_000


def score(keys: Sequence[str], vectors: np.ndarray, pairs_folder: Path) -> dict[str, float]:
    """The five parts and their mean, for lower-case keys in order of frequency."""
    index, unit = unit_rows(keys, vectors)
    parts = {name: pair_correlation(index, unit, pairs_folder / file) for name, file in PAIR_FILES.items()}
    parts["analogy"] = analogy_accuracy(index, unit[:ANALOGY_VOCABULARY], Path(datapath("questions-words.txt")))
    return {**parts, "score": float(np.mean(list(parts.values())))}


def unit_rows(keys: Sequence[str], vectors: np.ndarray) -> tuple[dict[str, int], np.ndarray]:
    unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
    return {key: row for row, key in enumerate(keys)}, unit


def parts_of(result: dict[str, float]) -> list[float]:
    return [result[part] for part in PARTS]


def spread_of(results: Sequence[dict[str, float]]) -> list[float | str]:
    """The mean of each part over some runs, and then the range of their scores."""
    scores = [result["score"] for result in results]
    return [*np.mean([parts_of(result) for result in results], axis=0), f"{min(scores):.3f} to {max(scores):.3f}"]


def known_pairs(index: dict[str, int], path: Path) -> list[tuple[str, str, float]]:
    lines = [line.split() for line in path.read_text("utf-8").lower().splitlines() if not line.startswith("#")]
    return [(line[0], line[1], float(line[2])) for line in lines if len(line) == 3 and {*line[:2]} <= index.keys()]


def pair_correlation(index: dict[str, int], unit: np.ndarray, path: Path) -> float:
    known = known_pairs(index, path)
    cosines = [unit[index[first]] @ unit[index[second]] for first, second, _ in known]
    return float(spearmanr(cosines, [rating for *_, rating in known]).statistic)


def analogy_accuracy(index: dict[str, int], unit: np.ndarray, path: Path) -> float:
    """What `evaluate_word_analogies` reports, by matrix products: seconds, not minutes."""
    lines = path.read_text("utf-8").lower().splitlines()
    rows = np.array([[index.get(word, len(unit)) for word in line.split()] for line in lines if line[0] != ":"])
    questions = rows[(rows < len(unit)).all(axis=1)]
    correct = 0
    for start in range(0, len(questions), 1000):
        a, b, c, expected = questions[start : start + 1000].T
        cosines = (unit[b] - unit[a] + unit[c]) @ unit.T
        for given in (a, b, c):
            cosines[np.arange(len(given)), given] = -np.inf
        correct += int((cosines.argmax(axis=1) == expected).sum())
    return correct / max(len(questions), 1)
