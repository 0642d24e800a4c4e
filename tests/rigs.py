"""Rows and plans made by hand, for running the kernels without a model."""

import numpy as np

from sdgensim._base.settings import Settings
from sdgensim._kernels.learner import Shared
from sdgensim._store.ragged import RaggedRows
from sdgensim._train.plan import Words, make_plan


def random_rows(random, lengths, scale=0.4):
    return [random.normal(scale=scale, size=length).astype(np.float32) for length in lengths]


def as_store(rows):
    return RaggedRows.from_flat(np.concatenate(rows), [len(row) for row in rows])


def shared_for(objective, stores, *, rates=1, trust=np.inf, **changed):
    """No subsampling, no prior, and by default no limit on an update."""
    plain = Settings(
        objective, True, True, 16, False, 16, 1, 0, 0, compute_loss=True, workers=1, queue_factor=2, epochs=1
    )
    ones = np.ones(max(map(len, stores)))
    words = Words(ones, ones, 1, 1, ones * (2**32 - 1), ones * rates, ones.astype(bool), noise=ones, tree=None)
    shared = Shared(make_plan(plain._replace(**changed), words), *stores)
    shared.trust = trust
    return shared
