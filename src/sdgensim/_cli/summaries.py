"""Figures about vectors that several commands report."""

import numpy as np

from .. import SDKeyedVectors
from .._base.frequencies import word_shares
from .inputs import Result

N_COMMON = 20_000  # words, or in a small vocabulary a fifth of them
N_SAMPLED, MOST_COMPARED = 250, 3 * 10**8  # words of each kind; fewer, down to 50, where each meets very many others


def sizes_of(wv: SDKeyedVectors) -> Result:
    lengths, counts = np.unique(wv.lengths, return_counts=True)
    return {
        "words": len(wv),
        "vector_size": wv.vector_size,
        "mean_length": float(wv.lengths.mean()),
        **({"ngrams": len(wv.ngrams)} if hasattr(wv, "ngrams") else {}),
        "words_by_length": dict(zip(map(str, lengths), counts.tolist(), strict=True)),
    }


def has_frequencies(wv: SDKeyedVectors) -> bool:
    return bool(np.ptp(word_shares(wv.index_to_key, wv.expandos.get("count"))))


def by_frequency(wv: SDKeyedVectors) -> np.ndarray:
    """Order the rows with the commonest word first, or at random if the frequencies are not known."""
    if not has_frequencies(wv):
        return np.random.default_rng(0).permutation(len(wv))
    return np.argsort(-word_shares(wv.index_to_key, wv.expandos.get("count")), kind="stable")


def neighbours_kept(wv: SDKeyedVectors, other: SDKeyedVectors) -> dict[str, float]:
    """The mean share of the ten nearest, for a sample of the common words that both have and one of the rest."""
    order, random = by_frequency(wv), np.random.default_rng(0)
    order = order[np.fromiter(map(other.key_to_index.__contains__, wv.index_to_key), bool, len(wv))[order]]
    groups = np.split(order, [min(N_COMMON, -(-len(order) // 5))])
    size = np.clip(MOST_COMPARED // len(other), 50, N_SAMPLED)
    common, rare = (random.permutation(group)[:size] for group in groups)
    shares = np.split(wv.neighbour_overlap(other, [wv.index_to_key[row] for row in (*common, *rare)]), [len(common)])
    if not has_frequencies(wv):
        return {"all": float(np.concatenate(shares).mean())}
    return {name: float(each.mean()) for name, each in zip(("common", "rare"), shares, strict=True) if len(each)}
