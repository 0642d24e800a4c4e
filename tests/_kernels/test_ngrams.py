"""Jobs with n-grams on both kernels. The words' side is the job without them, which the reference tests."""

import numpy as np
import pytest
from reference import pad
from rigs import as_store, plan_for, random_rows

from sdgensim._base.settings import Objective
from sdgensim._kernels.learner import SharedState
from sdgensim._kernels.step import StepLearner
from sdgensim._kernels.tiles import TileLearner
from sdgensim._text.ngrams import NgramIndex
from sdgensim._train.subwords import with_means

LENGTHS = [0, 5, 16, 37, 48, 64]


def indexed(lists):
    ngrams = np.array([each for some in lists for each in some], np.int32)
    return NgramIndex(np.cumsum([0, *map(len, lists)]), ngrams, ngrams.max() + 1)


def composed(own, ngrams, lists):
    means = [np.mean([pad(ngrams[each], 64) for each in some] or [np.zeros(64)], axis=0) for some in lists]
    return [(row + mean[: len(row)]).astype(np.float32) for row, mean in zip(own, means, strict=True)]


def test_means_are_added_and_taken_away(variant):
    random = np.random.default_rng(0)
    own, ngrams = random_rows(random, LENGTHS), random_rows(random, random.choice(LENGTHS, 200))
    lists = [random.choice(200, size, replace=False).tolist() for size in (3, 0, 1, 64, 65, 150)]
    words, expected = np.arange(len(own)), np.concatenate(composed(own, ngrams, lists))
    whole = with_means(as_store(own), words, as_store(ngrams), indexed(lists), 1)
    np.testing.assert_allclose(whole.values, expected, atol=1e-5)
    apart = with_means(whole, words, as_store(ngrams), indexed(lists), -1)
    np.testing.assert_allclose(apart.values, np.concatenate(own), atol=1e-5)


@pytest.mark.parametrize(
    ("learner", "sg"), [(TileLearner, True), (TileLearner, False), (StepLearner, True), (StepLearner, False)]
)
def test_each_ngram_takes_its_words_gradients(variant, learner, sg):
    """One tile holds the whole job. The general step takes several, so its rate is too low for order to matter."""
    random, alpha = np.random.default_rng(1), 0.05 if learner is TileLearner else 0.0005
    own, contexts, ngrams = (random_rows(random, random.choice(LENGTHS[1:], n), scale=0.2) for n in (12, 12, 9))
    lists = [random.choice(9, size, replace=False).tolist() for size in random.integers(6, size=12)]
    own_rates, ngram_rates = random.choice([0, 0.5], 12), random.choice([0, 0.3, 2], 9).astype(np.float32)

    def trained(plan, *rows):
        stores = [as_store(each) for each in rows]
        shared = SharedState(plan, dict(zip(["inputs", "contexts", "ngrams"], stores, strict=False)))
        learner(shared, np.array([*range(12), 3, -1], np.int32), seed=1).train(alpha)
        return stores

    plan = plan_for(Objective(1.008, 0, 16, 0), 12, sg=sg, window=2)
    whole = composed(own, ngrams, lists)
    words_after, contexts_after = trained(plan, whole, contexts)
    moves = [words_after.row(word) - whole[word] for word in range(12)]
    plan.rates.update(inputs=own_rates.astype(np.float32), ngrams=ngram_rates)
    plan.effective_counts["ngrams"] = np.ones(9, np.float32)
    found = trained(plan._replace(ngram_index=indexed(lists)), own, contexts, ngrams)

    expected_own = [rate * move for rate, move in zip(own_rates, moves, strict=True)]
    expected_ngrams = [
        rate * sum((pad(moves[word], 64) for word in range(12) if each in lists[word]), np.zeros(64))[: len(row)]
        for each, (row, rate) in enumerate(zip(ngrams, ngram_rates, strict=True))
    ]
    expected_contexts = [contexts_after.values - np.concatenate(contexts)]
    for store, start, expected in zip(
        found, (own, contexts, ngrams), (expected_own, expected_contexts, expected_ngrams), strict=True
    ):
        assert np.abs(np.concatenate(expected)).max() > 0.1 * alpha
        np.testing.assert_allclose(store.values - np.concatenate(start), np.concatenate(expected), atol=0.01 * alpha)
