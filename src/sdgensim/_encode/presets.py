"""The settings with which word vectors serve whole texts best."""

from typing import Any

# A wide window makes vectors follow topics. The rarest words tell texts apart best, so they stay, with full rows.
# Tuned on SciFact's training queries, and on the training half of the movie reviews.
VECTOR_SIZE, SPELLING_SIZE = 256, 512
MOST_WORDS = 200_000  # which holds the vectors to about 200 MB


def document_settings(n_tokens: int, vector_size: int = VECTOR_SIZE) -> dict[str, Any]:
    """The arguments of `SDWord2Vec` for texts that have this many tokens."""
    sizes = {"vector_size": vector_size, "initial_size": vector_size, "dim_step": 64, "dim_penalty": 1.001}
    sample = max(1e-3, 10 / max(n_tokens, 100))  # or else a few sentences would lose most of their words
    return {
        "sg": 1,
        "window": 20,
        "sample": sample,
        "min_count": 1,
        "max_final_vocab": MOST_WORDS,
        **sizes,
    }
