"""p(z|w) and its relatives, against sums written out term by term."""

import pickle

import numpy as np
import pandas as pd
import pytest
from corpora import LEE, topical

from sdgensim import DimMode, SDWord2Vec
from sdgensim._base.settings import Objective
from sdgensim._dimensions import expectations
from sdgensim._dimensions.distributions import Dimensions
from sdgensim._store.ragged import RaggedRows

FAR = 1200  # dimensions, by which the terms have died away


@pytest.fixture(scope="module", params=[(1, 4, 0.0), (0, 3, 0.01), (1, 1, 0.01)], ids=str)
def small(request):
    sg, dim_step, l2_penalty = request.param
    settings = {"dim_penalty": 1.05, "min_gain": 0, "initial_size": 5, "sample": 0, "workers": 1, "min_count": 1}
    text = [*topical(4, n_words=24, n_sentences=60), ["rare", "w1"]]
    model = SDWord2Vec(text, sg=sg, dim_step=dim_step, l2_penalty=l2_penalty, **settings)
    model.wv["rare"] = model.wv["rare"] * (np.arange(model.vector_size) < 18)
    model.syn1neg[model.wv.get_index("w3"), 30:] = 0
    assert len(set(model.wv.lengths)) > 1
    return model


def weights(model, inputs, context):
    """exp s_z for z = dim_step, 2 dim_step and so on, averaged over the input words' energies."""
    rows = np.array([np.pad(model.wv[word].astype(float), (0, FAR))[:FAR] for word in inputs])
    c = np.pad(model.syn1neg[model.wv.get_index(context)].astype(float), (0, FAR))[:FAR]
    terms = (rows * c - model.l2_penalty * (rows**2 + c**2)).mean(axis=0) - np.log(model.dim_penalty)
    return np.exp(terms.cumsum()[model.dim_step - 1 :: model.dim_step])


def assert_matches(distribution, expected, step):
    expected, n = expected / expected.sum(), len(distribution.dims)
    assert distribution.dims.tolist() == list(range(step, step * n + 1, step))
    np.testing.assert_allclose(
        [*distribution.probabilities, distribution.tail], [*expected[:n], expected[n:].sum()], rtol=1e-4
    )


@pytest.mark.parametrize("word", ["w1", "rare"])
def test_a_words_distribution_and_expectation(small, word):
    total = sum(small.wv.get_vecattr(c, "count") ** 0.75 * weights(small, [word], c) for c in small.wv.index_to_key)
    distribution = small.dim_distribution(word)
    assert_matches(distribution, total, small.dim_step)
    n_blocks = -(-len(small.wv.get_vector(word, padded=False)) // small.dim_step)
    z = small.dim_step * np.minimum(np.arange(1, len(total) + 1), n_blocks + 1)
    assert small.expected_dims(word) == pytest.approx(z @ total / total.sum(), rel=1e-4)


@pytest.mark.parametrize("context", ["w5", ["w5", "w1", "unheard-of", "rare"], "w5 rare"], ids=str)
def test_the_distribution_in_context(small, context):
    known = ["w5"] if context == "w5" else ["w5", "rare"]
    if small.sg:
        expected = sum(each / each.sum() for each in (weights(small, ["w1"], c) for c in known))
    else:
        expected = weights(small, known, "w1")
    assert_matches(small.dim_distribution("w1", context), expected, small.dim_step)


def test_all_expectations_agree_with_each_words_own(small):
    np.testing.assert_allclose(
        small.expected_dims(), [small.expected_dims(word) for word in small.wv.index_to_key], rtol=1e-4
    )


def test_sampled_contexts_come_close(model, monkeypatch):
    exact = model.expected_dims()
    monkeypatch.setattr(expectations, "CONTEXT_DRAWS", 800)
    assert 0 < np.median(np.abs(model.expected_dims() / exact - 1)) < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("parting", [0, 5], ids=["to the end", "for a while"])
def test_a_rare_context_that_rules_a_word_is_not_left_to_the_sample(parting):
    random, n_words = np.random.default_rng(0), 3 * expectations.CONTEXT_DRAWS
    inputs, contexts = random.normal(scale=0.2, size=(2, n_words, 64)).astype(np.float32)
    words, partners = np.arange(20), random.choice(np.arange(n_words // 2, n_words), 20, replace=False)
    inputs[words, 4 + words] = contexts[partners, 4 + words] = 4  # each pair meets in a dimension of its own
    inputs[words, 40 + words], contexts[partners, 40 + words] = parting, -parting
    noise = 1 / np.arange(1, n_words + 1)
    rows = map(RaggedRows.from_matrix, (inputs, contexts))
    dimensions = Dimensions(*rows, noise / noise.sum(), Objective(1.3, 0.001, 1, 0))
    exact = [dimensions.of_word(word).expected for word in words]
    np.testing.assert_allclose(expectations.expected_dims(*dimensions)[words], exact, rtol=0.02)


def test_modes_separate_two_planted_senses():
    model = SDWord2Vec(vector_size=8, dim_step=1, dim_penalty=1.1)
    model.build_vocab_from_freq(dict.fromkeys(["race", "car", "driver", "people"], 10))
    early, late = np.array([2, 2, -4, -2, 0, 0, 0, 0]), np.array([-2, 0, 0, 2, 2, 2, -4, -2])
    model.wv[["race", "car", "driver", "people"]] = [[1] * 8, [1, 1] + [-2] * 6, [-1] * 8, [1, 0.5] + [1] * 6]
    model.syn1neg = [{"driver": early, "people": late}.get(word, np.full(8, -3)) for word in model.wv.index_to_key]
    first, second = model.dim_modes("race", topn=1)
    assert (first.dims, first.neighbours[0][0], first.contexts) == (2, "car", ["driver"])
    assert (second.dims, second.neighbours[0][0], second.contexts) == (6, "people", ["people"])
    assert first.probability + second.probability + model.dim_distribution("race").tail == pytest.approx(1)


def test_pandas_takes_the_table(model):
    table = pd.DataFrame(model.dim_table()).set_index("word")
    assert table.loc["the"].tolist() == pytest.approx(
        [model.wv.get_vecattr("the", "count"), model.wv.lengths[0], model.expected_dims("the")], rel=1e-4
    )


def test_what_cannot_be_answered_says_why(model):
    with pytest.raises(KeyError, match="xyzzy"):
        model.dim_distribution("xyzzy")
    with pytest.raises(KeyError, match="no other word"):
        model.dim_distribution("the", ["xyzzy", "the"])
    with pytest.raises(RuntimeError, match="negative"):
        SDWord2Vec(LEE[:20], hs=1, negative=0).expected_dims()


def test_a_pickled_mode_opens_from_its_earlier_path():
    mode = pickle.loads(b"csdgensim._analysis\nDimMode\n(I8\nF0.5\n(l(ltR.")
    assert pickle.loads(pickle.dumps(mode)) == DimMode(8, 0.5, [], [])
