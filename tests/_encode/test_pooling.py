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
from sdgensim._text.tokenization import Tokenization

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
    encoded = wv.encode(TOKENS[:8], spelling_size=0)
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
    monkeypatch.setattr(encoder, "BATCH_TOKENS", 2000)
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
    assert np.array_equal(*(wv.encode([each], spelling_size=0) for each in (text, keys)))


def with_terms():
    wv = random_vectors(
        ["il-6", "il", "c++", "3.5", "type", "2", "diabetes", "type_2_diabetes", "well", "known", "東京"]
    )
    wv.tokenization = Tokenization(raw=True, phrases=frozenset(["type_2_diabetes"]))
    return wv


def spelling(word, size):
    """The formulas of docs/methods.md, in whole numbers."""
    codes, vector, squares = [1, *map(ord, word), 2], np.zeros(size), 0
    for n in (3, 4):
        for start in range(len(codes) - n + 1):
            gram, golden = codes[start : start + n], 0x9E3779B97F4A7C15
            hashed = sum(code << 48 - 16 * place for place, code in enumerate(gram)) * golden % 2**64
            hashed = (hashed ^ hashed >> 32) * golden % 2**64
            value = 1 if any(chr(code).isdecimal() for code in gram) else 0.75**start
            vector[(hashed >> 32) * size >> 32] += value if hashed >> 31 & 1 else -value
            squares += value**2
    return vector / squares**0.5


def test_the_spelling_follows_the_formulas(trained_once):
    wv, tokens = trained_once.wv, ["fire", "a", "fire", "error404x", "東京", "police"]
    counts = wv.expandos["count"]
    weights = np.log(1 + counts.sum() / (100 * counts))
    terms = {
        token: (1 + np.log(tokens.count(token))) * (weights[wv.key_to_index[token]] if token in wv else weights.max())
        for token in tokens
    }
    spelt = sum(weight * spelling(token, 50) for token, weight in terms.items())
    coverage = sum(weight for token, weight in terms.items() if token in wv) / sum(terms.values())
    expected = np.append(coverage * wv.encode([tokens], spelling_size=0), spelt / np.linalg.norm(spelt))
    assert np.allclose(wv.encode([tokens], spelling_size=50)[0], expected / np.linalg.norm(expected), atol=1e-5)


@pytest.mark.parametrize(
    ("query", "near", "far"),
    [
        ("error 404", "Error 404 at the fire", "Error 503 at the fire"),
        ("interleukin-6", "(Interleukin-6) levels", "(Interleukin-8) levels"),
        ("well known", "a well-known man", "a well-paid man"),
        ("東京の天気", "今日の東京は天気がいい", "大阪で電車に乗った"),
        ("firefighting", "firefighter", "cricketer"),
    ],
)
def test_unknown_tokens_tell_texts_apart(trained_once, query, near, far):
    asked, *found = trained_once.wv.encode([query, near, far])
    assert asked @ found[0] > asked @ found[1] + 0.05


def test_emoji_tell_texts_apart(trained_once):
    loved, hated, again = trained_once.wv.encode(["the fire 😍", "the fire 😡", "The fire😍"])
    assert loved @ hated < 0.9 < loved @ again


@pytest.mark.parametrize(
    ("typed", "keys"),
    [
        ("nino", ["niño"]),
        ("Pho bo", ["phở", "phố", "bò"]),
        ("duong", ["đường"]),
        ("Lodz", ["Łódź"]),
        ("résumé", ["resume"]),
        ("ano", ["ano"]),
        ("l'eau", ["l", "eau"]),
    ],
)
def test_an_unknown_word_falls_back_to_keys_with_other_accents(typed, keys):
    wv = random_vectors(["niño", "phở", "phố", "bò", "đường", "Łódź", "resume", "ano", "año", "eau", "beau"])
    assert np.array_equal(*wv.encode([typed, keys]))
    assert not np.allclose(*wv.encode(["ano", "año"]), atol=0.1)


@pytest.mark.parametrize(("version", "is_found"), [(2, False), (3, True)])
def test_earlier_vectors_have_no_fallback_and_no_words_in_phrases(version, is_found):
    wv = random_vectors(["niño", "new", "wales", "new_wales", *map(str, range(300))], width=200)
    wv.tokenization = Tokenization(True, version, frozenset(["new_wales"]))
    typed, key, word, phrase = wv.encode(["nino", "niño", "wales", "New Wales"], spelling_size=0)
    assert (typed @ key > 0.9, word @ phrase > 0.4) == (is_found, is_found)


@pytest.mark.parametrize(("count", "version", "is_joined"), [(5, 2, False), (50, 2, True), (5, 1, True)])
def test_a_stray_phrase_takes_over_no_words(count, version, is_joined):
    wv = random_vectors(["prime", "minister", "prime_minister"])
    wv.expandos["count"], wv.tokenization = np.array([100, 300, count]), Tokenization(version=version)
    assert np.array_equal(*wv.encode(["Prime Minister", ["prime_minister"]])) == is_joined


@pytest.mark.parametrize("how", ["pickle", "safetensors", "shrink", "gensim", "subset"])
def test_the_tokenization_stays_with_every_copy(tmp_path, how):
    wv = with_terms()
    wv.tokenization = wv.tokenization._replace(phrases=wv.tokenization.phrases | {"secret_phrase"})
    copy = {"shrink": wv.shrink(1), "gensim": wv.to_keyedvectors(), "subset": wv.vectors_for_all(wv.index_to_key)}.get(
        how, wv
    )
    (copy.save if how in ("pickle", "gensim") else copy.save_safetensors)(str(tmp_path / "v"))
    assert SDKeyedVectors.load(tmp_path / "v").tokenization == with_terms().tokenization


def test_texts_with_no_known_word_get_zeros_and_one_warning(trained_once):
    with pytest.warns(UserWarning, match="3 of 4 texts have no known word.* number 1,") as caught:
        encoded = trained_once.wv.encode(["fire", "", "qqq 12", []], spelling_size=0)
    assert len(caught) == 1
    assert np.linalg.norm(encoded, axis=1) == pytest.approx([1, 0, 0, 0])
    assert trained_once.wv.encode([]).shape == (0, trained_once.vector_size + 512)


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
            with_terms(),
            ["(IL-6), C++ and 3.5.", "Type 2 diabetes", "type 2, diabetes", "type 2  diabetes: well-known", "東京"],
        ),
        (
            random_vectors(["⚠", "warning", "😍", "👩\u200d🔬", "eau", "co2", "istanbul", "كتاب", "u.s.a", "don't"]),
            ["⚠\ufe0fWarning😍", "L'eau, CO₂ 👩\u200d🔬", "İstanbul کِتاب", "U.S.A. don`t"],
        ),
        (
            random_vectors(["می\u200cروم", "می", "οδός", "σοφός", "a\u200db"]),
            ["می\u200cروم", "ΟΔΌΣ, ΣΟΦΌΣ", "a\u200db"],
        ),
    ]:
        wv.save_model2vec(tmp_path / "new" / "folder")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            expected = wv.encode(texts, spelling_size=0)
        assert np.allclose(static_model.from_pretrained(tmp_path / "new/folder").encode(texts), expected, atol=1e-4)
