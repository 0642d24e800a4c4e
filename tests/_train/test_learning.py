"""What training learns: quality, lengths, and repeatability."""

import io
from itertools import pairwise

import numpy as np
import pytest
from corpora import LEE, WORDSIM, shuffled, topical, train_more, wikipedia_sample
from gensim.utils import save_as_line_sentence
from rigs import plan_of
from scipy.spatial.distance import cosine

from sdgensim import SDWord2Vec
from sdgensim._kernels.tiles import TileLearner
from sdgensim._train.span import learner_for


def mean_length(sentences, **settings):
    return SDWord2Vec(sentences, **{"sg": 1, "workers": 1, "sample": 0, **settings}).wv.lengths.mean()


@pytest.mark.slow
@pytest.mark.parametrize(("sg", "floor"), [(1, 0.35), (0, 0.25)])
def test_quality_on_text_that_gensim_ships(sg, floor):
    model = SDWord2Vec(wikipedia_sample(), sg=sg, epochs=10)
    assert model.wv.evaluate_word_pairs(WORDSIM)[1].statistic > floor


@pytest.mark.parametrize(
    "settings",
    [{}, {"sg": 1}, {"cbow_mean": 0}, {"negative": 1}, {"sg": 1, "negative": 20}, {"hs": 1, "negative": 0}, {"hs": 1}],
    ids=str,
)
def test_neighbours_share_a_topic(variant, settings):
    wv = SDWord2Vec(topical(16, n_sentences=3000), sample=0, **settings).wv
    for word in range(0, 512, 37):
        assert {int(key[1:]) % 16 for key, _ in wv.most_similar(f"w{word}", topn=5)} == {word % 16}


@pytest.mark.slow
@pytest.mark.parametrize("sg", [0, 1])
def test_the_width_follows_the_number_of_topics(sg):
    widths = {n_topics: SDWord2Vec(topical(n_topics), sg=sg).vector_size for n_topics in (2, 3, 12, 24, 40, 64)}
    assert all(n_topics - 1 <= width <= max(4 * n_topics, 16) for n_topics, width in widths.items())
    assert widths[2] == 16 <= widths[12] < widths[24] < widths[40] < widths[64]


@pytest.mark.slow
@pytest.mark.parametrize("sg", [0, 1])
def test_two_seeds_agree_and_more_epochs_do_not_lessen_that(sg):
    def agreement(**settings):
        first, second = (SDWord2Vec(LEE, sg=sg, seed=seed, **settings).wv for seed in (1, 2))
        return first.neighbour_overlap(second, first.index_to_key[:400]).mean()

    assert max(agreement(epochs=10), 0.6) < agreement() < agreement(epochs=90)


@pytest.mark.parametrize("min_gain", [{}, {"min_gain": 0}], ids=["gated", "ungated"])
def test_a_larger_penalty_gives_shorter_vectors(min_gain):
    corpus = topical(128, n_sentences=3000)
    mild, firm, harsh = (mean_length(corpus, dim_penalty=a, initial_size=4, **min_gain) for a in (1.01, 1.05, 2))
    assert mild > firm > harsh


def test_a_larger_min_gain_gives_shorter_vectors():
    assert mean_length(LEE, epochs=20, min_gain=0.05) > mean_length(LEE, epochs=20, min_gain=2)


@pytest.mark.parametrize("sg", [0, 1])
def test_shuffled_text_stays_near_the_initial_size(sg):
    text = topical(128)
    assert mean_length(shuffled(text), sg=sg, initial_size=24) < 30 < mean_length(text, sg=sg, initial_size=24)


@pytest.mark.slow
def test_a_loop_of_single_epochs_ends_near_one_long_call():
    text = wikipedia_sample()
    whole, looped = SDWord2Vec(text, sg=1, epochs=10, workers=1), SDWord2Vec(sg=1, workers=1)
    looped.build_vocab(text)
    for start, end in pairwise(np.linspace(0.025, 0.0001, 11)):
        train_more(looped, text, start_alpha=start, end_alpha=end)
    assert whole.vector_size > 1.15 * whole.initial_size
    assert looped.vector_size == pytest.approx(whole.vector_size, rel=0.15)
    scores = [each.wv.evaluate_word_pairs(WORDSIM)[1].statistic for each in (looped, whole)]
    assert scores[0] == pytest.approx(scores[1], abs=0.1)


@pytest.mark.parametrize("settings", [{"sg": 1}, {"hs": 1, "min_gain": 0, "dim_penalty": 1.02, "z_samples": 1}])
@pytest.mark.parametrize("from_file", [False, True])
def test_one_worker_repeats_bit_for_bit(tmp_path, settings, from_file):
    text = topical(128, n_sentences=2000)
    save_as_line_sentence(text, str(tmp_path / "text"))
    corpus = {"corpus_file": tmp_path / "text"} if from_file else {"sentences": text}
    first, second, other = (
        SDWord2Vec(**corpus, **settings, workers=1, seed=seed, initial_size=8) for seed in (7, 7, 8)
    )
    assert first.wv.lengths.max() > first.initial_size
    assert np.array_equal(first.wv.lengths, second.wv.lengths)
    assert np.array_equal(first.wv.vectors, second.wv.vectors)
    assert np.array_equal(first.syn1neg, second.syn1neg)
    assert not np.array_equal(first.wv["w0"], other.wv["w0"])


@pytest.mark.parametrize(("sg", "alpha", "a"), [(1, 0.025, 1.02), (0, 0.05, 1.005)])
def test_the_papers_settings(sg, alpha, a):
    model = SDWord2Vec.from_paper(LEE, sg=sg)
    assert (model.alpha, model.window, model.negative, model.epochs) == (alpha, 6, 5, 1)
    assert (model.dim_penalty, model.initial_size) == (a, 8)
    assert model.history[-1]["mean_length"] == model.wv.lengths.min() > 8  # one width, grown and not trimmed
    assert learner_for(plan_of(model)) is TileLearner


@pytest.mark.parametrize("sg", [0, 1])
def test_the_papers_estimator_single_dimensions_and_lambda_learn_too(sg):
    literal = {"z_samples": 5, "dim_step": 1, "initial_size": 10, "l2_penalty": 1e-4, "dim_penalty": 1.1}
    wv = SDWord2Vec.from_paper(topical(4, 64, 3000), sg=sg, sample=0, **literal).wv
    assert 10 < wv.lengths.min() == wv.lengths.max() < 256
    assert {int(key[1:]) % 4 for key, _ in wv.most_similar("w1", topn=5)} == {1}


@pytest.mark.parametrize("sg", [0, 1])
def test_the_authors_measure_is_their_formula(sg):
    model = SDWord2Vec.from_paper(LEE, sg=sg, epochs=5, vector_size=40)
    words, inputs, contexts = model.wv.index_to_key[:30], model.wv.vectors.astype(float), model.syn1neg.astype(float)

    def theirs(first, second):
        if not sg:
            return 1 - cosine(contexts[first], contexts[second])
        weights = np.exp(np.cumsum(inputs[first] * contexts[second] - np.log(model.dim_penalty))[7::8])
        weights[-1] /= 1 - model.dim_penalty**-8  # with the tail
        return (np.cumsum(weights[::-1])[::-1] / weights.sum()).repeat(8) @ (inputs[first] * inputs[second])

    lines = [f"{words[row].upper()}\t{words[row + 1]}\t{theirs(row, row + 1)}" for row in range(29)]
    pearson, spearman, unknown = model.evaluate_as_paper(io.StringIO("\n".join([*lines, "no\tsuchword\t1"])))
    assert (pearson.statistic, spearman.statistic, unknown) == pytest.approx((1, 1, 100 / 30), abs=1e-3)


@pytest.mark.parametrize("vector_size", [5, 45])
def test_vector_size_is_a_ceiling_and_the_padded_width(vector_size):
    model = SDWord2Vec(vector_size=vector_size, min_gain=0)
    model.build_vocab(LEE)
    assert model.wv["the"].shape == (vector_size,)
    train_more(model)
    assert model.wv.lengths.max() == model.vector_size == model.layer1_size == model.syn1neg.shape[1] == vector_size


def test_without_a_ceiling_the_width_is_the_longest_row(model):
    assert model.vector_size == max(model.wv.lengths.max(), model._weights.contexts.rows.longest) > model.initial_size
    assert model.wv.lengths.min() >= model.initial_size


def test_the_hard_limit_holds_and_warns():
    with pytest.warns(UserWarning, match="limit of 4096"):
        model = SDWord2Vec(
            topical(2, n_words=8, n_sentences=30), sample=0, min_gain=0, initial_size=4090, dim_penalty=1.0001
        )
    assert model.vector_size == 4096
