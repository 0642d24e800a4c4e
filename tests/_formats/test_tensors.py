"""The safetensors file. `make asan` runs this under AddressSanitizer."""

import json
import mmap
import pickle
import zlib
from functools import partial

import numpy as np
import pytest
from corpora import FIXTURES, LEE
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import twins
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from sdgensim import Recommender, SDKeyedVectors, SDWord2Vec, WordSenses

KEYS = ["plain", "new york", "", "line\nbreak", "東京\udc80", 7, "7", -(10**30)]
FUZZED = [None, 3, 8, "1", "3"]  # bits, and the versions of fixtures


def sample(bits):
    vectors = SDKeyedVectors(42)
    vectors.add_vectors(KEYS, twins([3, 40, 0, 17, 8, 33, 1, 16])[0].vectors, {"count": [9, 9, 2**40, 0, 5, 5, 5, 1]})
    return vectors if bits is None else vectors.quantize(bits)


def deflated(content):
    return np.frombuffer(zlib.compress(content), np.uint8)


def parts_of(bits, path):
    sample(bits).save_safetensors(path)
    with safe_open(path, "numpy") as file:
        return load_file(path), file.metadata()


@pytest.mark.parametrize("bits", [None, 2, 3, 4, 8, 16])
@pytest.mark.parametrize(
    "load", [partial(load, mmap="r") for load in (SDKeyedVectors.load_safetensors, SDKeyedVectors.load)]
)
def test_a_round_trip_keeps_all_and_maps_the_rows(tmp_path, bits, load):
    (saved := sample(bits)).save_safetensors(tmp_path / "unnamed")
    loaded = load(tmp_path / "unnamed")
    stored = loaded._store.rows.data if bits in (2, 3, 4, 8) else loaded._store.rows.values
    assert isinstance(stored.base.obj, mmap.mmap)
    assert loaded.index_to_key == KEYS
    assert 0 not in loaded
    assert np.array_equal(loaded.vectors, saved.vectors)
    assert np.array_equal(loaded.lengths, saved.lengths)
    assert np.array_equal(loaded.expandos["count"], saved.expandos["count"])
    loaded.save_safetensors(tmp_path / "unnamed")  # over the file that it is mapped from
    loaded["plain"] = np.ones(42)
    assert np.array_equal(load(tmp_path / "unnamed")["plain"], saved["plain"])


@pytest.mark.parametrize("load", [partial(SDKeyedVectors.load_safetensors, mmap=False), SDKeyedVectors.load])
def test_vectors_that_are_not_mapped_outlive_a_write_into_their_file(tmp_path, load):
    sample(4).save_safetensors(path := tmp_path / "v.safetensors")
    loaded = load(path)
    path.write_bytes(bytes(path.stat().st_size))
    assert np.array_equal(loaded.vectors, sample(4).vectors)


def test_16_bits_are_only_stored_and_a_type_that_was_asked_for_is_kept():
    assert sample(16)["plain"].dtype == sample(16).distances("plain").dtype == np.float32
    (halves := SDKeyedVectors(2, dtype=np.float16)).add_vectors(["a"], [[1, 2]])
    assert halves["a"].dtype == halves[["a"]].dtype == pickle.loads(pickle.dumps(halves))["a"].dtype == np.float16


def test_the_first_file_of_version_2_still_opens():
    loaded = SDKeyedVectors.load(FIXTURES / "vectors-2.safetensors")
    expected = json.loads((FIXTURES / "vectors-2.json").read_text())
    assert (loaded.index_to_key, loaded.dims_in_order) == (expected["keys"], True)
    assert loaded.get_vecattr(7, "count") == 1
    assert np.allclose(loaded[[*expected["keys"], "walker"]], expected["vectors"], atol=1e-6)


@pytest.mark.parametrize("name", ["vectors-3.safetensors", "format-5.codes"])
def test_the_first_files_whose_rows_differ_in_bits_still_open(name):
    loaded, expected = SDKeyedVectors.load(FIXTURES / name), json.loads((FIXTURES / "vectors-3.json").read_text())
    assert (loaded.index_to_key, loaded._store.rows.bits.tolist()) == (expected["keys"], expected["bits"])
    assert np.allclose(loaded.vectors, expected["vectors"], atol=1e-5)


def test_empty_vectors_and_reserved_rows(tmp_path):
    vectors = SDKeyedVectors(3, count=2)
    for n_keys in (0, 1):
        vectors.quantize().save_safetensors(tmp_path / "v")
        assert len(SDKeyedVectors.load(tmp_path / "v")) == n_keys
        vectors.add_vector(f"key{n_keys}", [1, 2, 3])


@pytest.mark.parametrize("kept", [0, 5, 100, -1])
def test_a_cut_off_file_is_refused(tmp_path, kept):
    sample(4).save_safetensors(path := tmp_path / "v.safetensors")
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ValueError, match=r"cut off|empty"):
        SDKeyedVectors.load(path)


def test_other_files_are_told_apart(tmp_path):
    (path := tmp_path / "v.safetensors").write_bytes(pickle.dumps(sample(None)))
    with pytest.raises(ValueError, match="no safetensors file"):
        SDKeyedVectors.load(path)  # and so no code runs
    save_file({"weight": np.ones((2, 2))}, path)
    with pytest.raises(ValueError, match="not one that save_safetensors"):
        SDKeyedVectors.load(path)
    with pytest.raises(ValueError, match="no model"):
        SDWord2Vec.load(path)
    with pytest.raises(ValueError, match="compressed"):
        sample(4).save_safetensors(tmp_path / "v.safetensors.gz")


@pytest.mark.parametrize(
    ("bits", "name", "value", "cause"),
    [
        (4, "version", "5", "Upgrade"),
        (4, "tokenization", '{"raw": true, "version": 4}', "newer"),
        (4, "tokenization", "[]", "damaged|inconsistent"),
        (4, "vector_size", "39", "`lengths` must hold"),
        (4, "vector_size", str(10**12), "at most"),
        (4, "bits_zlib", deflated(bytes([5] * 8)), "codebook for each number of bits"),
        (4, "bits_zlib", deflated(bytes([4] * 7)), "bits or scales do not match"),
        (4, "curve_4", "nan", "NaN"),
        (4, "lengths_zlib", deflated(bytes([40] * 8)), "do not match their lengths"),
        (4, "steps_4", np.ones(39, np.float32), "no step"),
        (4, "scales", np.full(8, 1e30, np.float32), "beyond"),
        (4, "count_runs", np.full(5, 2**60, np.uint64), "count_runs"),
        (4, "keys_zlib", deflated(b"a\xff" * 7), "do not match"),
        (4, "keys_zlib", deflated(b"a\xff" * 8), "more than once"),
        (4, "keys_zlib", deflated(b"a\xff" * 8)[:-3], "damaged"),
        (4, "scale_codes", np.full(8, 8, np.uint8), "scale_codes"),
        (None, "values", np.full(118, np.inf, np.float32), "infinity"),
        (None, "values", np.ones((2, 59), np.float32), "not a list"),
    ],
)
def test_an_inconsistent_file_is_refused_with_its_cause(tmp_path, bits, name, value, cause):
    tensors, metadata = parts_of(bits, path := tmp_path / "v")
    (metadata if isinstance(value, str) else tensors)[name] = value
    save_file(tensors, path, metadata)
    with pytest.raises(ValueError, match=cause):
        SDKeyedVectors.load_safetensors(path)


def refused_or_usable(path):
    try:
        loaded = SDKeyedVectors.load_safetensors(path)
    except ValueError as error:
        return str(path) in str(error)
    if not len(loaded):
        return True
    with np.errstate(all="ignore"):
        for vectors in (loaded, pickle.loads(pickle.dumps(loaded))):  # whose arrays have guard zones, unlike a mapping
            vectors.most_similar(vectors.index_to_key[0])
            vectors.nearest(vectors.index_to_key)
            vectors.compress(5).to_sparse()
    return np.isfinite(loaded.vectors).all()


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "v"
    files = {}
    for name in FUZZED[3:]:
        with safe_open(saved := FIXTURES / f"vectors-{name}.safetensors", "numpy") as file:
            files[name] = load_file(saved), file.metadata(), saved.read_bytes()
    return path, files | {bits: (*parts_of(bits, path), path.read_bytes()) for bits in FUZZED[:3]}


@settings(max_examples=300)
@given(st.sampled_from(FUZZED), st.data())
def test_fuzz_the_tensors(originals, bits, data):
    path, (tensors, metadata, _) = originals[0], originals[1][bits]
    name = data.draw(st.sampled_from(sorted(tensors)))
    array = np.resize(tensors[name], max(len(tensors[name]) + data.draw(st.sampled_from([0, 0, -1, 1, 9])), 0))
    with np.errstate(all="ignore"):
        array = array.astype(data.draw(st.sampled_from([array.dtype, array.dtype, "u1", "u8", "i4", "f2", "f8"])))
        array[data.draw(st.integers(0, 99)) % len(array)] = np.array(
            data.draw(st.sampled_from([0, 1, 41, 255, 2**63]))
        ).astype(array.dtype)
    changes = [{"bits": "2"}, {"bits": "8"}, {"vector_size": "0"}, {"curve": "x"}, {"curve_3": "x"}, {"curve_4": "0"}]
    changed = data.draw(st.sampled_from([{}, {}, {}, *changes]))
    save_file(
        tensors | {name: data.draw(st.permutations(array).map(np.array) | st.just(array))}, path, metadata | changed
    )
    assert refused_or_usable(path)


@settings(max_examples=300)
@given(st.sampled_from(FUZZED), st.dictionaries(st.integers(0, 2000), st.integers(0, 255), max_size=3))
def test_fuzz_the_bytes(originals, bits, changes):
    path, content = originals[0], bytearray(originals[1][bits][2])
    for place, byte in changes.items():
        content[place % len(content)] = byte
    path.write_bytes(content)
    assert refused_or_usable(path)


@pytest.mark.parametrize("mmap", [{}, {"mmap": None}, {"mmap": False}, {"mmap": True}, {"mmap": "r"}])
def test_a_loader_maps_only_when_it_is_asked(model, tmp_path, mmap):
    model.save(tmp_path / "model", sep_limit=0)
    model.save_recommender(tmp_path / "shop")
    model.wv.induce_senses(LEE[:9]).save(tmp_path / "senses")
    for load, name, vectors_of in [
        (SDWord2Vec.load, "model", lambda model: model.wv),
        (SDKeyedVectors.load, "shop", lambda wv: wv),
        (SDKeyedVectors.load_safetensors, "shop", lambda wv: wv),
        (Recommender.load, "shop", lambda recommender: recommender._wv),
        (WordSenses.load, "senses", lambda senses: SDKeyedVectors._from_contents(senses._words)),
    ]:
        memory = vectors_of(load(tmp_path / name, **mmap))._store.rows.values
        while (owner := getattr(memory, "base", getattr(memory, "obj", None))) is not None:
            memory = owner
        assert (type(memory).__name__ == "mmap") == bool(mmap.get("mmap"))
        with pytest.raises(ValueError, match="`mmap` must be"):
            load(tmp_path / name, mmap="w+")
