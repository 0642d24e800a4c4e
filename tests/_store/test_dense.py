"""Writes into `wv.vectors`, `syn1neg` and `syn1`, beside the same writes into gensim's matrix."""

import copy
import pickle
import threading

import faiss
import numpy as np
import pytest
from corpora import LEE, WORDSIM, Hooks, train_more

from sdgensim import SDKeyedVectors, SDWord2Vec
from sdgensim._store import dense
from sdgensim._store.dense import SEARCHES_BEFORE_PACKING, DenseRows, DenseView
from sdgensim._store.store import Store


def set_row(wv):
    wv.vectors[700] = np.linspace(1, 2, wv.vector_size)


def centre(wv):
    wv.vectors -= wv.vectors.mean(axis=0)


def normalise(wv):
    faiss.normalize_L2(wv.vectors)


def scale_a_slice(wv):
    np.multiply(part := wv.vectors[500:900, :20], 3, out=part)


WRITES = [set_row, centre, normalise, scale_a_slice]


def assert_same(ours, plain):
    key = plain.index_to_key[700]
    assert np.array_equal(ours[plain.index_to_key], plain.vectors)
    plain.fill_norms(force=True)
    for query in [
        lambda wv: wv.most_similar(key, topn=None),
        lambda wv: wv.most_similar(key, topn=None, clip_start=5, clip_end=800),
        lambda wv: wv.most_similar_cosmul([key, "war"], topn=None),
        lambda wv: wv.distances(key, ["war", "police"]),
        lambda wv: wv.get_normed_vectors(),
    ]:
        np.testing.assert_allclose(query(ours), query(plain), atol=2e-5)
    assert ours.nearest([key], 3)[0][0].tolist() == [plain.get_index(k) for k, _ in plain.most_similar(key, topn=3)]


@pytest.mark.parametrize("write", WRITES)
def test_look_ups_searches_and_files_see_a_write(model, write, tmp_path):
    wv, plain = model.wv, model.wv.to_keyedvectors()
    wv.most_similar("war")  # which leaves norms behind
    write(wv)
    write(plain)
    model.save(tmp_path / "model")
    wv.save_safetensors(tmp_path / "v.safetensors")
    wv.save_word2vec_format(tmp_path / "v.bin", binary=True)
    for ours in [
        wv,
        copy.deepcopy(wv),
        SDWord2Vec.load(tmp_path / "model").wv,
        SDKeyedVectors.load(tmp_path / "v.safetensors"),
        SDKeyedVectors.load_word2vec_format(tmp_path / "v.bin", binary=True),
    ]:
        assert_same(ours, plain)
    assert np.array_equal(wv.to_sparse().toarray(), plain.vectors)
    assert np.array_equal(wv.embed(np.eye(len(wv))[700:702]), plain.vectors[700:702])


@pytest.mark.parametrize("write", WRITES)
def test_training_after_a_write_is_training_after_an_assignment(model, write):
    other, plain = copy.deepcopy(model), model.wv.to_keyedvectors()
    write(model.wv)
    write(plain)
    other.wv.vectors = plain.vectors
    assert np.array_equal(model.wv.lengths, other.wv.lengths)
    for each in (model, other):
        train_more(each)
    assert np.array_equal(model.wv.vectors, other.wv.vectors)


@pytest.mark.parametrize("name", ["syn1neg", "syn1"])
def test_output_vectors_take_writes_too(name):
    model = SDWord2Vec(LEE, hs=1, epochs=1)
    untouched, assigned = copy.deepcopy(model), copy.deepcopy(model)
    getattr(model, name)[::2] *= -1
    assert np.array_equal(getattr(copy.deepcopy(model), name)[0], -getattr(untouched, name)[0])
    setattr(assigned, name, getattr(model, name).copy())
    for each in (model, untouched, assigned):
        train_more(each)
    assert np.array_equal(model.wv.vectors, assigned.wv.vectors)
    assert not np.array_equal(model.wv["war"], untouched.wv["war"])


def test_looking_changes_nothing(model):
    other = copy.deepcopy(model)
    held = model.wv.vectors, model.syn1neg
    for each in (model, other):
        train_more(each)
    assert np.array_equal(model.wv.lengths, other.wv.lengths)
    assert np.array_equal(model.wv.vectors, other.wv.vectors)
    assert not np.array_equal(held[0][0, :8], model.wv.vectors[0, :8])


def test_a_matrix_that_is_kept_stays_the_truth_until_training_locks_it(model, tmp_path):
    wv, plain = model.wv, model.wv.to_keyedvectors()
    matrix = wv.vectors
    assert wv.vectors is matrix
    model.save(tmp_path / "model")
    model.expected_dims("war")
    for each in (wv, plain):
        for _ in range(2 * SEARCHES_BEFORE_PACKING):
            each.most_similar("war")
        each["war"] = plain["police"] * 2
    for each in (matrix, plain.vectors):
        each[700] += 1
    assert np.array_equal(matrix, plain.vectors)
    assert_same(wv, plain)
    wv.unit_normalize_all()
    np.testing.assert_allclose(np.linalg.norm(matrix, axis=1), 1, rtol=1e-5)
    train_more(model)
    with pytest.raises(ValueError, match="read-only"):
        matrix[0] = 1


def test_a_matrix_that_was_let_go_is_packed_again_but_not_while_a_row_of_it_is_kept(model):
    wv, lengths = model.wv, model.wv.lengths.copy()
    row = wv.vectors[-1]
    for _ in range(2 * SEARCHES_BEFORE_PACKING):
        wv.most_similar("war")
    row[:] = 0
    row[:3] = 1
    del row
    wv.most_similar("war")
    assert not isinstance(wv._store.view, DenseView)
    assert wv.lengths.tolist() == [*lengths[:-1], 3]


@pytest.mark.parametrize(
    "change",
    [lambda wv: wv.add_vectors(["new"], np.ones((1, wv.vector_size))), lambda wv: wv.sort_by_descending_frequency()],
)
def test_a_write_outlives_a_change_of_the_keys(model, change):
    model.wv.vectors[model.wv.get_index("war")] = 7
    change(model.wv)
    assert (model.wv["war"] == 7).all()


def test_seeded_rows_are_kept_whole_and_callbacks_may_write():
    def zero_the_first(model):
        model.wv.vectors[0] = 0

    model = SDWord2Vec(vector_size=80, initial_size=32)
    model.build_vocab(LEE)
    model.wv.vectors[-1] = 1
    train_more(model, epochs=2, callbacks=[Hooks(on_epoch_end=zero_the_first)])
    assert not model.wv[0].any()
    np.testing.assert_allclose(model.wv.vectors[-1], np.ones(80), atol=0.2)


def test_nan_is_named_and_can_be_mended(model, tmp_path):
    model.wv.vectors[5, 3] = np.nan
    for step in (
        lambda: train_more(model),
        lambda: model.save(tmp_path / "model"),
        lambda: model.wv.most_similar("war"),
    ):
        with pytest.raises(ValueError, match=r"NaN.*row 5"):
            step()
    model.wv.vectors = np.nan_to_num(model.wv.vectors)
    assert train_more(model)[0]


def test_codes_stay_codes_until_they_are_written(model):
    coded = model.wv.quantize(4)
    assert coded.vectors.any()
    assert set(copy.deepcopy(coded)._store.rows.bits) == {4}
    coded.vectors[0] = 0.123
    assert (copy.deepcopy(coded)[0] == np.float32(0.123)).all()


def test_norms_survive_a_look_at_the_matrix(model):
    model.wv.fill_norms()
    np.testing.assert_allclose(model.wv.vectors / model.wv.norms[:, None], model.wv.get_normed_vectors(), atol=1e-6)


@pytest.mark.threads
def test_no_write_is_lost_while_another_thread_searches(model):
    wv, done = model.wv, threading.Event()

    def search():
        while not done.is_set():
            wv.most_similar("war")

    (thread := threading.Thread(target=search)).start()
    try:
        for row in range(60):
            wv.vectors[row] = row
            done.wait(0.002)
    finally:
        done.set()
        thread.join()
    assert wv.vectors[:60, -1].tolist() == list(range(60))


def test_nothing_of_ours_asks_for_the_matrix(monkeypatch, tmp_path):
    monkeypatch.setattr(Store, "matrix", None)
    model = SDWord2Vec(LEE, hs=1, epochs=1)
    model.build_vocab(LEE, update=True)
    model.save(tmp_path / "model")
    wv = SDWord2Vec.load(tmp_path / "model").wv
    wv.compress(8).quantize().save_word2vec_format(tmp_path / "text")
    assert wv.doesnt_match(["war", "fire", "police"])
    assert wv.evaluate_word_pairs(WORDSIM)
    assert model.predict_output_word(["war"])
    assert model.recommend([["war"]])[0].size
    assert model.dim_modes("war")


@pytest.mark.parametrize(
    "part",
    [
        lambda model: model.wv.vectors[0],
        lambda model: model.wv.vectors[3:9, :5].T[1],
        lambda model: model.wv.vectors.reshape(-1),
        lambda model: next(iter(model.syn1neg)),
    ],
)
def test_a_write_into_any_part_of_a_matrix_from_before_training_raises(model, part):
    held, own = part(model), part(model).copy()
    train_more(model)
    with pytest.raises(ValueError, match="read-only"):
        held[:] = 0
    own[:] = 0


def test_a_lost_write_that_cannot_be_refused_is_warned_of(model):
    plain = np.asarray(model.wv.vectors)[0]
    train_more(model)
    plain[:] = 0
    with pytest.warns(UserWarning, match="had no effect"):
        del plain


def test_what_is_made_from_the_matrix_is_plain(model):
    matrix = model.wv.vectors
    made = [matrix + 1, matrix.mean(axis=0), matrix @ matrix[0], pickle.loads(pickle.dumps(matrix[:2]))]
    assert {type(each) for each in made} == {np.ndarray}
    assert type(matrix.sum()) is np.float32
    assert repr(matrix).startswith("array(")


def test_a_look_up_in_a_held_matrix_reads_one_row(model, monkeypatch):
    wv, sizes, compared = model.wv, [], DenseRows.compared
    expected, matrix = wv.get_vector("war", padded=False), wv.vectors
    monkeypatch.setattr(DenseRows, "compared", lambda rows: sizes.append(len(rows)) or compared(rows))
    assert np.array_equal(wv.get_vector("war", padded=False), expected)
    assert wv.most_similar("war")
    assert set(sizes) == {1}
    assert matrix is wv.vectors


@pytest.mark.threads
def test_threads_share_the_search_of_a_large_matrix(model, monkeypatch):
    expected, matrix = model.wv.most_similar("war", topn=None), model.wv.vectors
    monkeypatch.setattr(dense, "FLOATS_PER_THREAD", matrix.size // 3)
    monkeypatch.setattr(dense, "n_processors", lambda: 3)
    np.testing.assert_allclose(model.wv.most_similar("war", topn=None), expected, atol=1e-6)
