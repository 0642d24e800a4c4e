"""What keeps an update from overwriting all that earlier text has taught.

Several epochs on new text move a vector nearly to where that text alone would put it. So when the run ends, each
vector keeps only a part of its move, which is smaller the more of its word's uses were trained before.
"""

import numpy as np

from .._store.ragged import RaggedRows
from .._store.rows import stored_mask
from .._store.store import Store
from .vocabulary import Vocabulary


def is_update(words: Vocabulary, epoch_tokens: float) -> bool:
    """Whether the run's text is that which was counted since the last run, and not just a part of it."""
    return (
        words.was_trained and words.untrained is not None and words.untrained.sum(dtype=np.float64) < 2 * epoch_tokens
    )


class Damper:
    """Made before the run. It leaves alone the rows that the user has stored."""

    def __init__(self, store: Store, words: Vocabulary, replayed_tokens: float, exponent: float) -> None:
        new = np.zeros(len(store)) if words.untrained is None else words.untrained
        shares = new / np.maximum(words.counts, 1) + replayed_tokens / max(words.counts.sum(), 1)
        self._rows = np.flatnonzero((shares > 0) & (shares < 1) & words.regularized)
        self._undone = (1 - shares[self._rows] ** exponent).astype(np.float32)
        self._store, self._writes, self._before = store, store.writes, store.trainable().select(self._rows).packed()

    def damp(self) -> None:
        """Dimensions that a row has gained keep all that they have learned."""
        rows = self._store.trainable()
        if self._store.writes != self._writes:  # a callback has written rows, which might be any of them
            return
        for which, before in self._before.batches():
            after = rows.select(self._rows[which])
            matrix, width = after.padded(max(after.longest, before.shape[1])), before.shape[1]
            was_stored = stored_mask(self._before.lengths[which], width)
            matrix[:, :width] += was_stored * self._undone[which, None] * (before - matrix[:, :width])
            rows = rows.assigned(self._rows[which], RaggedRows.from_matrix(matrix, after.lengths))
        self._store.replace(rows)
