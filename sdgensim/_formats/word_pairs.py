"""Files of word pairs with a similarity score, as people publish and save them."""

import csv
import logging
import math
import re
from typing import Any

from .._base.files import open_binary

logger = logging.getLogger("sdgensim.keyedvectors")

Pair = tuple[str, str, float]

SEPARATORS = ("\t", ";", ",", "|", " ")


def read_word_pairs(source: Any, delimiter: str, encoding: str) -> list[Pair]:
    """Each line's two words and the first number after them. Lines without those are titles or headers."""
    try:
        with open_binary(source, "rb") as file:
            text = file.read().decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise ValueError(f"{source} is not {encoding} text; pass its `encoding`, or save it as UTF-8") from error
    lines = [line.strip() for line in re.split("[\r\n]", text) if not line.lstrip('" ').startswith("#")]
    # The separator that explains the most lines wins; `delimiter` comes first, so it wins a tie.
    readings = [[_parse(line, separator) for line in lines] for separator in dict.fromkeys((delimiter, *SEPARATORS))]
    parsed = min(readings, key=lambda reading: reading.count(None))
    pairs = [pair for pair in parsed if pair]
    if not pairs:
        raise ValueError(
            f"{source} has no usable pair: no line holds two words and then a number, separated by tabs, commas, "
            "semicolons, spaces or the given `delimiter`"
        )
    body = list(zip(lines, parsed, strict=True))[parsed.index(pairs[0]) :]
    if skipped := [line for line, pair in body if not pair and re.search(r"\w", line)]:
        logger.warning("%s: skipped %i line(s) with no usable score, such as %r", source, len(skipped), skipped[0])
    return pairs


def _parse(line: str, separator: str) -> Pair | None:
    fields = line.split(separator)
    if '"' in line and len(separator) == 1:
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    fields = [field.strip() for field in fields if field.strip()]
    for field in fields[2:]:
        try:
            score = float(field.replace(",", "."))  # a comma left inside a field is a decimal one
        except ValueError:
            continue
        return (fields[0], fields[1], score) if math.isfinite(score) else None
    return None
