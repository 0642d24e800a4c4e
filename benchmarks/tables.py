"""Compare SDCategoricalEncoder with other encodings of two tables, under a linear model and gradient boosting."""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from gensim.models import Word2Vec
from lightgbm import LGBMRegressor
from report import Report, add_page_option
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from sdgensim import SDCategoricalEncoder

FLIGHT_ROWS = 100_000
FOLDS = KFold(3, shuffle=True, random_state=0)
RIDGE_PENALTIES = (0.1, 3, 100)


def read_flights(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    flights = pd.read_csv(path).sample(FLIGHT_ROWS, random_state=0)
    flights["hour"] = flights["sched_dep_time"] // 100
    columns = ["month", "day", "hour", "carrier", "flight", "tailnum", "origin", "dest"]
    return flights[columns].astype(str), flights["arr_delay"]


def read_salaries(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    jobs = pd.read_csv(path)
    columns = ["gender", "department", "division", "assignment_category", "employee_position_title", "year_first_hired"]
    return jobs[columns].fillna("").astype(str), jobs["current_annual_salary"]


class Rescaled(TransformerMixin, BaseEstimator):
    """Divide each indicator by the root of its count: a centred SVD of the result is MCA."""

    def fit(self, indicators: Any, y: Any = None) -> "Rescaled":
        self.scale_ = sparse.diags(np.asarray(indicators.mean(axis=0)).ravel() ** -0.5)
        return self

    def transform(self, indicators: Any) -> Any:
        return indicators @ self.scale_


class FixedSizeWord2Vec(TransformerMixin, BaseEstimator):
    """gensim on the same rows of tokens as our encoder trains on, with one size for every column."""

    def __init__(self, size: int, epochs: int) -> None:
        self.size, self.epochs = size, epochs

    def fit(self, table: pd.DataFrame, y: Any = None) -> "FixedSizeWord2Vec":
        rows = np.column_stack([f"{name}=" + table[name] for name in table]).tolist()
        whole_row = {"window": table.shape[1], "shrink_windows": False, "sample": 0, "min_count": 1}
        self.vectors_ = Word2Vec(rows, vector_size=self.size, alpha=0.05, epochs=self.epochs, workers=1, **whole_row).wv
        return self

    def transform(self, table: pd.DataFrame) -> np.ndarray:
        with_unknown = np.pad(self.vectors_.vectors, [(0, 1), (0, 0)])
        rows = ([self.vectors_.get_index(f"{name}={value}", -1) for value in table[name]] for name in table)
        return np.hstack([with_unknown[each] for each in rows])


def peers(ours: SDCategoricalEncoder) -> dict[str, Any]:
    """The other encodings; those that have a size get our encoder's width."""
    width = int(ours.widths_.sum())

    def one_hot(**pruning: int) -> OneHotEncoder:
        return OneHotEncoder(handle_unknown="infrequent_if_exist", **pruning)

    return {
        "One-hot": one_hot(),
        "One-hot, pruned at 20": one_hot(min_frequency=20),
        "LSA": make_pipeline(one_hot(), TruncatedSVD(width, random_state=0)),
        "PCA": make_pipeline(one_hot(), PCA(width, svd_solver="arpack", random_state=0)),
        "MCA": make_pipeline(one_hot(), Rescaled(), PCA(width, svd_solver="arpack", random_state=0)),
        "gensim, fixed size": FixedSizeWord2Vec(round(width / len(ours.widths_)), ours.epochs_),
        "TargetEncoder": TargetEncoder(target_type="continuous"),
    }


def measure(encoder: Any, table: pd.DataFrame, target: pd.Series, train: np.ndarray, test: np.ndarray) -> list[float]:
    started = time.perf_counter()
    known = encoder.fit_transform(table.iloc[train], target.iloc[train])
    seconds = time.perf_counter() - started
    unseen, y = encoder.transform(table.iloc[test]), target.to_numpy()

    def ridge(penalty: float, rows: slice) -> Ridge:
        return Ridge(penalty).fit(known[rows].astype(np.float64), y[train][rows])

    # The penalty is chosen on a fifth of the training rows.
    fit, check = slice(len(train) // 5, None), slice(len(train) // 5)
    penalty = max(RIDGE_PENALTIES, key=lambda each: ridge(each, fit).score(known[check], y[train][check]))
    boosted = LGBMRegressor(max_bin=63, min_child_samples=10, n_jobs=1, verbose=-1).fit(known, y[train])
    scores = [model.score(unseen, y[test]) for model in (ridge(penalty, slice(None)), boosted)]
    size = known.data.nbytes + known.indices.nbytes + known.indptr.nbytes if sparse.issparse(known) else known.nbytes
    return [*scores, known.shape[1], size / 1e6, seconds]


def compare(table: pd.DataFrame, target: pd.Series) -> list[list[Any]]:
    results: dict[str, list[list[float]]] = {}
    for train, test in FOLDS.split(table):
        train = np.random.default_rng(0).permutation(train)
        ours, both = SDCategoricalEncoder(), make_union(SDCategoricalEncoder(), TargetEncoder(target_type="continuous"))
        results.setdefault("Ours beside TargetEncoder", []).append(measure(both, table, target, train, test))
        results.setdefault("SDCategoricalEncoder", []).append(measure(ours, table, target, train, test))
        for name, encoder in peers(ours).items():
            results.setdefault(name, []).append(measure(encoder, table, target, train, test))
    means = {name: np.mean(folds, axis=0) for name, folds in results.items()}
    return [[name, *mean[:2], round(mean[2]), f"{mean[3]:.1f} MB", f"{mean[4]:.1f} s"] for name, mean in means.items()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flights", type=Path, help="nycflights13's flights, as CSV")
    parser.add_argument("--salaries", type=Path, help="Montgomery County's employee salaries, as CSV")
    add_page_option(parser)
    options = parser.parse_args()
    header = ["Encoding", "R², ridge ↑", "R², boosting ↑", "Columns", "Encoded rows ↓", "Time to fit ↓"]
    for name, read in [("salaries", read_salaries), ("flights", read_flights)]:
        if path := getattr(options, name):
            Report(options.page, "table").table(name, header, compare(*read(path)))
