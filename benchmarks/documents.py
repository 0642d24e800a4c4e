"""Vectors for texts beside Doc2Vec, LSA, tf-idf and BM25: search, similarity, classification and speed."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from judges import lines_of
from report import Report, add_page_option
from scipy import sparse
from scipy.stats import spearmanr, zscore
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from sdgensim import SDKeyedVectors, SDTextVectorizer, SDWord2Vec, tokenize

Tokens = list[list[str]]
Fitted = tuple[Any, Callable[[Tokens], Any]]  # the training texts' features, and the function for other texts'
SIZE = 256  # of LSA, as of ours
K1, B = 1.2, 0.75  # BM25's usual constants


def ours(texts: Tokens) -> Fitted:
    vectorizer = SDTextVectorizer()
    return vectorizer.fit_transform(texts), vectorizer.transform


def doc2vec(texts: Tokens, dm: int) -> Fitted:
    order = np.random.default_rng(0).permutation(len(texts)).tolist()
    tagged = [TaggedDocument(texts[place], [place]) for place in order]
    model = Doc2Vec(tagged, dm=dm, vector_size=100, epochs=20, min_count=2, workers=1)
    return normalize(model.dv.vectors), lambda others: normalize([model.infer_vector(text) for text in others])


def tfidf(texts: Tokens) -> Fitted:
    vectorizer = TfidfVectorizer(analyzer=list, sublinear_tf=True)
    return vectorizer.fit_transform(texts), vectorizer.transform


def lsa(texts: Tokens) -> Fitted:
    (weights, weigh), svd = tfidf(texts), TruncatedSVD(SIZE, random_state=0)
    return normalize(svd.fit_transform(weights)), lambda others: normalize(svd.transform(weigh(others)))


def bm25(texts: Tokens) -> Fitted:
    counter = CountVectorizer(analyzer=list, dtype=float)
    counts = counter.fit_transform(texts).tocoo()
    lengths, frequencies = np.array(list(map(len, texts))), np.bincount(counts.col)
    idf = np.log1p((len(texts) - frequencies + 0.5) / (frequencies + 0.5))
    counts.data *= idf[counts.col] * (K1 + 1) / (counts.data + K1 * (1 - B + B * lengths / lengths.mean())[counts.row])
    return counts.tocsr(), counter.transform


METHODS = {
    "`SDTextVectorizer()`": ours,
    "Doc2Vec, DBOW": partial(doc2vec, dm=0),
    "Doc2Vec, DM": partial(doc2vec, dm=1),
    f"LSA, {SIZE} dimensions": lsa,
    "tf-idf": tfidf,
}


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started


def dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def ndcg_at_10(scores: np.ndarray, relevant: list[list[int]]) -> float:
    gains, best = 1 / np.log2(np.arange(2, 12)), np.argsort(-scores, axis=1)[:, :10]
    return float(
        np.mean([gains[np.isin(b, r)].sum() / gains[: len(r)].sum() for b, r in zip(best, relevant, strict=True)])
    )


def abstracts(data: Path) -> dict[str, str]:
    records = map(json.loads, lines_of(data / "texts/scifact-corpus.jsonl.xz"))
    return {str(record["_id"]): f"{record['title']} {record['text']}" for record in records}


def search(options: argparse.Namespace, report: Report) -> None:
    texts = abstracts(options.data)
    queries = map(json.loads, lines_of(options.data / "texts/scifact-queries.jsonl.xz"))
    queries, places = [query for query in queries if query["split"] == "test"], {key: n for n, key in enumerate(texts)}
    relevant = [[places[str(key)] for key in query["relevant"]] for query in queries]
    scores, seconds = {}, {}
    for name, method in (METHODS | {"BM25": bm25}).items():
        (features, transform), seconds[name] = timed(method, list(map(tokenize, texts.values())))
        scores[name] = dense(transform([tokenize(query["text"]) for query in queries]) @ features.T)
    first = next(iter(METHODS))
    scores["BM25 plus ours"] = np.nan_to_num(zscore(scores["BM25"], axis=1)) + zscore(scores[first], axis=1)
    seconds["BM25 plus ours"] = seconds["BM25"] + seconds[first]
    rows = [[name, ndcg_at_10(each, relevant), f"{seconds[name]:.1f} s"] for name, each in scores.items()]
    report.table("search", ["Method", "nDCG@10 ↑", "Time to fit ↓"], rows)


def similarity(options: argparse.Namespace, report: Report) -> None:
    wv, columns = SDWord2Vec.load(options.model).wv, []

    def mean_vectors(texts: list[str]) -> np.ndarray:
        return normalize([wv.get_mean_vector(tokenize(text) or [""]) for text in texts])

    for split in ("dev", "test"):
        first, second, ratings = zip(*csv.reader(lines_of(options.data / f"texts/stsb-{split}.csv.xz")), strict=True)
        weigh = TfidfVectorizer(analyzer=tokenize, sublinear_tf=True).fit(first + second).transform
        cosines = [(dense(each(first)) * dense(each(second))).sum(axis=1) for each in (wv.encode, mean_vectors, weigh)]
        columns.append([float(spearmanr(each, list(map(float, ratings))).statistic) for each in cosines])
    names = ["`encode`", "`get_mean_vector`", "tf-idf, fitted on the sentences"]
    header = ["Method", "Spearman, dev set ↑", "Spearman, test set ↑"]
    report.table("similarity", header, zip(names, *columns, strict=True))


def classification(options: argparse.Namespace, report: Report) -> None:
    sets, columns = ["movie-reviews", "20-newsgroups"], []
    for name in sets:
        rows = [line.split("\t") for line in lines_of(options.data / f"labelled/{name}.tsv.xz")]
        train, test = ([row for row in rows if row[0] == split] for split in ("train", "test"))
        features = []
        for method in METHODS.values():
            fitted, transform = method([row[2].split() for row in train])
            features.append((fitted, transform([row[2].split() for row in test])))
        features.append([sparse.hstack(pair, "csr") for pair in zip(features[0], features[-1], strict=True)])
        classifier, labels = (
            LogisticRegression(C=10, max_iter=500),
            [[row[1] for row in rows] for rows in (train, test)],
        )
        columns.append([classifier.fit(seen, labels[0]).score(unseen, labels[1]) for seen, unseen in features])
    header = ["Features", *(f"Accuracy on {name} ↑" for name in sets)]
    report.table("classification", header, zip([*METHODS, "Ours beside tf-idf"], *columns, strict=True))


def speed(options: argparse.Namespace, report: Report) -> None:
    from model2vec import StaticModel

    wv, strings = SDWord2Vec.load(options.model).wv, list(abstracts(options.data).values())
    tokens, plain = list(map(tokenize, strings)), wv.to_keyedvectors()
    paragraphs = Doc2Vec([TaggedDocument(text, [n]) for n, text in enumerate(tokens[:500])], dm=0, epochs=20)
    with tempfile.TemporaryDirectory() as folder:
        wv.save_model2vec(folder)
        static = StaticModel.from_pretrained(folder)

    def best(work: Callable[[Any], Any], texts: Any) -> float:
        return min(timed(work, texts)[1] for _ in range(3))

    peers = [
        ("Token lists", "gensim's `get_mean_vector` in a loop", lambda texts: list(map(plain.get_mean_vector, texts))),
        ("Token lists", "Doc2Vec's `infer_vector`", lambda texts: list(map(paragraphs.infer_vector, texts))),
        ("Strings", "model2vec, on the same vectors", static.encode),
    ]
    rows = []
    for kind, name, work in peers:
        texts = strings if kind == "Strings" else tokens
        rows.append([kind, name, f"{best(work, texts) / best(wv.encode, texts):.1f}x"])
    report.table("speed", ["Input", "Against", "`encode` is this many times as fast ↑"], rows)


def scale(options: argparse.Namespace, report: Report) -> None:
    sentences = [row[0] for row in csv.reader(lines_of(options.data / "texts/stsb-dev.csv.xz"))]
    run = "import sys, measure, sdgensim._cli as cli; cli.main(sys.argv[1:]); print(measure.peak_megabytes())"
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        model, table, output = (Path(folder, name) for name in ("wv.safetensors", "texts.jsonl", "out.safetensors"))
        SDKeyedVectors.load(options.model).wv.save_safetensors(model)
        for count in (100_000, 1_000_000):
            records = ({"id": f"text-{n}", "text": text} for n, text in enumerate(islice(cycle(sentences), count)))
            table.write_text("".join(json.dumps(record) + "\n" for record in records))
            command = [sys.executable, "-c", run, "embed", model, table, "--column", "text", "--id", "id", "-o", output]
            printed, seconds = timed(partial(subprocess.check_output, command, cwd=Path(__file__).parent))
            megabytes = float(printed.split()[-1]), output.stat().st_size / 1e6
            rows.append([f"{count:,}", f"{seconds:.1f} s", *(f"{each:.0f} MB" for each in megabytes)])
    report.table("scale", ["Sentences", "Time of `embed` ↓", "Peak memory ↓", "The file ↓"], rows)


SECTIONS = {section.__name__: section for section in (search, similarity, classification, speed, scale)}


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with texts/ and labelled/")
    parser.add_argument("--model", required=True, help="a saved model of a large corpus")
    parser.add_argument("--sections", choices=SECTIONS, nargs="+", default=list(SECTIONS), help="what to measure")
    add_page_option(parser)
    return parser.parse_args(argv)


if __name__ == "__main__":
    chosen = parse_arguments(None)
    for section in chosen.sections:
        SECTIONS[section](chosen, Report(chosen.page, "texts"))
