"""Scoring vectors on word pairs and on analogies."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from scipy import stats

from .._formats.evaluation_sets import read_analogies, read_word_pairs

if TYPE_CHECKING:
    from ..keyedvectors import SDKeyedVectors


def evaluate_word_pairs(
    self: SDKeyedVectors,
    pairs: Any,
    delimiter: str = "\t",
    encoding: str = "utf8",
    restrict_vocab: int = 300000,
    case_insensitive: bool = True,
    dummy4unknown: bool = False,
) -> tuple[Any, Any, float]:
    """Compare the cosines of pairs of words with people's ratings.

    The rating is the first column of numbers after the two words. Other separators than `delimiter`, headers, an index
    and further columns are recognised, and lines that do not fit are logged.

    Parameters
    ----------
    pairs : str, os.PathLike or file
        Two words and a rating on each line.
    delimiter, encoding, restrict_vocab, case_insensitive, dummy4unknown
        As in gensim.

    Returns
    -------
    (pearson, spearman, float)
        The two correlations, each with its p-value, and the percentage of pairs with an unknown word.
    """
    return correlations(
        self, self.similarity, pairs, delimiter, encoding, restrict_vocab, case_insensitive, dummy4unknown
    )


def correlations(
    self: SDKeyedVectors, similarity: Callable[[Any, Any], float], pairs: Any, delimiter: str, encoding: str,
    restrict_vocab: int, case_insensitive: bool, dummy4unknown: bool,
) -> tuple[Any, Any, float]:  # fmt: skip
    fold, keys = _spellings(self, restrict_vocab, case_insensitive)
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
    result = stats.pearsonr(expected, found), stats.spearmanr(expected, found), 100 * n_unknown / len(rated)
    self.log_evaluate_word_pairs(*result, pairs)
    return result


def evaluate_word_analogies(
    self: SDKeyedVectors,
    analogies: Any,
    restrict_vocab: int = 300000,
    case_insensitive: bool = True,
    dummy4unknown: bool = False,
    similarity_function: str | Callable[..., Any] = "most_similar",
) -> tuple[float, list[dict[str, Any]]]:
    """Score the vectors on analogies.

    Parameters
    ----------
    analogies : str, os.PathLike or file
        Four words on each line, in sections that start with a colon.
    restrict_vocab, case_insensitive, dummy4unknown, similarity_function
        As in gensim.

    Returns
    -------
    (float, list of dict)
        The accuracy, and each section's right and wrong questions.
    """
    fold, keys = _spellings(self, restrict_vocab, case_insensitive)
    search = similarity_function if callable(similarity_function) else getattr(self, str(similarity_function), None)
    if not callable(search):
        raise ValueError(
            f"`similarity_function` must be 'most_similar' or 'most_similar_cosmul', not {similarity_function!r}"
        )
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
    for section in sections:
        self.log_accuracy(section)
    return len(total["correct"]) / (len(total["correct"]) + len(total["incorrect"]) or 1), sections


def _spellings(wv: SDKeyedVectors, count: int, case_insensitive: bool) -> tuple[Callable[[str], str], dict[str, Any]]:
    """How a file's words are compared, and the first `count` keys in that form. The most frequent of several wins."""
    fold: Callable[[str], str] = str.upper if case_insensitive else str
    return fold, {fold(str(key)): key for key in reversed(wv.index_to_key[:count])}
