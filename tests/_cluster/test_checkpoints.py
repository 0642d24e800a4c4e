import shutil

import fsspec
import numpy as np
import pytest
from clusters import N_TOKENS, times_read
from corpora import FIXTURES, Hooks, topical
from gensim.utils import save_as_line_sentence
from scipy.linalg import orthogonal_procrustes

from sdgensim import SDFastText, SDWord2Vec
from sdgensim._cluster import backend
from sdgensim._cluster.rounds import Replicas
from sdgensim.distributed import train


class Died(BaseException):
    pass


@pytest.fixture
def interrupted(client, corpus, tmp_path, monkeypatch):
    """Ends a run in place of a round, with every earlier one saved, and gives its checkpoint."""

    def run(model, n_rounds, files=corpus):
        left, train_round = iter(range(n_rounds)), Replicas.train

        def counted(*arguments):
            if next(left, None) is None:
                raise Died
            return train_round(*arguments)

        with monkeypatch.context() as patched:
            patched.setattr(backend, "SAVING_SHARE", np.inf)
            patched.setattr(Replicas, "train", counted)
            with pytest.raises(Died):
                train(model, files, client, checkpoint=tmp_path / "run")
        return tmp_path / "run"

    return run


@pytest.mark.parametrize(("kind", "n_rounds"), [(SDWord2Vec, 1), (SDWord2Vec, 3), (SDFastText, 4)])
def test_a_resumed_run_ends_as_an_unbroken_one(client, corpus, rounds, interrupted, kind, n_rounds):
    settings = {"epochs": 2, "sg": 1, "initial_size": 16, "compute_loss": True}
    model, unbroken = kind(**settings), kind(**settings)
    checkpoint = interrupted(kind(**settings), n_rounds)
    counts = train(model, corpus, client, checkpoint=checkpoint)
    assert times_read([span for spans in rounds for span in spans], corpus) == {2}
    assert counts == train(unbroken, corpus, client)
    # The rest of an epoch is dealt out anew, so the spans differ a little, and so may the axes of a later rotation.
    ours, theirs = (np.pad(each.wv.vectors, [(0, 0), (0, 256 - each.vector_size)]) for each in (model, unbroken))
    assert np.linalg.norm(ours @ orthogonal_procrustes(ours, theirs)[0] - theirs) < 0.1 * np.linalg.norm(theirs)
    assert model.history == [pytest.approx(epoch, rel=0.02) for epoch in unbroken.history]
    assert vars(model).keys() == vars(unbroken).keys()


@pytest.mark.parametrize("n_rounds", [None, 3, 7, 9])
def test_the_width_is_measured_as_on_one_machine_wherever_the_run_is_resumed(client, tmp_path, interrupted, n_rounds):
    save_as_line_sentence(topical(3, n_sentences=5000), text := tmp_path / "topics.txt")
    settings = {"epochs": 12, "sample": 0}
    checkpoint = n_rounds and interrupted(SDWord2Vec(**settings), n_rounds, text)
    assert train(model := SDWord2Vec(**settings), text, client, checkpoint=checkpoint) == (600_000, 600_000)
    assert (model.width_curve.peak, model.vector_size) == (SDWord2Vec(corpus_file=text).width_curve.peak, 16)


def test_a_run_that_chose_its_epochs_resumes(client, tmp_path, interrupted, monkeypatch):
    monkeypatch.setattr("sdgensim._base.epochs.MOST", 6)
    save_as_line_sentence(topical(3, n_sentences=5000), text := tmp_path / "topics.txt")
    checkpoint = interrupted(model := SDWord2Vec(), 2, text)
    assert train(model, text, client, checkpoint=checkpoint)[1] == 6 * 50_000


def test_a_finished_run_is_not_trained_again_unless_its_model_is_given(client, corpus, tmp_path, rounds):
    first, again, checkpoint = SDWord2Vec(epochs=1), SDWord2Vec(epochs=1), tmp_path / "run"
    counts = train(first, corpus, client, checkpoint=checkpoint)
    rounds.clear()
    assert train(again, corpus, client, checkpoint=checkpoint) == counts
    assert not rounds
    assert np.array_equal(again.wv.vectors, first.wv.vectors)
    train(first, corpus, client, checkpoint=checkpoint)
    assert first.train_count == SDWord2Vec.load(checkpoint).train_count == 2


def test_the_interrupted_model_itself_resumes_and_an_unfinished_callback_runs_again(client, corpus, tmp_path):
    model, ended = SDWord2Vec(epochs=2), []

    def end_epoch(model):
        ended.append(len(model.history))
        if len(ended) == 1:
            raise Died

    options = {"checkpoint": tmp_path / "run", "callbacks": [Hooks(on_epoch_end=end_epoch)]}
    with pytest.raises(Died):
        train(model, corpus, client, **options)
    assert train(model, corpus, client, **options)[1] == 2 * N_TOKENS
    assert ended == [1, 1, 2]


def test_another_runs_checkpoint_or_any_other_file_is_refused_and_kept(client, corpus, tmp_path, interrupted):
    checkpoint = interrupted(SDWord2Vec(), 1)
    saved = checkpoint.read_bytes()
    shutil.copy(corpus, other := tmp_path / "other.txt")
    for model, files, cause in [
        (SDWord2Vec(window=2), corpus, "window"),
        (SDWord2Vec(min_gain=0.07), corpus, "min_gain"),
        (SDWord2Vec(), other, "files"),
        (SDFastText(initial_size=32), corpus, "class"),
        (SDWord2Vec([["word"] * 9]), corpus, "vocabulary"),
    ]:
        with pytest.raises(ValueError, match=f"differs in its .*{cause}"):
            train(model, files, client, checkpoint=checkpoint)
    SDWord2Vec().save(tmp_path / "model")
    for path, message in [(tmp_path / "model", "no checkpoint"), (other, "not written by save")]:
        with pytest.raises(ValueError, match=message):
            train(SDWord2Vec(), corpus, client, checkpoint=path)
    assert (checkpoint.read_bytes(), other.read_bytes()) == (saved, corpus.read_bytes())


@pytest.mark.parametrize(("version", "min_gain"), [(1, 0.07), (2, 0.06), (3, 0.06)])
def test_every_version_of_checkpoint_resumes(client, tmp_path, rounds, version, min_gain):
    fsspec.filesystem("memory").pipe("/fixture.txt", b"one two three four five six seven eight\n" * 20_000)
    shutil.copy(FIXTURES / f"checkpoint-{version}.model", tmp_path / "run")
    model = SDWord2Vec(epochs=2)
    assert train(model, "memory:///fixture.txt", client, checkpoint=tmp_path / "run")[1] == 320_000
    assert 0 < sum(span.n_tokens for spans in rounds for span in spans) < 160_000
    assert (len(model.history), len(model.wv), model.min_gain) == (2, 8, min_gain)
    assert b"fixture.txt" not in (tmp_path / "run").read_bytes()
    assert train(SDWord2Vec(epochs=2), "memory:///fixture.txt", client, checkpoint=tmp_path / "run")[1] == 320_000


def test_text_that_changed_but_kept_its_size_is_refused(client, corpus, tmp_path, interrupted):
    shutil.copy(corpus, text := tmp_path / "text.txt")
    checkpoints = [interrupted(SDWord2Vec(epochs=1), 1, text), tmp_path / "finished"]
    train(SDWord2Vec(epochs=1), text, client, checkpoint=checkpoints[1])
    text.write_bytes(corpus.read_bytes().replace(b"w11 ", b"w12 ", 1))
    for checkpoint in checkpoints:
        with pytest.raises(ValueError, match=r"differs in its text of .*text\.txt"):
            train(SDWord2Vec(epochs=1), text, client, checkpoint=checkpoint)


def test_a_model_that_starts_from_something_else_is_refused(client, corpus, interrupted):
    def prepared(vector=1.0, lock=1.0, count=7):
        model = SDWord2Vec(epochs=1, vector_size=32)
        model.build_vocab_from_freq({f"w{number}": count for number in range(512)})
        model.wv["w1"], model.wv.vectors_lockf = np.full(32, vector), np.array([lock])
        return model

    checkpoint = interrupted(prepared(), 1)
    for model, cause in [(prepared(vector=2), "vectors"), (prepared(lock=0), "locks"), (prepared(count=8), "vocab")]:
        with pytest.raises(ValueError, match=f"differs in its {cause}"):
            train(model, corpus, client, checkpoint=checkpoint)
    assert train(prepared(), corpus, client, checkpoint=checkpoint)[1] == N_TOKENS


def test_a_checkpoint_in_the_corpus_folder_resumes_into_the_vectors_that_the_user_holds(
    client, corpus, tmp_path, interrupted
):
    shutil.copy(corpus, tmp_path / "text.txt")
    checkpoint = interrupted(SDWord2Vec(epochs=1), 1, tmp_path)
    wv = (model := SDWord2Vec(epochs=1)).wv
    assert train(model, tmp_path, client, checkpoint=checkpoint)[1] == N_TOKENS
    assert wv is model.wv
    assert np.array_equal(wv.vectors, SDWord2Vec.load(checkpoint).wv.vectors)
