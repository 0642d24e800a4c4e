import io
from pathlib import Path

import pytest
from corpora import WORDSIM
from gensim.test.utils import datapath

from sdgensim._evaluate.files import read_analogies, read_word_pairs

PAIRS = [line.split("\t") for line in Path(WORDSIM).read_text().splitlines() if not line.startswith("#")]


def lines(template, ending="\n"):
    return "".join(template.format(*pair, n=n) + ending for n, pair in enumerate(PAIRS))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + lines("{}\t{}\t{}", "\r\n"),
        lines("{}\t{}\t{}", "\r"),
        lines("{} {}  {}"),
        "Word 1,Word 2,Human (mean)\n" + lines("{},{},{}"),
        "WordSim 353 as of 2002\n\n" + lines('"{}","{}","{}"', "\n,,\n"),
        "word1\tword2\tPOS\tscore\tSD\n" + lines("{}\t{}\tN\t{}\t0.41"),
        lines("{}\t{}\t{}\t7\t7\t6").upper(),
        lines("{};{};{}").replace(".", ","),
        ",first,second,score\n" + lines("{n},{},{},{}"),
        ",0,1,2\n" + lines("{n}0,{},{},{}"),
        "0,1,2\n" + lines("{},{},{}"),
        '"a" "b" "c"\n' + lines('"{n}" "{}" "{}" {}'),
        "Word 1, Word 2, Human (mean)\n" + lines("{}, {}, {}"),
        lines("pair{n}\t{}\t{}\t{}"),
        lines("{2}\t{0}\t{1}"),
        lines("{}\t\t{}\t{}").replace("tiger\t\t", "tiger\t"),
    ],
    ids=[
        *("bom-crlf", "cr", "spaces", "csv", "title-quotes", "part-of-speech", "raters", "decimal-comma", "index"),
        *("unnamed-columns", "no-index", "r", "comma-and-space", "ids", "score-first", "aligned"),
    ],
)
def test_files_as_published_give_gensims_score_for_the_clean_file(trained_once, tmp_path, text):
    (tmp_path / "pairs").write_bytes(text.encode())
    pearson, spearman, unknown = trained_once.wv.evaluate_word_pairs(tmp_path / "pairs")
    expected = trained_once.wv.to_keyedvectors().evaluate_word_pairs(WORDSIM)
    assert (pearson[0], spearman[0], unknown) == pytest.approx((expected[0][0], expected[1][0], expected[2]))


@pytest.mark.parametrize("options", [{"dummy4unknown": True}, {"case_insensitive": False}, {"restrict_vocab": 900}])
def test_options_have_their_gensim_meaning(trained_once, options):
    ours = trained_once.wv.evaluate_word_pairs(WORDSIM, **options)
    theirs = trained_once.wv.to_keyedvectors().evaluate_word_pairs(WORDSIM, **options)
    assert (ours[1][0], ours[2]) == pytest.approx((theirs[1][0], theirs[2]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "two words and then a number"),
        (b"war\tpeace\n", "two words and then a number"),
        (b"xyzzy\tplugh\t3\nfoo\tbar\t4\n", "out of the vocabulary"),
        ("war\tpeace\t3\n".encode("utf-16"), "encoding"),
        ("war\tpeace\t3\n".encode("utf-16-le"), "encoding"),
    ],
)
def test_a_useless_file_says_why(trained_once, tmp_path, content, cause):
    (tmp_path / "pairs").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        trained_once.wv.evaluate_word_pairs(tmp_path / "pairs")


def test_every_skipped_line_is_reported(model, tmp_path, caplog):
    (tmp_path / "pairs").write_text("east,west,?\nwar,peace,1\nfire,police,n/a\n,,\nsouth,north,7\n")
    model.wv.evaluate_word_pairs(tmp_path / "pairs")
    assert "skipped 2 line(s) with no usable score, such as 'east,west,?' (line 1), 'fire,police,n/a'" in caplog.text


@pytest.mark.parametrize(
    ("text", "delimiter", "expected"),
    [
        ("Word 1, Word 2, Human (mean)\na, b, 1\n", ",", [("a", "b", 1)]),
        ("a,b,1,0.5\nc,d,,0.5\ne,f,3,0.5\n", "\t", [("a", "b", 1), ("e", "f", 3)]),
        ("a\tb\t1\n1990\tnan\t2\nnew york\tc\t3\n", "\t", [("a", "b", 1), ("1990", "nan", 2), ("new york", "c", 3)]),
        ("7\t9\t0.5\t3\n8\t7\t1\t3\n", "\t", [("7", "9", 0.5), ("8", "7", 1)]),
        (",a,b,c\n5,7,9,0.5\n2,8,7,1\n", "\t", [("7", "9", 0.5), ("8", "7", 1)]),
        ("a::b::1\n", "::", [("a", "b", 1)]),
    ],
)
def test_one_layout_holds_for_the_whole_file(text, delimiter, expected):
    assert read_word_pairs(io.StringIO(text), delimiter, "utf8", lambda _: True) == expected


@pytest.mark.parametrize(
    "untidy",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r"),
        lambda text: "Some questions\n\n" + text.replace(" ", "\t").replace("\n", "\r\n\r\n"),
        lambda text: text.replace(" ", ",").replace(":,", ":"),
    ],
)
def test_analogies_as_saved_give_gensims_answers_for_the_clean_file(trained_once, tmp_path, untidy):
    clean = datapath("questions-words.txt")
    (tmp_path / "questions").write_bytes(untidy(Path(clean).read_text()).encode())
    expected = trained_once.wv.to_keyedvectors().evaluate_word_analogies(clean)
    assert trained_once.wv.evaluate_word_analogies(tmp_path / "questions") == expected


@pytest.mark.parametrize(
    "row",
    [
        *("{} {} {} {},", "{} {} {} {},,", "{},{},{},{},", "{} {} {} {}\t0.5", "{} {} {} {} 0.5", "{} {} {} {},a note"),
        *("{},{},{},{},0.5", "{};{};{};{};easy;3", "{}\t{}\t{}\t{}\t\ta note", "{} {} {} {} # a note"),
    ],
)
@pytest.mark.parametrize("heading", [": family\n", ": family,,,,\n", ""])
def test_a_trailing_comma_or_further_column_of_analogies_is_passed_over(row, heading):
    questions = [["boy", "girl", "he", "she"], ["man", "woman", "king", "queen"]]
    [(_, found)] = read_analogies(io.StringIO(heading + "\n".join(row.format(*words) for words in questions)))
    assert found == questions


def test_a_note_on_each_row_does_not_shift_the_words():
    questions = read_analogies(datapath("questions-words.txt"))[0][1]
    text = "\n".join(",".join([*words, f"note{number}"]) for number, words in enumerate(questions))
    assert [words for _, own in read_analogies(io.StringIO(text)) for words in own] == questions


def test_lines_that_are_no_analogies_are_reported(trained_once, caplog):
    _, sections = trained_once.wv.evaluate_word_analogies(io.StringIO("man men day days\nwar peace\n"))
    assert len(sections[0]["correct"] + sections[0]["incorrect"]) == 1
    assert "'war peace' (line 2)" in caplog.text
    with pytest.raises(ValueError, match="no analogy"):
        trained_once.wv.evaluate_word_analogies(io.StringIO(": empty\n"))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (",type,word1,word2,word3,target", "{n},{kind},{},{},{},{}"),
        ("row_id;category;a;b;c;d", "{n};: {kind};{};{};{};{}"),
        ("a\tb\tc\td\tType", "{}\t{}\t{}\t{}\t{kind}"),
    ],
)
def test_analogies_as_a_table(trained_once, header, row):
    clean = read_analogies(datapath("questions-words.txt"))
    typed = [(kind, words) for kind, questions in clean for words in questions]
    text = "\n".join([header, *(row.format(*words, n=n, kind=kind) for n, (kind, words) in enumerate(typed))])
    assert read_analogies(io.StringIO(text)) == clean


def test_the_similarity_function_answers_the_analogies(model):
    questions = "man men day days\n"
    model.wv.most_similar_cosmul = lambda **_: [("days", 1.0)]
    assert model.wv.evaluate_word_analogies(io.StringIO(questions), similarity_function="most_similar_cosmul")[0] == 1
    assert model.wv.evaluate_word_analogies(io.StringIO(questions), similarity_function=lambda **_: [])[0] == 0
    with pytest.raises(ValueError, match="similarity_function"):
        model.wv.evaluate_word_analogies(io.StringIO(questions), similarity_function="best")
