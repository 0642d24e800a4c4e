import json
from pathlib import Path

import pandas as pd
import pytest
from corpora import topical

SWAP = {"w0": "w1", "w1": "w0"}
SIDES = [topical(4, 120, 1000, seed=1), [[SWAP.get(w, w) for w in each] for each in topical(4, 120, 1000, seed=2)]]
TEXTS = [[" ".join(sentence).capitalize() + "." for sentence in side] for side in SIDES]


@pytest.fixture(autouse=True)
def _files(run):
    for name, texts in zip("ab", TEXTS, strict=True):
        Path(f"{name}.txt").write_text("\n".join(texts))
    columns = {"year": [999, 2001], "date": ["2020-02-09", "2020-11-01 10:00"], "party": ["Left", "right"]}
    table = pd.DataFrame(columns).assign(text=TEXTS).explode("text")
    table.assign(n=range(2000)).to_csv("both.csv", index=False)


@pytest.mark.parametrize(
    "source",
    [
        "a.txt b.txt",
        "both.csv --column text --split-by year --at 2000",
        "both.csv --column text --split-by date --at 2020-10",
        "both.csv --column text --split-by party",
        "both.csv --column text --split-by Party --values left Right",
    ],
)
def test_two_files_or_a_table_give_the_changed_words(run, source):
    result = run(f"changes {source} --topn 2 --json")
    assert ({row["word"] for row in result["words"]}, result["tokens"]) == ({"w0", "w1"}, [10_000, 10_000])
    [row] = [row for row in result["words"] if row["word"] == "w0"]
    assert {int(word[1:]) % 4 for word in row["first_contexts"]} == {0}


def test_a_given_model_the_report_and_the_files(run):
    for name, side in zip("ab", SIDES, strict=True):
        Path(f"{name}.txt").write_text("".join(f"{' '.join(each)}\n" for each in side).replace("w0 ", "=cmd() "))
    run("train a.txt -o m")
    printed = run("changes a.txt b.txt --model m -o out.tsv --plot out.svg --topn 1")
    assert "false discovery rate" in printed
    assert printed.count("uses:") == 2
    table = pd.read_csv("out.tsv", sep="\t")
    assert "'=cmd()" in list(table.word[:3])
    assert "<svg" in Path("out.svg").read_text()
    run("changes a.txt b.txt --model m -o out.json")
    assert [list(row) for row in json.loads(Path("out.json").read_text())] == [list(table)] * len(table)


def test_bad_input_gets_its_cause(run):
    Path("tiny.txt").write_text("w1 w2 w3\n")
    for arguments, cause in [
        ("a.txt", "either two corpora"),
        ("a.txt tiny.txt", "the second corpus is too small"),
        ("a.txt b.txt -o out.xlsx", ".tsv or .json"),
        ("a.txt b.txt --plot a.txt", "also an input"),
        ("a.txt b.txt --at 3", "--split-by"),
        ("both.csv --split-by year", "--column"),
        ("both.csv --column text --split-by n", "--values"),
        ("both.csv --column text --split-by party --at m", "needs numbers, or dates"),
        ("both.csv --column text --split-by year --at 3000", "no row has year from 3000"),
        ("both.csv --column text --split-by party --values left green", "no row has party green"),
    ]:
        assert cause in run(f"changes {arguments}", 1)


def test_compare_breaks_its_ties_by_the_aligned_cosine(run):
    run("export lee.model -o small.safetensors --bits 8")
    moved = run("compare lee.model small.safetensors --topn 200 --json")["moved"]
    order = [(each["neighbours_kept"], each["aligned_cosine"]) for each in moved]
    assert order == sorted(order)
    assert len(set(order)) > 100 > len({kept for kept, _ in order})
