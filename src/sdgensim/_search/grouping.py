"""Combining similar rows into groups."""

import numpy as np

from .._store.rows import Rows

MOST_SEEDED_GROUPS = 256  # k-means++ takes a pass over the rows for each group; beyond this, start at random
MOST_ITERATIONS = 30
CHEAP_PASS = 10**8  # multiply-adds


def grouped(rows: Rows, n_groups: int, seed: int | None) -> np.ndarray:
    """Each row's group, numbered in order of first appearance."""
    if n_groups > len(rows):
        raise ValueError(f"`n_groups` is {n_groups}, but there are only {len(rows)} keys")
    try:
        from sklearn.cluster import KMeans
        from sklearn.preprocessing import normalize
    except ImportError as error:
        raise ImportError("grouping needs scikit-learn: install it, or sdgensim's `sklearn` extra") from error

    if n_groups == len(rows):
        return np.arange(n_groups)
    # Dense, since k-means is then one matrix product.
    unit = normalize(rows.padded(max(rows.longest, 1)), copy=False)
    init = "k-means++" if n_groups <= MOST_SEEDED_GROUPS else "random"
    n_starts = int(np.clip(CHEAP_PASS // (unit.size * n_groups), 1, 10))  # one start often splits a group and joins two
    k_means = KMeans(n_groups, init=init, n_init=n_starts, max_iter=MOST_ITERATIONS, random_state=seed, copy_x=False)
    _, firsts, labels = np.unique(k_means.fit_predict(unit), return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[labels]
