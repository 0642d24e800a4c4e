"""Errors, interruptions and bad settings: never a hang, a crash or a NaN."""

import _thread
import itertools
import pickle
import signal
import threading

import numpy as np
import pytest
from corpora import LEE, train_more
from gensim.models.callbacks import CallbackAny2Vec

from sdgensim import SDWord2Vec
from sdgensim._train import span


def assert_stopped_and_usable(model):
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("sdgensim")]
    assert np.isfinite(model.wv.vectors).all()
    assert model.wv.most_similar([model.wv["war"]])[0] == ("war", pytest.approx(1, abs=1e-5))
    assert np.array_equal(pickle.loads(pickle.dumps(model)).wv.vectors, model.wv.vectors)
    assert train_more(model)[0] > 0


@pytest.mark.threads
def test_an_error_in_the_corpus_reaches_the_caller(model):
    def failing():
        yield from LEE
        raise OSError("the disk went away")

    model.workers = 4
    model.wv.fill_norms()
    with pytest.raises(OSError, match="the disk went away"):
        model.train(failing(), total_examples=600, epochs=1)
    assert_stopped_and_usable(model)


@pytest.mark.threads
def test_an_error_in_a_worker_ends_an_endless_corpus(model, monkeypatch):
    calls, train_job = itertools.count(), span._train_job
    model.workers = 4
    with monkeypatch.context() as patch:
        patch.setattr(span, "_train_job", lambda *job: 1 / 0 if next(calls) == 5 else train_job(*job))
        with pytest.raises(ZeroDivisionError):
            model.train(itertools.cycle(LEE), total_examples=10**9, epochs=1)
    assert_stopped_and_usable(model)


@pytest.mark.threads
def test_ctrl_c_stops_workers_in_the_middle_of_a_job(model, request):
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))

    def interrupted():
        yield [word for sentence in LEE * 20 for word in sentence]
        _thread.interrupt_main()
        yield from itertools.cycle(LEE)

    # One job of this kind would take days.
    model.batch_words, model.window, model.negative = 10**6, 10_000, 500
    with pytest.raises(KeyboardInterrupt):
        model.train(interrupted(), total_examples=10**9, epochs=1, start_alpha=1e-6, end_alpha=1e-6)
    model.batch_words, model.window, model.negative = 10_000, 5, 5
    assert_stopped_and_usable(model)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("window", 0), ("window", 2.5), ("workers", -1), ("workers", 0), ("negative", -1), ("epochs", 0)],
        *[("dim_penalty", 1), ("dim_penalty", float("nan")), ("l2_penalty", -1), ("min_gain", -1)],
        *[("alpha", float("nan")), ("alpha", 0), ("min_alpha", -1), ("sample", float("nan")), ("batch_words", 0)],
        *[("vector_size", 0), ("vector_size", 10**6), ("vector_size", "100"), ("ns_exponent", float("inf"))],
        *[("initial_size", 0), ("dim_step", 0), ("z_samples", -1), ("min_count", None)],
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=f"`{name}` must be"):
        SDWord2Vec(**{name: value})


@pytest.mark.parametrize(
    ("name", "value"), [("total_examples", 0), ("total_words", -5), ("epochs", 0), ("end_alpha", float("nan"))]
)
def test_a_bad_training_argument_changes_nothing(model, name, value):
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=name):
        train_more(model, **{"start_alpha": 0.5, name: value})
    assert pickle.dumps(model) == before


def test_a_setting_changed_after_construction_is_checked_too(model):
    model.window = 0
    with pytest.raises(ValueError, match="window"):
        train_more(model)


@pytest.mark.parametrize("settings", [{"sg": 1}, {"sg": 0}, {"hs": 1, "negative": 0}])
@pytest.mark.parametrize("alpha", [5, 1000])
def test_divergence_is_an_error_and_leaves_no_nan(settings, alpha):
    model = SDWord2Vec(alpha=alpha, **settings)
    model.build_vocab(LEE)
    with pytest.raises(FloatingPointError, match="Lower the learning rate"):
        train_more(model, epochs=5)
    assert np.isfinite(model.wv.vectors).all()


def test_training_after_add_vectors_is_refused_until_the_vocabulary_is_updated(model):
    model.wv["novel"] = np.ones(model.vector_size)
    with pytest.raises(RuntimeError, match="update=True"):
        train_more(model)
    model.build_vocab(LEE, update=True)
    train_more(model, [["novel", "war", "israeli"]] * 50)
    assert not np.array_equal(model.wv["novel"], np.ones(model.vector_size))


def test_a_second_vocabulary_starts_afresh():
    model, fresh = SDWord2Vec(LEE[:20], hs=1), SDWord2Vec(hs=1)
    for each in (model, fresh):
        each.build_vocab(LEE)
    assert np.array_equal(model.wv.vectors, fresh.wv.vectors)
    assert train_more(model)[0] > 0


def test_tampered_indices_and_locks_never_reach_a_kernel(model):
    model.wv.vectors_lockf = np.ones(7)
    with pytest.raises(ValueError, match="vectors_lockf"):
        train_more(model)
    model.wv.vectors_lockf = np.ones(1)
    model.wv.key_to_index["war"] = 10**6
    with pytest.raises(ValueError, match="key_to_index"):
        train_more(model)


def test_train_cannot_be_entered_twice(model):
    class Nested(CallbackAny2Vec):
        def on_epoch_end(self, model):
            train_more(model)

    with pytest.raises(RuntimeError, match="already training"):
        train_more(model, callbacks=[Nested()])


def test_a_vocabulary_of_one_word_trains():
    model = SDWord2Vec([["echo"] * 9], hs=1, sample=0)
    assert np.isfinite(model.wv["echo"]).all()
