"""Rows that grow while other threads train them. `make asan` runs this under AddressSanitizer."""

import copy
import multiprocessing
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from corpora import LEE, Hooks, topical, train_more

from sdgensim import SDFastText, SDWord2Vec
from sdgensim._store.ragged import RaggedRows
from sdgensim._train import span

pytestmark = pytest.mark.threads


@pytest.mark.parametrize(
    "settings", [{"sg": 1}, {"sg": 0}, {"sg": 0, "hs": 1}, {"sg": 1, "dim_step": 3, "l2_penalty": 0.01}]
)
def test_many_threads_grow_rows_at_once(variant, settings):
    model = SDWord2Vec(LEE, vector_size=203, workers=16, batch_words=200, min_gain=0, epochs=2, **settings)
    assert model.wv.lengths.max() == 203
    assert np.isfinite(model.wv.vectors).all()


@pytest.mark.parametrize("settings", [{"sg": 1}, {"sg": 0}, {"sg": 1, "hs": 1}])
def test_many_threads_grow_ngrams_at_once(variant, settings):
    wv = SDFastText(LEE[:100], vector_size=91, workers=16, batch_words=200, min_gain=0, epochs=2, **settings).wv
    assert wv.ngrams.lengths.max() == 91
    assert np.isfinite(wv.vectors).all()
    assert np.isfinite(wv.vectors_ngrams).all()


@pytest.mark.parametrize("sg", [0, 1])
def test_many_threads_learn_what_is_plain_to_see(sg):
    wv = SDWord2Vec(topical(8, n_words=128), sg=sg, sample=0, workers=8, batch_words=500).wv
    assert all(int(wv.most_similar(f"w{word}")[0][0][1:]) % 8 == word % 8 for word in range(128))


def test_of_two_threads_that_call_train_at_once_one_is_refused(model):
    barrier, refused = threading.Barrier(2), threading.Event()

    def train(_):
        barrier.wait()
        try:
            return train_more(model, LEE[:5], callbacks=[Hooks(on_epoch_end=lambda _: refused.wait(60))])
        except RuntimeError as error:
            refused.set()
            return error

    earlier = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        for _ in range(20):
            refused.clear()
            with ThreadPoolExecutor(2) as pool:
                assert {type(each) for each in pool.map(train, range(2))} == {tuple, RuntimeError}
    finally:
        sys.setswitchinterval(earlier)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_store_that_one_thread_holds_blocks_neither_a_forked_child_nor_another_model(model, trained_once):
    holding, done, other = threading.Event(), threading.Event(), copy.deepcopy(trained_once.wv)

    def hold():
        with model.wv.row_store._lock:
            holding.set()
            done.wait()

    def use(wv):
        wv.vectors[0] = 1
        wv["war"] = wv["police"]
        assert wv.most_similar("war")[0][0] == "police"

    with ThreadPoolExecutor(2) as pool:
        pool.submit(hold)
        holding.wait()
        try:
            pool.submit(use, other).result(60)
            (child := multiprocessing.get_context("fork").Process(target=use, args=[model.wv], daemon=True)).start()
            child.join(60)
        finally:
            done.set()
    assert child.exitcode == 0


def test_rows_that_grow_as_forecast_never_make_the_threads_pause(monkeypatch):
    copies, with_room = [], RaggedRows.with_room
    monkeypatch.setattr(span, "SPARE_FLOATS", 64)
    monkeypatch.setattr(RaggedRows, "with_room", lambda *arguments: copies.append(1) or with_room(*arguments))
    model = SDWord2Vec(LEE * 10, sg=1, epochs=1, initial_size=16, min_gain=0.001, workers=2)
    assert model.history[0]["mean_length"] > 24
    assert len(copies) == 2  # the inputs and the contexts, before the epoch
