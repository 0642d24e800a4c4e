"""Reading a pickle that may be a stranger's. docs/files.md says what this protects.

A list of allowed names is not enough, since a pickle calls them with arguments of its own choosing: a model's
constructor reads files, and NumPy's functions take raw bytes for pointers. So a pickle gets only inert stand-ins, which
record what it asked for. Once all of it has been read, the objects are made here from those records.
"""

import math
import pickle
import re
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Container, Iterable
from functools import partial
from importlib import import_module
from typing import IO, Any

import numpy as np
from gensim.utils import SaveLoad

from .records import bit_generator, restored_generator

PLAIN = {str, int, float, bool, bytes, bytearray, type(None)}
PYTHON_2 = {"__builtin__": "builtins", "copy_reg": "copyreg", "long": "int", "unicode": "str"}
MOVED = {("sdgensim.keyedvectors", "SDFastTextKeyedVectors"): "sdgensim.fasttext_vectors"}  # since format 7

# These may be imported for a file. Any other module has been imported by gensim, by us or by the user.
LATE_MODULES = "sdgensim.categorical", "sdgensim.vectorizer", "gensim.models.poincare"
MODEL_MODULES = re.compile(
    r"sdgensim\.(word2vec|fasttext|fasttext_vectors|keyedvectors|senses|categorical|vectorizer)"
    r"|gensim\.(models\.\w+|corpora\.dictionary)"
)
OTHER_MODELS = {"WordSenses", "SDCategoricalEncoder", "SDTextVectorizer"}  # those that are no `SaveLoad`
GENSIM_RECORDS = {"CompatVocab", "NegativesBuffer", "CBDBSCAN", "Cluster", "Topic"}

# What a model may hold as a value. They are harmless with any arguments, since an attribute can hide a method.
FUNCTIONS = re.compile(
    r"builtins\.(hash|int|float|str|list|dict|set)|numpy\.(float(16|32|64))"
    r"|sdgensim\._text\.(raw|earlier_rules)\.(tokenize|words_in)"
    r"|gensim\.(utils\.(call_on_class_only|identity)|models\.(phrases\.(original|npmi)_scorer"
    r"|tfidfmodel\.(df2idf|smartirs_(normalize|wglobal|wlocal))|ensemblelda\.(mass|rank)_masking))"
)
NUMPY_SCALARS = re.compile(r"numpy\.(bool_?|str_|u?int(8|16|32|64|c)|u?longlong|float(16|32|64))")
GENERATOR_PARTS = re.compile(r"numpy\.random\.(_pickle\.__bit_generator_ctor|_[a-z0-9]+\.[A-Z]\w+|bit_generator\.\w+)")

# The attributes in which gensim's `save` lists the other attributes that it has taken out.
NESTED, ARRAYS, SPARSE, IGNORED = NOTES = "__recursive_saveloads", "__numpys", "__scipys", "__ignoreds"


class UntrustedError(ValueError):
    """The file asks for something that is not on the list."""


class StandIn:
    """Records what a pickle asks for. A subclass stands for one name, and an instance for a call of it."""

    arguments: tuple[Any, ...]
    items: list[Any]

    def __new__(cls, *arguments: Any) -> "StandIn":
        self = super().__new__(cls)
        vars(self).update(arguments=arguments, state=None, items=[])
        return self

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.items.append((key, value))

    def extend(self, values: Any) -> None:
        self.items.extend(values)


def load(file: IO[bytes]) -> Any:
    reader = _Reader(file, encoding="latin1")  # as gensim reads its own files from Python 2
    try:
        recorded, names = reader.recorded(), reader.names
        del reader  # whose memo holds the bytes of every array
        return _Builder(names).built(recorded)
    except (TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise pickle.UnpicklingError(f"{type(error).__name__}: {error}") from error


class _Reader(pickle.Unpickler):
    def __init__(self, file: IO[bytes], encoding: str) -> None:
        super().__init__(file, encoding=encoding)
        self.names: dict[type, tuple[str, str]] = {}
        self._unlisted: dict[type, str] = {}

    def recorded(self) -> Any:
        """What the file asks for, without a model's callbacks and `hashfxn`, since using it needs neither."""
        try:
            recorded = self.load()
        except Exception:
            self._refuse(self._unlisted)  # the likelier cause, since a stand-in lacks most methods
            raise
        if self._unlisted:
            asked = _stand_ins_in(recorded)
            for model in (each for each in asked if isinstance(each, StandIn) and type(each.state) is dict):
                _drop_own_code(model.state, self._unlisted)
            dropped = set(map(_name_of, asked)) - set(map(_name_of, _stand_ins_in(recorded)))
            self._refuse(each for each in self._unlisted if each not in dropped)
        return recorded

    def find_class(self, module: str, name: str) -> type:
        module, name = PYTHON_2.get(module, module), PYTHON_2.get(name, name)
        module = MOVED.get((module, name), module.replace("numpy._core.", "numpy.core."))
        path, stand_in = f"{module}.{name}", type("StandIn", (StandIn,), {})
        is_listed = any(each.fullmatch(path) for each in (FUNCTIONS, NUMPY_SCALARS, GENERATOR_PARTS))
        if path in MAKERS or is_listed or _model_class(module, name):
            self.names[stand_in] = module, name
        else:
            self._unlisted[stand_in] = path
        return stand_in

    def _refuse(self, unlisted: Iterable[type]) -> None:
        for stand_in in unlisted:
            raise UntrustedError(f"it asks for {self._unlisted[stand_in]:.200}") from None


def _name_of(stand_in: Any) -> type:
    return stand_in if isinstance(stand_in, type) else type(stand_in)


def _stand_ins_in(recorded: Any) -> list[Any]:
    """The names, and the calls of names, that can be reached from a recorded value."""
    reached, waiting = {}, [recorded]
    while waiting:
        if type(value := waiting.pop()) not in PLAIN and id(value) not in reached:
            reached[id(value)] = value
            waiting += vars(value).values() if isinstance(value, StandIn) else ()
            waiting += value if type(value) in (dict, list, tuple, set, frozenset) else ()
            waiting += value.values() if type(value) is dict else ()
    return [value for value in reached.values() if isinstance(value, StandIn | type)]


def _drop_own_code(state: dict[Any, Any], unlisted: Container[type]) -> None:
    """Drop a model's `hashfxn` and callbacks if they are unlisted code. Our records keep them under `attributes`."""
    for attributes in (state, inner if type(inner := state.get("attributes")) is dict else {}):
        for name in ("hashfxn", "callbacks"):
            if any(_name_of(each) in unlisted for each in _stand_ins_in(attributes.get(name))):
                attributes[name] = hash if name == "hashfxn" else ()


def _model_class(module: str, name: str) -> type | None:
    found: Any = import_module(module) if module in LATE_MODULES else sys.modules.get(module)
    for part in name.split("."):  # not by getattr, for which a module may import another
        found = getattr(found, "__dict__", {}).get(part)
    for base in found.__mro__ if isinstance(found, type) else ():
        is_model = issubclass(base, SaveLoad) or base.__name__ in OTHER_MODELS | GENSIM_RECORDS
        if is_model and MODEL_MODULES.fullmatch(base.__module__):
            return found
    return None


class _Builder:
    """Makes each object once, however often the file refers to it."""

    def __init__(self, names: dict[type, tuple[str, str]]) -> None:
        self.names = names
        self._made: dict[int, tuple[Any, Any]] = {}  # with the original, whose id would otherwise be used again

    def built(self, value: Any) -> Any:
        if (kind := type(value)) in PLAIN or value is hash:
            return value
        if id(value) in self._made:
            return self._made[id(value)][1]
        if kind is dict:
            if PLAIN.issuperset(map(type, value)) and PLAIN.issuperset(map(type, value.values())):
                return value
            return self._filled(value, {}, value.items())
        if kind in (list, tuple, set, frozenset):
            if PLAIN.issuperset(map(type, value)):
                return value
            if kind is list:
                return self._filled(value, [], value)
            return self._noted(value, kind(map(self.built, value)))
        if kind in self.names:
            return self._called(value, *self.names[kind])
        if kind is type and FUNCTIONS.fullmatch(path := ".".join(self.names[value])):
            return getattr(import_module(path.rpartition(".")[0]), path.rpartition(".")[2])
        raise UntrustedError(f"it holds {'.'.join(self.names[value]) if kind is type else kind.__name__} as a value")

    def _noted(self, original: Any, made: Any) -> Any:
        self._made[id(original)] = original, made
        return made

    def _filled(self, original: Any, container: Any, items: Any) -> Any:
        self._noted(original, container)  # first, since an item may lead back to it
        if isinstance(container, dict):
            for key, value in items:
                container[self.built(key)] = self.built(value)
        else:
            container.extend(map(self.built, items))
        return container

    def _called(self, call: StandIn, module: str, name: str) -> Any:
        path = f"{module}.{name}"
        if path == "copyreg._reconstructor":  # of the oldest protocols
            return self._instance(call, *self.names[call.arguments[0]])
        if path in MAKERS:
            made = MAKERS[path](call, self.built)
            return self._filled(call, made, call.items) if call.items else self._noted(call, made)
        if NUMPY_SCALARS.fullmatch(path) and type(call.arguments[0]) in PLAIN:
            return self._noted(call, getattr(np, "bool_" if name == "bool" else name)(call.arguments[0]))
        if call.arguments or call.items:
            raise UntrustedError(f"it calls {path}")
        return self._instance(call, module, name)

    def _instance(self, call: StandIn, module: str, name: str) -> Any:
        """Make a model from its saved state, without running its constructor."""
        if (kind := _model_class(module, name)) is None:
            raise UntrustedError(f"it calls {module}.{name}")
        made: Any = self._noted(call, object.__new__(kind))
        state = {} if call.state is None else self.built(call.state)
        if type(state) is not dict or not {str}.issuperset(map(type, state)):
            raise UntrustedError(f"the state of its {name:.200} is no plain dict of attributes")
        for note in NOTES:
            names_in(state, note)  # for its checks
        # A copy, which the file cannot reach, since a class may take it for its own `__dict__`.
        getattr(made, "__setstate__", vars(made).update)(dict(state))
        return made


def names_in(attributes: dict[str, Any], note: str) -> list[str]:
    """The attributes that one of gensim's notes lists. The side file of a sparse matrix is a pickle."""
    if type(names := attributes.get(note, [])) is not list:
        raise UntrustedError(f"its {note} is no list")
    for name in names:
        if note == SPARSE or type(name) is not str or not name.isidentifier() or name.startswith("__"):
            shown = name if type(name) is str else type(name).__name__
            raise UntrustedError(f"it asks for the side file of {shown!r:.60}, which is no plain array")
    return list(names)


Built = Callable[[Any], Any]


def _dtype(call: StandIn, built: Built) -> np.dtype:
    """Make a NumPy type from its description alone, since NumPy would believe a file's sizes and flags."""
    _, order, subarray, names, fields, size, _, _, *rest = built(call.state)
    if not re.fullmatch(r"[biufcSUOmMV]\d+", code := call.arguments[0]):
        raise UntrustedError(f"it asks for the NumPy type {code!r:.60}")
    if code[0] == "O":
        return np.dtype(object)
    if code[0] in "mM":
        unit, multiple = rest[0][1][:2]
        return np.dtype(order + code + ("" if unit == b"generic" else f"[{multiple:d}{unit.decode()}]"))
    if names:
        formats, offsets = zip(*(fields[name][:2] for name in names), strict=True)
        dtype = np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})
    else:
        dtype = np.dtype(subarray or order + code)
    if dtype.hasobject:
        raise UntrustedError("it asks for NumPy records that hold objects")
    return dtype


def _from_bytes(data: Any, dtype: Any, shape: tuple[int, ...], order: Any = "C") -> np.ndarray:
    data = data.encode("latin1") if isinstance(data, str) else data
    if not isinstance(dtype, np.dtype) or dtype.hasobject or type(data) not in (bytes, bytearray):
        raise UntrustedError("it asks for an array of objects from raw bytes")
    if min(shape, default=0) < 0 or len(data) != math.prod(shape) * dtype.itemsize:
        raise pickle.UnpicklingError("an array does not have the bytes for its shape")
    return np.ndarray(shape, dtype, data, order=order).astype(dtype.newbyteorder("="))


def _array(call: StandIn, built: Built) -> np.ndarray:
    if call.state is None:
        raise UntrustedError("it calls numpy.ndarray")
    (*_, shape, dtype, is_fortran, data), call.state = call.state, None  # so that the bytes are freed
    shape, dtype, data = built(shape), built(dtype), built(data)
    if type(data) is list and dtype == np.dtype(object):
        return np.fromiter(data, object, len(data)).reshape(shape)
    return _from_bytes(data, dtype, shape, "F" if is_fortran else "C")


def _array_from_buffer(call: StandIn, built: Built) -> np.ndarray:
    data, dtype, shape, order, *axes = map(built, call.arguments)
    array = _from_bytes(data, dtype, shape, "C" if order == "K" else order)
    return array.transpose(*axes) if order == "K" else array


def _generator(call: StandIn, built: Built) -> np.random.Generator:
    """Make a random generator. NumPy 2 keeps the state with the bit generator, and NumPy 1 with the generator."""
    return np.random.Generator(bit_generator(built(call.state or call.arguments[0].state[0])))


def _random_state(call: StandIn, built: Built) -> np.random.RandomState:
    if isinstance(state := built(call.state), tuple):
        name, key, position, has_gauss, gauss = state
        state = {"bit_generator": name, "state": {"key": key, "pos": position}, "has_gauss": has_gauss, "gauss": gauss}
    return restored_generator({"RandomState": state})


def _partial(call: StandIn, built: Built) -> Any:
    function, arguments, named, _ = built(call.state)
    if _is_model(function) or any(map(_is_model, [*arguments, *dict(named or {}).values()])):
        raise UntrustedError("it asks for a function that is bound to a model")
    return partial(function, *arguments, **(named or {}))


def _container(kind: Any) -> Callable[[StandIn, Built], Any]:
    def make(call: StandIn, built: Built) -> Any:
        if any(map(_is_model, arguments := list(map(built, call.arguments)))):
            raise UntrustedError(f"it asks for a {kind.__name__} that would call or go through a model")
        return kind(*arguments)

    return make


def _is_model(value: Any) -> bool:
    return _model_class(type(value).__module__, type(value).__qualname__) is not None


MAKERS: dict[str, Callable[[StandIn, Built], Any]] = {
    **{f"builtins.{kind.__name__}": _container(kind) for kind in (set, frozenset, complex)},
    **{f"collections.{kind.__name__}": _container(kind) for kind in (defaultdict, OrderedDict, Counter, deque)},
    "builtins.bytes": lambda *_: b"",
    "builtins.bytearray": lambda call, built: bytearray().join(map(built, call.arguments)),
    "_codecs.encode": lambda call, _: str.encode(call.arguments[0], "latin1"),
    "functools.partial": _partial,
    **dict.fromkeys(["copyreg._reconstructor", "builtins.object"], lambda *_: object()),
    "numpy.dtype": _dtype,
    **dict.fromkeys(["numpy.ndarray", "numpy.memmap", "numpy.core.multiarray._reconstruct"], _array),
    "numpy.core.numeric._frombuffer": _array_from_buffer,
    "numpy.core.multiarray.scalar": lambda call, built: _from_bytes(
        built(call.arguments[1]), built(call.arguments[0]), ()
    )[()],
    **dict.fromkeys(["numpy.random.__RandomState_ctor", "numpy.random._pickle.__randomstate_ctor"], _random_state),
    "numpy.random._pickle.__generator_ctor": _generator,
}
