"""Nalisnick and Ravi's table, their claims about word senses, and their pictures."""

from argparse import Namespace
from pathlib import Path

import numpy as np
from cache import Runs
from gensim import utils
from matplotlib.figure import Figure
from report import Report
from scipy.stats import rankdata, spearmanr
from scoring import PAIR_FILES, known_pairs

from sdgensim import SDKeyedVectors, SDWord2Vec, plots
from sdgensim._analysis.distributions import Dimensions
from sdgensim._gensim.inference import dimensions_of

# WordSim-353 and MEN in their Figure 1a, by `sg` and size.
PUBLISHED = {
    1: {50: (0.607, 0.650), 200: (0.696, 0.736), None: (0.620, 0.674)},
    0: {50: (0.609, 0.659), 200: (0.643, 0.712), None: (0.614, 0.660)},
}
THEIR_WORDS = ("race", "player", "photon", "william")
LIBRARIES = {"from_paper": "`from_paper`", "sdgensim": "our defaults"}
SWEEP = (1.1, 1e-4), (1.05, 1e-4), (1.02, 1e-4), (1.02, 1e-2), (1.02, 1e-1), (1.01, 1e-4)  # a and lam
PENALTIES = {1: (1.05, 1.07), 0: (1.01, 1.06)}
MEASURES = "By cosine ↑", "By the product up to the likeliest z ↑", "By the product weighed by p(z) ↑"
BANDS = 50  # of frequency
CHECKED_WORDS = 100  # whose sampled E[z] is compared with the exact one, spread by rank and as many by its logarithm


def load(runs: Runs, library: str, sg: int) -> SDWord2Vec:
    return SDWord2Vec.load(runs.result(library, sg)["folder"] / "model")


def table(runs: Runs, report: Report, options: Namespace) -> None:
    rows = []
    for sg in options.architectures:
        name = "SG" if sg else "CBOW"
        results = [(f"{name}-{size}", size, runs.result("gensim", sg, vector_size=size)) for size in (50, 200)]
        results += [(f"SD-{name}, {label}", None, runs.result(library, sg)) for library, label in LIBRARIES.items()]
        for label, size, result in results:
            rows.append([label, f"{result['mean_length']:.0f}", result["ws353"], result["men"], *PUBLISHED[sg][size]])
    report.table(
        "paper",
        ["Model", "Floats a word", "WordSim-353 ↑", "MEN ↑", "WordSim-353 in the paper ↑", "MEN in the paper ↑"],
        rows,
    )


def similarities(wv: SDKeyedVectors, dimensions: Dimensions, first: str, second: str) -> list[float]:
    """By each of `MEASURES`. The last two are the authors' program's, which takes z from p(z | w1, c2)."""
    z = dimensions.of_pairs(wv.get_index(first), np.array([wv.get_index(second)]))
    products = np.cumsum(np.pad(wv[first] * wv[second], (0, z.dims[-1])))
    up_to_z, chances = np.append(products[z.dims - 1], products[-1]), np.append(z.probabilities, z.tail)
    return [wv.similarity(first, second), up_to_z[chances.argmax()], up_to_z @ chances]


def by_each_measure(model: SDWord2Vec, pairs: Path) -> list[float]:
    """The mean of the correlations on WordSim-353 and MEN."""
    correlations, dimensions = [], dimensions_of(model)
    for name in ("ws353", "men"):
        known = known_pairs(model.wv.key_to_index, pairs / PAIR_FILES[name])
        rows = [[rating, *similarities(model.wv, dimensions, *pair)] for *pair, rating in known]
        correlations.append(spearmanr(rows).statistic[0, 1:])
    return np.mean(correlations, axis=0).tolist()


def measures(runs: Runs, report: Report, options: Namespace) -> None:
    """With our value of a, and with that of the authors' logs."""
    rows = []
    for sg, name in options.architectures.items():
        for a in PENALTIES[sg]:
            model = SDWord2Vec.load(runs.result("from_paper", sg, workers=1, dim_penalty=a)["folder"] / "model")
            rows.append([name, str(a), f"{model.wv.lengths.mean():.0f}", *by_each_measure(model, runs.pairs_folder)])
    report.table("measures", ["`from_paper`", "a", "Floats a word", *MEASURES], rows)


def sweep(runs: Runs, report: Report, options: Namespace) -> None:
    """The two values that the paper leaves open."""
    rows = []
    for sg, name in options.architectures.items():
        results = {"gensim, a fixed 50": runs.result("gensim", sg, workers=1, vector_size=50)}
        for a, lam in SWEEP[:-1] if sg else SWEEP:  # skip-gram's rows are far past 50 before the last
            results[f"a = {a}, lam = {lam}"] = runs.result("from_paper", sg, workers=1, dim_penalty=a, l2_penalty=lam)
        for setting, result in results.items():
            rows.append([name, setting, f"{result['mean_length']:.0f}", (result["ws353"] + result["men"]) / 2])
    report.table("sweep", ["Model", "Setting", "Floats a word", "Mean of WordSim-353 and MEN ↑"], rows)


def senses(runs: Runs, report: Report, options: Namespace) -> None:
    if options.senses is None:
        print("skipping the section `senses`, which needs --senses")
        return
    with utils.open(str(options.senses), encoding="utf-8") as file:
        n_senses = {word: int(count) for word, count in (line.rsplit("\t", 1) for line in file)}
    claims, words, modes = [], [], []
    for sg, architecture in options.architectures.items():
        for library, label in LIBRARIES.items():
            model, name = load(runs, library, sg), f"{architecture}, {label}"
            wv = model.wv
            expected = model.expected_dims()
            rows = np.array([row for row, word in enumerate(wv.index_to_key) if word in n_senses])
            counts, meanings = wv.expandos["count"][rows], np.array([n_senses[wv.index_to_key[row]] for row in rows])
            correlations = [
                correlation
                for values in (wv.lengths[rows], expected[rows])
                for correlation in (spearmanr(values, counts).statistic, within_bands(values, meanings, counts))
            ]
            claims.append([name, *correlations, *sampling_errors(model, expected)])
            known = {word: wv.get_index(word) for word in THEIR_WORDS if word in wv}
            for quantity, values in [("E[z]", expected), ("Stored length", wv.lengths)]:
                cells = {word: f"{values[row]:.0f}" for word, row in known.items()}
                words.append([name, quantity, *map(cells.get, THEIR_WORDS)])
            for word in (word for word in THEIR_WORDS[:2] if sg and word in wv):
                for mode in sorted(model.dim_modes(word, topn=4), key=lambda mode: -mode.probability)[:3]:
                    neighbours = ", ".join(key for key, _ in mode.neighbours)
                    modes.append([label, word, mode.dims, mode.probability, neighbours, ", ".join(mode.contexts)])
    header = [f"Spearman, {what} with {against}" for what in ("length", "E[z]") for against in ("frequency", "senses")]
    report.table("senses", ["Model", *header, "Median error of E[z] ↓", "Largest error ↓"], claims)
    report.table("their-words", ["Model", "Dimensions", *THEIR_WORDS], words)
    report.table("modes", ["Skip-gram", "Word", "z", "Probability", "Neighbours at z", "Contexts"], modes)


def within_bands(first: np.ndarray, second: np.ndarray, counts: np.ndarray) -> float:
    """Spearman's correlation with frequency held fixed: of what is left of the ranks after a line in each band."""
    ranks = np.column_stack([rankdata(first), rankdata(second)])
    for band in np.array_split(np.argsort(counts), BANDS):
        frequency = np.column_stack([np.ones(len(band)), np.log(counts[band])])
        ranks[band] -= frequency @ np.linalg.lstsq(frequency, ranks[band], rcond=None)[0]
    return float(np.corrcoef(ranks.T)[0, 1])


def sampling_errors(model: SDWord2Vec, sampled: np.ndarray) -> tuple[str, str]:
    ranks = [spread(1, len(sampled), CHECKED_WORDS).astype(int) for spread in (np.linspace, np.geomspace)]
    rows = np.union1d(*ranks) - 1
    errors = np.abs(sampled[rows] / [model.expected_dims(model.wv.index_to_key[row]) for row in rows] - 1)
    return f"{np.median(errors):.1%}", f"{errors.max():.1%}"


def pictures(runs: Runs, report: Report, options: Namespace) -> None:
    for library in LIBRARIES:
        model = load(runs, library, 1)
        words = [word for word in THEIR_WORDS if word in model.wv]
        figure = Figure(figsize=(11, 7.5), layout="constrained")
        axes = figure.subplots(2, 2).ravel()
        plots.plot_expected_dims(model, words, ax=axes[0])
        plots.plot_lengths(model, ax=axes[1])
        for word, ax in zip(words, axes[2:], strict=False):
            plots.plot_dim_distribution(model, word, ax=ax)
        report.picture(f"dimensions-{library}", figure)
