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
from .inputs import Result, load, spellings_of
from .paths import check_output
from .summaries import by_frequency

MOST_WORDS = 100_000  # by default, since the time grows with the square
STOP_SHARE = 1 / 200  # of the text; commoner words are "the" and "with", which no search should expand


def synonyms(arguments: Namespace) -> Result:
    check_output(arguments.output)
    least, (wv, _) = Range(-1, 1).checked("min_cosine", arguments.min_cosine), load(arguments)
    asked, unknown = _asked_for(arguments.terms, wv) if arguments.terms else ([], [])
    counts = dict(zip(wv.index_to_key, map(int, wv.expandos.get("count", np.zeros(len(wv)))), strict=False))
    texts = _texts_of(wv, arguments.words, asked)
    keys = asked or list(texts)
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
    return {"output": str(arguments.output), "terms": n_terms, "pairs": len(pairs), "unknown_terms": unknown}


def _asked_for(path: Path, wv: SDKeyedVectors) -> tuple[list[Any], list[str]]:
    """The keys for a file's lines, and the lines that have none."""
    with lines_of(str(path), "UTF-8") as lines:
        terms = dict.fromkeys(filter(None, map(str.strip, lines)))
    keys = {str(key): key for key in wv.key_to_index}
    found = {term: [keys[each] for each in spellings_of(term, wv.tokenization) if each in keys] for term in terms}
    if not (known := list(dict.fromkeys(each[0] for each in found.values() if each))):
        raise ValueError(f"no line of {path} is in the vocabulary; it must have one term a line")
    return known, [term for term in terms if not found[term]]


def _texts_of(wv: SDKeyedVectors, n_words: int, asked: list[Any]) -> dict[Any, str]:
    """The keys that take part, the commonest first, each as a search would spell it. Numbers are no synonyms."""
    shares, tokenization = word_shares(wv.index_to_key, wv.expandos.get("count")), wv.tokenization
    common = [wv.index_to_key[row] for row in by_frequency(wv).tolist() if shares[row] < max(STOP_SHARE, 10 / len(wv))]
    words = [key for key in common if isinstance(key, str) and any(map(str.isalpha, key)) and printable(key) == key]
    texts = {key: printable(str(key)) for key in [*words[:n_words], *asked]}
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
    """A search for "cell" finds "stem cell" as it is, and one for "stem cell" does not mean every cell."""
    shorter, longer = sorted((f" {first.lower()} ", f" {second.lower()} "), key=len)
    return shorter in longer
