"""Nothing that the user has assigned, stored or locked is rotated or trimmed."""

import pickle
from itertools import chain

import numpy as np
import pytest
from corpora import LEE, Hooks, train_more
from rigs import plan_of

from sdgensim import SDFastText, SDKeyedVectors, SDWord2Vec

NEW = LEE[:40]


@pytest.mark.parametrize("way", ["build_vocab", "update", "saved between", "no contexts"])
def test_words_that_the_new_text_lacks_keep_their_vectors(model, way, tmp_path):
    absent = sorted(model.wv.key_to_index.keys() - set(chain(*NEW)))
    before = model.wv[absent]
    model.wv.save(tmp_path / "old.kv")
    if way == "no contexts":
        del model.syn1neg
    else:
        (model := SDWord2Vec()).wv = SDKeyedVectors.load(tmp_path / "old.kv")
    if way == "saved between":
        model = pickle.loads(pickle.dumps(model))
    if way == "update":
        model.update(NEW)
    else:
        model.build_vocab(NEW, update=True)
        train_more(model, NEW, epochs=5)
    assert np.array_equal(model.wv[absent][:, : before.shape[1]], before)
    assert model.wv.dims_in_order


@pytest.mark.parametrize("epoch", [1, 5, 9])
@pytest.mark.parametrize("action", ["lock", "store", "assign"])
def test_nor_is_what_a_callback_does_undone(epoch, action):
    kept = []

    def act(model):
        if action == "assign" and len(model.history) == epoch:
            model.wv = pickle.loads(pickle.dumps(model.wv))
        if action == "store" and len(model.history) == epoch:
            model.wv["zebra"] = np.linspace(1, 0.01, model.vector_size) ** 9
        if len(model.history) == epoch:
            kept.append(model.wv["zebra"])
            model.wv.vectors_lockf = np.ones(len(model.wv), np.float32)
            model.wv.vectors_lockf[model.wv.get_index("zebra")] = action != "lock"

    model = SDWord2Vec(sg=1, min_gain=0.5)
    model.build_vocab([*LEE, ["zebra"] * 50])  # which training never meets
    train_more(model, epochs=9, callbacks=[Hooks(on_epoch_end=act)])
    assert np.array_equal(model.wv["zebra"][: len(kept[0])], kept[0])


def test_a_vector_that_is_locked_late_keeps_its_length():
    def lock(model):
        if len(model.history) == 9:
            model.wv.vectors_lockf = (np.arange(len(model.wv)) % 2).astype(np.float32)
            whole.append(model.wv.lengths.copy())

    whole = []
    wv = SDWord2Vec(LEE, sg=1, epochs=10, initial_size=8, dim_step=8, callbacks=[Hooks(on_epoch_end=lock)]).wv
    assert np.array_equal(wv.lengths[::2], whole[0][::2])
    assert wv.lengths[1::2].mean() < whole[0][1::2].mean()


def test_nor_is_a_vector_that_is_stored_in_the_middle_of_an_epoch_rotated():
    class Corpus:
        def __iter__(self):
            model.wv["zebra"] = stored
            yield from LEE

    (model := SDWord2Vec(vector_size=8)).build_vocab([*LEE, ["zebra"] * 5])
    stored = np.arange(1, 9, dtype=np.float32)
    model.train(Corpus(), total_examples=len(LEE), epochs=1)
    assert np.array_equal(model.wv["zebra"], stored)


def test_nor_are_stored_ngrams():
    (model := SDFastText(vector_size=8)).build_vocab([*LEE[:50], ["qxqxq"] * 5])
    model.wv.ngrams["xqx"] = stored = np.arange(1, 9, dtype=np.float32)
    train_more(model, LEE[:50], epochs=5)
    assert np.array_equal(model.wv.ngrams["xqx"], stored)


def test_a_stored_vector_of_a_rare_word_learns_no_faster_than_in_gensim():
    (model := SDWord2Vec(vector_size=8)).build_vocab(LEE[:50])
    model.wv[model.wv.index_to_key[-1]] = np.ones(8, np.float32)
    assert plan_of(model).rates[-1] == 1 < plan_of(model).rates[-2]
