"""Training with n-grams. A word's vector is its own row plus the mean of its n-grams' rows, cut at its own length.

Only that sum is stored, so that all else treats it as any other vector. The own rows exist while an epoch trains.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .._store.ngrams import with_means
from .._store.ragged import RaggedRows
from .._store.rows import Rows
from .._store.store import Store
from .._text.ngrams import NgramIndex
from .plan import Plan
from .weights import Weights


class ComposedRows(Rows):
    """The words' vectors in the middle of an epoch, worked out whenever they are read."""

    def __init__(self, own: Store, ngrams: Store, index: NgramIndex) -> None:
        self.own, self.ngrams, self.index, self.words = own, ngrams, index, np.arange(len(own))

    @property
    def lengths(self) -> np.ndarray:
        return self.own.rows.lengths

    @property
    def dtype(self) -> np.dtype:
        return self.own.rows.dtype

    def select(self, which: slice | np.ndarray = slice(None), limit: ArrayLike | None = None) -> RaggedRows:
        own = self.own.rows.select(which, limit)
        return with_means(own, self.words[which], self.ngrams.trainable(), self.index, 1)

    def padded(self, width: int) -> np.ndarray:
        return self.select().padded(width)

    def packed(self) -> RaggedRows:
        return self.select()


@contextmanager
def in_training(weights: Weights, plan: Plan) -> Iterator[Weights]:
    """The weights as the kernels train them. Meanwhile others may read them, but not move their rows.

    With n-grams, the inputs here are the words' own rows, and the real inputs show the sums.
    """
    inputs = weights.inputs
    with ExitStack() as stack:
        stack.callback(lambda: weights.set_width(max(inputs.width, weights.longest)))
        for role in plan.effective_counts:
            stack.enter_context(weights.by_role[role].training())
        if plan.ngram_index is not None and (ngrams := weights.ngrams) is not None:
            own = Store(
                with_means(inputs.rows, np.arange(len(inputs)), ngrams.trainable(), plan.ngram_index, -1), inputs.width
            )
            own.lock = inputs.lock
            stack.callback(lambda: inputs.replace(inputs.rows.packed()))
            inputs.replace(ComposedRows(own, ngrams, plan.ngram_index))
        yield weights if plan.ngram_index is None else replace(weights, inputs=own)
