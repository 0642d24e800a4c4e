"""The command that lists synonyms for a search engine."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from .. import SDKeyedVectors
from .._base.frequencies import word_shares
from .._base.printing import printable
from .._base.settings import Range
from .._formats import synonyms as synonym_files
from .._text.tables import lines_of
from .inputs import Result, keys_for, load
from .paths import check_output
from .summaries import by_frequency

MOST_WORDS = 100_000  # by default, since the time grows with the square
STOP_SHARE = 1 / 200  # of the text; commoner words are "the" and "with", which no search should expand
# Those that Solr and Elasticsearch remove from English by default.
STOP_WORDS = {
    *("a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "if", "in", "into", "is", "it", "no", "not", "of"),
    *("on", "or", "such", "that", "the", "their", "then", "there", "these", "they", "this", "to", "was", "will"),
    "with",
}


def synonyms(arguments: Namespace) -> Result:
    check_output(arguments.output)
    least, (wv, _) = Range(-1, 1).checked("min_cosine", arguments.min_cosine), load(arguments)
    asked, unknown = _asked_for(arguments.terms, arguments.encoding, wv) if arguments.terms else ([], [])
    counts = dict(zip(wv.index_to_key, map(int, wv.expandos.get("count", np.zeros(len(wv)))), strict=False))
    texts = _texts_of(wv, arguments.words, asked)
    keys = [key for key in asked or texts if key in texts]
    if len(texts) < 2:
        raise ValueError(f"{arguments.model} has no two keys that are words, so it has no synonyms")
    near = _neighbours(wv, keys, texts, arguments.topn, least)
    others = {other for own in near.values() for other in own} - near.keys()
    back = near | _neighbours(wv, list(others), texts, arguments.topn, least)
    pairs = [
        synonym_files.Pair(texts[key], texts[other], cosine, counts[key], counts[other])
        for key in keys
        for other, cosine in near[key].items()
        if key in back[other] and not _is_part(texts[key], texts[other])
    ]
    synonym_files.write(arguments.output, pairs, as_table=".tsv" in Path(arguments.output.name.lower()).suffixes)
    n_terms = len({pair.term for pair in pairs})
    left_out = {"unknown_terms": unknown, "stop_words": [key for key in asked if key not in texts]}
    return {"output": str(arguments.output), "terms": n_terms, "pairs": len(pairs), **left_out}


def _asked_for(path: Path, encoding: str, wv: SDKeyedVectors) -> tuple[list[Any], list[str]]:
    """The keys for a file's lines, and the lines that have none."""
    with lines_of(str(path), encoding) as lines:
        terms = dict.fromkeys(filter(None, map(str.strip, lines)))
    if not (found := keys_for(terms, wv)):
        raise ValueError(f"no line of {path} is in the vocabulary; it must have one term a line")
    return list(dict.fromkeys(found.values())), [term for term in terms if term not in found]


def _texts_of(wv: SDKeyedVectors, n_words: int, asked: list[Any]) -> dict[Any, str]:
    """The keys that take part, the commonest first, each as a search would spell it. Numbers are no synonyms."""
    shares, tokenization = word_shares(wv.index_to_key, wv.expandos.get("count")), wv.tokenization
    common = [wv.index_to_key[row] for row in by_frequency(wv).tolist() if shares[row] < max(STOP_SHARE, 10 / len(wv))]
    words = [key for key in common if isinstance(key, str) and any(map(str.isalpha, key)) and printable(key) == key]
    words = [key for key in words if not key.endswith(("+", "#"))]  # an analyser would take "c++" for "c"
    texts = {key: printable(str(key)) for key in [*words[:n_words], *asked]}
    texts = {key: text for key, text in texts.items() if not STOP_WORDS.issuperset(text.lower().split("_"))}
    return {
        key: " ".join(text.replace("_", " ").split()) or text
        if not tokenization.raw or key in tokenization.phrases
        else text
        for key, text in texts.items()
    }


def _neighbours(
    wv: SDKeyedVectors, keys: list[Any], among: Any, topn: int, least: float
) -> dict[Any, dict[Any, float]]:
    rows, cosines = wv.nearest(keys, topn, candidates=list(among)) if keys else (np.zeros(0), np.zeros(0))
    return {
        key: {wv.index_to_key[row]: cosine for row, cosine in zip(*found, strict=True) if cosine >= least}
        for key, *found in zip(keys, rows.tolist(), cosines.tolist(), strict=True)
    }


def _is_part(first: str, second: str) -> bool:
    """Say whether one term is a part of the other, and so no useful synonym.

    A search for "cell" finds "stem cell" as it is, and one for "stem cell" does not mean every cell.
    """
    shorter, longer = sorted((f" {first.lower()} ", f" {second.lower()} "), key=len)
    return shorter in longer
