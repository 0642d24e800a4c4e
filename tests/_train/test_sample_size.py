"""Lengths follow the data in a run's own text, which the counts may overstate."""

import numpy as np
import pytest
from corpora import LEE, topical, train_more, wikipedia_sample

from sdgensim import SDWord2Vec
from sdgensim._train import sample_size
from sdgensim._train.policy import Policy


def test_natural_text_is_no_repetition_wherever_it_is_cut_off():
    zipf = 1e7 / np.arange(1, 2_000_000)
    for min_count in (5, 1000):
        assert sample_size.repetition(zipf[zipf >= min_count], min_count, 1, policy=Policy()) == 1
    assert sample_size.repetition(np.full(9, 240), min_count=1, known_share=1, policy=Policy()) == pytest.approx(
        32
    )  # 16 ** 1.25
    assert sample_size.repetition(np.full(9, 1e9), min_count=1, known_share=1, policy=Policy()) == 40
    assert (
        sample_size.repetition(np.full(9, 1e9), min_count=1, known_share=0.8, policy=Policy()) == 1
    )  # the frequent words of a text


def test_only_a_small_vocabulary_gets_a_discount():
    assert [sample_size.discount(n_words, Policy()) for n_words in (10, 5000, 10**6)] == [5, 2, 1]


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
    assert 4 * settings["initial_size"] < 0.6 * once < often <= once
