"""Product vectors from shopping baskets: do neighbours share a category, and is a basket's missing product found?"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from gensim.models import Word2Vec
from gensim.models.word2vec import LineSentence
from report import Report, add_page_option
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from sdgensim import SDWord2Vec

RECIPE = {"sg": 1, "window": 2, "shrink_windows": False, "sample": 0, "epochs": 20, "ns_exponent": 1, "workers": 2}
POPULARITY = 0.5
DAMPING = 20  # added to each count in the co-occurrence
ALS = {"regularization": 10, "alpha": 10, "iterations": 15, "random_state": 0}
NEIGHBOURS = 10
HELD_OUT = 10  # one basket in this many

Baskets = list[list[str]]


def purity(vectors: np.ndarray, categories: np.ndarray) -> float:
    neighbours = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(normalize(vectors)).kneighbors(return_distance=False)
    return float(np.mean(categories[neighbours] == categories[:, None]))


def top(scores_of: Callable[[Any], Any], asked: sparse.csr_matrix) -> np.ndarray:
    """The best products for each basket, without its own."""
    found = []
    for start in range(0, asked.shape[0], 1000):
        scores = scores_of(part := asked[start : start + 1000])
        scores = scores.toarray() if sparse.issparse(scores) else scores
        scores[part.nonzero()] = -np.inf
        found.append(np.argpartition(-scores, NEIGHBOURS, axis=1)[:, :NEIGHBOURS].copy())
    return np.vstack(found)


def recommendations(ours: SDWord2Vec, theirs: Word2Vec, training: Baskets, held_out: Baskets) -> list[list[Any]]:
    """One known product is taken from each basket that has two or more."""
    from implicit.cpu.als import AlternatingLeastSquares

    wv, random = ours.wv, np.random.default_rng(0)
    known = ([product for product in dict.fromkeys(basket) if product in wv] for basket in held_out)
    baskets = [basket for basket in known if len(basket) > 1]
    missing = np.array([wv.key_to_index[basket.pop(random.integers(len(basket)))] for basket in baskets])
    counter = CountVectorizer(analyzer=list, vocabulary=wv.key_to_index, binary=True, dtype=np.float32)
    seen, asked = counter.transform(training), counter.transform(baskets)
    counts, sizes = seen.sum(axis=0).A1, np.maximum(seen.sum(axis=1).A1, 1)
    together = (sparse.diags(1 / (counts + DAMPING)) @ seen.T @ sparse.diags(1 / sizes) @ seen).tocsr()
    n_floats = int(wv.lengths.sum() + ours._weights.contexts.rows.lengths.sum())
    (als := AlternatingLeastSquares(round(n_floats / len(wv)), **ALS)).fit(seen, show_progress=False)
    inputs, contexts = (
        theirs.wv[wv.index_to_key],
        theirs.syn1neg[[theirs.wv.key_to_index[key] for key in wv.index_to_key]],
    )

    def by_als(part: sparse.csr_matrix) -> np.ndarray:
        return als.recalculate_user(np.arange(part.shape[0]), part) @ als.item_factors.T

    methods = [
        ("Co-occurrence", top(lambda part: part @ together, asked), 8 * together.nnz),
        (f"`recommend(popularity={POPULARITY})`", ours.recommend(baskets, popularity=POPULARITY)[0], 4 * n_floats),
        ("`recommend`", ours.recommend(baskets)[0], 4 * n_floats),
        (f"implicit's ALS, {als.factors} factors", top(by_als, asked), als.item_factors.nbytes),
        (
            "gensim, as `predict_output_word` ranks",
            top(lambda part: part @ inputs @ contexts.T, asked),
            2 * inputs.nbytes,
        ),
        ("The best-sellers", top(lambda part: np.tile(counts, (part.shape[0], 1)), asked), counts.nbytes),
    ]
    return [
        [name, float((found == missing[:, None]).any(axis=1).mean()), f"{size / 1e6:.1f} MB"]
        for name, found, size in methods
    ]


def compare(all_baskets: Baskets, category_of: pd.Series, report: Report) -> None:
    random = np.random.default_rng(0)
    baskets = [basket for number, basket in enumerate(all_baskets) if number % HELD_OUT]
    for basket in baskets:
        random.shuffle(basket)
    ours = (model := SDWord2Vec(baskets, **RECIPE)).wv
    size = round(ours.lengths.mean()) + 1  # one more, for the four bytes of each row's length
    theirs = Word2Vec(baskets, vector_size=size, **RECIPE)
    weighting = TfidfVectorizer(analyzer=list, vocabulary=ours.key_to_index)
    lsa = TruncatedSVD(size, random_state=0).fit_transform(weighting.fit_transform(baskets).T)

    products = [product for product in ours.index_to_key if product in category_of.index]
    categories = pd.factorize(category_of[products])[0]
    methods = [
        ("sdgensim", ours[products], round(4 * ours.lengths.mean()) + 4),
        ("gensim", theirs.wv[products], 4 * size),
        ("LSA", lsa[[ours.key_to_index[product] for product in products]], 4 * size),
    ]
    rows = [[name, purity(vectors, categories), n_bytes] for name, vectors, n_bytes in methods]
    report.table("baskets", ["Vectors", "Share of neighbours in the category ↑", "Bytes a product ↓"], rows)
    header = ["Method", f"Share of missing products among the best {NEIGHBOURS} ↑", "Memory to serve ↓"]
    report.table("recommending", header, recommendations(model, theirs, baskets, all_baskets[::HELD_OUT]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baskets", help="the product ids of one basket a line")
    parser.add_argument("items", help="a CSV file with the columns product_id and product_category")
    add_page_option(parser)
    options = parser.parse_args()
    items = pd.read_csv(options.items, dtype=str).set_index("product_id")["product_category"].dropna()
    compare(list(LineSentence(options.baskets)), items, Report(options.page, "table"))
