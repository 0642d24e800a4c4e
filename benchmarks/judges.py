"""What vectors are worth in each kind of job. A judge takes keys, their vectors and the folder of its test data."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gensim.utils import open as open_file
from scoring import ANALOGY_VOCABULARY, PAIR_FILES, analogy_accuracy, pair_correlation, score, unit_rows
from twins import NEAREST, twins_found

RECOMMENDED = 10
NODE_LABELS = "facebook-pages-labels.tsv"
NEWSGROUPS = "20-newsgroups.tsv.xz"


def lines_of(path: Path) -> list[str]:
    with open_file(str(path), encoding="utf-8") as file:
        return file.read().splitlines()


def words(keys: Sequence[str], vectors: np.ndarray, folder: Path) -> dict[str, float]:
    """The mean correlation over the folder's sets of pairs, and its analogies if it has any."""
    index, unit = unit_rows(keys, vectors)
    figures = {"word pairs": float(np.mean([pair_correlation(index, unit, path) for path in folder.glob("*.tsv")]))}
    if (folder / "analogies.txt").exists():
        figures["analogies"] = analogy_accuracy(index, unit[:ANALOGY_VOCABULARY], folder / "analogies.txt")
    return figures


def accuracy(features: np.ndarray, labels: Sequence[str], is_training: np.ndarray, *, ridge: bool = False) -> float:
    from sklearn import linear_model  # late, so that it adds nothing to a run's peak memory
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    linear = linear_model.RidgeClassifier(10) if ridge else linear_model.LogisticRegression(max_iter=300)
    classifier, targets = make_pipeline(StandardScaler(), linear), np.array(labels)
    classifier.fit(features[is_training], targets[is_training])
    return classifier.score(features[~is_training], targets[~is_training])


def document_accuracy(index: dict[str, int], vectors: np.ndarray, path: Path, *, ridge: bool = False) -> float:
    """A linear classifier on the mean of each document's vectors."""
    splits, labels, texts = zip(*(line.split("\t") for line in lines_of(path)), strict=True)
    known = ([index[word] for word in text.split() if word in index] for text in texts)
    means = np.array([vectors[rows].sum(axis=0, dtype=np.float64) / max(len(rows), 1) for rows in known])
    return accuracy(means, labels, np.array(splits) == "train", ridge=ridge)


def documents(keys: Sequence[str], vectors: np.ndarray, folder: Path, name: str) -> dict[str, float]:
    return {"accuracy": document_accuracy({key: row for row, key in enumerate(keys)}, vectors, folder / name)}


def every_measure(keys: Sequence[str], vectors: np.ndarray, data: Path) -> dict[str, float]:
    """The score, which sees common words; twins, which see rare ones; and features, which see every direction."""
    features = document_accuracy(*unit_rows(keys, vectors), data / "labelled" / NEWSGROUPS, ridge=True)
    return score(keys, vectors, data / "similarity") | twins_found(keys, vectors) | {"features": features}


def small_corpus(keys: Sequence[str], vectors: np.ndarray, data: Path) -> dict[str, float]:
    """MEN and WordSim-353, whose words even a small corpus has, and then twins and features."""
    index, unit = unit_rows(keys, vectors)
    pairs = [pair_correlation(index, unit, data / "similarity" / PAIR_FILES[name]) for name in ("men", "ws353")]
    features = document_accuracy(index, unit, data / "labelled" / NEWSGROUPS, ridge=True)
    return {"pairs": float(np.mean(pairs)), "features": features} | twins_found(keys, vectors)


def neighbours_shared(first: Any, second: Any, least_uses: int = 20, n_asked: int = 2000) -> float:
    """The share of a word's ten nearest that two models of one corpus agree on, for words with so many uses."""
    keys = first.index_to_key
    asked = np.flatnonzero(first.expandos["count"] >= least_uses)
    asked, nearest = asked[:: len(asked) // n_asked + 1], []
    for vectors in (first, second):
        unit = unit_rows(keys, vectors[keys])[1]
        (cosines := unit[asked] @ unit.T)[np.arange(len(asked)), asked] = -np.inf
        nearest.append(np.argpartition(-cosines, NEAREST, axis=1)[:, :NEAREST])
    return float(np.mean([len({*ours} & {*theirs}) for ours, theirs in zip(*nearest, strict=True)]) / NEAREST)


def purchases(keys: Sequence[str], vectors: np.ndarray, folder: Path) -> dict[str, float]:
    """How often a customer's last purchase, which training has not seen, is near the one before it."""
    index, unit = unit_rows(keys, vectors)
    ends = (line.split()[-2:] for line in lines_of(folder / "online-retail-histories.txt.xz"))
    before, last = np.array([[index[item] for item in end] for end in ends if len(index.keys() & end) == 2]).T
    cosines = unit[before] @ unit.T
    nearer = (cosines > cosines[np.arange(len(last)), last, None]).sum(axis=1)  # the item itself is one of them
    return {f"next item in {RECOMMENDED}": float(np.mean(nearer <= RECOMMENDED))}


def nodes(keys: Sequence[str], vectors: np.ndarray, folder: Path) -> dict[str, float]:
    """A linear classifier of a graph's nodes, trained on a random half of them."""
    kinds, (_, unit) = dict(line.split("\t") for line in lines_of(folder / NODE_LABELS)), unit_rows(keys, vectors)
    halves = np.random.default_rng(0).random(max(map(int, kinds)) + 1) < 0.5
    return {"accuracy": accuracy(unit, [kinds[key] for key in keys], halves[np.array(keys, int)])}


JUDGES: dict[str, Callable[..., dict[str, float]]] = {
    "english": score,
    "every measure": every_measure,
    "small corpus": small_corpus,
    "words": words,
    "newsgroups": partial(documents, name=NEWSGROUPS),
    "reviews": partial(documents, name="movie-reviews.tsv.xz"),
    "purchases": purchases,
    "nodes": nodes,
}
