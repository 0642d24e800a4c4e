import unicodedata
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdgensim import tokenize
from sdgensim._text import tokenization
from sdgensim._text.files import Lines, TextFiles
from sdgensim._text.tokenization import Tokenization, Tokenized, tokenized


@pytest.mark.parametrize(
    "word",
    [
        "किताब",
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


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("'MP3' mp4—in 1999, Don\u2019t hy\u00adphen a_b", "mp3 mp4 in 1999 don't hyphen a_b"),
        ("(IL-6), IL\u20116-induced COVID-19; 5-HT TNF-\u03b1", "il-6 il-6 induced covid-19 5-ht tnf-\u03b1"),
        ("9/11 and/or C++, C#. 3.5, 1,000 at 10:30. #1", "9/11 and or c++ c# 3.5 1,000 at 10:30 1"),
        ("well-known 6-month \ufb01re - end.Next", "well known 6 month fire end next"),
        ("東京都のＧＰＵ、猫。", "東京 京都 都の gpu 猫"),
        ("ﾃｨｰ 2020年", "ティ ィー 2020 年"),
        ("ข้าวผัด", "ข้า าว วผั ผัด"),
    ],
)
def test_terms_stay_and_scripts_without_spaces_give_pairs(text, tokens):
    assert tokenize(text) == Tokenization(raw=True).tokenizer()(text) == tokens.split()


@given(st.text("aΣ1-.'_+# \n東ー\u0301"))
def test_the_remembering_tokenizer_is_tokenize(text):
    assert Tokenization(raw=True).tokenizer()(text) == tokenize(text)


def test_the_longest_phrase_is_joined_and_none_crosses_punctuation():
    cut = Tokenization(raw=True, phrases=frozenset(["new_york", "new_york_city", "city_hall"])).tokenizer()
    assert cut("New York City hall, new-york. New, York new") == [
        "new_york_city",
        "hall",
        "new_york",
        "new",
        "york",
        "new",
    ]
    assert cut(["new", "york", 7, "new"]) == ["new_york", 7, "new"]


def test_cut_texts_can_be_read_again_and_side_by_side(monkeypatch):
    monkeypatch.setattr(tokenization, "SPOOLED_TOKENS", 3)
    spooled, expected = (
        Tokenized(iter(["A b.", "", ["c d", 1], "e"]), Tokenization(True)),
        [["a", "b"], [], ["c d", 1], ["e"]],
    )
    assert list(zip(spooled, spooled, strict=True)) == [(each, each) for each in expected]
    assert spooled.n_tokens == 5


@given(
    texts=st.lists(st.text("abΣZé東京 \n\r\t\u2028-.,+#'3"), min_size=1, max_size=3),
    version=st.sampled_from([1, 2]),
    size=st.sampled_from([3, 1000]),
)
def test_files_that_are_cut_as_text_have_the_tokenizers_sentences(texts, version, size, tmp_path_factory):
    paths = [tmp_path_factory.getbasetemp() / f"running-{number}.txt" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.encode())
    lines, rules = Lines(TextFiles(paths)), Tokenization(raw=True, version=version)
    with patch.object(tokenization, "SPOOLED_BYTES", size):
        cut = tokenized(lines, rules)
    assert isinstance(cut, TextFiles)
    assert list(cut) == list(cut) == list(filter(None, map(rules.tokenizer(), lines)))
