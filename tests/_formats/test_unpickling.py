"""Each hostile pickle here would at most make a folder in the test's own, or raise."""

import bz2
import copy
import gzip
import io
import os
import pickle
import platform
import zipfile
from collections import Counter, OrderedDict, defaultdict, deque
from pathlib import Path

import numpy as np
import pytest
from corpora import FIXTURES, LEE
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.word2vec import LineSentence
from gensim.test.utils import datapath
from scipy import sparse

from sdgensim import SDFastText, SDFastTextKeyedVectors, SDKeyedVectors, SDWord2Vec
from sdgensim._cli import main
from sdgensim._formats import pickles, unpickling

LOADERS = SDWord2Vec, SDFastText, SDKeyedVectors, SDFastTextKeyedVectors


class Call:
    """Is pickled as a call, and then a state."""

    def __init__(self, function, *arguments, state=None):
        self.reduced = function, arguments, state

    def __reduce__(self):
        return self.reduced


class Mine(SDWord2Vec):
    pass


def reloaded(value, protocol=4):
    return pickles.read(io.BytesIO(pickle.dumps(value, protocol)))


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["cc.de.bin", "a.vec", "a.txt", "a.bin.gz", "a.model.bz2", "a.zip"])
def test_code_is_refused_by_name_under_any_suffix_and_trust_runs_it(model, name, capsys):
    model.comment = Call(os.mkdir, "ran")
    content = pickle.dumps(model)
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr("vectors.bin", content)
    else:
        Path(name).write_bytes({".gz": gzip.compress, "bz2": bz2.compress}.get(name[-3:], bytes)(content))
    Path("text").write_text("fire police")
    for loader in LOADERS:
        for source in (name, io.BytesIO(content)):
            with pytest.raises(ValueError, match=r"asks for \w+.mkdir.*trusted=True"):
                loader.load(source)
    for command in (
        *("export {} -o out.txt", "evaluate {}", "explain {} fire", "compare {0} {0}", "senses {} text -o out"),
        *("embed {} text -o out", "train text --update {} -o out"),
    ):
        assert main(command.format(name).split()) == 1
        assert "pass --trusted." in capsys.readouterr().err
    assert not Path("ran").exists()
    assert main(["explain", name, "fire", "--trusted"]) == 0
    assert Path("ran").exists()


RECONSTRUCT = np.zeros(0).__reduce__()[0]
SCALAR = np.float32().__reduce__()[0]
OBJECTS_WITHOUT_FLAGS = Call(np.dtype, "O8", False, True, state=(3, "|", None, None, None, -1, -1, 0))


@pytest.mark.parametrize(
    "hostile",
    [
        Call(Word2Vec, None, "/no/such/corpus"),
        Call(getattr, Word2Vec, "load"),
        Call(np.load, "file"),
        Call(np.memmap, "ran", "u1", "w+", 0, 1),
        Call(np.ndarray, (1,), np.dtype(object), b"pointer!"),
        Call(SCALAR, OBJECTS_WITHOUT_FLAGS, b"pointer!"),
        Call(RECONSTRUCT, np.ndarray, (0,), b"b", state=(1, (1,), OBJECTS_WITHOUT_FLAGS, False, b"pointer!")),
        Call(RECONSTRUCT, np.ndarray, (0,), b"b", state=(1, (9,), np.dtype(object), False, [1])),
        Call(RECONSTRUCT, np.ndarray, (0,), b"b", state=(1, (9,), np.dtype("f4"), False, b"four")),
        np.zeros(1, [("a", object)]),
        np.array([Call(os.mkdir, "ran")], object),
        defaultdict(Word2Vec),
        {"add_lifecycle_event": Word2Vec},
        LineSentence("/no/such/corpus"),
        Call(bytearray, 10**12),
    ],
    ids=lambda hostile: type(hostile).__name__,
)
def test_no_allowed_name_can_be_misused(hostile):
    with pytest.raises(ValueError, match=r"was not opened|damaged|reshape"):
        reloaded(hostile)
    assert not Path("ran").exists()


def test_a_file_cannot_change_a_class_or_follow_a_dotted_name():
    for content in (
        b"cgensim.models.word2vec\nWord2Vec\nN(Vchanged\nI1\nd\x86b.",
        b"\x80\x04cgensim.models.word2vec\nos.getcwd\n)R.",
        b"cthis\ns\n.",
    ):
        with pytest.raises(ValueError, match=r"was not opened|damaged"):
            pickles.read(io.BytesIO(content))
    assert not hasattr(Word2Vec, "changed")


@pytest.mark.parametrize("change", [{"bit_generator": "test"}, {"state": {"key": np.ones(624), "pos": 10**8}}])
def test_a_random_generator_is_checked(model, change):
    state = model.__getstate__()
    state["random"]["RandomState"] |= change
    with pytest.raises(ValueError, match=r"damaged|inconsistent"):
        reloaded(Call(SDWord2Vec, state=state))


def test_no_side_file_is_unpickled_or_read_from_elsewhere(model):
    (theirs := KeyedVectors(2)).matrix = sparse.eye(3, format="csr")
    theirs.save("theirs", separately=["matrix"])
    assert SDKeyedVectors.load("theirs", trusted=True).matrix.nnz == 3
    Path("theirs.matrix.npy").write_bytes(pickle.dumps(Call(os.mkdir, "ran")))
    with pytest.raises(ValueError, match="side file of 'matrix'"):
        SDKeyedVectors.load("theirs")
    for name in ("__scipys", "../other"):
        with pytest.raises(ValueError, match="side file of"):
            reloaded(Call(KeyedVectors, state={"__numpys": [name]}))

    model.wv.save("ours", sep_limit=0)
    np.save(next(Path().glob("ours.vectors.*")), np.array([Call(os.mkdir, "ran")], object))
    with pytest.raises(ValueError, match="damaged"):
        SDKeyedVectors.load("ours")
    state = model.wv.__getstate__() | {"side_files": {"vectors": "/../other.npy"}}
    Path("ours").write_bytes(pickle.dumps(Call(SDKeyedVectors, state=state)))
    with pytest.raises(ValueError, match="not the name of a side file"):
        SDKeyedVectors.load("ours")
    assert not Path("ran").exists()


@pytest.mark.parametrize("protocol", range(6))
def test_containers_and_arrays_come_back_as_they_were(protocol):
    plain = [{1}, frozenset("a"), b"\xff", b"", 2j, Counter("aab"), OrderedDict(a=(1, [2])), deque([1]), hash]
    plain += [defaultdict(list, a=[np.int64(1)]), {np.str_("key"): np.float32(2), np.int8(3): np.True_}]
    assert repr(reloaded(plain, protocol)) == repr(plain)
    for array in (
        *(np.arange(24).reshape(2, 3, 4).transpose(axes) for axes in ([0, 1, 2], [2, 1, 0], [1, 0, 2])),
        *(np.array(["größe", ""]), np.zeros((0, 3), "f2"), np.array(["2020-02-02"], "M8[D]"), np.array(1.5)),
        *(np.ones(2, [("a", "u8"), ("b", "f4", 2)]), np.array([[None, "a"]], object)),
    ):
        loaded = reloaded(array, protocol)
        assert (loaded.dtype, loaded.shape, loaded.flags.writeable) == (array.dtype, array.shape, True)
        assert np.array_equal(loaded, array)
    for generator in (np.random.RandomState(3), np.random.default_rng(3)):
        assert reloaded(generator, protocol).random() == generator.random()
    circle = [{}]
    circle[0]["back"] = circle
    assert (loaded := reloaded(circle, protocol))[0]["back"] is loaded
    assert reloaded(KeyedVectors(3), protocol).vector_size == 3


def test_a_users_subclass_opens_once_it_is_imported(monkeypatch):
    Mine(LEE[:20], epochs=1).save("mine")
    assert type(SDWord2Vec.load("mine")) is Mine
    monkeypatch.delitem(unpickling.sys.modules, __name__)
    with pytest.raises(ValueError, match="Mine"):
        SDWord2Vec.load("mine")


def test_every_fixture_and_every_model_of_gensims_needs_no_trust():
    n_opened = 0
    for path in filter(Path.is_file, [*FIXTURES.iterdir(), *Path(datapath("")).rglob("*")]):
        with open(path, "rb") as file:
            if file.read(1) != b"\x80" and not path.name.endswith((".model.gz", ".tst.bz2")):
                continue
        if "pre_kv" in path.name:  # gensim's own `load` cannot open these
            continue
        try:
            expected = pickles.read(path, trusted=True)
        except (AttributeError, ImportError):  # of classes that gensim no longer has
            continue
        found, n_opened = pickles.read(path), n_opened + 1
        assert (type(found), getattr(found, "__dict__", {}).keys()) == (
            type(expected),
            getattr(expected, "__dict__", {}).keys(),
        )
    assert n_opened > 70


def test_no_file_holds_a_path_or_the_platform(model, tmp_path):
    model.wv.save_word2vec_format(path := tmp_path / "private-name")
    model.wv.intersect_word2vec_format(path)
    with_theirs = copy.deepcopy(model)
    with_theirs.wv = KeyedVectors.load_word2vec_format(str(path))
    for each in (model, with_theirs, SDKeyedVectors.load_word2vec_format(path)):
        each.save(tmp_path / "private-model")
        for content in (Path("private-model").read_bytes(), pickle.dumps(SDKeyedVectors.load("private-model"))):
            assert b"private-" not in content
            assert platform.platform().encode() not in content
    assert "platform" in model.wv.lifecycle_events[-1]
