"""The held-out sample, the curve that it gives, and the number of epochs."""

import pickle
import warnings
from collections import Counter
from itertools import chain

import numpy as np
import pytest
from corpora import LEE, Hooks, shuffled, topical, train_more
from gensim.utils import save_as_line_sentence
from scipy.special import log_expit, logsumexp

from sdgensim import SDTextVectorizer, SDWord2Vec
from sdgensim._adapter.state import adapt
from sdgensim._base.epochs import epochs_for
from sdgensim._train import span
from sdgensim._train.held_out import PIECE, as_sentences, split_off
from sdgensim._train.plan import make_plan
from sdgensim._train.policy import Policy
from sdgensim._train.width_curve import measure

TOPICS = topical(3, n_sentences=4000)
TREE = {"hs": 1, "negative": 0}


def encoded(sentences):
    return np.array([word for sentence in sentences for word in [*sentence, -1]], np.int32)


def test_the_sample_depends_on_the_words_alone_and_loses_none():
    random, numbers = np.random.default_rng(0), {n: n for n in range(999)}
    sentences = [random.integers(999, size=size).tolist() for size in random.choice([0, 1, 5, 16, 70], 5000)]
    sample = split_off(words := encoded(sentences), 0.1)
    assert Counter(chain(sample[sample >= 0], words[words >= 0])) == Counter(chain(*sentences))
    pieces = as_sentences([sample], numbers)
    assert sum(map(len, pieces)) == pytest.approx(0.1 * sum(map(len, sentences)), rel=0.15)
    assert max(map(len, pieces)) == PIECE
    parts = [split_off(encoded(part), 0.1) for part in (sentences[1234:], sentences[:1234], [[]])]
    assert sorted(as_sentences(parts, numbers)) == sorted(pieces)


@pytest.mark.parametrize("settings", [{"sg": 1}, {}, {"cbow_mean": 0}, TREE, {"sg": 1, **TREE}], ids=str)
def test_the_gain_is_the_log_likelihood_above_that_of_the_frequencies(settings):
    model = SDWord2Vec(topical(4, 64, 500), vector_size=8, sample=0, window=2, epochs=5, **settings)
    weights, adapted, words = adapt(model)
    sample, wv = topical(4, 64, 300, seed=1), model.wv
    curve = measure(weights, make_plan(adapted, words, Policy()), words, sample, np.eye(8, dtype=np.float32))

    def gain(query, word, d):
        if model.negative:
            scores = model.syn1neg[:, :d] @ query[:d] + np.log(words.counts)
            log_chance = scores[word] - logsumexp(scores)
        else:
            nodes, codes = wv.expandos["point"][word], wv.expandos["code"][word]
            scores = model.syn1[nodes, :d] @ query[:d] + np.log(below[nodes, 0] / below[nodes, 1])
            log_chance = log_expit(scores * (1.0 - 2 * codes)).sum()
        return log_chance - np.log(words.counts[word] / words.counts.sum())

    below, examples = np.zeros((len(wv), 2)), []  # the counts on each side of a node; queries with their targets
    for word in range(len(wv) * model.hs):
        below[wv.expandos["point"][word], wv.expandos["code"][word]] += words.counts[word]
    for rows in ([wv.key_to_index[key] for key in sentence] for sentence in sample):
        for at, word in enumerate(rows):
            near = [(rows[i], 1.5 - abs(i - at) / 2) for i in range(len(rows)) if 0 < abs(i - at) <= 2]
            others, shares = map(np.array, zip(*near, strict=True))
            shares = shares / (shares.sum() if model.cbow_mean else 1)
            own, pooled = wv.vectors[word], shares @ wv.vectors[others]
            examples.append((own, others, shares) if model.sg else (pooled, [word], [1]))
    mean = np.mean([query for query, *_ in examples], axis=0)
    for d in (2, 8):
        gains = [np.dot(shares, [gain(query - mean, word, d) for word in own]) for query, own, shares in examples]
        assert curve.gains[curve.dims == d][0] == pytest.approx(np.mean(gains), abs=0.02 if model.negative else 1e-4)


@pytest.mark.parametrize("settings", [{}, {"sg": 1}, TREE], ids=str)
def test_few_topics_get_one_block_and_the_curve_is_saved(settings):
    model = pickle.loads(pickle.dumps(SDWord2Vec(TOPICS, **settings)))
    curve = model.width_curve
    assert (curve.width, model.vector_size, curve.dims[-1], model.history[0]["longest_length"]) == (16, 16, 128, 128)
    assert 2 <= curve.peak <= 3
    assert curve.gains.max() == pytest.approx(np.log(3), abs=0.2)
    assert {int(key[1:]) % 3 for key, _ in model.wv.most_similar("w1")} == {1}


@pytest.mark.parametrize("settings", [{"sg": 1}, {"sg": 1, **TREE}], ids=str)
def test_text_whose_frequencies_drift_still_shows_its_gain(settings):
    random, sentences = np.random.default_rng(0), topical(2, 400, 8000)
    for number, sentence in enumerate(sentences):  # most tokens are of a kind that one stretch of the text favours
        kinds = np.where(random.random(10) < 0.5, number // 2000, random.integers(4, size=10))
        sentence[:] = [f"{word}-{kind}" for word, kind in zip(sentence, kinds, strict=True)]
    assert SDWord2Vec(sentences, epochs=4, **settings).width_curve.gains[0] > 0


@pytest.mark.parametrize("source", ["lists", "file", "stopped"])
def test_every_token_is_trained_once_for_each_epoch(source, tmp_path, monkeypatch):
    seen, passes, learner = Counter(), [], span.TileLearner

    def counted(shared, words, seed):
        seen.update(words[words >= 0].tolist())
        return learner(shared, words, seed)

    class Corpus:
        def __iter__(self):
            passes.append(1)
            return iter(TOPICS)

    monkeypatch.setattr(span, "TileLearner", counted)
    save_as_line_sentence(TOPICS, tmp_path / "text")
    (model := SDWord2Vec(sample=0)).build_vocab(TOPICS)
    corpus = {"corpus_file": tmp_path / "text"} if source == "file" else {"corpus_iterable": Corpus()}
    stop = Hooks(on_epoch_end=lambda model: len(model.history) == 6 and model.stop_training())
    counts = model.train(**corpus, total_words=40_000, epochs=99 if source == "stopped" else 6, callbacks=[stop])
    assert counts == (240_000, 240_000)
    assert [seen[row] for row in range(len(model.wv))] == (6 * model.wv.expandos["count"]).tolist()
    assert len(passes) == 6 * (source != "file")
    assert model.width_curve.width == model.vector_size == 16


@pytest.mark.parametrize("settings", [{"vector_size": 64}, {"epochs": 3}, {"min_gain": 0, "vector_size": 64}], ids=str)
def test_a_given_width_or_a_short_run_is_not_measured(settings):
    model = SDWord2Vec(TOPICS, **settings)
    assert model.width_curve is None
    assert model.history[-1]["longest_length"] == settings.get("vector_size", 128)


def test_a_vector_that_is_locked_before_the_measurement_prevents_the_cut():
    def lock(model):
        model.wv.vectors_lockf = (np.arange(len(model.wv)) > 0).astype(np.float32)
        seen.append(model.wv[0])

    seen = []
    model = SDWord2Vec(TOPICS, epochs=6, callbacks=[Hooks(on_epoch_end=lock)])
    assert model.width_curve is None
    assert np.array_equal(model.wv[0], seen[0])


def test_the_measured_width_stands_until_the_text_grows():
    model = SDWord2Vec(TOPICS)
    train_more(model, TOPICS, epochs=5)
    model.update(TOPICS[:400])
    assert model.vector_size == 16
    model.update(topical(64, n_sentences=30_000), epochs=5)
    assert model.vector_size == 48


@pytest.mark.parametrize(
    ("corpus", "n_warnings"), [(LEE[:20], 1), (shuffled(TOPICS), 1), (LEE, 0), ([["a", "b"], ["c", "d"]] * 99, 0)]
)
def test_a_corpus_that_is_too_small_is_named_once(corpus, n_warnings):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        train_more(SDWord2Vec(corpus), corpus)
    assert [("too small" in str(each.message), each.filename) for each in caught] == [(True, __file__)] * n_warnings


def test_the_epochs_follow_the_corpus_unless_they_are_given():
    assert [epochs_for(n_tokens) for n_tokens in (0, 1e5, 1e6, 4e6, 1e9)] == [30, 30, 16, 10, 5]
    for given, first, second in [(None, 16, 10), (7, 7, 7)]:
        model = SDWord2Vec(epochs=given)
        assert model.epochs == given
        model.build_vocab_from_freq({"a": 500_000, "b": 500_000})
        assert model.epochs == first
        (model := pickle.loads(pickle.dumps(model))).build_vocab_from_freq({"a": 3_000_000}, update=True)
        assert model.epochs == second
    (borrower := SDWord2Vec()).reset_from(model)
    assert borrower.epochs == 10


def test_the_vectorizer_has_the_same_rule(monkeypatch):
    monkeypatch.setattr("sdgensim._base.epochs.MOST", 6)
    default, six, five = (SDTextVectorizer(epochs=epochs).fit(LEE[:9]).vectors_.vectors for epochs in (None, 6, 5))
    assert [np.array_equal(default, each) for each in (six, five)] == [True, False]
