import numpy as np
import pytest
from reference import Reference
from rigs import as_store, random_rows, shared_for
from scipy.stats import chisquare

from sdgensim._base.settings import Objective
from sdgensim._kernels import simd as _simd
from sdgensim._kernels.noise import alias_table, draw
from sdgensim._kernels.step import StepLearner

pytestmark = pytest.mark.usefixtures("variant")


def step(objective, inputs, outputs, cbow_mean=None, seed=0, clip=np.inf, **options):
    """One step at rate 1: the loss, the draws of z, and the change of all inputs and then all outputs."""
    stores = as_store(inputs), as_store(outputs)
    shared = shared_for(objective, stores, sg=cbow_mean is None, cbow_mean=bool(cbow_mean), clip=clip)
    loss, draws = StepLearner(shared, np.zeros(32, np.int32), seed).single_step(len(inputs), len(outputs), **options)
    return loss, draws, np.concatenate([store.values for store in stores]) - np.concatenate(inputs + outputs)


def expected_step(reference, inputs, outputs, cbow_mean=None, codes=None):
    n = len(inputs)
    windows = [[row] for row in inputs] if cbow_mean is None else [inputs]
    weight = 1 / n if cbow_mean else 1
    share = {None: 1, True: n, False: 1 / n}[cbow_mean]  # gensim's departures from the exact gradient
    gradients = [reference.gradients(window, outputs, weight, codes) for window in windows]
    by_input = [share * gradient for own, _ in gradients for gradient in own]
    by_output = sum(np.concatenate(shared) for _, shared in gradients)
    loss = -sum(reference.log_likelihood(window, outputs, weight, codes)[0] for window in windows)
    return loss, np.concatenate([*by_input, by_output])


@pytest.mark.parametrize("dim_step", [1, 3, 4, 8, 12, 16])
@pytest.mark.parametrize(("dim_penalty", "l2_penalty"), [(1.002, 0), (1.1, 0.03)])
@pytest.mark.parametrize("cbow_mean", [None, True, False])
@pytest.mark.parametrize("tree", [False, True])
def test_step_agrees_with_the_reference(dim_step, dim_penalty, l2_penalty, cbow_mean, tree):
    random = np.random.default_rng(dim_step)
    for n_inputs, n_outputs in [(1, 1), (1, 2), (3, 6), (5, 7), (2, 16)]:
        inputs = random_rows(random, random.choice([1, 5, 16, 24, 37, 48], n_inputs))
        outputs = random_rows(random, random.choice([2, 8, 19, 32, 48, 51], n_outputs))
        options = {
            "cbow_mean": cbow_mean,
            "codes": random.integers(2, size=n_outputs, dtype=np.uint8) if tree else None,
        }
        loss, _, change = step(Objective(dim_penalty, l2_penalty, dim_step, 0), inputs, outputs, **options)
        wanted_loss, wanted = expected_step(Reference(dim_penalty, l2_penalty, dim_step), inputs, outputs, **options)
        assert loss == pytest.approx(wanted_loss, rel=1e-4, abs=1e-4)
        np.testing.assert_allclose(change, wanted, atol=3e-5)


def test_large_energies_do_not_overflow():
    random = np.random.default_rng(0)
    inputs, outputs = random_rows(random, [40], scale=5), random_rows(random, [40] * 6, scale=5)
    outputs[1] = inputs[0] / 3
    loss, _, change = step(Objective(1.01, 0, 8, 0), inputs, outputs)
    wanted_loss, wanted = expected_step(Reference(1.01, 0, 8), inputs, outputs)
    assert wanted_loss > 90  # past where a float's exponential ends
    assert loss == pytest.approx(wanted_loss, rel=1e-4)
    np.testing.assert_allclose(change, wanted, atol=2e-3)


@pytest.mark.parametrize("dim_step", [1, 8])
def test_sampled_z_follows_the_posterior(dim_step):
    random = np.random.default_rng(1)
    inputs, outputs = random_rows(random, [21]), random_rows(random, [29, 10])
    _, draws, _ = step(Objective(1.1, 0.01, dim_step, 0), inputs, outputs, n_draws=50_000)
    posterior = Reference(1.1, 0.01, dim_step).posterior(inputs, outputs[0])
    assert chisquare(np.bincount(draws // dim_step)[1:], len(draws) * posterior).pvalue > 0.001


@pytest.mark.parametrize("codes", [None, np.array([0, 1, 0], np.uint8)])
def test_the_papers_estimator_averages_to_the_exact_gradient(codes):
    random = np.random.default_rng(2)
    inputs, outputs = random_rows(random, [13]), random_rows(random, [11, 15, 6])
    _, exact = expected_step(Reference(1.1, 0.01, 1), inputs, outputs, codes=codes)
    objective = Objective(1.1, 0.01, 1, 2)
    changes = np.array([step(objective, inputs, outputs, codes=codes, seed=seed)[2] for seed in range(3000)])
    assert changes.std(axis=0).max() > 0.1
    assert (np.abs(changes.mean(axis=0) - exact) < 4 * changes.std(axis=0) / np.sqrt(len(changes)) + 1e-5).all()


def test_one_sample_is_the_papers_equation_5():
    random = np.random.default_rng(3)
    reference = Reference(1.1, 0, 1)
    (w,), outputs = random_rows(random, [9]), random_rows(random, [9, 9])
    _, exact = expected_step(reference, [w], outputs)
    log_p, survival = reference.log_likelihood([w], outputs)[0], reference.survival([w], outputs[0])
    possible = [exact[:9] + log_p * ((np.arange(9) < z) - survival) * outputs[0] for z in range(1, 10)]
    for seed in range(20):
        change = step(Objective(1.1, 0, 1, 1), [w], outputs, seed=seed)[2][:9]
        assert np.abs(possible - change).max(axis=1).min() < 1e-5


def test_search_agrees_with_a_matrix_product():
    random = np.random.default_rng(4)
    store = as_store(random_rows(random, range(70)))
    query = random.normal(size=69).astype(np.float32)
    np.testing.assert_allclose(store.dots(query), store.padded(69).astype(float) @ query, atol=1e-5)
    np.testing.assert_allclose(store.dots(query[:13]), store.padded(13).astype(float) @ query[:13], atol=1e-5)


def test_noise_follows_its_weights():
    weights = np.append(np.arange(1, 60) ** -0.75, 0)
    counts = np.bincount(draw(alias_table(weights), 200_000, seed=1), minlength=60)
    assert counts[-1] == 0
    assert chisquare(counts[:-1], weights[:-1] / weights.sum() * counts.sum()).pvalue > 0.001


def test_an_unknown_variant_is_refused():
    with pytest.raises(ValueError, match="portable"):
        _simd.select("abacus")
