"""What gensim trains at a learning rate must not diverge here, on tiles or on the general step."""

import numpy as np
import pytest

from sdgensim import SDWord2Vec


def sessions(n_items=200, n_sessions=150, run=7):
    """Each session stays within one of ten kinds of item, and repeats each item about `run` times."""
    random = np.random.default_rng(0)
    for kind in random.integers(10, size=n_sessions):
        items = kind + 10 * random.integers(n_items // 10, size=12)
        yield [f"i{item}" for item in np.repeat(items, random.geometric(1 / run, len(items)))]


def three_words():
    return [[f"i{item}" for item in sentence] for sentence in np.random.default_rng(0).integers(3, size=(100, 100))]


STEPS = {"tiles": {}, "general": {"dim_step": 4}, "tree": {"hs": 1, "negative": 0}}
ARCHITECTURES = {"sg": {"sg": 1}, "mean": {}, "sum": {"cbow_mean": 0}}
HARSH = {"shrink_windows": False, "sample": 0, "window": 20, "alpha": 0.05, "epochs": 3}


@pytest.mark.slow
@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("changed", [{}, {"window": 200}, {"negative": 50}, {"alpha": 0.25}], ids=str)
def test_sessions_that_repeat_an_item_teach_its_kind(step, architecture, changed):
    wv = SDWord2Vec(list(sessions()), **HARSH | changed | STEPS[step] | ARCHITECTURES[architecture]).wv
    floor = 0.4 if step == "tree" else 0.8  # chance is 0.1; under a tree, gensim's CBOW has 0.2 to 0.75
    assert np.mean([wv.most_similar(key)[0][0][-1] == key[-1] for key in wv.index_to_key]) > floor


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("changed", [{}, {"window": 100, "alpha": 0.25}], ids=str)
def test_a_vocabulary_of_three_stays_small(step, architecture, changed):
    wv = SDWord2Vec(three_words(), **HARSH | changed | STEPS[step] | ARCHITECTURES[architecture]).wv
    assert np.linalg.norm(wv.vectors, axis=1).max() < 300
