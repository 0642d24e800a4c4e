"""The word2vec models that a run can name. sdgensim is imported late, so that it adds nothing to a peer's memory."""

from typing import Any

import numpy as np
from gensim.models import Word2Vec


def build_model(library: str, settings: dict[str, Any]) -> Word2Vec:
    if library.startswith("gensim"):
        return Word2Vec(**settings)
    from sdgensim import SDWord2Vec

    if library == "from_paper":
        return SDWord2Vec.from_paper(**settings)
    return SDWord2Vec(**{name: value for name, value in settings.items() if name != "mean_length"})


def adjust_model(model: Word2Vec, library: str, settings: dict[str, Any]) -> None:
    """What some libraries change between the vocabulary scan and training."""
    if library == "gensim_with_our_rates":
        from sdgensim import SDWord2Vec
        from sdgensim._plan import rate_factors, uses_per_pass

        uses = uses_per_pass(model.wv.expandos["count"], model.wv.expandos["sample_int"])
        model.wv.vectors_lockf = rate_factors(uses, SDWord2Vec().alpha_exponent)
    elif library == "by_frequency":
        set_lengths_by_frequency(model, settings["mean_length"])


def set_lengths_by_frequency(model: Any, mean_length: float) -> None:
    """Lengths in proportion to the root of the count, from 24 to the `vector_size`, which then never change."""
    from sdgensim._store import RaggedRows

    roots = np.sqrt(model.wv.expandos["count"])
    candidates = (np.clip(8 * np.rint(scale * roots), 24, model.vector_size) for scale in np.geomspace(0.01, 10, 1000))
    lengths = min(candidates, key=lambda each: abs(each.mean() - mean_length)).astype(int)
    noise = np.random.default_rng(model.seed).uniform(-1 / 24, 1 / 24, lengths.sum())
    model.wv._rows = RaggedRows(noise.astype(np.float32), lengths)
    model._contexts = RaggedRows(np.zeros(lengths.sum(), np.float32), lengths)
    model.min_gain = 1e20  # no growth; and rows are never trimmed below what they held before training
