"""Product vectors from shopping baskets: do neighbours share a category, and is a basket's missing product found?"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from gensim.models import Word2Vec
from gensim.models.word2vec import LineSentence
from report import Report, add_page_option
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from sdgensim import SDWord2Vec

RECIPE = {"sg": 1, "shrink_windows": False, "sample": 0, "workers": 2}
NEIGHBOURS = 10
HELD_OUT = 10  # one basket in this many

Baskets = list[list[str]]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def purity(vectors: np.ndarray, categories: np.ndarray) -> float:
    neighbours = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(normalize(vectors)).kneighbors(return_distance=False)
    return float(np.mean(categories[neighbours] == categories[:, None]))


def recommendations(ours: SDWord2Vec, theirs: Word2Vec, held_out: Baskets) -> list[list[Any]]:
    """One known product is taken from each basket that has two or more."""
    wv, random = ours.wv, np.random.default_rng(0)
    known = ([product for product in dict.fromkeys(basket) if product in wv] for basket in held_out)
    baskets = [basket for basket in known if len(basket) > 1]
    missing = [basket.pop(random.integers(len(basket))) for basket in baskets]

    def keys(pairs: list[tuple[str, float]]) -> list[str]:
        return [key for key, _ in pairs]

    methods = {
        "sdgensim, `recommend`": lambda: np.array(wv.index_to_key)[ours.recommend(baskets, NEIGHBOURS)[0]].tolist(),
        "sdgensim, neighbours by cosine": lambda: [keys(wv.most_similar(basket)) for basket in baskets],
        "gensim, `predict_output_word`": lambda: [
            keys(theirs.predict_output_word(basket, NEIGHBOURS + len(basket))) for basket in baskets
        ],
        "The best-sellers": lambda: [wv.index_to_key[: NEIGHBOURS + len(basket)] for basket in baskets],
    }
    rows = []
    for name, method in methods.items():
        ranked, seconds = timed(method)
        offers = ([key for key in each if key not in basket] for each, basket in zip(ranked, baskets, strict=True))
        found = np.mean([product in offer[:NEIGHBOURS] for product, offer in zip(missing, offers, strict=True)])
        rows.append([name, float(found), f"{seconds:.2f}"])
    return rows


def compare(all_baskets: Baskets, category_of: pd.Series, report: Report) -> None:
    baskets = [basket for number, basket in enumerate(all_baskets) if number % HELD_OUT]
    window = max(map(len, baskets))
    model, our_seconds = timed(lambda: SDWord2Vec(baskets, window=window, **RECIPE))
    ours = model.wv
    size = round(ours.lengths.mean()) + 1  # one more, for the four bytes of each row's length
    theirs, their_seconds = timed(lambda: Word2Vec(baskets, vector_size=size, window=window, **RECIPE))
    weighting = TfidfVectorizer(analyzer=list, vocabulary=ours.key_to_index)
    lsa, lsa_seconds = timed(
        lambda: TruncatedSVD(size, random_state=0).fit_transform(weighting.fit_transform(baskets).T)
    )

    products = [product for product in ours.index_to_key if product in category_of.index]
    categories = pd.factorize(category_of[products])[0]
    methods = [
        ("sdgensim", ours[products], round(4 * ours.lengths.mean()) + 4, our_seconds),
        ("gensim", theirs.wv[products], 4 * size, their_seconds),
        ("LSA", lsa[[ours.key_to_index[product] for product in products]], 4 * size, lsa_seconds),
    ]
    rows = [[name, purity(vectors, categories), n_bytes, f"{taken:.0f}"] for name, vectors, n_bytes, taken in methods]
    report.table("baskets", ["Vectors", "Neighbours in the category", "Bytes a product", "Fit, s"], rows)
    header = ["Method", f"The missing product is among {NEIGHBOURS}", "Seconds for all baskets"]
    report.table("recommending", header, recommendations(model, theirs, all_baskets[::HELD_OUT]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baskets", help="the product ids of one basket a line")
    parser.add_argument("items", help="a CSV file with the columns product_id and product_category")
    add_page_option(parser)
    options = parser.parse_args()
    items = pd.read_csv(options.items, dtype=str).set_index("product_id")["product_category"].dropna()
    compare(list(LineSentence(options.baskets)), items, Report(options.page, "table"))
