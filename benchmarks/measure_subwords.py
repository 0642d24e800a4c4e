"""Train one model with n-grams, and record its time, size and scores. Each run gets a process of its own."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gensim.models import FastText
from judges import lines_of
from measure import record
from models import facebook_model
from scipy.stats import spearmanr
from scoring import ANALOGY_VOCABULARY, analogy_accuracy, known_pairs, unit_rows

NEAREST, N_TYPOS = 10, 2000


class Trained(NamedTuple):
    keys: list[str]  # the most frequent first
    vector: Callable[[str], np.ndarray]  # of any string
    save: Callable[[str], None]


def train(library: str, corpus: str, settings: dict[str, Any]) -> tuple[Trained, Any]:
    if library == "fasttext":
        model = facebook_model(corpus, settings)
        return Trained(model.words, model.get_word_vector, model.save_model), model
    from sdgensim import SDFastText

    wv = (FastText if library == "gensim" else SDFastText)(corpus_file=corpus, **settings).wv
    return Trained(wv.index_to_key, wv.get_vector, wv.save), wv


def unit_vectors(trained: Trained, keys: list[str]) -> tuple[dict[str, int], np.ndarray]:
    return unit_rows(keys, np.array([trained.vector(key) for key in keys]))


def words(trained: Trained, folder: Path, corpus: str) -> dict[str, float]:
    """Mean correlations over the folder's sets of pairs, its analogies if it has any, and made-up typos."""
    sets, known, figures = sorted(folder.glob("*.tsv")), set(trained.keys), {}
    asked = {word for path in sets for line in lines_of(path) for word in line.lower().split()[:2]}
    index, unit = unit_vectors(trained, sorted(asked))
    for name, are_known in [("known pairs", True), ("pairs with an unknown word", False)]:
        chosen = (
            [pair for pair in known_pairs(index, path) if known.issuperset(pair[:2]) == are_known] for path in sets
        )
        rated = ([(unit[index[one]] @ unit[index[other]], rating) for one, other, rating in each] for each in chosen)
        figures[name] = float(np.mean([spearmanr(each).statistic for each in rated]))
    if (questions := folder / "analogies.txt").exists():
        figures["analogies"] = analogy_accuracy(*unit_vectors(trained, trained.keys[:ANALOGY_VOCABULARY]), questions)
    return figures | {"typos": put_right(trained, made_up_typos(corpus))}


def misspellings(trained: Trained, folder: Path, _: str) -> dict[str, float]:
    return {"typos": put_right(trained, [line.split("\t") for line in lines_of(folder / "misspellings.tsv")])}


def made_up_typos(corpus: str) -> Iterator[list[str]]:
    """Common words of five letters or more, each with one letter dropped, doubled, replaced or out of order."""
    with open(corpus, encoding="utf-8") as file:
        counts, random = Counter(word for line in file for word in line.split()), np.random.default_rng(0)
    common = sorted(word for word, count in counts.items() if count >= 20 and len(word) >= 5)
    for word in random.permutation(common)[:N_TYPOS].tolist():
        at, other = random.integers(len(word) - 1), random.choice(list(common[random.integers(len(common))]))
        edits = word[at + 1], word[at] + word[at : at + 2], other + word[at + 1], word[at + 1] + word[at]
        yield [word[:at] + edits[random.integers(len(edits))] + word[at + 2 :], word]


def put_right(trained: Trained, cases: Iterable[list[str]]) -> float:
    """How often the meant word is among the ten nearest, where it is known and the typed one is not."""
    index, unit = unit_vectors(trained, trained.keys)
    asked = [(wrong, index[right]) for wrong, right in cases if wrong not in index and right in index]
    queries, found = unit_vectors(trained, [wrong for wrong, _ in asked])[1], 0
    for start in range(0, len(asked), 500):
        cosines, meant = queries[start : start + 500] @ unit.T, [row for _, row in asked[start : start + 500]]
        found += int(((cosines >= cosines[np.arange(len(meant)), meant, None]).sum(axis=1) <= NEAREST).sum())
    return found / len(asked)


JUDGES = {"words": words, "misspellings": misspellings}


def megabytes(save: Callable[[str], None], folder: Path) -> float:
    save(str(folder / "saved"))
    sizes = [(path.stat().st_size, path.unlink())[0] for path in list(folder.glob("saved*"))]
    return sum(sizes) / 1e6


def measure(run: dict[str, Any], folder: Path) -> dict[str, Any]:
    import sdgensim  # noqa: F401 - so that no time is spent on it below

    started = time.perf_counter()
    trained, vectors = train(run["library"], run["corpus"], run["settings"])
    result: dict[str, Any] = {"total_s": time.perf_counter() - started, "saved_mb": megabytes(trained.save, folder)}
    judge, tests = JUDGES[run["judge"]], Path(run["tests"])
    result["scores"] = judge(trained, tests, run["corpus"])
    if run["library"] == "sdgensim":
        coded = vectors.quantize(4)
        result["coded_scores"] = judge(trained._replace(vector=coded.get_vector), tests, run["corpus"])
        result["coded_mb"] = megabytes(coded.save_safetensors, folder)
    return result


if __name__ == "__main__":
    record(measure)
