"""Compare product vectors learned from shopping baskets: how many of a product's neighbours share its category."""

import argparse
import time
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


def purity(vectors: np.ndarray, categories: np.ndarray) -> float:
    neighbours = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(normalize(vectors)).kneighbors(return_distance=False)
    return float(np.mean(categories[neighbours] == categories[:, None]))


def compare(baskets: list[list[str]], category_of: pd.Series) -> list[list[Any]]:
    window = max(map(len, baskets))
    started = time.perf_counter()
    ours = SDWord2Vec(baskets, window=window, **RECIPE).wv
    ours_done = time.perf_counter()
    size = round(ours.lengths.mean()) + 1  # one more, for the four bytes of each row's length
    theirs = Word2Vec(baskets, vector_size=size, window=window, **RECIPE).wv
    theirs_done = time.perf_counter()
    weights = TfidfVectorizer(analyzer=list, vocabulary=ours.key_to_index).fit_transform(baskets)
    lsa = TruncatedSVD(size, random_state=0).fit_transform(weights.T)
    seconds = np.diff([started, ours_done, theirs_done, time.perf_counter()])

    products = [product for product in ours.index_to_key if product in category_of.index]
    categories = pd.factorize(category_of[products])[0]
    methods = [
        ("sdgensim", ours[products], round(4 * ours.lengths.mean()) + 4),
        ("gensim", theirs[products], 4 * size),
        ("LSA", lsa[[ours.key_to_index[product] for product in products]], 4 * size),
    ]
    return [
        [name, purity(vectors, categories), n_bytes, f"{taken:.0f}"]
        for (name, vectors, n_bytes), taken in zip(methods, seconds, strict=True)
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baskets", help="the product ids of one basket a line")
    parser.add_argument("items", help="a CSV file with the columns product_id and product_category")
    add_page_option(parser)
    options = parser.parse_args()
    items = pd.read_csv(options.items, dtype=str).set_index("product_id")["product_category"].dropna()
    header = ["Vectors", "Neighbours in the category", "Bytes a product", "Fit, s"]
    Report(options.page, "table").table("baskets", header, compare(list(LineSentence(options.baskets)), items))
