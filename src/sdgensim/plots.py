"""Pictures of a model's dimensions and of senses. Each function draws on `ax`, or on a new figure, and returns it."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ._base.printing import printable
from ._base.types import KEY_TYPES
from .senses import WordSenses
from .word2vec import SDWord2Vec

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator
except ImportError as error:
    raise ImportError("plots need matplotlib: install it, or the extra sdgensim[plot]") from error

__all__ = [
    "plot_dim_distribution",
    "plot_expected_dims",
    "plot_growth",
    "plot_lengths",
    "plot_paper_figure",
    "plot_senses",
    "plot_usage_changes",
    "plot_width_curve",
]

BLUE, ORANGE, GREY = "#3b6ea5", "#d9730d", "#666666"
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}  # "$5" is a word, not a formula
MOST_MODES = 4  # labelled in one picture
LONGEST_WORD = 24  # characters shown
LINE_POINTS = 13  # the height of one line of labels


def plot_expected_dims(model: SDWord2Vec, words: Iterable[Any] = (), ax: Axes | None = None) -> Axes:
    """The histogram of the words' expected dimensions, E[z]: the paper's Figure 1b.

    Parameters
    ----------
    model : SDWord2Vec
        A trained model.
    words : list of keys
        The words to mark in the histogram.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The plot.
    """
    indices = [model.wv.get_index(word) for word in ([words] if isinstance(words, KEY_TYPES) else words)]
    expected = model.expected_dims()
    ax = _axes(ax, "expected dimensions, E[z]", "words")
    # Bins of whole blocks: lengths come in blocks, and finer bins would show only that.
    width = model.dim_step * -(-expected.max() // (40 * model.dim_step))
    ax.hist(expected, bins=list(np.arange(0, expected.max() + width + 1, width)), color=BLUE, log=True, rwidth=0.9)
    ax.set_ylim(bottom=0.7)  # the marks stand at a count of 1
    _label_from_above(
        ax, [(expected[row], 1, [f"{_shown(model.wv.index_to_key[row])} ({expected[row]:.0f})"]) for row in indices]
    )
    return ax


def plot_dim_distribution(
    model: SDWord2Vec, word: Any, context: Any = None, ax: Axes | None = None, *, modes: bool = True
) -> Axes:
    """The probability of each number of dimensions for a word, p(z|w), or in a context, p(z|w,c).

    Most of the probability often lies past the stored length, so that part is stated above the plot and not drawn.

    Parameters
    ----------
    model : SDWord2Vec
        A trained model.
    word, context
        As for `SDWord2Vec.dim_distribution`.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.
    modes : bool
        Label the highest peaks of p(z|w) with the word's neighbours there, as in the paper's Figure 1c.

    Returns
    -------
    matplotlib.axes.Axes
        The plot.
    """
    distribution = model.dim_distribution(word, context)
    dims, chances = distribution.dims, distribution.probabilities
    ax = _axes(ax, "dimensions in use, z", "probability of exactly this z")
    ax.bar(dims, chances, width=dims[0] * (0.85 if len(dims) < 60 else 1), color=BLUE)
    given = "" if context is None else ", context"
    ax.set_title(f"p(z | {_shown(word)}{given})", loc="left", **AS_TEXT)
    ax.set_title(f"{distribution.tail:.0%} lies past z = {dims[-1]}", loc="right", fontsize="medium", color=GREY)
    ax.set_xlim(0, dims[-1] + dims[0])
    ax.set_ylim(0, 1.05 * chances.max())

    if modes and context is None:
        heights = dict(zip(dims, chances, strict=True))
        peaks = sorted(model.dim_modes(word, topn=3), key=lambda mode: -heights[mode.dims])[:MOST_MODES]
        labels = [
            (mode.dims, heights[mode.dims], [f"z = {mode.dims}", *(_shown(key) for key, _ in mode.neighbours)])
            for mode in peaks
        ]
        _label_from_above(ax, labels)
    return ax


def plot_paper_figure(cbow: SDWord2Vec, skip_gram: SDWord2Vec) -> Figure:
    """Draw the paper's Figure 1, for those of its words that the models know.

    As in the paper, the plots show two different models, and each says which.

    Parameters
    ----------
    cbow : SDWord2Vec
        The model for the histogram of E[z].
    skip_gram : SDWord2Vec
        The model for p(z|w) of "race" and "player".

    Returns
    -------
    matplotlib.figure.Figure
        The three plots, side by side.
    """
    figure, (histogram, *others) = pyplot.subplots(1, 3, figsize=(14, 4), layout="constrained")
    plot_expected_dims(cbow, [word for word in ("race", "william", "photon") if word in cbow.wv], histogram)
    histogram.set_title("SD-CBOW: all words", loc="left")
    for word, ax in zip(("race", "player"), others, strict=True):
        if word in skip_gram.wv:
            plot_dim_distribution(skip_gram, word, ax=ax).set_title(f"SD-SG: p(z | {word})", loc="left")
    return figure


def plot_lengths(model: SDWord2Vec, ax: Axes | None = None) -> Axes:
    """Each word's stored length against its count in the corpus.

    Parameters
    ----------
    model : SDWord2Vec
        A trained model.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The plot.
    """
    ax = _axes(ax, "count in the corpus", "stored length")
    points = np.unique([np.maximum(model.wv.expandos["count"], 1), model.wv.lengths], axis=1)
    ax.scatter(points[0], points[1], s=8, color=BLUE, alpha=0.35, linewidths=0, rasterized=True)
    ax.set_xscale("log")
    ax.set_ylim(0, 1.1 * points[1].max(initial=1))
    return ax


def plot_growth(model: SDWord2Vec, ax: Axes | None = None) -> Axes:
    """The mean and the longest length after each epoch, before trimming.

    Parameters
    ----------
    model : SDWord2Vec
        A trained model.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The plot.
    """
    if not model.history:
        raise ValueError("the model has not been trained yet, so there is no growth to plot")
    ax = _axes(ax, "epoch", "length")
    for key, label, colour in [("longest_length", "longest", ORANGE), ("mean_length", "mean", BLUE)]:
        lengths = [min(model.initial_size, model.vector_size), *(epoch[key] for epoch in model.history)]
        ax.plot(lengths, marker="o", markersize=4, color=colour, label=label)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_ylim(bottom=0)
    ax.legend(frameon=False)
    return ax


def plot_width_curve(model: SDWord2Vec, ax: Axes | None = None) -> Axes:
    """The gain on held-out text against the number of dimensions, with its peak and the width that was kept.

    Parameters
    ----------
    model : SDWord2Vec
        A model that has a `width_curve`.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The plot.
    """
    if (curve := model.width_curve) is None:
        raise ValueError(
            "this model's width was not measured. That takes a first run of four epochs or more, no `vector_size`, "
            "no stored or locked vectors, and about 20,000 tokens"
        )
    ax = _axes(ax, "leading dimensions", "gain on held-out text, nats a token")
    ax.plot(curve.dims, curve.gains, marker="o", markersize=4, color=BLUE)
    ax.axvline(curve.peak, color=GREY, linestyle=":", label=f"the gain peaks at {curve.peak}")
    ax.axvline(curve.width, color=ORANGE, label=f"the model keeps {curve.width}")
    ax.set_xscale("log", base=2)
    ax.xaxis.set_major_formatter("{x:.0f}")
    ax.legend(frameon=False)
    return ax


def plot_senses(senses: WordSenses, word: Any, ax: Axes | None = None) -> Axes:
    """A bar for the share of each of a word's senses, under its nearest words and typical contexts.

    Parameters
    ----------
    senses : WordSenses
        The result of `induce_senses`.
    word : key
        The word to show.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The plot.
    """
    found = senses[word]
    ax = _axes(ax, "share of the word's uses", "")
    ax.barh(range(len(found)), [sense.share for sense in found], height=0.25, color=BLUE)
    for place, sense in enumerate(found):
        neighbours, contexts = (
            ", ".join(map(_shown, keys[:4])) for keys in ([*dict(sense.neighbours)], sense.contexts)
        )
        label = f"like {neighbours}; near {contexts}" if contexts else f"like {neighbours}"
        ax.text(0.005, place - 0.16, label, va="bottom", fontsize=9, clip_on=True, **AS_TEXT)
    ax.set_yticks(range(len(found)), [f"#{place}" for place in range(len(found))])
    ax.set(xlim=(0, 1), ylim=(max(len(found), 3) - 0.6, -0.7))
    ax.xaxis.set_major_formatter("{x:.0%}")
    ax.set_title(f"The senses of {_shown(word)}", loc="left", **AS_TEXT)
    return ax


def plot_usage_changes(changes: Any, topn: int = 7, ax: Axes | None = None) -> Axes:
    """Each tested word's change of usage against its frequency, with the significant words in colour.

    Parameters
    ----------
    changes : dict or pandas.DataFrame
        The result of `SDKeyedVectors.usage_changes`.
    topn : int
        How many of the first significant words to name.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The plot.
    """
    uses, change = np.minimum(*(np.asarray(changes[f"{s}_count"]) for s in ("first", "second"))), changes["change"]
    change, significant = np.asarray(change), np.asarray(changes["significant"])
    ax = _axes(ax, "uses in the corpus that has fewer", "change of usage")
    others = ~significant & (np.asarray(changes["p_value"]) < 1)
    for chosen, colour, label in [(others, "#bbbbbb", "not significant"), (significant, BLUE, "significant")]:
        ax.scatter(uses[chosen], change[chosen], s=8, color=colour, linewidths=0, rasterized=True, label=label)
    ax.set_xscale("log")
    ax.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 1), ncols=2, markerscale=2)
    words, named = list(changes["word"]), np.flatnonzero(significant)[:topn]
    _label_from_above(ax, [(uses[row], change[row], [_shown(words[row])]) for row in named])
    ax.set_yticks(np.linspace(0, 1, 6))
    return ax


def _axes(ax: Axes | None, x_label: str, y_label: str) -> Axes:
    if ax is None:
        ax = pyplot.subplots(figsize=(7, 4), layout="constrained")[1]
    ax.set(xlabel=x_label, ylabel=y_label)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _shown(key: Any) -> str:
    text = printable(" ".join(str(key).split()))
    return text if len(text) <= LONGEST_WORD else text[: LONGEST_WORD - 1] + "…"


def _label_from_above(ax: Axes, labels: Sequence[tuple[float, float, list[str]]]) -> None:
    """Write (x, y, lines) labels side by side in a band above the data, each with a leader to its point."""
    if not labels:
        return
    labels = sorted(labels)
    box = ax.get_window_extent()
    texts = [ax.text(0, 0, "\n".join(lines), fontsize=9, **AS_TEXT) for _, _, lines in labels]
    widest = max(text.get_window_extent().width for text in texts) / box.width
    for text in texts:
        text.remove()
    per_row = max(min(int(0.9 / widest), len(labels)), 1)
    n_rows = -(-len(labels) // per_row)
    row_height = (max(len(lines) for *_, lines in labels) * LINE_POINTS + 4) * ax.figure.dpi / 72 / box.height

    # Lower the data until the band is free, on whatever scale the axis has.
    scale = ax.yaxis.get_transform()
    low, high = scale.transform(np.array(ax.get_ylim()))
    data_share = max(0.92 - n_rows * row_height, 0.25)
    ax.set_ylim(top=float(scale.inverted().transform(np.array([low + (high - low) / data_share]))[0]))
    left, right, *places = ax.xaxis.get_transform().transform([*ax.get_xlim(), *(x for x, *_ in labels[::n_rows])])
    centres = _spaced([(x - left) / (right - left) for x in places], widest / 0.9)
    for number, (x, y, lines) in enumerate(labels):
        column, row = divmod(number, n_rows)
        place = (centres[column], 1 - row * row_height)
        backing = {"facecolor": ax.get_facecolor(), "edgecolor": "none", "pad": 1}
        ax.text(
            *place, "\n".join(lines), transform=ax.transAxes, ha="center", va="top", fontsize=9, bbox=backing, **AS_TEXT
        )
        leader = {"arrowstyle": "-", "color": ORANGE, "linewidth": 0.8, "shrinkA": 0, "shrinkB": 0}
        ax.annotate(
            "", (x, y), (place[0], place[1] - row_height), textcoords="axes fraction", arrowprops=leader, zorder=2
        )
        ax.plot(x, y, "o", markersize=4, color=ORANGE, scalex=False, scaley=False)


def _spaced(wanted: list[float], gap: float) -> np.ndarray:
    """Places between 0 and 1 that are `gap` apart, moved right from the wanted ones and then back from the edge."""
    steps = gap * (np.arange(len(wanted)) + 0.5)
    return steps + np.maximum.accumulate(wanted - steps).clip(0, max(1 - gap * len(wanted), 0))
