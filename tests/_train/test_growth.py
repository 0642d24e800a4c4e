"""The gate, the trim and the rates, on cases whose answers can be worked out by hand."""

import copy
import pickle

import numpy as np
import pytest
from corpora import LEE, train_more

from sdgensim import SDWord2Vec
from sdgensim._store.ragged import RaggedRows
from sdgensim._text.jobs import Corpus
from sdgensim._train import span
from sdgensim._train.growth import CovarianceStats, GrowthRule, Thresholds
from sdgensim._train.plan import rate_factors
from sdgensim._train.trimming import Trimmer


def evidence_of(covariances, mean_w=0.0, mean_c=0.0):
    """Of so many pairs that the null ones do not count."""
    ones = np.ones(len(covariances))
    return CovarianceStats(1e9 * np.array([ones, mean_w * ones, mean_c * ones, np.add(covariances, mean_w * mean_c)]))


def plan_of(sentences=LEE, **settings):
    model = SDWord2Vec(**{"sg": 1, "workers": 1, **settings})
    model.build_vocab(sentences)
    return model, model._plan(queue_factor=2, compute_loss=False)


def rule_of(evidence, *, pooled=1, ceiling=4096, **settings):
    _, plan = plan_of(
        [["word"] * 5], **{"dim_penalty": np.exp(0.01 / 0.28), "min_gain": 0.5, "dim_step": 2, **settings}
    )
    return GrowthRule(evidence, plan.settings, pooled, ceiling)


def test_evidence_is_a_covariance_that_fades_and_is_wary_of_few_pairs():
    assert evidence_of([0.3, -0.1], mean_w=2, mean_c=5).covariances() == pytest.approx([0.3, -0.1], rel=1e-5)
    evidence = CovarianceStats(np.zeros((4, 1)))
    evidence.add(np.array([[200], [0], [0], [200.0]]))
    assert evidence.covariances()[0] == pytest.approx(0.5)
    evidence.add(np.array([[100_000], [0], [0], [0.0]]))
    assert evidence.moments[3, 0] == pytest.approx(200 / np.e)


def test_the_gate_asks_for_the_uses_at_which_the_forecast_pays():
    needed = rule_of(evidence_of([(np.e - 1) / 40] * 40)).gate().counts  # log(1 + total) is 1
    assert needed[[0, 11, 17]] == pytest.approx([0.5 / 0.35, 0.5 / 0.02, 0.5 / 0.01], rel=1e-4)  # 0.36 / j - 0.01
    assert needed[36:].min() > 1e20


def test_the_gate_is_shut_without_evidence_and_open_without_a_min_gain():
    assert rule_of(evidence_of([0] * 8)).gate().counts.min() > 1e20
    assert rule_of(evidence_of([0] * 8), min_gain=0, ceiling=50).gate().counts.tolist() == [0] * 50


def test_cbows_gate_asks_for_half_as_much_again():
    skip_gram, cbow = (rule_of(evidence_of([0.1] * 8), sg=sg).gate().counts for sg in (1, 0))
    assert cbow == pytest.approx(1.5 * skip_gram)


def test_pooled_rows_count_for_less():
    alone, pooled = (rule_of(evidence_of([total / 8] * 8), pooled=n).gate() for total, n in [(1, 1), (128, 1024)])
    assert pooled.counts == pytest.approx(alone.counts)  # 1024 ** 0.7 is 128


def test_the_trim_keeps_each_row_to_its_last_block_that_pays():
    rule = rule_of(evidence_of([1.01, 1.01, 0, 0, 0.11, 0.11, 0.02, 0.02]))  # blocks gain 1, nothing, 0.1 and 0.01
    rows = RaggedRows.from_matrix(np.ones((5, 8), np.float32))
    assert rule.trimmed_lengths(rows, np.array([0.4, 0.6, 4.9, 5.1, 51])).tolist() == [0, 2, 2, 6, 8]


def test_the_trim_weighs_a_block_by_its_size_in_that_row():
    rows = RaggedRows.from_matrix(np.array([[1, 1], [0.04, 0.04], [0.06, 0.06]], np.float32))
    assert rule_of(evidence_of([1.01, 1.01])).trimmed_lengths(rows, np.array([1e6, 10, 10])).tolist() == [2, 0, 2]


@pytest.mark.parametrize(("repeated", "spare"), [(False, 0), (True, 16)])
def test_a_run_trims_no_row_below_where_it_began(repeated, spare):
    model, plan = plan_of(initial_size=4)
    weights, trimmer = model._weights, Trimmer(model._weights)
    weights.inputs.refresh(RaggedRows.from_matrix(np.ones((len(model.wv), 40), np.float32)))
    weights.evidence = evidence_of([0] * 40)
    trimmer.trim(weights, plan, repeated=repeated, pack=True)
    assert set(weights.inputs.rows.lengths) == {max(4, spare)}


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("dim_step", [4, 16], ids=["general", "tiles"])
def test_only_rows_with_enough_uses_pass_the_gate(monkeypatch, sg, dim_step):
    model, plan = plan_of(sg=sg, sample=0, initial_size=16, dim_step=dim_step)
    uses_needed = np.array([150] * 32 + [1500] * 16, np.float32)
    monkeypatch.setattr(GrowthRule, "gate", lambda _: Thresholds(uses_needed, 48, 48))
    monkeypatch.setattr(Trimmer, "trim", lambda *_, **__: None)
    train_more(model, epochs=20)
    assert model.wv.lengths.tolist() == np.select([plan.uses >= 1500, plan.uses >= 150], [48, 32], 16).tolist()


def test_rates_follow_a_power_of_the_uses_within_bounds():
    assert rate_factors(np.array([1, 7500, 30_000, 67_500, 1e9]), 0.5) == pytest.approx([4, 2, 1, 2 / 3, 0.5])
    assert rate_factors(np.array([1, 1e9]), 0).tolist() == [1, 1]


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


def test_pickled_weights_train_a_span_as_the_originals_do():
    model, plan = plan_of()
    originals, start = model._weights, copy.deepcopy(model.wv)
    copies, copied_plan = pickle.loads(pickle.dumps((originals, plan)))
    for weights, each_plan in [(originals, plan), (copies, copied_plan)]:
        text = Corpus(LEE, len(LEE), None).text(model.wv.key_to_index, 1000)
        assert span.train_span(weights, each_plan, text, lambda _: 0.025, seed=5).tokens == model.corpus_total_words
    assert not np.array_equal(model.wv["the"][:8], start["the"][:8])
    for original, copied in zip(originals.stores, copies.stores, strict=True):
        assert np.array_equal(original.rows.flat(), copied.rows.flat())
