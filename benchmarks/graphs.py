"""Vectors of a graph's nodes from random walks, beside gensim's: classifying nodes, and predicting held-out links."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import Word2Vec
from judges import lines_of
from report import Report, add_page_option
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.preprocessing import normalize

from sdgensim import SDWord2Vec

SETTINGS = {"sg": 1, "vector_size": 128, "min_count": 1, "window": 5, "workers": 1}  # as the node2vec package has them
CASES = [(0.2, 20, 5), (0.2, 80, 5), (1, 20, 5), (1, 80, 1)]  # the share of the nodes, a walk's length, and the epochs
N_WALKS, HELD_OUT = 10, 0.1


def walks(links: np.ndarray, length: int, random: np.random.Generator) -> list[list[str]]:
    graph = sparse.csr_array((np.ones(2 * len(links)), np.vstack([links, links[:, ::-1]]).T))
    steps = [random.permutation(np.tile(np.unique(links), N_WALKS))]
    for _ in range(length - 1):
        steps.append(graph.indices[random.integers(graph.indptr[steps[-1]], graph.indptr[steps[-1] + 1])])
    return np.array(list(map(str, range(graph.shape[0]))), object)[np.transpose(steps)].tolist()


def scores(wv: Any, kinds: dict[str, str], held_out: np.ndarray) -> list[Any]:
    nodes = sorted(wv.index_to_key, key=int)
    raw, labels, folds = wv[nodes], [kinds[node] for node in nodes], KFold(2, shuffle=True, random_state=0)
    unit, numbers = normalize(raw), np.array(nodes, int)
    accuracies = [
        float(cross_val_score(LogisticRegression(max_iter=500), x, labels, cv=folds).mean()) for x in (raw, unit)
    ]
    true = np.searchsorted(numbers, held_out[np.isin(held_out, numbers).all(axis=1)])
    first, second = np.vstack([true, np.random.default_rng(0).integers(len(nodes), size=true.shape)]).T
    area = roc_auc_score(np.repeat([1, 0], len(true)), (unit[first] * unit[second]).sum(axis=1))
    return [f"{np.mean(getattr(wv, 'lengths', wv.vector_size)):.1f}", *accuracies, float(area)]


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", type=Path, help="two numbers of nodes a line")
    parser.add_argument("labels", type=Path, help="a node and its kind a line, with a tab")
    add_page_option(parser)
    return parser.parse_args(argv)


if __name__ == "__main__":
    options, random, rows = parse_arguments(None), np.random.default_rng(1), []
    edges = np.array([line.split() for line in lines_of(options.edges)], int)
    kinds, draws = dict(line.split("\t") for line in lines_of(options.labels)), random.random(edges.max() + 1)
    for share, length, epochs in CASES:
        links = random.permutation(edges[(draws[edges] < share).all(axis=1) & (edges[:, 0] != edges[:, 1])])
        held_out, links = np.split(links, [round(HELD_OUT * len(links))])
        corpus = walks(links, length, random)
        for name, kind in [("sdgensim", SDWord2Vec), ("gensim", Word2Vec)]:
            wv = kind(corpus, epochs=epochs, **SETTINGS).wv
            rows.append([f"{len(wv):,}", length, epochs, name, *scores(wv, kinds, held_out)])
    header = [
        "Nodes",
        "Walk length",
        "Epochs",
        "Library",
        "Floats a node",
        "Accuracy, raw vectors ↑",
        "Accuracy, unit vectors ↑",
    ]
    Report(options.page, "graphs").table("nodes", [*header, "Links, area under the ROC curve ↑"], rows)
