import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from sdgensim import SDKeyedVectors

GROUPS = [["mi", "heart_attack", "attack"], ["=cmd,x", "#a\\b=>c"], ["2010", "2011"], ["été", "line\nbreak", "summer"]]
EXPECTED = {
    "mi": ["heart attack", "attack"],
    "heart attack": ["mi"],
    "attack": ["mi"],
    "été": ["summer"],
    "summer": ["été"],
}
EXPECTED |= {"=cmd,x": ["#a\\b=>c"], "#a\\b=>c": ["=cmd,x"]}
READ_WITH_LUCENE = """
import java.nio.file.*;
import org.apache.lucene.analysis.core.WhitespaceAnalyzer;
import org.apache.lucene.analysis.synonym.SolrSynonymParser;
import org.apache.lucene.util.CharsRef;

class Read {
    public static void main(String[] arguments) throws Exception {
        var lines = new StringBuilder();
        var parser = new SolrSynonymParser(true, false, new WhitespaceAnalyzer()) {
            public void add(CharsRef term, CharsRef synonym, boolean keep) {
                lines.append((term + "\\t" + synonym + "\\n").replace('\\0', ' '));
                super.add(term, synonym, keep);
            }
        };
        parser.parse(Files.newBufferedReader(Path.of("synonyms.txt")));
        parser.build();
        Files.writeString(Path.of("read.tsv"), lines);
    }
}
"""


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


@pytest.mark.slow
def test_lucene_reads_what_was_meant(run):
    jars = [
        *Path("/usr/share/java").glob("lucene-core-8*"),
        *Path("/usr/share/java").glob("lucene-analyzers-common-8*"),
    ]
    if not (jars and shutil.which("java")):
        pytest.skip("it needs Debian's default-jdk-headless and liblucene8-java")
    run("synonyms v -o synonyms.txt")
    Path("Read.java").write_text(READ_WITH_LUCENE)
    subprocess.run(["java", "-cp", ":".join(map(str, jars)), "Read.java"], check=True)
    read = [tuple(line.split("\t")) for line in Path("read.tsv").read_text("utf-8").splitlines()]
    assert sorted(read) == sorted((term, each) for term, own in EXPECTED.items() for each in (term, *own))
