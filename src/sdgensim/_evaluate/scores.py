"""Correlations with people's ratings, and accuracy on analogies."""

from collections.abc import Callable, Sequence
from typing import Any

from scipy import stats

from .files import read_analogies, read_word_pairs


class Spellings:
    """How a file's words are compared, and the keys in that form. The most frequent of several wins."""

    def __init__(self, keys: Sequence[Any], case_insensitive: bool) -> None:
        self.fold: Callable[[str], str] = str.upper if case_insensitive else str
        self.keys = {self.fold(str(key)): key for key in reversed(keys)}


def correlations(
    similarity: Callable[[Any, Any], float], spellings: Spellings, pairs: Any, delimiter: str, encoding: str,
    dummy4unknown: bool,
) -> tuple[Any, Any, float]:  # fmt: skip
    fold, keys = spellings.fold, spellings.keys
    expected, found, n_unknown = [], [], 0
    rated = read_word_pairs(pairs, delimiter, encoding, lambda word: fold(word) in keys)
    for first, second, score in rated:
        known = fold(first) in keys and fold(second) in keys
        n_unknown += not known
        if known or dummy4unknown:
            expected.append(score)
            found.append(similarity(keys[fold(first)], keys[fold(second)]) if known else 0.0)
    if len(set(expected)) < 2 or len(set(found)) < 2:
        raise ValueError(
            f"{pairs} has no usable pairs: a correlation needs two that differ, and {n_unknown} of its "
            f"{len(rated)} have a word that is out of the vocabulary (the first is {rated[0][:2]})"
        )
    return stats.pearsonr(expected, found), stats.spearmanr(expected, found), 100 * n_unknown / len(rated)


def accuracy(
    search: Callable[..., Any], spellings: Spellings, analogies: Any, restrict_vocab: int, dummy4unknown: bool
) -> tuple[float, list[dict[str, Any]]]:
    fold, keys = spellings.fold, spellings.keys
    sections: list[dict[str, Any]] = []
    for name, questions in read_analogies(analogies):
        section: dict[str, Any] = {"section": name, "correct": [], "incorrect": []}
        sections.append(section)
        for question in (tuple(map(fold, words)) for words in questions):
            if all(word in keys for word in question):
                a, b, c = (keys[word] for word in question[:3])
                found = search(positive=[b, c], negative=[a], topn=5, restrict_vocab=restrict_vocab)
                answer = next((word for key, _ in found if (word := fold(str(key))) not in question[:3]), None)
                section["correct" if answer == question[3] else "incorrect"].append(question)
            elif dummy4unknown:
                section["incorrect"].append(question)
    total: Any = {kind: [each for section in sections for each in section[kind]] for kind in ("correct", "incorrect")}
    sections.append({"section": "Total accuracy", **total})
    return len(total["correct"]) / (len(total["correct"]) + len(total["incorrect"]) or 1), sections
