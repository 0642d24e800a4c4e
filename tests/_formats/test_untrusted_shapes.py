"""Pickles that are built from the allowed pieces in every shape, with an audit hook that watches each load."""

import copyreg
import io
import os
import pickle
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from contextlib import suppress
from functools import partial
from pathlib import Path
from traceback import walk_stack

import gensim
import numpy as np
import pytest
from corpora import LEE
from gensim import models
from gensim.corpora import Dictionary
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from sdgensim import SDFastText, SDKeyedVectors, SDWord2Vec, WordSenses
from sdgensim._cli import main
from sdgensim._formats.unpickling import NOTES

# What NumPy, `logging` and `copy` do in any load. `compile` is for the header of an array, which is only parsed.
HARMLESS = {"builtins.id", "compile", "mmap.__new__", "object.__getattr__", "object.__setattr__", "sys._getframe"}
HARMLESS |= {"builtins.setattr", "os.listdir", "os.scandir"}
GENSIM = str(Path(gensim.__file__).parent)


class Audit:
    """Python cannot remove a hook, so this one does nothing outside `with`."""

    def __init__(self):
        self.offences = None
        sys.addaudithook(self.hear)

    def __enter__(self):
        self.offences = []
        return self.offences

    def __exit__(self, *_):
        self.offences = None

    def hear(self, event, arguments):
        if self.offences is None or event in HARMLESS:
            return
        if event == "open":
            by_gensim = any(frame.f_code.co_filename.startswith(GENSIM) for frame, _ in walk_stack(None))
            path = Path(os.path.abspath(str(arguments[0])))
            is_own = path.parent == Path.cwd() and path.name.startswith("file") and arguments[1] in ("r", "rb")
            if is_own and not by_gensim:
                return
        self.offences.append((event, arguments[:2]))


class Made:
    """Is pickled as a call, with any state and items."""

    def __init__(self, function, arguments=(), state=None, items=None):
        self.reduced = function, tuple(arguments), state, None, items

    def __reduce__(self):
        return *self.reduced[:4], self.reduced[4] and iter(self.reduced[4])


def instance(kind, state):
    return Made(copyreg._reconstructor, (kind, object, None), state)


CLASSES = [models.KeyedVectors, models.Word2Vec, models.FastText, models.Doc2Vec, models.RpModel, models.LdaModel]
CLASSES += [models.fasttext.FastTextKeyedVectors, Dictionary, SDKeyedVectors, SDWord2Vec, SDFastText, WordSenses]
NAMES = st.sampled_from(["m", "wv", "vectors", "expandos", "attributes", "_load_specials", "add_lifecycle_event"])
ATOMS = st.one_of(
    NAMES,
    st.sampled_from([None, 0, 1, b"m", "../outside", "__scipys", "__dict__", np.str_("m"), np.ones((1, 2), "f4")]),
    st.sampled_from([hash, list, dict, set, str, gensim.utils.identity, np.float32]),
)
SEQUENCES = st.sampled_from([list, list, tuple, deque, lambda items: dict.fromkeys(map(str, items))])
MAPPINGS = st.sampled_from(
    [
        *(dict, dict, dict, OrderedDict, partial(defaultdict, list), list, tuple, deque),
        lambda pairs: Counter(dict(pairs)),
        lambda pairs: (None, dict(pairs)),  # the state of a class with slots
        lambda pairs: (dict(pairs), {}),
        lambda pairs: {np.str_(name): value for name, value in pairs},
        lambda pairs: {"attributes": dict(pairs)},
        lambda pairs: Made(dict, items=pairs),
    ]
)
WHOLE = list(vars(models.KeyedVectors(2)).items())  # with which gensim's own upgrades run to their end


def shaped(shapes, items):
    return st.builds(lambda shape, given: shape(given), shapes, items)


def instances(values):
    notes = st.tuples(st.sampled_from(NOTES), shaped(SEQUENCES, st.lists(NAMES | ATOMS, min_size=1, max_size=2)))
    pairs = st.lists(notes | st.tuples(NAMES, values), min_size=1, max_size=4)
    return st.builds(instance, st.sampled_from(CLASSES), shaped(MAPPINGS, pairs | pairs.map(WHOLE.__add__)))


def compounds(values):
    few = st.lists(values, max_size=2)
    calls = st.builds(Made, st.sampled_from([set, deque, OrderedDict, defaultdict, Counter, *CLASSES]), few)
    partials = st.builds(lambda function, rest: Made(partial, [hash], (function, tuple(rest), {}, None)), values, few)
    return instances(values) | shaped(SEQUENCES, few) | calls | partials


@pytest.fixture(scope="module")
def audit():
    return Audit()


@pytest.fixture(autouse=True)
def _beside_hostile_side_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("m", "vectors", "wv.m", "wv.vectors", "m.m"):
        Path(f"file.{name}.npy").write_bytes(pickle.dumps(Made(os.mkdir, ["ran"])))
    np.save("file.wv.npy", np.ones(2))
    for kind in (models.KeyedVectors(2), SDKeyedVectors(2)):  # so that what any load imports has been imported
        kind.save("first")
        SDKeyedVectors.load("first")
    np.load("file.wv.npy")


def offences_of(audit, content, **options):
    Path("file").write_bytes(content)
    with audit as offences, suppress(ValueError, TypeError, LookupError, AttributeError, OSError):
        SDKeyedVectors.load("file", **options)
    return offences


SPARSE = [*WHOLE, ("__scipys", ["m"])]


@settings(max_examples=600, suppress_health_check=list(HealthCheck))
@given(instances(st.recursive(ATOMS, compounds, max_leaves=4)), st.integers(0, 5), st.sampled_from([None, "r"]))
@example(instance(models.KeyedVectors, OrderedDict(SPARSE)), 4, None)
@example(instance(models.KeyedVectors, SPARSE), 4, None)
@example(instance(models.KeyedVectors, dict(WHOLE, __numpys=["wv"])), 4, None)
def test_no_shape_imports_calls_or_opens_anything_else(audit, value, protocol, mmap):
    assert not offences_of(audit, pickle.dumps(value, protocol), mmap=mmap)
    assert not Path("ran").exists()


def test_the_hook_sees_what_a_trusted_file_does(audit):
    offences = offences_of(audit, pickle.dumps(instance(models.KeyedVectors, dict(SPARSE))), trusted=True)
    assert {"open", "pickle.find_class", "os.mkdir"} <= {event for event, _ in offences}


@pytest.mark.parametrize("shape", [OrderedDict, list, tuple, lambda pairs: (None, dict(pairs))])
def test_a_state_of_another_type_is_refused(shape, capsys):
    Path("file").write_bytes(pickle.dumps(instance(models.KeyedVectors, shape(SPARSE))))
    with pytest.raises(ValueError, match="no plain dict"):
        SDKeyedVectors.load("file")
    assert main(["explain", "file", "word"]) == 1
    assert "pass --trusted." in capsys.readouterr().err


def test_gensim_gets_no_path_even_if_a_note_appears_after_the_checks(monkeypatch):
    monkeypatch.setattr(models.KeyedVectors, "__scipys", ["m"], raising=False)
    Path("file").write_bytes(pickle.dumps(models.KeyedVectors(2)))
    with pytest.raises(ValueError, match=r"asks gensim to open a side file.*trusted=True"):
        SDKeyedVectors.load("file")


@pytest.mark.parametrize("module", ["gensim.models.lsi_worker", "gensim.models.__init__"])
def test_no_other_module_of_gensims_is_imported(module):
    with pytest.raises(ValueError, match="asks for"):
        SDKeyedVectors.load(io.BytesIO(f"c{module}\nWord2Vec\n.".encode()))
    assert module not in sys.modules


@pytest.mark.parametrize(("name", "mmap"), [("file", None), ("file", "r"), ("file.gz", None)])
def test_gensims_own_side_files_are_read_without_it(audit, name, mmap):
    (theirs := models.Word2Vec(LEE[:20], epochs=1)).save(name, sep_limit=0)
    with audit as offences:
        ours = SDWord2Vec.load(name, mmap=mmap)
    assert not [path for event, (path, *_) in offences if event == "open" and str(path).startswith("file")]
    assert np.array_equal(ours.wv.vectors, theirs.wv.vectors)
    assert np.array_equal(ours.syn1neg, theirs.syn1neg)
