from pathlib import Path

import pytest
from corpora import WORDSIM

PAIRS = [line.split("\t") for line in Path(WORDSIM).read_text().splitlines() if not line.startswith("#")]


def lines(template, ending="\n"):
    return "".join(template.format(*pair) + ending for pair in PAIRS)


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
    ],
    ids=["bom-crlf", "cr", "spaces", "csv", "title-quotes", "part-of-speech", "raters", "decimal-comma"],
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
    ],
)
def test_a_useless_file_says_why(trained_once, tmp_path, content, cause):
    (tmp_path / "pairs").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        trained_once.wv.evaluate_word_pairs(tmp_path / "pairs")


def test_a_pair_without_a_score_is_reported_and_a_header_is_not(model, tmp_path, caplog):
    (tmp_path / "pairs").write_text("a,b,score\nwar,peace,1\nfire,police,n/a\n,,\nsouth,north,7\n")
    model.wv.evaluate_word_pairs(tmp_path / "pairs")
    assert "skipped 1 line(s) with no usable score, such as 'fire,police,n/a'" in caplog.text
