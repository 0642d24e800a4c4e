"""The keys that belong with a basket."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._base.types import Sentences
from .._formats.recommenders import Outputs
from .._search.neighbours import recommendations
from .._text.corpus import check_key_types, checked_sentences

if TYPE_CHECKING:
    from ..keyedvectors import SDKeyedVectors


def recommend(
    wv: SDKeyedVectors, outputs: Outputs, rows: np.ndarray, baskets: Sentences, topn: int, popularity: float
) -> tuple[np.ndarray, np.ndarray]:
    """`outputs` are those of `rows`."""
    numbers, offsets = wv.key_to_index, popularity * outputs.log_noise
    known = []
    for basket in checked_sentences(baskets):
        check_key_types(basket, numbers)
        known.append([numbers[key] for key in basket if key in numbers])
    return recommendations(
        wv.row_store.view_for_search(), outputs.contexts, offsets, rows, known, outputs.overlap, topn
    )
