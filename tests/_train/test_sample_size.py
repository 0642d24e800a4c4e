"""Lengths follow the data in a run's own text, which the counts may overstate."""

from collections import Counter
from itertools import chain, pairwise

import numpy as np
import pytest
from corpora import LEE, topical, train_more, wikipedia_sample
from gensim.utils import save_as_line_sentence
from sklearn.metrics import roc_auc_score

from sdgensim import SDWord2Vec
from sdgensim._train import sample_size


def repetition_of(**corpus):
    (model := SDWord2Vec(min_count=1)).build_vocab(**corpus)
    return model.repetition


def test_repetition_is_the_median_count_of_a_pair_of_neighbours(tmp_path, caplog):
    few = [[*sentence[:40], "größe"] for sentence in topical(16, n_words=64, n_sentences=900)]
    assert repetition_of(corpus_iterable=few) == np.median(list(Counter(chain(*map(pairwise, few))).values()))
    assert [repetition_of(corpus_iterable=LEE * times) for times in (1, 3)] == [1, 3]
    save_as_line_sentence(many := topical(16) + few, tmp_path / "corpus")
    with caplog.at_level("INFO"):
        assert repetition_of(corpus_file=tmp_path / "corpus") == repetition_of(corpus_iterable=many) > 4
    assert "the median pair of neighbouring words occurs" in caplog.text


def test_a_min_count_that_drops_no_word_changes_nothing():
    counts = Counter(chain(*LEE))
    text = [[word for word in sentence if counts[word] >= 20] for sentence in LEE]
    assert np.array_equal(*(SDWord2Vec(text, sg=1, min_count=least).wv.vectors for least in (5, 20)))


def test_walks_get_a_dimension_for_each_group_and_predict_held_out_links():
    random, groups = np.random.default_rng(0), np.arange(300) % 30
    links = np.triu(random.random((300, 300)) < np.where(groups[:, None] == groups, 0.6, 0.002), 1)
    held_out = links & (random.random(links.shape) < 0.15)
    neighbours = [
        np.flatnonzero(row) if row.any() else [n] for n, row in enumerate((links ^ held_out) | (links ^ held_out).T)
    ]
    walks = [[node] for node in random.permutation(np.tile(np.arange(300), 10)).tolist()]
    for walk in walks * 19:
        walk.append(int(neighbours[walk[-1]][random.integers(len(neighbours[walk[-1]]))]))
    wv = SDWord2Vec(walks, sg=1, min_count=1).wv
    unit = np.array([wv.get_vector(node, norm=True) for node in range(300)])
    asked = held_out | np.triu(~links, 1)
    assert roc_auc_score(held_out[asked], (unit @ unit.T)[asked]) > 0.9
    assert 30 <= wv.vector_size <= 4 * 30


def test_a_runs_own_counts():
    counts = np.array([900, 90, 10])
    assert sample_size.own_counts(counts, None, epoch_tokens=5000).tolist() == [900, 90, 10]
    assert sample_size.own_counts(counts, np.array([0, 0, 10]), epoch_tokens=100) == pytest.approx([90, 9, 10])
    assert sample_size.still_untrained(counts, 250).tolist() == [675, 67.5, 7.5]
    assert sample_size.still_untrained(counts, 1000) is None


@pytest.mark.slow
@pytest.mark.parametrize("counted", [False, True])
@pytest.mark.parametrize("sg", [0, 1])
def test_a_small_update_leaves_the_width_alone(sg, counted):
    text = wikipedia_sample()
    model = SDWord2Vec(text[:-2], sg=sg)
    width, lengths = model.vector_size, model.wv.lengths
    for _ in range(3):
        if counted:
            model.build_vocab(text[-2:], update=True)
        model.train(text[-2:], total_examples=model.corpus_count, epochs=5)
    assert model.vector_size == width
    assert model.wv.lengths[: len(lengths)].mean() == pytest.approx(lengths.mean(), rel=0.01)
    assert "untrained_count" not in model.wv.expandos


def test_an_update_with_much_to_teach_lengthens_its_own_words():
    model = SDWord2Vec(LEE, sg=1, sample=0, initial_size=16)
    lengths = model.wv.lengths
    model.build_vocab(update := topical(128), update=True)
    train_more(model, update, epochs=5)
    assert np.array_equal(model.wv.lengths[: len(lengths)], lengths)
    assert model.wv.lengths[len(lengths) :].mean() > 24


def test_a_corpus_that_repeats_itself_gets_rows_that_are_no_longer_and_not_much_shorter():
    text, settings = topical(128, n_sentences=1500), {"sg": 1, "sample": 0, "initial_size": 8, "dim_step": 8}
    once, often = (SDWord2Vec(text * times, epochs=20 // times, **settings).wv.lengths.mean() for times in (1, 20))
    assert 4 * settings["initial_size"] < often == pytest.approx(once, rel=0.05)
