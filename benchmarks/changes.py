"""Finding changes of usage, beside the usual way: a model of gensim's for each corpus, aligned, and ranked by cosine.

Two halves of one corpus differ by chance alone, until a change is planted: in the second half, a word takes over all
the uses of another word of about its frequency.
"""

import argparse
import contextlib
import csv
import io
import json
import lzma
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from documents import timed
from gensim.models import Word2Vec
from report import Report, add_page_option
from scipy.linalg import orthogonal_procrustes
from sklearn.metrics import roc_auc_score

from sdgensim import tokenize
from sdgensim._cli import main as command

CORPORA = {"English": "wikipedia/part-3", "German": "german/wikipedia"}
LEAST_USES, N_PLANTED, WORKERS = 20, 100, 2  # the judged words have that many uses in each half
Corpus = list[list[str]]


def halves(path: Path, n_tokens: int) -> list[Corpus]:
    """Each has about `n_tokens` of consecutive lines."""
    sides: list[Corpus] = [[], []]
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        for side in sides:
            left = n_tokens
            while left > 0:
                side.append(next(lines).split())
                left -= len(side[-1])
    return sides


def judged_words(sides: list[Corpus]) -> list[str]:
    """The commonest first."""
    first, second = (Counter(word for line in side for word in line) for side in sides)
    common = takewhile(lambda pair: pair[1] >= LEAST_USES, second.most_common())
    return [word for word, _ in common if first[word] >= LEAST_USES]


def planted(sides: list[Corpus], seed: int = 0) -> tuple[list[Corpus], set[str]]:
    words, random = judged_words(sides), np.random.default_rng(seed)
    places = 2 * random.choice(np.arange(50, len(words) // 2), N_PLANTED, replace=False)
    takers = {words[place + 1]: words[place] for place in places}
    return [sides[0], [[takers.get(word, word) for word in line] for line in sides[1]]], set(takers.values())


def written(sides: list[Corpus], folder: Path) -> list[str]:
    for number, side in enumerate(sides):
        (folder / f"{number}.txt").write_text("".join(" ".join(line) + "\n" for line in side), "utf-8")
    return [str(folder / f"{number}.txt") for number in (0, 1)]


def ours(files: list[str], seed: int = 1) -> list[dict[str, Any]]:
    output = Path(files[0]).with_name("changes.json")
    with contextlib.redirect_stdout(io.StringIO()):
        command(["changes", *files, "-o", str(output), f"--workers={WORKERS}", f"--seed={seed}"])
    return json.loads(output.read_text())


def aligned_gensim(files: list[str], seed: int = 1, sg: int = 0) -> list[dict[str, Any]]:
    models = [Word2Vec(corpus_file=file, sg=sg, workers=WORKERS, seed=seed).wv for file in files]
    shared = [word for word in models[0].index_to_key if word in models[1]]
    first, second = (wv[shared] / np.linalg.norm(wv[shared], axis=1, keepdims=True) for wv in models)
    cosines = (first @ orthogonal_procrustes(first, second)[0] * second).sum(axis=1)
    return [{"word": shared[place]} for place in np.argsort(cosines)]


METHODS = {
    "`sdgensim changes`": ours,
    "gensim's CBOW, aligned": aligned_gensim,
    "gensim's skip-gram, aligned": lambda files, seed=1: aligned_gensim(files, seed, sg=1),
}


def among(rows: list[dict[str, Any]], words: list[str]) -> list[dict[str, Any]]:
    wanted = set(words)
    return [row for row in rows if row["word"] in wanted]


def planted_rows(name: str, clean: list[Corpus], folder: Path) -> Iterator[list[Any]]:
    n_false = sum(row["significant"] for row in ours(written(clean, folder)))
    sides, changed = planted(clean)
    files, words = written(sides, folder), judged_words(sides)
    for method, rank in METHODS.items():
        rows, seconds = timed(rank, files)
        is_planted = [row["word"] in changed for row in among(rows, words)]
        figures = [roc_auc_score(is_planted, -np.arange(len(is_planted))), sum(is_planted[:100])]
        small = [row["p_value"] < 0.01 for row in among(rows, words) if "p_value" in row and row["word"] not in changed]
        tests = [f"{np.mean(small):.1%}", n_false] if small else ["No test", "No test"]
        yield [f"{name}, {len(words):,} words", method, *figures, *tests, f"{seconds:.1f} s"]


def periods(data: Path, year: int = 1945) -> list[Corpus]:
    with lzma.open(data / "periods/state-of-the-union.tsv.xz", "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [[tokenize(row["text"]) for row in rows if (int(row["year"]) >= year) == later] for later in (False, True)]


def agreement_rows(sides: list[Corpus], folder: Path) -> Iterator[list[Any]]:
    files, words = written(sides, folder), judged_words(sides)
    for method, rank in METHODS.items():
        runs = [rank(files, seed) for seed in (1, 2)]
        shared = [
            len(set.intersection(*({row["word"] for row in rows[:100]} for rows in lists)))
            for lists in ([among(rows, words) for rows in runs], runs)
        ]
        yield [method, *shared]


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with wikipedia/, german/ and periods/")
    parser.add_argument("--tokens", type=int, default=1_300_000, help="in each half")
    add_page_option(parser)
    return parser.parse_args(argv)


if __name__ == "__main__":
    options = parse_arguments(None)
    report = Report(options.page, "changes")
    with tempfile.TemporaryDirectory() as scratch:
        header = ["Corpus", "Method", "Area under the ROC curve ↑", "Planted, among the first 100 ↑"]
        header += ["Unchanged words with p < 0.01 ↓", "Significant, with nothing planted ↓", "Time ↓"]
        corpora = ((name, halves(options.data / f"{path}.txt.xz", options.tokens)) for name, path in CORPORA.items())
        report.table("planted", header, [row for each in corpora for row in planted_rows(*each, Path(scratch))])
        header = ["Method", f"Shared, of words with {LEAST_USES} uses in each period ↑", "Shared, of all words ↑"]
        report.table("seeds", header, agreement_rows(periods(options.data), Path(scratch)))
