"""The width, each row's share of it, the rotation, the trim and the rates."""

import io
import math
import subprocess
import sys
import threading

import numpy as np
import pytest
from corpora import FIXTURES, LEE, Hooks, shuffled, train_more, wikipedia_sample
from rigs import plan_of

from sdgensim import SDWord2Vec
from sdgensim._kernels.simd import SANITIZED
from sdgensim._store.ragged import RaggedRows
from sdgensim._store.store import Store
from sdgensim._train.growth import Growth, Observations, length_limits, width_budget
from sdgensim._train.plan import rate_factors
from sdgensim._train.policy import Policy
from sdgensim._train.rotation import principal_axes, rotate

MANY = 1e9  # pairs


def planned(counts, policy=None, **settings):
    model = SDWord2Vec(**{"sg": 1, "sample": 0, "min_count": 1, **settings})
    model.build_vocab_from_freq({f"w{word}": count for word, count in enumerate(counts)})
    return model, plan_of(model)._replace(policy=policy or Policy())


def width_after(seen, count=10_000, n_words=1000, is_first_run=False, **settings):
    model, plan = planned([count] * n_words, **{"initial_size": 32, **settings})
    (growth := Growth()).begin_epoch(model._weights, plan, 0, width_budget(plan, is_first_run))
    growth.observe(seen)
    if growth.is_due(0):
        growth.apply()
    assert len({*model.wv.lengths, *model._weights.contexts.rows.lengths}) == 1
    return model.wv.lengths[0]


def test_the_budget_follows_the_tokens_and_min_gain():
    policy, seen = Policy(), Observations(MANY, MANY)
    assert width_after(seen, dim_step=1) == round(policy.width_scale * (10**7 / 0.06) ** policy.width_exponent)
    assert width_after(seen, count=100) < width_after(seen) > width_after(seen, min_gain=0.2)
    assert width_after(seen, n_words=48) == 48  # they span no more
    assert width_after(seen, count=100) < width_after(seen, count=100, is_first_run=True) == 128
    assert width_after(seen, is_first_run=True) == width_after(seen) > 128


def test_z_must_call_for_it():
    rich = Observations(MANY, MANY)
    assert width_after(rich._replace(n_beyond=0)) == width_after(rich._replace(n_beyond=0.05 * MANY)) == 32
    assert width_after(rich._replace(n_beyond=0.06 * MANY * 1.05**16), dim_penalty=1.05) == 32 + 16
    assert width_after(Observations(9, 3), min_gain=0, dim_step=1) == 32 + 3  # as in the paper


def test_a_rare_row_is_as_long_as_its_uses_pay_for():
    model, plan = planned([1000, 7, 7, 6, 4, 0.5], Policy(small_table=2), min_gain=0.05, min_count=0)
    assert np.minimum(length_limits(plan, "inputs"), 99).tolist() == [99, 99, 48, 32, 32, 0]
    assert length_limits(plan._replace(repetition=9), "inputs")[4] == 64
    model.wv.vectors_lockf = np.array([0, 1, 1, 1, 1, 1], np.float32)
    assert (length_limits(plan_of(model), "inputs") > 0).tolist() == [False, *[True] * 5]


def test_new_entries_are_zeros_in_inputs_and_in_contexts_noise_that_falls_with_the_count():
    def new_entries(seed):
        model, plan = planned([4000] * 100 + [10] * 100, vector_size=232, epochs=1, seed=seed)
        before = model.wv.vectors.copy()
        Growth().begin_epoch(model._weights, plan, 0, budget=0)
        assert np.array_equal(model.wv.vectors, before)
        return model.syn1neg[:, 16:]

    noise, deviation = new_entries(1), Policy().output_noise / 3**0.5
    assert [noise[:100].std(), noise[100:].std()] == pytest.approx([deviation, deviation / 10], rel=0.03)
    for other in (new_entries(2), np.roll(noise, 1, axis=0), np.roll(noise, 1, axis=1)):
        assert abs(np.corrcoef(noise.ravel(), other.ravel())[0, 1]) < 0.04


@pytest.mark.parametrize("min_gain", [0.06, 0.2])
def test_trimming_keeps_the_promised_cosine_with_the_fewest_blocks(min_gain):
    whole = []
    hooks = Hooks(on_epoch_end=lambda model: whole.append(model.wv.vectors.copy()))
    wv = SDWord2Vec(LEE, sg=1, epochs=10, min_gain=min_gain, initial_size=8, dim_step=8, callbacks=[hooks]).wv
    kept = np.cumsum(whole[-1].astype(float) ** 2, axis=1) / (whole[-1].astype(float) ** 2).sum(axis=1)[:, None]
    rows, longer = np.arange(len(wv)), np.flatnonzero(wv.lengths > 8)
    assert wv.lengths.mean() < whole[-1].shape[1]
    assert np.array_equal(wv.vectors, whole[-1][:, : wv.vector_size] * (np.arange(wv.vector_size) < np.c_[wv.lengths]))
    assert kept[rows, wv.lengths - 1].min() >= math.exp(-min_gain) - 1e-6
    assert kept[longer, wv.lengths[longer] - 9].max() < math.exp(-min_gain)
    assert wv.vectors.any(axis=0).all()


def test_a_run_trims_no_row_below_where_it_began(model):
    lengths, model.min_gain = model.wv.lengths.copy(), 5
    train_more(model)
    assert np.array_equal(model.wv.lengths, lengths)


@pytest.mark.parametrize("text", [LEE, [["one", "short", "text"]]], ids=["news", "tiny"])
@pytest.mark.parametrize("settings", [{}, {"sg": 1}, {"hs": 1, "negative": 0}], ids=str)
def test_a_vector_size_is_used_to_its_last_column(text, settings):
    wv = SDWord2Vec(text, vector_size=300, min_count=1, sample=0, **settings).wv
    assert set(wv.lengths) == {300}
    assert wv.vectors.std(axis=0).min() > 0


def test_a_model_of_an_earlier_release_trains_on_at_one_width():
    model = SDWord2Vec.load(FIXTURES / "format-4.model")
    lengths, text = model.wv.lengths.copy(), np.random.default_rng(0).choice(model.wv.index_to_key, (500, 10)).tolist()
    train_more(model, text, callbacks=[Hooks(on_epoch_end=lambda model: lengths.fill(len(set(model.wv.lengths))))])
    assert set(lengths) == {1}


def test_the_rotation_keeps_the_products_of_whole_rows_and_sorts_the_dimensions():
    model, plan = planned([50] * 200, vector_size=40)
    model.wv.vectors, model.syn1neg = np.random.default_rng(0).normal(size=(2, 200, 40)).astype(np.float32)
    products = model.wv.vectors @ model.syn1neg.T
    rotate(model._weights, plan, principal_axes(model._weights, plan))
    np.testing.assert_allclose(model.wv.vectors @ model.syn1neg.T, products, atol=1e-4)
    assert (np.diff((model.wv.get_normed_vectors() ** 2).sum(axis=0)) < 0).all()


@pytest.mark.parametrize("given", ["nothing", "a vector", "contexts", "a lock", "contexts, in a callback", "a run"])
def test_only_axes_that_nobody_has_seen_are_rotated(monkeypatch, given):
    (model := SDWord2Vec(vector_size=40)).build_vocab(LEE)
    contexts, callbacks, rotations = np.full((len(model.wv), 40), 0.01), [], []
    if given == "a vector":
        model.wv["police"] = contexts[0]
    elif given == "contexts":
        model.syn1neg = contexts
    elif given == "a lock":
        model.wv.vectors_lockf = (np.arange(len(model.wv)) > 0).astype(np.float32)
    elif given == "a run":
        train_more(model)
    elif given != "nothing":
        callbacks.append(Hooks(on_train_begin=lambda model: setattr(model, "syn1neg", contexts)))
    monkeypatch.setattr("sdgensim._train.growth.rotate", lambda *_: rotations.append(1))
    train_more(model, epochs=3, callbacks=callbacks)
    assert len(rotations) == (given == "nothing")


@pytest.mark.threads
def test_a_save_during_the_rotation_has_all_stores_on_the_same_axes(monkeypatch):
    model, plan = planned([50] * 20, vector_size=8)
    model.wv.vectors, model.syn1neg = np.random.default_rng(0).normal(size=(2, 20, 8)).astype(np.float32)
    products, file, repack = model.wv.vectors @ model.syn1neg.T, io.BytesIO(), Store.repack
    saver = threading.Thread(target=model.save, args=[file])

    def save_between_two_stores(store, *arguments):
        repack(store, *arguments)
        if store is model.wv._store and not saver.ident:
            saver.start()
            saver.join(0.2)

    monkeypatch.setattr(Store, "repack", save_between_two_stores)
    rotate(model._weights, plan, principal_axes(model._weights, plan))
    saver.join()
    saved = SDWord2Vec.load(io.BytesIO(file.getvalue()))
    np.testing.assert_allclose(saved.wv.vectors @ saved.syn1neg.T, products, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("sg", [0, 1])
def test_real_text_grows_wide_and_the_same_words_shuffled_do_not(sg):
    real, noise = (SDWord2Vec(text, sg=sg) for text in (wikipedia_sample(), shuffled(wikipedia_sample())))
    assert noise.vector_size == noise.initial_size <= real.vector_size / 2


UNDER_A_LIMIT = """
import re, resource, sys
import numpy
from sdgensim import SDWord2Vec

model = SDWord2Vec(vector_size=int(sys.argv[1]), workers=1)
model.build_vocab_from_freq(dict.fromkeys(range(20_000), 100))
numpy.ones((300, 300)) @ numpy.ones((300, 300))  # BLAS takes a buffer, whose size depends on its build
in_use = 1024 * int(re.findall(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[0])
resource.setrlimit(resource.RLIMIT_AS, (in_use + 367_000_000,) * 2)
model.train([list(range(20_000))], total_examples=1, epochs=1)
"""


@pytest.mark.skipif(sys.platform != "linux" or SANITIZED, reason="it limits the address space, as `ulimit -v` does")
@pytest.mark.parametrize(("vector_size", "error"), [(800, ""), (8000, "MemoryError: there is no memory for 640 MB")])
def test_training_takes_the_address_space_that_it_uses_or_names_the_lack(vector_size, error):
    run = subprocess.run([sys.executable, "-c", UNDER_A_LIMIT, str(vector_size)], capture_output=True, text=True)
    assert (run.returncode, error in run.stderr) == (bool(error), True)


def test_rates_follow_a_power_of_the_count_within_bounds():
    assert rate_factors(np.array([1, 7500, 30_000, 67_500, 1e9]), 0.5, Policy()) == pytest.approx([8, 2, 1, 2 / 3, 0.5])
    assert rate_factors(np.array([1, 1e9]), 0, Policy()).tolist() == [1, 1]


@pytest.mark.parametrize("sg", [0, 1])
def test_a_word_moves_by_its_own_rate(sg):
    def moves(alpha_exponent):
        model = SDWord2Vec(sg=sg, sample=0, regularization=0, min_gain=1e12, alpha_exponent=alpha_exponent)
        model.build_vocab_from_freq({"frequent": 67_500, "usual": 30_000, "rare": 7500})
        model.syn1neg = np.random.default_rng(0).normal(size=(3, model.vector_size))
        before = model.wv.vectors.copy()
        train_more(model, [["frequent", "usual", "rare"]], start_alpha=1e-4, end_alpha=1e-4)
        return np.linalg.norm(model.wv.vectors - before, axis=1)

    assert moves(0.5) / moves(0) == pytest.approx([2 / 3, 1, 2], rel=0.02)


@pytest.mark.parametrize("sg", [0, 1])
def test_rates_and_penalties_follow_the_uses_in_the_whole_run(sg):
    (_, once), (_, often) = (planned([1000] * 100, sg=sg, epochs=epochs) for epochs in (1, 16))
    assert (often.rates < 0.75 * once.rates).all()
    assert often.penalties["context_decay"] == pytest.approx(4 * once.penalties["context_decay"])
    assert 16 * often.penalties["tie"] == pytest.approx(2 * once.penalties["tie"])


@pytest.mark.parametrize("n_rows", [0, 3, 30])
def test_the_principal_axes_of_few_or_many_rows_are_a_rotation_that_puts_the_strongest_first(n_rows):
    matrix = np.random.default_rng(0).normal(size=(n_rows, 20)).astype(np.float32)
    axes = RaggedRows.from_matrix(matrix).principal_axes(20)
    np.testing.assert_allclose(axes.T @ axes, np.eye(20), atol=1e-6)
    turned = matrix / np.linalg.norm(matrix, axis=1, keepdims=True) @ axes
    np.testing.assert_allclose(turned.T @ turned, np.diag(np.sort((turned**2).sum(axis=0))[::-1]), atol=1e-5)
