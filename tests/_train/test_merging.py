from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import as_store, random_rows

from sdgensim._kernels import deltas as kernels
from sdgensim._store.ragged import RaggedRows
from sdgensim._train import merging
from sdgensim._train.merging import Delta, deltas_between, merged, rate_scale_for, with_deltas
from sdgensim._train.policy import Policy

WIDTH = 24
LENGTHS = st.lists(st.integers(0, WIDTH), min_size=1, max_size=12)


def trained_copy(random, start):
    """Some rows are left alone. With the padded matrix of what was added."""
    touched, stored = random.random(len(start)) < 0.7, np.arange(WIDTH) < start.lengths[:, None]
    added = (random.normal(size=stored.shape) + random.choice([0, 3])) * stored * touched[:, None]
    return RaggedRows.from_matrix((start.padded(WIDTH) + added).astype(np.float32), start.lengths), added


@given(LENGTHS, st.integers(1, 4), st.integers(1, 3), st.sampled_from([1, 1.5]), st.integers(0, 99))
def test_a_round_agrees_with_the_rule_in_numpy(lengths, n_replicas, n_shards, rate_scale, seed):
    random = np.random.default_rng(seed)
    start = as_store(random_rows(random, lengths))
    replicas, added = zip(*(trained_copy(random, start) for _ in range(n_replicas)), strict=True)
    with patch.object(merging, "ROWS_PER_RUN", 2):
        shards = zip(*(deltas_between(start, replica, n_shards) for replica in replicas), strict=True)
    end = with_deltas(start, [merged(share, rate_scale) for share in shards])

    total = np.sum(added, axis=0)
    factors = np.minimum(
        1 / rate_scale, np.square(added).sum(axis=(0, 2)) / np.maximum(np.square(total).sum(axis=1), 1e-30)
    )
    assert end.lengths.tolist() == lengths
    np.testing.assert_allclose(end.padded(WIDTH), start.padded(WIDTH) + total * factors[:, None], atol=1e-4)


def test_like_changes_are_averaged_and_unrelated_ones_added():
    def delta(*rows):
        return Delta(np.arange(2, dtype=np.int32), np.full(2, 2, np.int32), np.array(rows, np.float32).ravel())

    deltas = [delta([1, 2], [1, 0]), delta([1, 2], [0, 3])]
    assert merged(deltas, rate_scale=1).values.tolist() == [1, 2, 1, 3]
    assert merged(deltas, rate_scale=2).values.tolist() == [1, 2, 0.5, 1.5]


def test_the_rate_scale_grows_with_the_replicas_but_never_to_an_unsafe_rate():
    assert [rate_scale_for(n_replicas, 0.025, Policy()) for n_replicas in (1, 4, 100)] == [1, 2, 4]
    assert [rate_scale_for(100, rate, Policy()) for rate in (0, 0.1, 0.5)] == [4, 2, 1]


def test_only_rows_that_changed_are_sent_each_in_one_share():
    before = as_store(random_rows(np.random.default_rng(0), [4] * 200))
    after = before.packed()
    for number in (1, 70, 130):
        after.row(number)[3] += 1
    assert [share.numbers.tolist() for share in deltas_between(before, after, 2)] == [[1, 130], [70]]


def test_the_kernels_refuse_stores_that_do_not_match():
    with pytest.raises(ValueError, match="numbers of rows"):
        kernels.add_rows(RaggedRows.zeros(2, 4), RaggedRows.zeros(3, 4), 1)
    locked = RaggedRows.zeros(2, 4)
    locked.values.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        kernels.add_rows(locked, locked, 1)
