import copy
import io
import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from corpora import FIXTURES, WORDSIM, train_more
from gensim.models import KeyedVectors, Word2Vec

from sdgensim import SDKeyedVectors, SDWord2Vec
from sdgensim._formats import records


def assert_same(loaded, model):
    assert type(loaded) is SDWord2Vec
    assert loaded.wv.index_to_key == model.wv.index_to_key
    assert np.array_equal(loaded.wv.lengths, model.wv.lengths)
    assert np.array_equal(loaded.wv.vectors, model.wv.vectors)
    assert np.array_equal(loaded.syn1neg, model.syn1neg)


def through_a_handle(model, _):
    model.save(handle := io.BytesIO())
    return SDWord2Vec.load(io.BytesIO(handle.getvalue()))


def through(name, load, **options):
    def round_trip(model, folder):
        model.save(folder / name, **options)
        return load(folder / name)

    return round_trip


@pytest.mark.parametrize(
    "round_trip",
    [
        through("model", SDWord2Vec.load),
        through("model.gz", SDWord2Vec.load, sep_limit=0),
        through("model", lambda path: Word2Vec.load(str(path)), sep_limit=0),
        through("model", lambda path: Word2Vec.load(str(path), mmap="r"), separately=["vectors", "syn1neg"]),
        through_a_handle,
        lambda model, _: pickle.loads(pickle.dumps(model)),
        lambda model, _: copy.deepcopy(model),
    ],
)
def test_a_round_trip_loses_nothing_and_trains_on_identically(model, tmp_path, round_trip):
    loaded = round_trip(model, tmp_path)
    assert_same(loaded, model)
    for each in (loaded, model):
        train_more(each)
    assert_same(loaded, model)


def test_files_are_ragged_and_hold_no_cache(model, tmp_path):
    model.wv.vector_size = 2000
    model.wv.most_similar(model.wv.vectors[0])
    model.wv.save(tmp_path / "vectors")
    assert (tmp_path / "vectors").stat().st_size < 4 * model.wv.lengths.sum() + 50 * len(model.wv)


def test_mmap_maps_the_store_and_writes_leave_the_file_alone(model, tmp_path):
    model.wv.save(tmp_path / "vectors", sep_limit=0)
    mapped = KeyedVectors.load(str(tmp_path / "vectors"), mmap="r")
    assert isinstance(mapped._store.rows.values.base, np.memmap)
    assert mapped.most_similar("war") == model.wv.most_similar("war")
    mapped.save(tmp_path / "vectors", sep_limit=0)  # over the very file that it is mapped from
    mapped["war"] = np.ones(mapped.vector_size)
    assert np.array_equal(SDKeyedVectors.load(tmp_path / "vectors")["war"], model.wv["war"])


@pytest.mark.parametrize("sep_limit", [0, 10**9])
def test_a_failed_save_leaves_the_earlier_one_whole(model, trained_once, tmp_path, sep_limit):
    model.save(tmp_path / "model", sep_limit=sep_limit)
    files = sorted(tmp_path.iterdir())
    train_more(model)
    model.wv.unpicklable = (word for word in "")
    with pytest.raises(TypeError):
        model.save(tmp_path / "model", sep_limit=sep_limit)
    assert sorted(tmp_path.iterdir()) == files
    assert_same(SDWord2Vec.load(tmp_path / "model"), trained_once)


def test_a_new_save_removes_only_its_own_earlier_side_files(model, tmp_path):
    model.wv.save(tmp_path / "model.wv", sep_limit=0)
    model.save(tmp_path / "model", sep_limit=0)
    model.save(tmp_path / "model")
    assert {path.name.startswith("model.wv") for path in tmp_path.glob("*.npy")} == {True}
    assert len(SDKeyedVectors.load(tmp_path / "model.wv")) == len(model.wv)


def test_a_newer_format_is_refused(model, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(records, "FORMAT_VERSION", 99)
        model.save(tmp_path / "model")
    with pytest.raises(ValueError, match=r"version 99.*Upgrade"):
        Word2Vec.load(str(tmp_path / "model"))


@pytest.mark.parametrize("name", ["model", "model.gz"])
@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_cut_off_file_is_refused(model, tmp_path, name, kept):
    model.save(path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match="cut off"):
        SDWord2Vec.load(path)


@pytest.mark.parametrize("mmap", [None, "r"])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (Path.unlink, "is missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:-8]), "cut off"),
        (lambda path: np.save(path, np.load(path)[:-8]), "inconsistent"),
        (lambda path: np.save(path, np.load(path).astype(int)), "inconsistent"),
    ],
)
def test_a_damaged_side_file_is_refused(model, tmp_path, mmap, damage, cause):
    model.save(tmp_path / "model", sep_limit=0)
    damage(*tmp_path.glob("model.vectors.*.npy"))
    with pytest.raises((ValueError, FileNotFoundError), match=cause):
        SDWord2Vec.load(tmp_path / "model", mmap=mmap)


@pytest.mark.parametrize("change", [{"index_to_key": ["one"]}, {"vector_size": 3}, {"key_to_index": {"far": 10**6}}])
def test_an_inconsistent_state_is_refused(model, change):
    with pytest.raises(ValueError, match="inconsistent"):
        SDKeyedVectors(1).__setstate__(model.wv.__getstate__() | change)


def test_ignore_drops_the_context_vectors(model, tmp_path):
    model.save(tmp_path / "model", ignore=["syn1neg"])
    assert not hasattr(SDWord2Vec.load(tmp_path / "model"), "syn1neg")
    assert hasattr(model, "syn1neg")


@pytest.mark.parametrize("version", range(1, records.FORMAT_VERSION + 1))
def test_every_format_always_loads(version):
    """Never regenerate these files: they stand for what users have saved."""
    model = SDWord2Vec.load(FIXTURES / f"format-{version}.model", mmap="r")
    expected = json.loads((FIXTURES / f"format-{version}.json").read_text())
    assert model.wv.lengths.tolist() == expected["lengths"]
    assert model.wv.similarity("w0", "w4") == pytest.approx(expected["similarity"], abs=1e-6)
    assert model.score([["w0", "w4", "w8"]])[0] == pytest.approx(expected["score"], rel=1e-4)
    assert model.wv.index_to_key[(model.syn1neg @ model.wv["w1"]).argmax()] == expected["prediction"]
    model.build_vocab([["w0", "novel"]] * 5, update=True)
    assert train_more(model, [["w0", "novel"]] * 50)[0] > 0


def test_a_record_names_every_attribute_of_ours_and_keeps_the_users(model, tmp_path):
    assert not model.__getstate__()["attributes"]
    assert not model.wv.__getstate__()["attributes"]
    model.labels, model.evidence, model.wv.source = np.arange(50), np.ones(3), "news"
    model.save(tmp_path / "model", sep_limit=0)
    loaded = SDWord2Vec.load(tmp_path / "model", mmap="r")
    assert isinstance(loaded.labels, np.memmap)
    assert (loaded.labels.sum(), loaded.evidence.sum(), loaded.wv.source) == (1225, 3, "news")


@pytest.mark.parametrize("protocol", [2, 5])
def test_a_file_names_none_of_numpys_private_modules(model, protocol):
    model.comment = np.float32(2), np.str_("text")
    model.save(file := io.BytesIO(), pickle_protocol=protocol)
    assert not re.search(rb"numpy\.(_|core|random)", file.getvalue())
    assert SDWord2Vec.load(io.BytesIO(file.getvalue())).comment == model.comment


def test_exports_open_without_sdgensim(model, tmp_path):
    model.wv.to_keyedvectors().save(str(tmp_path / "plain"))
    model.wv.save_word2vec_format(tmp_path / "text")
    model.wv.save_word2vec_format(tmp_path / "binary", binary=True)
    program = f"""
import sys
sys.modules["sdgensim"] = None  # makes importing it an error
from gensim.models import KeyedVectors as K
for vectors in K.load("plain"), K.load_word2vec_format("text"), K.load_word2vec_format("binary", binary=True):
    print(vectors.evaluate_word_pairs({WORDSIM!r})[0][0])
"""
    printed = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, check=True).stdout
    assert list(map(float, printed.split())) == pytest.approx([model.wv.evaluate_word_pairs(WORDSIM)[0][0]] * 3)
