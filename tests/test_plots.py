from itertools import combinations

import numpy as np
import pytest
from corpora import LEE
from matplotlib.figure import Figure

from sdgensim import SDWord2Vec, plots

ODD = {"the": "$5", "police": r"$\notacommand{$", "of": "a_very_long_word_" * 5}


@pytest.fixture(scope="module")
def paper():
    return SDWord2Vec.from_paper([[ODD.get(word, word) for word in line] for line in LEE], sg=1, epochs=3, workers=1)


@pytest.fixture
def ax():
    return Figure(figsize=(6, 4), layout="constrained").subplots()


def labels(ax):
    """The texts on the axes, after checking that they can be drawn and that none touches another."""
    ax.figure.draw_without_rendering()
    texts = [text for text in ax.texts if text.get_text()]
    assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in combinations(texts, 2))
    return [text.get_text() for text in texts]


def test_the_histogram_counts_every_word_and_marks_the_chosen(paper, ax):
    assert plots.plot_expected_dims(paper, [*ODD.values(), "and", "to", "in", "fire"], ax=ax) is ax
    assert sum(bar.get_height() for bar in ax.patches) == len(paper.wv)
    assert len(labels(ax)) == 7
    assert any(label.startswith("$5 (") for label in labels(ax))


@pytest.mark.parametrize("word", ODD.values())
def test_a_distribution_shows_its_modes_and_its_tail_apart(paper, ax, word):
    assert plots.plot_dim_distribution(paper, word, ax=ax) is ax
    distribution = paper.dim_distribution(word)
    np.testing.assert_allclose([bar.get_height() for bar in ax.containers[0]], distribution.probabilities)
    assert len(ax.patches) == len(distribution.dims)
    assert ax.get_title("right") == f"{distribution.tail:.0%} lies past z = {distribution.dims[-1]}"
    assert any(label.startswith("z = ") for label in labels(ax))


def test_a_heavy_tail_does_not_flatten_the_rest(model, ax):
    model.dim_penalty = 1.001
    plots.plot_dim_distribution(model, "police", context="said", ax=ax)
    distribution = model.dim_distribution("police", "said")
    assert distribution.tail > 0.8
    assert ax.get_ylim()[1] < 2 * distribution.probabilities.max()


def test_the_width_curve(model, paper, ax):
    curve, peak, width = plots.plot_width_curve(model, ax=ax).lines
    assert np.array_equal(curve.get_data(), [model.width_curve.dims, model.width_curve.gains])
    assert (peak.get_xdata()[0], width.get_xdata()[0]) == (model.width_curve.peak, model.width_curve.width)
    with pytest.raises(ValueError, match="not measured"):
        plots.plot_width_curve(paper)


def test_lengths_and_growth(paper, ax):
    assert plots.plot_lengths(paper, ax=ax).collections[0].get_offsets()[:, 1].max() == paper.wv.lengths.max()
    longest, mean = plots.plot_growth(paper, ax=ax).lines
    assert (longest.get_ydata()[-1], mean.get_ydata()[0]) == (paper.wv.lengths.max(), 8)
    with pytest.raises(ValueError, match="not been trained"):
        plots.plot_growth(SDWord2Vec())
