from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
from corpora import LEE
from hypothesis import given
from hypothesis import strategies as st

from sdgensim import SDWord2Vec
from sdgensim._store.ragged import RaggedRows
from sdgensim._store.store import Store

ROW = st.lists(st.integers(1, 99), max_size=40)


@given(st.lists(st.tuples(st.sampled_from(["append", "assign", "lengthen", "shorten"]), st.integers(0, 50), ROW)))
def test_the_store_behaves_as_a_list_of_lists(operations):
    store, expected = RaggedRows.zeros(1, 2), [[0, 0]]
    for operation, number, row in operations:
        new = RaggedRows.from_flat(np.array(row, np.float32), [len(row)])
        if operation == "append":
            store = store.appended(new)
            expected.append(row)
        elif operation == "assign":
            store = store.assigned(np.array([number % len(expected)]), new)
            expected[number % len(expected)] = row
        elif operation == "lengthen":
            (holder := Store(store, 99)).repack(lengths := np.maximum(store.lengths, number))
            store = holder.trainable().lengthened(lengths, np.zeros(len(store)), seed=0)
            expected = [row + [0] * (number - len(row)) for row in expected]
        else:
            store = RaggedRows.copy_of(store.select(limit=number))
            expected = [row[:number] for row in expected]
        assert [store.row(index).tolist() for index in range(len(store))] == expected
    assert store.flat().tolist() == [value for row in expected for value in row]
    np.testing.assert_allclose(store.norms(), [np.linalg.norm(row) for row in expected], rtol=1e-6)


@pytest.mark.parametrize("is_held", [False, True])
def test_a_repack_keeps_the_rows_for_whoever_holds_the_old_array_or_asks_meanwhile(is_held):
    store, expected = Store(RaggedRows.zeros(40_000, 64), 64), np.arange(40_000 * 64, dtype=np.float32)
    store.rows.values[:] = expected
    held, asked = store.rows.row(0) if is_held else expected[:64], []

    def ask_and_negate(rows):
        asked.append(pool.submit(lambda: store.rows.flat()))
        wait(asked, timeout=0.05)
        rows.values *= -1

    with ThreadPoolExecutor(1) as pool:
        store.repack(np.full(40_000, 80), ask_and_negate)
    assert np.array_equal(asked[0].result(), -expected)
    assert np.array_equal(held, expected[:64])


def test_a_trained_model_holds_only_the_floats_that_its_lengths_promise():
    model = SDWord2Vec(LEE, sg=1, epochs=30)
    for rows in (model.wv._store.rows, model._weights.contexts.rows):
        assert rows.values.shape == (rows.lengths.sum(),)
    assert len(set(model.wv.lengths)) > 1
