"""What keeps an update from overwriting all that earlier text has taught.

Several epochs on new text move a vector nearly to where that text alone would put it. So when the run ends, each
vector keeps only a part of its move, which is smaller the more of its word's uses were trained before.
"""

import numpy as np

from .._store.ragged import RaggedRows
from .._store.store import Store
from .vocabulary import Vocabulary


def is_update(words: Vocabulary, epoch_tokens: float) -> bool:
    return words.was_trained and _is_the_counted_text(words, epoch_tokens)


def brings_new_words(words: Vocabulary, epoch_tokens: float) -> bool:
    """Whether some words have only this run's text to be learned from."""
    return _is_the_counted_text(words, epoch_tokens) and bool(np.any(words.untrained == words.counts.astype("f4")))


def _is_the_counted_text(words: Vocabulary, epoch_tokens: float) -> bool:
    """Whether the run's text is that which was counted since the last run, and not just a part of it."""
    return words.untrained is not None and words.untrained.sum(dtype=np.float64) < 2 * epoch_tokens


class Damper:
    """Scales down each vector's change, and is made before the run.

    It leaves alone the rows that the user has stored.
    """

    def __init__(self, store: Store, words: Vocabulary, replayed_tokens: float, exponent: float) -> None:
        new = np.zeros(len(store)) if words.untrained is None else words.untrained
        shares = new / np.maximum(words.counts, 1) + replayed_tokens / max(words.counts.sum(), 1)
        self._rows = np.flatnonzero((shares > 0) & (shares < 1) & words.regularized)
        self._undone = (1 - shares[self._rows] ** exponent).astype(np.float32)
        self._store, self._writes, self._before = store, store.writes, store.trainable().select(self._rows).packed()

    def damp(self) -> None:
        rows = self._store.trainable()
        if self._store.writes != self._writes:  # a callback has written rows, which might be any of them
            return
        for which, matrix in (moved := rows.select(self._rows)).batches():
            matrix += self._undone[which, None] * (self._before.select(which).padded(matrix.shape[1]) - matrix)
            rows = rows.assigned(self._rows[which], RaggedRows.from_matrix(matrix, moved.lengths[which]))
        self._store.replace(rows)
