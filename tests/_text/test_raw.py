import unicodedata

import pytest

from sdgensim import tokenize


@pytest.mark.parametrize(
    "word",
    [
        "किताब",
        "ข้าว",
        "தமிழ்",
        "বাংলা",
        "كِتَاب",
        "שָׁלוֹם",
        "می\u200cروم",
        "한국어",
        "tiếng",
        "élève",
        "м'яч",
        "col·legi",
        "h2o",
        "3d",
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_word_stays_whole(word, form):
    assert tokenize(unicodedata.normalize(form, f"«{word}», {word}।")) == [unicodedata.normalize("NFC", word)] * 2


def test_case_punctuation_and_plain_numbers_go():
    text = "'MP3' mp4—in 1999, Don\u2019t hy\u00adphen a_b"
    assert tokenize(text) == ["mp3", "mp4", "in", "don't", "hyphen", "a_b"]
