"""The thresholds, the trim and the rates, on cases whose answers can be worked out by hand."""

import numpy as np
import pytest
from corpora import LEE, train_more
from rigs import plan_of

from sdgensim import SDWord2Vec
from sdgensim._store.ragged import RaggedRows
from sdgensim._train.covariances import CovarianceStats
from sdgensim._train.growth import GrowthRule, Thresholds
from sdgensim._train.plan import rate_factors
from sdgensim._train.policy import Policy
from sdgensim._train.trimming import Trimmer
from sdgensim._train.weights import Weights


def stats_of(covariances, mean_w=0.0, mean_c=0.0):
    """Of so many pairs that the null ones do not count."""
    ones = np.ones(len(covariances))
    return CovarianceStats(1e9 * np.array([ones, mean_w * ones, mean_c * ones, np.add(covariances, mean_w * mean_c)]))


def planned(sentences=LEE, **settings):
    model = SDWord2Vec(**{"sg": 1, "workers": 1, **settings})
    model.build_vocab(sentences)
    return model, plan_of(model)


def rule_of(stats, *, pooled=1, ceiling=4096, **settings):
    _, plan = planned(
        [["word"] * 5], **{"dim_penalty": np.exp(0.01 / 0.28), "min_gain": 0.5, "dim_step": 2, **settings}
    )
    return GrowthRule(Weights(None, covariances=stats, max_length=ceiling), plan._replace(pooled=pooled))


def test_the_estimate_is_a_covariance_that_fades_and_is_wary_of_few_pairs():
    assert stats_of([0.3, -0.1], mean_w=2, mean_c=5).estimate(Policy()) == pytest.approx([0.3, -0.1], rel=1e-5)
    stats = CovarianceStats(np.zeros((4, 1)))
    stats.add(np.array([[200], [0], [0], [200.0]]), Policy())
    assert stats.estimate(Policy())[0] == pytest.approx(0.5)
    stats.add(np.array([[100_000], [0], [0], [0.0]]), Policy())
    assert stats.moments[3, 0] == pytest.approx(200 / np.e)


def test_growth_needs_the_count_at_which_the_forecast_pays():
    needed = rule_of(stats_of([(np.e - 1) / 40] * 40)).thresholds().counts  # log(1 + total) is 1
    assert needed[[0, 11, 17]] == pytest.approx([0.5 / 0.35, 0.5 / 0.02, 0.5 / 0.01], rel=1e-4)  # 0.36 / j - 0.01
    assert needed[36:].min() > 1e20


def test_growth_is_closed_without_covariance_and_open_without_a_min_gain():
    assert rule_of(stats_of([0] * 8)).thresholds().counts.min() > 1e20
    assert rule_of(stats_of([0] * 8), min_gain=0, ceiling=50).thresholds().counts.tolist() == [0] * 50


def test_cbow_asks_for_half_as_much_again():
    skip_gram, cbow = (rule_of(stats_of([0.1] * 8), sg=sg).thresholds().counts for sg in (1, 0))
    assert cbow == pytest.approx(1.5 * skip_gram)


def test_pooled_rows_count_for_less():
    alone, pooled = (rule_of(stats_of([total / 8] * 8), pooled=n).thresholds() for total, n in [(1, 1), (128, 1024)])
    assert pooled.counts == pytest.approx(alone.counts)  # 1024 ** 0.7 is 128


def test_the_trim_keeps_each_row_to_its_last_block_that_pays():
    rule = rule_of(stats_of([1.01, 1.01, 0, 0, 0.11, 0.11, 0.02, 0.02]))  # blocks gain 1, nothing, 0.1 and 0.01
    rows = RaggedRows.from_matrix(np.ones((5, 8), np.float32))
    assert rule.trimmed_lengths(rows, np.array([0.4, 0.6, 4.9, 5.1, 51])).tolist() == [0, 2, 2, 6, 8]


def test_the_trim_weighs_a_block_by_its_size_in_that_row():
    rows = RaggedRows.from_matrix(np.array([[1, 1], [0.04, 0.04], [0.06, 0.06]], np.float32))
    assert rule_of(stats_of([1.01, 1.01])).trimmed_lengths(rows, np.array([1e6, 10, 10])).tolist() == [2, 0, 2]


@pytest.mark.parametrize(("repeated", "spare"), [(False, 0), (True, 16)])
def test_a_run_trims_no_row_below_where_it_began(repeated, spare):
    model, plan = planned(initial_size=4)
    weights, trimmer = model.weight_stores, Trimmer(model.weight_stores)
    weights.inputs.replace(RaggedRows.from_matrix(np.ones((len(model.wv), 40), np.float32)))
    weights.covariances = stats_of([0] * 40)
    trimmer.trim(plan, repeated=repeated, pack=True)
    assert set(weights.inputs.rows.lengths) == {max(4, spare)}


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("dim_step", [4, 16], ids=["general", "tiles"])
def test_only_rows_with_a_high_enough_count_grow(monkeypatch, sg, dim_step):
    model, plan = planned(sg=sg, sample=0, initial_size=16, dim_step=dim_step)
    counts = plan.effective_counts["inputs"]
    needed = np.array([150] * 32 + [1500] * 16, np.float32)
    monkeypatch.setattr(GrowthRule, "thresholds", lambda _: Thresholds(needed, 48, 48))
    monkeypatch.setattr(Trimmer, "trim", lambda *_, **__: None)
    train_more(model, epochs=20)
    assert model.wv.lengths.tolist() == np.select([counts >= 1500, counts >= 150], [48, 32], 16).tolist()


def test_rates_follow_a_power_of_the_count_within_bounds():
    assert rate_factors(np.array([1, 7500, 30_000, 67_500, 1e9]), 0.5, Policy()) == pytest.approx([4, 2, 1, 2 / 3, 0.5])
    assert rate_factors(np.array([1, 1e9]), 0, Policy()).tolist() == [1, 1]


@pytest.mark.parametrize("sg", [0, 1])
def test_a_word_moves_by_its_own_rate(sg):
    def moves(alpha_exponent):
        model = SDWord2Vec(sg=sg, sample=0, regularization=0, min_gain=1e9, alpha_exponent=alpha_exponent)
        model.build_vocab_from_freq({"frequent": 67_500, "usual": 30_000, "rare": 7500})
        model.syn1neg = np.random.default_rng(0).normal(size=(3, model.vector_size))
        before = model.wv.vectors.copy()
        train_more(model, [["frequent", "usual", "rare"]], start_alpha=1e-4, end_alpha=1e-4)
        return np.linalg.norm(model.wv.vectors - before, axis=1)

    assert moves(0.5) / moves(0) == pytest.approx([2 / 3, 1, 2], rel=0.02)
