import unicodedata
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdgensim import tokenize
from sdgensim._text import earlier_rules, tokenized
from sdgensim._text.files import Lines, TextFiles
from sdgensim._text.tokenization import Tokenization
from sdgensim._text.tokenized import Tokenized


@pytest.mark.parametrize(
    "word",
    [
        "किताब",
        "தமிழ்",
        "বাংলা",
        "كتاب",
        'צה"ל',
        "ג'ירפה",
        "مي\u200cروم",
        "ինչո՞ւ",
        "u.s.a",
        "eu:n",
        "1'000",
        "don't",
        "o'clock",
        "qur'an",
        "aujourd'hui",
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


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("⚠\ufe0fWarning", "⚠ warning"),
        ("the food😍😡! ❤\ufe0f ❤", "the food 😍 😡 ❤ ❤"),
        ("👍🏽👩\u200d🔬🇫🇷🇩🇪1\ufe0f\u20e3 東京😍", "👍🏽 👩\u200d🔬 🇫🇷 🇩🇪 1\u20e3 東京 😍"),
        ("L\u2019eau, dell'acqua, qu'il, l'Homme, c'è, d'Artagnan", "l eau dell acqua qu il l homme c è d artagnan"),
        ("Java™ 3½ 10² m² №5", "java 3 1\u20442 10 2 m2 no 5"),
        ("zero\u200bwidth node.js Note:This", "zero width node.js note this"),
    ],
)
def test_emoji_elisions_and_signs_are_apart_from_words(text, tokens):
    assert tokenize(text) == tokens.split()


@pytest.mark.parametrize(
    "spellings",
    [
        ["istanbul", "İstanbul", "I\u0307STANBUL", "İstanbul".lower()],
        ["co2", "CO₂", "\uff23\uff2f\uff12", "\U0001d402\U0001d40e2"],
        ["كتاب", "كِتَاب", "كتــاب", "کتاب", "\ufedb\ufe98\ufe8e\ufe8f", "\u200fكتاب\u200e"],
        ["علي", "علی"],
        ["שלום", "שָׁלוֹם"],
        ['צה"ל', "צה״ל"],
        ["замок", "за\u0301мок"],
        ["123", "١٢٣", "۱۲۳", "१२३"],
        ["don't", *(f"don{mark}t" for mark in "`\u00b4\u02bc\u2018\u2019\u2032\uff07")],
        ["word", *(f"{mark}wo{mark}rd{mark}" for mark in "\u00ad\u061c\u200c\u200e\u202b\u2060\u2066\ufe0f\ufeff")],
    ],
    ids=lambda spellings: ascii(spellings[0]),
)
def test_the_ways_of_typing_a_word_give_one_token(spellings):
    assert [tokenize(each) for each in spellings] == [spellings[:1]] * len(spellings)


def test_saved_models_keep_their_rules():
    text = "L'eau 😍 CO₂ U.S. كِتَاب 1999"
    assert earlier_rules.tokenize(text) == ["l'eau", "co", "u", "s", "كِتَاب", "1999"]
    assert Tokenization(raw=True, version=2).tokenizer()(text) == earlier_rules.tokenize(text)
    assert Tokenization(raw=True, version=1).tokenizer()(text) == earlier_rules.tokenize(text)[:-1]


@given(st.text("aAlΣ1-.'_+# \n東ー\u0301\u200d😍"))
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


def test_tokenized_texts_can_be_read_again_and_side_by_side(monkeypatch):
    monkeypatch.setattr(tokenized, "BATCH_CHARACTERS", 3)
    spooled = Tokenized(iter(["A b.", "", ["c d", 1], "e\nf"]), Tokenization(True))
    expected = [["a", "b"], [], ["c d", 1], ["e", "f"]]
    assert list(zip(spooled, spooled, strict=True)) == [(each, each) for each in expected]


@given(
    texts=st.lists(st.text("abΣZé東京 \n\r\t\u2028-.,+#'3"), min_size=1, max_size=3),
    version=st.sampled_from([1, 2, 3]),
    size=st.sampled_from([3, 1000]),
    phrases=st.sampled_from([(), ["a_b"]]),
)
def test_what_is_kept_as_text_has_the_tokenizers_sentences(texts, version, size, phrases, tmp_path_factory):
    paths = [tmp_path_factory.getbasetemp() / f"running-{number}.txt" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.encode())
    rules = Tokenization(True, version, frozenset(phrases))
    for source in (Lines(TextFiles(paths)), texts):
        with patch.object(tokenized, "BATCH_CHARACTERS", size):
            corpus = Tokenized(source, rules)
        assert corpus.is_text
        assert list(corpus) == list(corpus) == list(filter(None, map(rules.tokenizer(), source)))
