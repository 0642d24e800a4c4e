"""The sense kernels against plain NumPy."""

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from sdgensim._kernels.senses import Clusterer, sample_uses


def unit(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-30)


def k_means(contexts, centres, n_steps):
    for _ in range(n_steps):
        labels = (contexts @ centres.T).argmax(axis=1)
        sums = np.array([contexts[labels == k].sum(axis=0) for k in np.unique(labels)])
        centres = unit(sums)
    return sums, np.unique(labels, return_counts=True)[1]


def merged(sums, threshold):
    while (cosines := np.triu(unit(sums) @ unit(sums).T + 1, 1) - 1).max() > threshold:
        kept, gone = np.unravel_index(cosines.argmax(), cosines.shape)
        sums[kept] += sums[gone]
        sums = np.delete(sums, gone, axis=0)
    return unit(sums)


def agreement(first, second):
    table = np.array([[np.sum((first == i) & (second == j)) for j in (0, 1)] for i in (0, 1)])
    if not (table.sum(axis=0).all() and table.sum(axis=1).all()):
        return 0
    return np.sign(np.linalg.det(table)) * chi2_contingency(table, False, "log-likelihood").statistic ** 0.5


def reference_senses(uses, table, threshold):
    known = [use[(use >= 0) & (use < len(table)) & (use != use[10])] for use in uses]
    halves = np.array([[table[half].sum(axis=0) for half in np.array_split(words, 2)] for words in known], float)
    contexts, held_out = unit(halves.sum(axis=1)), np.arange(len(uses)) * 16 // len(uses) % 2 == 1
    fitted, tested = contexts[~held_out], halves[held_out & halves.any(axis=2).all(axis=1)]
    centres = merged(k_means(fitted, fitted[np.arange(8) * len(fitted) // 8], 8)[0], threshold)
    while len(centres) > 1:
        first, second = (tested @ centres.T).argmax(axis=2).T
        if min(evidence := [agreement(first == k, second == k) for k in range(len(centres))]) >= 3.5:
            break
        centres = np.delete(centres, np.argmin(evidence), axis=0)
    return k_means(contexts, merged(k_means(contexts, centres, 3)[0], threshold), 1)


@pytest.mark.parametrize(("n_topics", "width", "n_uses"), [(1, 16, 200), (3, 37, 333), (5, 96, 900)])
def test_the_senses_are_the_references(variant, n_topics, width, n_uses):
    random = np.random.default_rng(n_topics)
    table = (random.normal(size=(600, width)) + 0.4 * random.normal(size=(6, width)).repeat(100, axis=0)).astype("f")
    uses = (random.integers(100, size=(n_uses, 21)) + 100 * random.integers(n_topics, size=(n_uses, 1))).astype("i")
    uses[random.random(uses.shape) < 0.1], uses[::7, 13:], uses[::50], uses[:, 10] = 600, -1, -1, 7
    found, sums = Clusterer(table, np.full(600, 1 / 600, "f"), 0.44, n_uses).senses_of(uses, 50)
    expected_sums, sizes = reference_senses(uses, table, 0.44)
    assert len(found) == n_topics
    assert np.array_equal(found[:, 0], sizes)
    assert np.allclose(sums, expected_sums, atol=1e-3)
    assert all(len({*(row[2:] // 100), uses[row[1], 9] // 100}) == 1 for row in found)  # all from one topic


def test_sampling_is_exact_and_even_and_stays_inside_sentences():
    words = np.array([0, 1, 3, -1, *[2] * 30, 0], np.int32)
    uses = sample_uses(words, np.array([2, 1, 30]), np.array([2, 0, 4]), 1)
    assert uses[:, 10].tolist() == [0, 2, 2, 2, 2, 0]
    assert uses[0].tolist() == [*[-1] * 10, 0, 1, 3, *[-1] * 8]
    assert uses[-1].tolist() == [*[2] * 10, 0, *[-1] * 10]
    marked = np.column_stack([np.zeros(10), np.arange(1, 11)]).astype(np.int32).ravel()
    taken = [sample_uses(marked, np.array([10]), np.array([3]), seed)[:, 11] for seed in range(2000)]
    assert np.bincount(np.concatenate(taken))[1:] == pytest.approx([600] * 10, abs=70)
