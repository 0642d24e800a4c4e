import numpy as np
from corpora import LEE
from hypothesis import given
from hypothesis import strategies as st

from sdgensim import SDWord2Vec
from sdgensim._store.ragged import RaggedRows

ROW = st.lists(st.integers(1, 99), max_size=40)


@given(st.lists(st.tuples(st.sampled_from(["append", "assign", "room", "shorten"]), st.integers(0, 50), ROW)))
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
        elif operation == "room":
            store = store.with_room(number)
        else:
            store = RaggedRows.copy_of(store.select(limit=number))
            expected = [row[:number] for row in expected]
        assert [store.row(index).tolist() for index in range(len(store))] == expected
    assert store.flat().tolist() == [value for row in expected for value in row]
    np.testing.assert_allclose(store.norms(), [np.linalg.norm(row) for row in expected], rtol=1e-6)


def test_a_trained_model_holds_only_the_floats_that_its_lengths_promise():
    model = SDWord2Vec(LEE, sg=1, epochs=30)
    for rows in (model.wv.row_store.rows, model.weight_stores.contexts.rows):
        assert rows.values.shape == (rows.lengths.sum(),)
        assert len(set(rows.lengths)) > 1
