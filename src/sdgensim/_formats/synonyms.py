"""Synonyms as Solr, Elasticsearch and OpenSearch read them, and as a table for people."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from .._base.printing import spreadsheet_text
from .._base.types import FilePath
from .atomic import writing


class Pair(NamedTuple):
    term: str
    synonym: str
    cosine: float
    term_count: int
    synonym_count: int


def write(path: FilePath, pairs: list[Pair], *, as_table: bool) -> None:
    """Write the pairs as a table or as Solr's rules. The pairs of one term must follow each other."""
    with writing(path) as [file]:
        file.writelines(f"{line}\n".encode() for line in (_table if as_table else _rules)(pairs))


def _rules(pairs: list[Pair]) -> Iterator[str]:
    """The lines in Solr's format.

    With an arrow, a rule means the same whatever the filter's `expand`, and one term's synonyms stay apart.
    """
    for term, own in groupby(pairs, lambda pair: pair.term):
        texts = [re.sub(r"[\\,=>#]", r"\\\g<0>", text) for text in (term, *(pair.synonym for pair in own))]
        yield f"{texts[0]} => {', '.join(texts)}"


def _table(pairs: list[Pair]) -> Iterator[str]:
    yield "\t".join(Pair._fields)
    for term, synonym, cosine, *counts in pairs:
        yield "\t".join([spreadsheet_text(term), spreadsheet_text(synonym), f"{cosine:.3f}", *map(str, counts)])
