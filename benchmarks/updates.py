"""A model that gets its text in instalments, beside one that gets it all at once, and beside gensim."""

import argparse
import copy
import sys
from collections.abc import Iterator
from itertools import accumulate, pairwise, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from cache import ARCHITECTURES
from gensim.models import Word2Vec
from gensim.models.word2vec import LineSentence
from report import Report, add_page_option
from scoring import pair_correlation, unit_rows

from sdgensim import SDKeyedVectors, SDWord2Vec

N_TOKENS, N_INSTALMENTS, SMALL_UPDATE = 4_000_000, 16, 0.13
N_COMMON = 5000
LANGUAGES = {
    "English": ("wikipedia/part-1.txt.xz", ["similarity/wordsim353.tsv", "similarity/men.tsv"]),
    "German": ("german/wikipedia.txt.xz", ["german/wordsim353.tsv", "german/simlex999.tsv", "german/gur350.tsv"]),
}

Text = list[list[str]]


def head(path: Path) -> Text:
    sizes = takewhile(lambda total: total < N_TOKENS, accumulate(map(len, LineSentence(str(path)))))
    return [list(map(sys.intern, sentence)) for _, sentence in zip(sizes, LineSentence(str(path)), strict=False)]


def plain_update(model: Word2Vec, new: Text, _: Text) -> None:
    model.build_vocab(new, update=True)
    model.train(new, total_examples=len(new), epochs=model.epochs)


WAYS = {
    "`update` with `replay`": (SDWord2Vec, lambda model, new, old: model.update(new, replay=old)),
    "`update`": (SDWord2Vec, lambda model, new, _: model.update(new)),
    "`build_vocab(update=True)` and `train`": (SDWord2Vec, plain_update),
    "gensim-100, by the same two calls": (Word2Vec, plain_update),
}


def in_instalments(text: Text, tests: list[Path], sg: int) -> Iterator[list[Any]]:
    def row(name: str, wv: Any) -> list[Any]:
        length = np.mean(getattr(wv, "lengths", wv.vector_size))
        score = np.mean([pair_correlation(*unit_rows(wv.index_to_key, wv.vectors), path) for path in tests])
        return [name, float(score), f"{len(wv):,}", f"{length:.0f}"]

    yield row("All at once", SDWord2Vec(text, sg=sg, workers=1).wv)
    ends = np.searchsorted(np.cumsum(list(map(len, text))), np.linspace(0, N_TOKENS, N_INSTALMENTS + 1))
    for name, (kind, update) in WAYS.items():
        model = kind(text[: ends[1]], sg=sg, workers=1)
        for start, end in pairwise(ends[1:]):
            update(model, text[start:end], text[:start])
        yield row(name, model.wv)


def neighbours_kept(text: Text, way: str) -> list[str]:
    """For the commonest words and for all, after one update of CBOW."""
    (kind, update), cut = WAYS[way], round(len(text) / (1 + SMALL_UPDATE))
    before = SDKeyedVectors.from_keyedvectors(copy.deepcopy((model := kind(text[:cut], workers=1)).wv))
    update(model, text[cut:], text[:cut])
    samples = before.index_to_key[:N_COMMON:2], before.index_to_key[::10]
    return [f"{before.neighbour_overlap(model.wv, keys).mean():.0%}" for keys in samples]


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with wikipedia/, similarity/ and german/")
    add_page_option(parser)
    return parser.parse_args(argv)


if __name__ == "__main__":
    options = parse_arguments(None)
    report = Report(options.page, "updates")
    for language, (corpus, tests) in LANGUAGES.items():
        text, paths = head(options.data / corpus), [options.data / name for name in tests]
        rows = [[name, *row] for sg, name in ARCHITECTURES.items() for row in in_instalments(text, paths, sg)]
        report.table(
            language.lower(),
            [language, "Training", "Word pairs, Spearman ↑", "Words", "Floats a word"],
            rows,
        )
        if language == "English":
            rows = [[way, *neighbours_kept(text, way)] for way in WAYS]
            report.table(
                "neighbours",
                [
                    "Training",
                    f"Ten nearest that stay, {N_COMMON:,} commonest words ↑",
                    "Ten nearest that stay, all words ↑",
                ],
                rows,
            )
