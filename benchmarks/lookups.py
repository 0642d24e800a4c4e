"""The time of single look-ups and searches, beside gensim's on the same padded matrix."""

import timeit
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import numpy as np
from cache import Runs
from gensim.models import KeyedVectors
from report import Report

N_WORDS, SENTENCE, REPEATS = 2000, 20, 15
HEADER = ["Call", "gensim ↓", "sdgensim, floats ↓", "sdgensim, 4 bits ↓", "sdgensim, while you hold `vectors` ↓"]


def against_gensim(runs: Runs, report: Report, options: Namespace) -> None:
    floats = KeyedVectors.load(str(runs.result("sdgensim", next(iter(options.architectures)))["folder"] / "vectors.kv"))
    report.table("lookups", HEADER, rows(floats))


def rows(floats: Any) -> list[list[str]]:
    plain, counts = floats.to_keyedvectors(), floats.expandos["count"]
    held = type(floats).from_keyedvectors(floats)
    matrix = held.vectors
    words = np.random.default_rng(0).choice(plain.index_to_key, N_WORDS, p=counts / counts.sum()).tolist()
    calls: dict[str, tuple[Callable[[Any, Any], Any], list[Any]]] = {
        "`wv[word]`": (lambda wv, word: wv[word], words),
        f"`get_mean_vector` of {SENTENCE} words": (
            lambda wv, some: wv.get_mean_vector(some),
            [words[start : start + SENTENCE] for start in range(0, N_WORDS, SENTENCE)],
        ),
        "`get_mean_vector` of 2 words": (lambda wv, some: wv.get_mean_vector(some), [words[:2]] * 100),
        "`most_similar`": (lambda wv, word: wv.most_similar(word), words[:10]),
    }
    contenders, table = [plain, floats, floats.quantize(4), held], []
    for name, (call, queries) in calls.items():
        turns = [[seconds(call, wv, queries) for wv in contenders] for _ in range(REPEATS)]
        table.append([name, *(f"{1e6 * each:,.1f} µs" for each in np.min(turns, axis=0))])
    assert held.vectors is matrix
    return table


def seconds(call: Callable[[Any, Any], Any], wv: Any, queries: list[Any]) -> float:
    return timeit.timeit(lambda: [call(wv, query) for query in queries], number=1) / len(queries)
