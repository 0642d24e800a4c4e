"""Nalisnick and Ravi's table and Figure 1, and a test of their claims about words' dimensions."""

import argparse
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from cache import ARCHITECTURES, Runs
from judges import lines_of
from report import Report, add_page_option
from scipy.stats import rankdata, spearmanr
from scoring import HEADINGS, PAIR_FILES

from sdgensim import SDWord2Vec, plots

# WordSim-353 and MEN in their Figure 1a, by `sg` and size.
PUBLISHED = {
    1: {50: (0.607, 0.650), None: (0.620, 0.674), 200: (0.696, 0.736)},
    0: {50: (0.609, 0.659), None: (0.614, 0.660), 200: (0.643, 0.712)},
}
THEIR_WORDS = "race", "william", "photon", "regatta"
BANDS = 50  # of frequency


def model_of(result: dict[str, Any]) -> SDWord2Vec:
    return SDWord2Vec.load(result["folder"] / "model")


def by_their_measure(result: dict[str, Any], pairs: Path) -> dict[str, float]:
    model = model_of(result)
    return result | {name: model.evaluate_as_paper(pairs / file)[1].statistic for name, file in PAIR_FILES.items()}


def table(runs: Runs, sg: int, n_seeds: int) -> Iterator[list[Any]]:
    def row(label: str, results: list[dict[str, Any]], size: int | None, is_theirs: bool = True) -> list[Any]:
        scores = [float(np.mean([result[part] for result in results])) for part in PAIR_FILES]
        means = [(result["ws353"] + result["men"]) / 2 for result in results]
        spread = f" ± {np.ptp(means) / 2:.3f}" if len(means) > 1 else ""
        published = float(np.mean(PUBLISHED[sg][size])) if is_theirs else None
        seconds = np.median([result["processor_s"] for result in results])
        return [label, published, f"{np.mean(means):.3f}{spread}", *scores, f"{seconds:.0f} s"]

    name, seeds = "SG" if sg else "CBOW", range(1, n_seeds + 1)
    ours = [runs.result("from_paper", sg, seed=seed) for seed in seeds]
    fixed = [runs.result("gensim", sg, seed=seed, vector_size=50) for seed in (seeds[:1] if sg else seeds)]
    yield row(f"{name}-50", fixed, 50)
    yield row(f"**SD-{name}**", [by_their_measure(result, runs.pairs_folder) for result in ours], None)
    yield row(f"SD-{name}, by the cosine of `wv`", ours, None, is_theirs=False)
    yield row(f"{name}-200", [runs.result("gensim", sg, vector_size=200)], 200)


def dimensions(label: str, model: SDWord2Vec, values: np.ndarray, n_senses: dict[str, int]) -> list[Any]:
    wv = model.wv
    rows = np.array([row for row, word in enumerate(wv.index_to_key) if word in n_senses])
    counts, senses = wv.expandos["count"][rows], np.array([n_senses[wv.index_to_key[row]] for row in rows])
    examples = [f"{values[wv.get_index(word)]:.0f}" if word in wv else "" for word in THEIR_WORDS]
    return [label, *examples, spearmanr(values[rows], counts).statistic, within_bands(values[rows], senses, counts)]


def within_bands(first: np.ndarray, second: np.ndarray, counts: np.ndarray) -> float:
    """Spearman's correlation with frequency held fixed: of what is left of the ranks after a line in each band."""
    ranks = np.column_stack([rankdata(first), rankdata(second)])
    for band in np.array_split(np.argsort(counts), BANDS):
        frequency = np.column_stack([np.ones(len(band)), np.log(counts[band])])
        ranks[band] -= frequency @ np.linalg.lstsq(frequency, ranks[band], rcond=None)[0]
    return float(np.corrcoef(ranks.T)[0, 1])


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as for run.py")
    parser.add_argument("--pairs", type=Path, required=True, help="as for run.py")
    parser.add_argument("--senses", type=Path, help="a word and its number of senses a line, to test the claims")
    parser.add_argument("--seeds", type=int, default=1, help="runs of our models and of CBOW-50; the rest are slow")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="where models and results stay")
    add_page_option(parser)
    return parser.parse_args(argv)


def main(options: argparse.Namespace) -> None:
    runs = Runs(options.corpus.resolve(), "paper", options.work.resolve(), options.pairs)
    report = Report(options.page, options.corpus.stem)
    header = ["Model", "The paper's mean ↑", "Our mean of the next two ↑", *HEADINGS[:4], "Processor time ↓"]
    report.table("paper", header, [row for sg in ARCHITECTURES for row in table(runs, sg, options.seeds)])
    cbow, skip_gram = (model_of(runs.result("from_paper", sg)) for sg in (0, 1))
    cbow.expected_dims = cache(cbow.expected_dims)  # it takes minutes, and both the figure and the table need it
    report.picture("paper", plots.plot_paper_figure(cbow, skip_gram))
    if options.senses:
        n_senses = {word: int(count) for word, count in (line.rsplit("\t", 1) for line in lines_of(options.senses))}
        rows = [dimensions("SD-CBOW, E[z]", cbow, cbow.expected_dims(), n_senses)]
        for sg, name in ARCHITECTURES.items():
            model = model_of(runs.result("sdgensim", sg))
            rows.append(dimensions(f"Our default {name}, length", model, model.wv.lengths, n_senses))
        header = ["Model", *THEIR_WORDS, "Spearman with frequency", "Spearman with senses, at equal frequency"]
        report.table("dimensions", header, rows)


if __name__ == "__main__":
    main(parse_arguments(None))
