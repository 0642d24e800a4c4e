"""Many threads, which pause for the model to grow. `make asan` runs this under AddressSanitizer."""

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

pytestmark = pytest.mark.threads


@pytest.mark.parametrize(
    "settings", [{"sg": 1}, {"sg": 0}, {"sg": 0, "hs": 1}, {"sg": 1, "dim_step": 3, "l2_penalty": 0.01}]
)
def test_many_threads_train_a_model_that_grows(variant, settings):
    model = SDWord2Vec(LEE, vector_size=203, workers=16, batch_words=200, min_gain=0, epochs=2, **settings)
    assert model.wv.lengths.max() == 203
    assert np.isfinite(model.wv.vectors).all()


@pytest.mark.parametrize("settings", [{"sg": 1}, {"sg": 0}, {"sg": 1, "hs": 1}])
def test_many_threads_train_ngrams_that_grow(variant, settings):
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
        with model.wv._store.lock:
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
