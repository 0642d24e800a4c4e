from pathlib import Path

import numpy as np
import pytest

from sdgensim import SDKeyedVectors

GROUPS = [["mi", "heart_attack", "attack"], ["=cmd,x", "#a\\b=>c"], ["2010", "2011"], ["été", "line\nbreak", "summer"]]


@pytest.fixture(autouse=True)
def _vectors(run):
    keys = [(key, group, place) for group, own in enumerate(GROUPS) for place, key in enumerate(own)]
    axes, wv = np.eye(8), SDKeyedVectors(8)
    wv.add_vectors([key for key, *_ in keys], [axes[group] + 0.2 * place * axes[4 + group] for _, group, place in keys])
    wv.expandos["count"] = np.arange(200, 100, -10)
    wv.save("v")


def test_the_rules_for_solr(run):
    assert "8 synonyms for 7 terms" in run("synonyms v -o synonyms.txt")
    lines = Path("synonyms.txt").read_text("utf-8").splitlines()
    assert lines[:2] == ["mi => mi, heart attack, attack", "heart attack => heart attack, mi"]
    assert lines[3] == r"\=cmd\,x => \=cmd\,x, \#a\\b\=\>c"


def test_the_table_has_cosines_counts_and_no_formula(run):
    run("synonyms v -o review.TSV")
    rows = [line.split("\t") for line in Path("review.TSV").read_text("utf-8").splitlines()]
    assert rows[1] == ["mi", "heart attack", "0.981", "200", "190"]
    assert "'=cmd,x" in [row[0] for row in rows]


def test_a_pair_must_be_near_in_both_directions(run):
    run("synonyms v -o synonyms.txt --topn 1")  # the nearest of "mi" is "heart_attack", whose own is "attack"
    assert "mi" not in Path("synonyms.txt").read_text("utf-8").split()
    assert run("synonyms v -o synonyms.txt --min-cosine 0.99 --json")["pairs"] == 0


def test_a_list_of_terms_as_people_type_it(run):
    Path("terms").write_bytes("\ufeffHeart  Attack \r\n\r\nqqq\r\nÉTÉ".encode())
    assert "1 of the terms are not in the vocabulary: qqq" in run("synonyms v --terms terms -o synonyms.txt")
    assert Path("synonyms.txt").read_text("utf-8") == "heart attack => heart attack, mi\nété => été, summer\n"
    assert "also an input" in run("synonyms v --terms terms -o terms", 1)
    assert "one term a line" in run("synonyms v --terms lee.txt -o out", 1)


def test_the_terms_may_have_another_encoding_or_lack_their_accents(run):
    Path("terms").write_bytes("été\n".encode("cp1252"))
    assert "its --encoding" in run("synonyms v --terms terms -o synonyms.txt", 1)
    assert run("synonyms v --terms terms --encoding cp1252 -o synonyms.txt --json")["pairs"] == 1
    assert run("explain v Ete --json")["word"] == "été"


def test_stop_words_are_no_terms(run):
    wv = SDKeyedVectors(2)
    wv.add_vectors(["They", "unable", "to_be", "bank_of_england", "boe"], [[1, 0]] * 3 + [[0, 1]] * 2)
    wv.save("v")
    Path("terms").write_text("They\nunable\nboe\n")
    assert "stop words: They" in run("synonyms v --terms terms -o synonyms.txt")
    assert Path("synonyms.txt").read_text() == "boe => boe, bank of england\n"
