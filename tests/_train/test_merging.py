from unittest.mock import patch

import numpy as np
import pytest
from corpora import LEE
from hypothesis import given
from hypothesis import strategies as st
from rigs import as_store, plan_for, plan_of, random_rows

from sdgensim import SDWord2Vec
from sdgensim._base.settings import Objective
from sdgensim._kernels import deltas as kernels
from sdgensim._store.ragged import RaggedRows
from sdgensim._train import merging
from sdgensim._train.merging import Delta, deltas_between, merged, rate_scale_for, with_deltas
from sdgensim._train.policy import Policy
from sdgensim._train.weights import ROLES

WIDTH = 24
LENGTHS = st.lists(st.integers(0, WIDTH // 2), min_size=1, max_size=12)


def initializer(role, seed=7):
    return plan_for(Objective(1.1, 0, 16, 0), 1, seed=seed).initializer(role)


def initial_values(n_rows, role, seed=7, width=WIDTH):
    rows = RaggedRows.zeros(n_rows, width)
    kernels.add_initial_values(
        rows, np.arange(n_rows, dtype=np.int32), np.zeros(n_rows, np.int32), *initializer(role, seed), 1
    )
    return rows.padded(width)


def trained_copy(random, start, role):
    """Some rows are left alone, and some grow as the kernels grow them. With the padded matrix of what was added."""
    touched = random.random(len(start)) < 0.7
    lengths = start.lengths + touched * random.integers(0, WIDTH // 2, len(start))
    stored, earlier = (np.arange(WIDTH) < each[:, None] for each in (lengths, start.lengths))
    added = (random.normal(size=stored.shape) + random.choice([0, 3])) * stored * touched[:, None]
    matrix = np.where(earlier, start.padded(WIDTH), initial_values(len(start), role)) + added
    return RaggedRows.from_matrix(matrix.astype(np.float32), lengths), added


@given(
    LENGTHS, st.integers(1, 4), st.integers(1, 3), st.sampled_from(ROLES), st.sampled_from([1, 1.5]), st.integers(0, 99)
)
def test_a_round_agrees_with_the_rule_in_numpy(lengths, n_replicas, n_shards, role, rate_scale, seed):
    random = np.random.default_rng(seed)
    start = as_store(random_rows(random, lengths))
    replicas, added = zip(*(trained_copy(random, start, role) for _ in range(n_replicas)), strict=True)
    with patch.object(merging, "ROWS_PER_RUN", 2):
        shards = zip(
            *(deltas_between(start, replica, initializer(role), n_shards) for replica in replicas), strict=True
        )
    end = with_deltas(start, [merged(share, rate_scale) for share in shards], initializer(role))

    total = np.sum(added, axis=0)
    factors = np.minimum(
        1 / rate_scale, np.square(added).sum(axis=(0, 2)) / np.maximum(np.square(total).sum(axis=1), 1e-30)
    )
    longest = np.max([replica.lengths for replica in replicas], axis=0)
    base = np.where(np.arange(WIDTH) < start.lengths[:, None], start.padded(WIDTH), initial_values(len(start), role))
    assert end.lengths.tolist() == longest.tolist()
    expected = (base + total * factors[:, None]) * (np.arange(WIDTH) < longest[:, None])
    np.testing.assert_allclose(end.padded(WIDTH), expected, atol=1e-4)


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
    assert [share.numbers.tolist() for share in deltas_between(before, after, initializer("inputs"), 2)] == [
        [1, 130],
        [70],
    ]


def test_new_entries_are_uniform_and_unrelated_between_rows_roles_and_seeds():
    contexts = initial_values(500, "contexts")
    assert contexts.std() == pytest.approx(0.25 / 3**0.5, rel=0.03)
    assert np.abs(initial_values(500, "inputs")).max() == pytest.approx(0.005, rel=0.01)
    for other in [
        initial_values(500, "nodes"),
        initial_values(500, "contexts", seed=8),
        np.roll(contexts, 1, axis=0),
        np.roll(contexts, 1, axis=1),
    ]:
        assert abs(np.corrcoef(contexts.ravel(), other.ravel())[0, 1]) < 0.04


@pytest.mark.parametrize("dim_step", [16, 4], ids=["tiles", "general"])
def test_training_grows_rows_from_those_entries(dim_step):
    model = SDWord2Vec(LEE, alpha=1e-9, min_alpha=0, min_gain=0, vector_size=48, dim_step=dim_step, epochs=1, sg=1)
    seed = plan_of(model).settings.seed
    for role, store in model.weight_stores.by_role.items():
        grown = np.flatnonzero(store.rows.lengths == 48)
        assert len(grown) > 10
        expected = initial_values(len(store), role, seed, 48)[grown, 32:]
        np.testing.assert_allclose(store.rows.padded(48)[grown, 32:], expected, atol=1e-5)


def test_the_kernels_refuse_stores_that_do_not_match():
    with pytest.raises(ValueError, match="numbers of rows"):
        kernels.add_rows(RaggedRows.zeros(2, 4), RaggedRows.zeros(3, 4), 1)
    locked = RaggedRows.zeros(2, 4)
    locked.values.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        kernels.add_rows(locked, locked, 1)
