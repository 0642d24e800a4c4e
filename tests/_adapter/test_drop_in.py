"""What programs written for gensim do, and the files that it left them."""

import copy
import pickle
import sys
from types import ModuleType
from unittest.mock import patch

import joblib
import numpy as np
import pytest
from corpora import LEE, train_more
from gensim.models import FastText, KeyedVectors, Word2Vec
from gensim.test.utils import datapath
from scipy.linalg import orthogonal_procrustes

from sdgensim import SDKeyedVectors, SDWord2Vec


@pytest.fixture(scope="module")
def theirs():
    model = Word2Vec(LEE, vector_size=48, sg=1, hs=1, window=3, epochs=10, workers=1)
    model.note = model.wv.note = "mine"
    return model


@pytest.mark.parametrize("mmap", [None, "r"])
def test_gensims_model_loads_as_ours_and_trains_on(theirs, tmp_path, mmap):
    theirs.save(str(tmp_path / "model"), sep_limit=0)
    model = SDWord2Vec.load(tmp_path / "model", mmap=mmap)
    assert (type(model), type(model.wv)) == (SDWord2Vec, SDKeyedVectors)
    assert (model.vector_size, model.window, model.sg, model.note, model.wv.note) == (48, 3, 1, "mine", "mine")
    for ours in (model, pickle.loads(pickle.dumps(model))):
        for name in ("syn1neg", "syn1", "cum_table"):
            np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-7)
        assert np.array_equal(ours.wv.vectors, theirs.wv.vectors)
    more = [["newword", "war", "police"]] * 20
    model.build_vocab(more, update=True)
    train_more(model, LEE + more, start_alpha=0.005)
    assert model.wv["newword"].shape == (48,)
    moved = KeyedVectors.cosine_similarities(theirs.wv["israeli"], model.wv[["israeli"]])[0]
    assert 0.9 < moved < 0.99999
    assert np.array_equal(Word2Vec.load(str(tmp_path / "model")).wv.vectors, theirs.wv.vectors)


@pytest.mark.parametrize("mmap", [None, "r"])
def test_gensims_vectors_load_as_ours_or_as_a_subclass(theirs, tmp_path, mmap):
    class Mine(SDKeyedVectors):
        pass

    theirs.wv.save(str(tmp_path / "vectors"), sep_limit=0)
    wv = SDKeyedVectors.load(tmp_path / "vectors", mmap=mmap)
    assert type(wv) is SDKeyedVectors
    assert wv._store.rows.values.flags.writeable == (mmap is None)
    assert wv.get_vecattr("war", "count") == theirs.wv.get_vecattr("war", "count")
    assert dict(wv.most_similar("war")) == pytest.approx(dict(theirs.wv.most_similar("war")), abs=1e-5)
    assert wv.compress(16).lengths.mean() <= 16
    assert type(Mine.load(tmp_path / "vectors")) is Mine


def test_a_file_of_gensim_3_trains_on():
    model = SDWord2Vec.load(datapath("word2vec_3.3"))
    assert type(model) is SDWord2Vec
    assert train_more(model, [model.wv.index_to_key] * 500)[0]


def test_a_model_that_does_more_than_ours_is_left_as_it_is(tmp_path):
    FastText(LEE[:20], vector_size=4, bucket=50, epochs=1).save(str(tmp_path / "model"))
    assert SDWord2Vec.load(tmp_path / "model").wv["unseenword"].any()


def test_models_of_different_widths_align_at_one_width(model):
    other = SDWord2Vec(LEE, sg=1, epochs=30, seed=2, vector_size=100).wv
    first, second = (wv.to_keyedvectors(width=200) for wv in (model.wv, other))
    assert first.vectors.shape == second.vectors.shape == (len(other), 200)
    assert np.array_equal(model.wv.to_keyedvectors(width=8).vectors, first.vectors[:, :8])
    rotation, _ = orthogonal_procrustes(first.vectors[::2], second.vectors[::2])
    held_out = first.index_to_key[1:200:2]
    found = [second.most_similar([first[key] @ rotation], topn=1)[0][0] == key for key in held_out]
    assert np.mean(found) > 0.8
    with pytest.raises(ValueError, match="width"):
        other.to_keyedvectors(width=0)


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("import gensim\nfit = lambda walks: gensim.models.Word2Vec(walks, vector_size=64)", "gensim.models.Word2Vec"),
        ("from gensim.models import Word2Vec\nfit = lambda walks: Word2Vec(walks, vector_size=64)", "library.Word2Vec"),
    ],
)
def test_a_library_builds_our_model_when_the_name_that_it_uses_is_patched(monkeypatch, code, name):
    monkeypatch.setitem(sys.modules, "library", library := ModuleType("library"))
    exec(code, vars(library))
    with patch(name, SDWord2Vec):
        model = copy.deepcopy(library.fit(LEE))
    assert (type(model), model.vector_size) == (SDWord2Vec, 64)


@pytest.mark.parametrize("kind", [float, np.float32, np.float64, np.int16, np.int64, np.uint32])
def test_counts_of_any_kind_of_number_give_the_same_model(kind):
    models = []
    for each in (int, kind):
        models.append(model := SDWord2Vec())
        model.build_vocab_from_freq({"the": each(30_000), "of": each(20_000), "to": each(900), "in": 40})
        model.build_vocab_from_freq({"the": each(30_000), "a": each(50)}, update=True)
        train_more(model, total_words=model.corpus_total_words)
    assert models[1].wv.expandos["count"].tolist() == [60_000, 20_000, 900, 40, 50]
    assert np.array_equal(models[0].wv.vectors, models[1].wv.vectors)


def test_fractions_keep_their_proportions_and_nonsense_is_refused():
    model = SDWord2Vec(min_count=0, ns_exponent=1)
    model.build_vocab_from_freq({"a": 1.25, "b": 0.5, "c": 0.25})
    np.testing.assert_allclose(model.cum_table / 2**31, [0.625, 0.875, 1])
    with pytest.raises(ValueError, match="count of 'b'"):
        model.build_vocab_from_freq({"a": 3, "b": float("nan")})


def test_zero_means_not_given(model):
    assert model.wv.most_similar_cosmul("war", restrict_vocab=0) == model.wv.most_similar_cosmul("war")
    other = copy.deepcopy(model)
    train_more(model, total_words=0)
    train_more(other)
    assert np.array_equal(model.wv.vectors, other.wv.vectors)
    assert train_more(model, total_examples=0, total_words=model.corpus_total_words)[0]
    with pytest.raises(ValueError, match="size of the corpus"):
        train_more(model, total_examples=0, total_words=0)


def through_joblib(model, folder):
    joblib.dump(model, folder / "model")
    return joblib.load(folder / "model", mmap_mode="r")


def through_buffers(model, folder):
    buffers = []
    pickled = pickle.dumps(model, 5, buffer_callback=buffers.append)
    return pickle.loads(pickled, buffers=[bytes(buffer) for buffer in buffers])


def with_locked_arrays(model, folder):
    model = copy.deepcopy(model)
    model.wv.vectors = np.frombuffer(model.wv.vectors.tobytes(), np.float32).reshape(len(model.wv), -1)
    for array in (model.wv.vectors_lockf, model.cum_table, *model.wv.expandos.values()):
        array.setflags(write=False)
    return model


@pytest.mark.parametrize("source", [through_joblib, through_buffers, with_locked_arrays])
def test_read_only_arrays_train_on_a_copy(source, tmp_path):
    model = SDWord2Vec(LEE, hs=1, epochs=1)
    model.wv.vectors_lockf = np.ones(len(model.wv), np.float32)
    locked = source(model, tmp_path)
    for each in (model, locked):
        train_more(each)
        each.build_vocab(LEE, update=True)
        train_more(each)
    assert np.array_equal(model.wv.vectors, locked.wv.vectors)
