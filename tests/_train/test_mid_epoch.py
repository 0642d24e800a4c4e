"""Using and saving a model while its threads train."""

import io
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from corpora import LEE, train_more

from sdgensim import SDWord2Vec

pytestmark = pytest.mark.threads


@pytest.fixture
def growing():
    """A model whose rows grow, and outgrow their array, all through its first epochs."""
    model = SDWord2Vec(sg=1, min_gain=0, dim_penalty=1.01, batch_words=300, workers=3)
    model.build_vocab(LEE)
    return model


def train_with(model, action, every=20):
    """One epoch, with `action` called between sentences."""

    def sentences():
        for number, sentence in enumerate(LEE):
            yield sentence
            if number % every == every - 1:
                action()

    model.train(sentences(), total_examples=len(LEE), epochs=1)


def ask(model):
    wv = model.wv
    assert wv["the"].any()
    assert wv[["the", "war", "of"]].ndim == 2
    assert all(abs(cosine) < 1.001 for _, cosine in wv.most_similar("the") + wv.most_similar("of", dims=30))
    assert abs(wv.similarity("the", "war")) < 1.001
    assert abs(wv.n_similarity(["the"], ["of", "war"])) < 1.001
    assert (abs(1 - wv.distances("the")) < 1.001).all()  # not 0 for itself: it may have moved since it was read
    assert wv.doesnt_match(["the", "of", "war"])
    assert wv.most_similar_cosmul("the")
    assert len(wv.compress(16)) == len(wv.vectors) == wv.to_sparse().shape[0] == len(model.syn1neg)
    assert model.predict_output_word(["the"])


def snapshot(model):
    model.save(file := io.BytesIO())
    loaded = SDWord2Vec.load(io.BytesIO(file.getvalue()))
    assert np.isfinite(loaded.wv.vectors).all()
    assert loaded.syn1neg.shape == loaded.wv.vectors.shape
    return loaded


def test_look_ups_follow_the_growing_rows(growing):
    widths = []

    def look():
        ask(growing)
        widths.append(growing.vector_size)
        assert growing.wv["the"].shape == (growing.vector_size,)

    train_with(growing, look)
    assert widths[-1] > widths[0] >= growing.initial_size


@pytest.mark.parametrize("use", [ask, snapshot])
def test_another_thread_may_ask_and_save(growing, use):
    done = threading.Event()

    def keep_using():
        use(growing)
        while not done.is_set():
            use(growing)

    with ThreadPoolExecutor(1) as pool:
        user = pool.submit(keep_using)
        try:
            train_more(growing, epochs=3)
        finally:
            done.set()
        user.result()


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot catch SIGTERM")
def test_a_handler_of_sigterm_saves_a_checkpoint_that_trains_on(growing, tmp_path):
    def save_and_exit(*_):
        growing.save(tmp_path / "checkpoint", sep_limit=0)
        raise SystemExit

    earlier = signal.signal(signal.SIGTERM, save_and_exit)
    try:
        with pytest.raises(SystemExit):
            train_with(growing, lambda: signal.raise_signal(signal.SIGTERM), every=200)
    finally:
        signal.signal(signal.SIGTERM, earlier)
    loaded = SDWord2Vec.load(tmp_path / "checkpoint")
    assert loaded.wv.lengths.max() > loaded.initial_size
    assert train_more(loaded)[0] > 0


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.wv.sort_by_descending_frequency(),
        lambda model: model.wv.add_vector("novel", [1, 2]),
        lambda model: model.wv.unit_normalize_all(),
        lambda model: model.build_vocab([["novel"]] * 9, update=True),
    ],
)
def test_what_would_move_rows_under_the_threads_is_refused(growing, change):
    keys = list(growing.wv.index_to_key)
    with pytest.raises(RuntimeError, match="middle of an epoch"):
        train_with(growing, lambda: change(growing))
    assert growing.wv.index_to_key == keys
    assert train_more(growing)[0] > 0
