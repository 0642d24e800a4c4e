from pathlib import Path

import numpy as np
import pytest
from gensim.test.utils import datapath

from sdgensim import SDTextVectorizer
from sdgensim._encode import phrases
from sdgensim._encode.phrases import phrases_in
from sdgensim._text.tokenization import Tokenization

RAW = Tokenization(raw=True)
NEWS = Path(datapath("lee_background.cor")).read_text().splitlines()


def among_filler(*passages, times=20):
    """Texts in which each passage stands between random words, and "a" is as common as in English."""
    random = np.random.default_rng(0)
    words = [*(f"w{number}" for number in range(2000)), *["a"] * 200]
    return [" ".join([*random.choice(words, 40), passage, *random.choice(words, 40)]) for passage in passages * times]


def test_the_phrases_of_the_news():
    found = phrases_in(NEWS, RAW)
    assert {"prime_minister", "new_south_wales", "osama_bin_laden"} <= found
    assert not {"of_the", "said_the", "has_been_a"} & found


@pytest.mark.parametrize(
    ("passage", "expected"),
    [
        ("Vitamin A", {"vitamin_a"}),
        ("hepatitis A virus", {"hepatitis_a", "hepatitis_a_virus"}),
        ("Bank of England", {"bank_of_england"}),
        ("state of the art", {"state_of_the_art"}),
        ("plays a", set()),
        (". A total", set()),
        ("new, york", set()),
        ("the hague", set()),
    ],
)
def test_connectors_letters_and_punctuation(passage, expected):
    assert phrases_in(among_filler(passage), RAW) == expected


def test_the_limit_on_memory_changes_no_phrase(monkeypatch):
    expected = phrases_in(NEWS, RAW)
    monkeypatch.setattr(phrases, "MOST_CANDIDATES", 2000)
    monkeypatch.setattr(phrases, "BATCH_TOKENS", 5000)
    assert phrases_in(NEWS, RAW) == expected
    assert len(phrases_in(NEWS[:100], RAW)) < len(phrases_in(NEWS[:200], RAW)) < len(expected)


@pytest.mark.parametrize("texts", [[], [""], ["one"], ["of the"] * 9, [[1, 2]] * 9])
def test_texts_with_no_candidate(texts):
    assert phrases_in(texts, RAW) == set()


def test_a_search_finds_a_word_inside_a_phrase():
    vectorizer = SDTextVectorizer(phrases=True, epochs=5)
    matrix = vectorizer.fit_transform(NEWS)
    assert "new_south_wales" in vectorizer.vectors_
    for word in ("wales", "laden", "bora"):
        relevant = [word in text.lower() for text in NEWS]
        best = np.argsort(-matrix @ vectorizer.transform([word])[0])[:5]
        assert sum(relevant[number] for number in best) >= 4
