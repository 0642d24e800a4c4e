"""Document vectors for a classifier, from word vectors that were trained on the training documents alone."""

import argparse
from pathlib import Path

import numpy as np
from judges import lines_of
from report import Report, add_page_option
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from sdgensim import SDWord2Vec

RECIPE = {"sg": 1, "window": 20, "epochs": 10, "min_count": 2, "workers": 2}
LSA_SIZE = 100


def accuracies(path: Path) -> dict[str, float]:
    splits, labels, texts = zip(*(line.split("\t") for line in lines_of(path)), strict=True)
    documents, targets, is_training = [text.split() for text in texts], np.array(labels), np.array(splits) == "train"
    training = [document for document, used in zip(documents, is_training, strict=True) if used]
    np.random.default_rng(0).shuffle(training)  # they come sorted by label
    ours = SDWord2Vec(training, **RECIPE).wv
    counts = CountVectorizer(analyzer=list, vocabulary=ours.key_to_index).transform(documents)
    weighting = TfidfVectorizer(analyzer=list, vocabulary=ours.key_to_index, sublinear_tf=True).fit(training)
    weights = weighting.transform(documents)
    vectors = normalize(ours.embed(weights))
    lsa = TruncatedSVD(LSA_SIZE, random_state=0).fit(weights[is_training])
    features = {
        "`embed` of tf-idf weights, beside those weights": sparse.hstack([vectors, weights], format="csr"),
        "`embed` of tf-idf weights": vectors,
        "`embed` of counts": normalize(ours.embed(counts)),
        f"LSA-{LSA_SIZE}": normalize(lsa.transform(weights)),
        "The tf-idf weights alone": weights,
    }
    return {
        name: LogisticRegression(C=10, max_iter=500)
        .fit(each[is_training], targets[is_training])
        .score(each[~is_training], targets[~is_training])
        for name, each in features.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+", help="`train` or `test`, a label and a text a line, with tabs")
    add_page_option(parser)
    options = parser.parse_args()
    results = {path.name.partition(".")[0]: accuracies(path) for path in options.sets}
    rows = [[name, *(each[name] for each in results.values())] for name in next(iter(results.values()))]
    Report(options.page, "table").table("documents", ["Features", *results], rows)
