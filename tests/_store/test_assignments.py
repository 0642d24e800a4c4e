"""Whatever is assigned to a public attribute is refused or honoured. `make asan` runs this under AddressSanitizer."""

import copy
import pickle
import zlib
from contextlib import suppress

import numpy as np
import pytest
from corpora import topical, train_more
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from rigs import twins

from sdgensim import SDFastText, SDKeyedVectors

TEXT = topical(2, n_words=12, n_sentences=8)
MODEL = SDFastText(TEXT, hs=1, min_count=1, sample=0, epochs=1, initial_size=20, max_n=3, workers=1)
REFUSALS = ValueError, TypeError, LookupError, AttributeError, RuntimeError, ArithmeticError
OWNERS = {"model": lambda model: model, "wv": lambda model: model.wv, "ngrams": lambda model: model.wv.ngrams}


def public_attributes(owner):
    properties = (name for name in dir(type(owner)) if isinstance(getattr(type(owner), name), property))
    return sorted(name for name in {*vars(owner), *properties} if not name.startswith("_"))


def changes(value):
    """Values that are nearly right pass most checks, so they are the ones to try."""
    if isinstance(value, np.ndarray):
        wider = np.concatenate([value, value], axis=-1)
        others = [value[:0], value[1:], value[..., :1], wider, value[None], value[::-1], value * 0, value * np.nan]
        return [*others, value * -1.0, value.astype(">f4"), value.astype("f2"), value.astype("f8"), value.tolist()]
    if isinstance(value, list):
        return [[], value[1:], value * 2, value[::-1]]
    if isinstance(value, dict) and "count" in value:
        return [
            value | {name: other}
            for name in sorted({"count", "sample_int"} & value.keys())
            for other in changes(value[name])
        ] + [
            value | {name: value[name] * factor}
            for name in sorted({"point", "code"} & value.keys())
            for factor in (0, 99)
        ]
    if isinstance(value, dict):
        return [{}, *({key: n + shift for n, key in enumerate(value)} for shift in (-1, -9, 1, 10**6))]
    return [0, 1, 3, -1, 1.5, 3000, np.nan, np.ones(len(MODEL.wv)), twins([3, 5])[0], twins([3, 5])[1]]


def use(model, path, refusals=REFUSALS):
    """Each of these may refuse. One that answers must be right."""
    wv = model.wv
    for name, step in {
        "look up": lambda: wv[["w1", "w2", "w11x"]].shape == (3, wv.vector_size),
        "search": lambda: all(abs(cosine) < 1.01 for _, cosine in wv.most_similar("w1")),
        "nearest": lambda: (abs(wv.nearest(["w1", "w11x"])[1]) < 1.01).all(),
        "embed": lambda: np.allclose(copy.deepcopy(wv).vectors, wv.embed(np.eye(len(wv))), atol=1e-3),
        "own rows": lambda: np.isfinite(wv.vectors_vocab).all(),
        "shrink": lambda: np.isfinite(wv.compress(4).quantize()["w1"]).all(),
        "recommend": lambda: not np.isnan(model.recommend([["w1"]])[1]).any(),
        "score": lambda: np.isfinite(model.score(TEXT[:1])).all(),
        "dimensions": lambda: np.isfinite(model.expected_dims()).all(),
        "pickle": lambda: pickle.loads(pickle.dumps(model)).wv.vector_size >= wv.vector_size,
        "train": lambda: train_more(model, TEXT) and np.isfinite(model.wv["w1"]).all(),
        "update": lambda: model.build_vocab([["w99", "w1"]], update=True) or train_more(model, TEXT),
    }.items():
        is_right = True
        with suppress(*refusals):
            is_right = step()
        assert is_right, name
    try:
        wv.save_safetensors(path)
    except refusals:
        return
    assert SDKeyedVectors.load(path).vector_size == wv.vector_size


def test_every_step_succeeds_on_an_untouched_model(tmp_path):
    use(copy.deepcopy(MODEL), tmp_path / "vectors.safetensors", refusals=())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("owner", "name"), [(owner, name) for owner, get in OWNERS.items() for name in public_attributes(get(MODEL))]
)
def test_no_assignment_crashes_or_gives_a_wrong_answer(owner, name, tmp_path, request):
    values = [None, "text", *changes(getattr(OWNERS[owner](copy.deepcopy(MODEL)), name, None))]

    @seed(zlib.crc32(name.encode()))
    @settings(max_examples=len(values) if request.config.getoption("exhaustive") else 2)
    @given(st.sampled_from(range(len(values))[::-1]))
    def assign(choice):
        model = copy.deepcopy(MODEL)
        with suppress(*REFUSALS):
            setattr(OWNERS[owner](model), name, copy.deepcopy(values[choice]))
        if name != "norms":  # as in gensim, searches divide by whatever is there
            use(model, tmp_path / "vectors.safetensors")

    assign()


def test_a_narrower_vector_size_cuts_every_answer_alike_and_loses_nothing(tmp_path):
    ours, theirs = twins([300] * 20)
    cut = ours.to_keyedvectors(width=8)
    ours.vector_size = 8
    assert ours.nearest("k0", topn=3)[1][0] == pytest.approx([each for _, each in cut.most_similar("k0", topn=3)])
    ours.save_safetensors(tmp_path / "cut.safetensors")
    for matrix in (ours.embed(np.eye(20)), SDKeyedVectors.load(tmp_path / "cut.safetensors").vectors):
        assert np.array_equal(matrix, cut.vectors)
    ours.vector_size = theirs.vector_size
    assert np.array_equal(ours.vectors, theirs.vectors)


def test_ngrams_without_rows_are_refused():
    wv = copy.deepcopy(MODEL.wv)
    with pytest.raises(ValueError, match="a row for each"):
        wv.vectors_ngrams = np.zeros((0, wv.vector_size))
    wv.ngrams.vectors = np.zeros((0, wv.vector_size))
    with pytest.raises(ValueError, match="do not match"):
        _ = wv.vectors_vocab
