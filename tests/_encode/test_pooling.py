"""`encode`, and its export for model2vec."""

import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from corpora import LEE, train_more

from sdgensim import SDFastText, SDKeyedVectors, tokenize
from sdgensim._encode import encoder

TOKENS = LEE[:40]
STRINGS = [" ".join(tokens).capitalize().replace(" the ", ", the ") + "." for tokens in TOKENS]


def reference_cosines(wv, token_lists):
    """The formulas of docs/methods.md."""
    matrix, counts = wv[wv.index_to_key].astype(float), wv.expandos["count"]
    shares, matrix = counts / counts.sum(), matrix / np.linalg.norm(matrix, axis=1, keepdims=True) ** 0.5
    weights = np.log(1 + 1 / (100 * shares))
    terms = weights[:, None] * (matrix - np.average(matrix, axis=0, weights=shares * weights))
    covariance = terms.T @ (shares[:, None] * terms)
    covariance += 0.1 * np.diag(covariance).mean() * np.eye(len(covariance))
    repeats = np.array([[tokens.count(key) for key in wv.index_to_key] for tokens in token_lists])
    sums = ((repeats > 0) + np.log(np.maximum(repeats, 1))) @ terms
    products = sums @ np.linalg.solve(covariance, sums.T)
    return products / np.sqrt(np.outer(np.diag(products), np.diag(products)))


def random_vectors(keys, width=16):
    vectors = SDKeyedVectors(width)
    vectors.add_vectors(keys, np.random.default_rng(0).normal(size=(len(keys), width)))
    return vectors


@pytest.mark.parametrize("storage", ["floats", "doubles", "mapped", 16, 4, 3])
def test_every_storage_follows_the_formulas(model, storage, tmp_path):
    wv = model.wv.quantize(storage) if isinstance(storage, int) else model.wv
    if storage == "mapped":
        wv.save_safetensors(tmp_path / "v")
        wv = SDKeyedVectors.load_safetensors(tmp_path / "v")
    if storage == "doubles":
        wv.vectors = wv.vectors.astype(np.float64)
    encoded = wv.encode(TOKENS[:8])
    assert encoded.dtype == np.float32
    assert np.allclose(encoded @ encoded.T, reference_cosines(wv, TOKENS[:8]), atol=1e-4)


@pytest.mark.parametrize(
    "container",
    [list, iter, np.array, pd.Series, pd.DataFrame, pl.Series, pa.array, lambda texts: pa.chunked_array([texts])],
)
def test_strings_in_any_container_are_their_tokens(trained_once, container):
    assert np.array_equal(trained_once.wv.encode(container(STRINGS)), trained_once.wv.encode(map(tokenize, STRINGS)))


def test_a_vector_depends_on_its_text_alone(monkeypatch):
    wv = SDFastText(LEE[:100], epochs=1).wv
    texts = [*STRINGS, ["goverment", "polise", "fire"], "Polise and the goverment", ["polise"]]
    together = wv.encode(texts)
    assert np.array_equal(together, np.vstack([wv.encode([text]) for text in texts]))
    monkeypatch.setattr(encoder, "BATCH_TEXTS", 7)
    assert np.array_equal(together[::-1], wv.encode(texts[::-1]))


def test_an_unknown_word_counts_by_its_ngrams():
    wv = SDFastText(LEE, sg=1, epochs=10).wv
    misspelt, *others = wv.encode(["Goverment", "government", "cricket", "fire"])
    assert np.argmax(others @ misspelt) == 0


@pytest.mark.parametrize("change", ["item", "matrix", "held matrix", "count", "key", "training"])
def test_it_follows_every_change(model, change):
    wv, texts = model.wv, [*TOKENS[:3], ["fire", "novel-key"]]
    held = wv.vectors if change == "held matrix" else None
    before = wv.encode(texts)
    match change:
        case "item":
            wv["fire"] = wv["police"]
        case "matrix" | "held matrix":
            (wv.vectors if held is None else held)[wv.key_to_index["fire"]] = 1
        case "count":
            wv.set_vecattr("fire", "count", 9999)
        case "key":
            wv["novel-key"] = wv["police"]
        case "training":
            train_more(model)
    after = wv.encode(texts)
    assert not np.allclose(before, after, atol=1e-3)
    assert np.array_equal(after, pickle.loads(pickle.dumps(wv)).encode(texts))
    assert b"TextEncoder" not in pickle.dumps(wv)


def test_without_counts_the_first_keys_weigh_least(model, tmp_path):
    model.wv.save_word2vec_format(tmp_path / "v.txt")
    made_up = SDKeyedVectors.load_word2vec_format(tmp_path / "v.txt")
    (none := pickle.loads(pickle.dumps(made_up))).expandos.clear()
    assert np.array_equal(made_up.encode(TOKENS), none.encode(TOKENS))
    assert np.einsum("ij,ij->i", made_up.encode(TOKENS), model.wv.encode(TOKENS)).min() > 0.9


KEYS = ["the", "who", "The_Who", "Apple", "apple", "Paris", "new", "york", "new_york", "new york city", "c++", "man"]
KEYS += ["don't", "2010", "café", 7]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Apple apple APPLE", ["Apple", "apple", "apple"]),
        ("(paris), PARIS!", ["Paris", "Paris"]),
        ("New York, new man", ["new_york", "new", "man"]),
        ("the New York City", ["the", "new york city"]),
        ("The Who", ["The_Who"]),
        ("the who", ["The_Who"]),
        ("Man, the who", ["man", "the", "who"]),
        ("c++ in 2010 or 2011", ["c++", "2010"]),
        ("Don\u2019t, man's CAFE\u0301", ["don't", "man", "café"]),
        (["paris", 7, 8, "new", "york"], ["Paris", 7, "new", "york"]),
    ],
)
def test_a_text_finds_cased_keys_and_phrases(text, keys):
    wv = random_vectors(KEYS)
    assert np.array_equal(wv.encode([text]), wv.encode([keys]))


def test_texts_with_no_known_word_get_zeros_and_one_warning(trained_once):
    with pytest.warns(UserWarning, match="3 of 4 texts have no known word.* number 1,") as caught:
        encoded = trained_once.wv.encode(["fire", "", "qqq 12", []])
    assert len(caught) == 1
    assert np.linalg.norm(encoded, axis=1) == pytest.approx([1, 0, 0, 0])
    assert trained_once.wv.encode([]).shape == (0, trained_once.vector_size)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ("one text", r"pass \[text\]"),
        (["fire", None], "text 1 is missing"),
        (pd.Series(["fire", np.nan]), "text 1 is missing"),
        (pa.array(["fire", None]), "text 1 is missing"),
        ([b"\xff"], "not UTF-8"),
        ([7], "is a int"),
        (pd.DataFrame({"a": ["fire"], "b": ["fire"]}), "2 columns"),
    ],
)
def test_bad_texts_are_refused(trained_once, texts, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        trained_once.wv.encode(texts)


@pytest.mark.slow
def test_model2vec_gives_the_same_vectors(trained_once, tmp_path):
    static_model = pytest.importorskip("model2vec").StaticModel
    every_word_once = " ".join(trained_once.wv.index_to_key)  # and longer than model2vec's usual limit
    cased = [
        "Apple, apple",
        "(paris) man's",
        "New York City!",
        "Man: new-york",
        "The Who",
        "Don\u2019t Cafe\u0301, 2010",
    ]
    for wv, texts in [
        (trained_once.wv, [*(", ".join(dict.fromkeys(tokens)).title() for tokens in TOKENS), every_word_once, "qqq"]),
        (random_vectors(KEYS), cased),
        (
            random_vectors(["می\u200cروم", "می", "οδός", "σοφός", "a\u200db"]),
            ["می\u200cروم", "ΟΔΌΣ, ΣΟΦΌΣ", "a\u200db"],
        ),
    ]:
        wv.save_model2vec(tmp_path / "new" / "folder")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            expected = wv.encode(texts)
        assert np.allclose(static_model.from_pretrained(tmp_path / "new/folder").encode(texts), expected, atol=1e-4)
