import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from corpora import FIXTURES, LEE, topical, train_more
from gensim.test.utils import datapath
from gensim.utils import save_as_line_sentence

from sdgensim import SDKeyedVectors, SDWord2Vec
from sdgensim._cli import main
from sdgensim._encode.documents import read_extras
from sdgensim._store.contents import Contents
from sdgensim._text.tokenization import Tokenization

TABLE = pd.DataFrame({"id": [f"n{n}" for n in range(60)], "text": [" ".join(words).title() for words in LEE[:60]]})


@pytest.fixture(autouse=True)
def _table(run):
    TABLE.to_json("news.jsonl", orient="records", lines=True)


def test_from_a_table_to_search(run):
    assert "columns 'id', 'text'; name the text's with --column" in run("train news.jsonl -o m", 1)
    assert run("train news.jsonl --column text --for-texts --epochs 3 -o m --json")["vector_size"] == 256
    assert (wv := SDWord2Vec.load("m").wv).key_to_index.keys() == {word for words in LEE[:60] for word in words}
    assert "Wrote 60 vectors" in run("embed m news.jsonl --column text --id id -o news.safetensors")
    assert np.array_equal(SDKeyedVectors.load("news.safetensors")[list(TABLE.id)], wv.encode(TABLE.text))
    assert TABLE.text[17][:30].encode() not in Path("news.safetensors").read_bytes()
    search = f"search m news.safetensors '{TABLE.text[17][:300]}' --topn 3"
    assert run(search).splitlines()[0].endswith("  n17")
    found = run(f"{search} --texts news.jsonl --json")["results"]
    assert (len(found), found[0]["id"], found[0]["text"]) == (3, "n17", TABLE.text[17][:120].strip())
    assert "was not embedded with lee.model" in run("search lee.model news.safetensors fire", 1)
    run("export m -o small.safetensors --bits 4")
    assert "n17" in run(f"search small.safetensors news.safetensors '{TABLE.text[17][:300]}' --topn 1")
    TABLE.assign(text=list(TABLE.text[::-1])).to_json("news.jsonl", orient="records", lines=True)
    assert "text 'n17' of news.jsonl is gone or has changed" in run(f"{search} --texts news.jsonl", 1)


@pytest.mark.parametrize("change", [lambda model: model.update([["fire", "police"]]), train_more])
def test_a_model_that_has_learned_since_is_refused(run, model, change):
    run("embed lee.model lee.txt -o lee.safetensors")
    change(model)
    model.save("lee.model")
    assert "embed again" in run("search lee.model lee.safetensors fire", 1)


def test_lines_are_numbered_and_printed_as_text(run, tmp_path, capsys):
    (tmp_path / "lines.txt").write_text("cricket test\n\nfire \x1b[2J police\n")
    assert main(["embed", "lee.model", "lines.txt", "-o", "lines.safetensors", "--previews"]) == 0
    assert capsys.readouterr().err.startswith("sdgensim: warning: 1 of 3 texts have no known word")
    assert run("search lee.model lines.safetensors 'police 2j fire' --topn 1") == "1.000  3  fire \\x1b[2J police\n"
    assert "no word of the query '?'" in run("search lee.model lines.safetensors ?", 1)


def test_bad_input_gets_its_cause(run):
    pd.concat([TABLE, TABLE[4:5]]).to_csv("twice.csv")
    run("export lee.model -o lee.safetensors")
    for command, cause in [
        ("embed lee.model twice.csv --column text --id id -o out", "texts 5 and 61 both have the id 'n4'"),
        ("embed lee.model news.jsonl -o out", "--column"),
        ("embed lee.model lee.txt --id id -o out", "--column too"),
        ("embed lee.model news.jsonl --column body -o out", "no column 'body'"),
        ("embed lee.model lee.txt -o lee.txt", "also an input"),
        ("search lee.model lee.safetensors fire", "not texts"),
    ]:
        assert cause in run(command, 1)


def test_export_writes_a_folder_for_model2vec(run, tmp_path):
    assert run("export lee.model -o static --format model2vec --json")["bytes"] > 100_000
    names = {path.name for path in (tmp_path / "static").iterdir()}
    assert names == {"config.json", "model.safetensors", "modules.json", "tokenizer.json"}


def test_the_first_file_of_documents_still_opens(run):
    files = f"'{FIXTURES / 'vectors-1.fasttext.safetensors'}' '{FIXTURES / 'documents-1.safetensors'}'"
    found = run(f"search {files} 'grün walker' --json")["results"]
    assert [(match["id"], match["text"]) for match in found] == [("b", "Grün, walker."), ("a", "Jumping jumps")]
    assert found[0]["score"] == pytest.approx(1, abs=1e-4)


def test_the_second_file_of_documents_still_opens(run):
    files = f"'{FIXTURES / 'vectors-1.fasttext.safetensors'}' '{FIXTURES / 'documents-2.safetensors'}'"
    Path("two.csv").write_text("id,text\na,Jumping jumps\nb,Grün walker\n", "utf-8")
    found = run(f"search {files} 'grün walker' --texts two.csv --json")["results"]
    assert [(match["id"], match["text"]) for match in found] == [("b", "Grün walker"), ("a", "Jumping jumps")]


def test_the_third_file_of_documents_still_opens(run):
    files = f"'{FIXTURES / 'vectors-4.safetensors'}' '{FIXTURES / 'documents-3.safetensors'}'"
    for key, text in [("a", "IL-6 in type 2 diabetes"), ("b", "Error 404: 東京都")]:
        best = run(f"search {files} '{text}' --json")["results"][0]
        assert (best["id"], best["score"]) == (key, pytest.approx(1, abs=1e-4))
    assert SDKeyedVectors.load(FIXTURES / "vectors-4.safetensors").tokenization == (True, 2, {"type_2_diabetes"})


def test_the_fourth_file_of_documents_still_opens(run):
    files = f"'{FIXTURES / 'vectors-4.rules-3.safetensors'}' '{FIXTURES / 'documents-4.safetensors'}'"
    for key, text in [("a", "L'eau de New York 😍"), ("b", "nino")]:
        best = run(f"search {files} {shlex.quote(text)} --json")["results"][0]
        assert (best["id"], best["score"]) == (key, pytest.approx(1, abs=1e-4))


def test_an_index_keeps_the_rules_by_which_it_read_another_programs_vectors(run, monkeypatch):
    run("export lee.model -o lee.vec")
    Path("a.txt").write_text("l'eau, the fire 😍\npolice\n", "utf-8")
    with monkeypatch.context() as patch:
        patch.setattr(Tokenization.__new__, "__defaults__", (None, 2, frozenset()))
        patch.setitem(Contents._field_defaults, "tokenization", Tokenization())
        patch.setattr(Contents.__new__, "__defaults__", tuple(Contents._field_defaults.values()))
        run("embed lee.vec a.txt -o a.safetensors")
    assert read_extras("a.safetensors").rules == 2
    assert run('search lee.vec a.safetensors "l\'eau, the fire" --texts a.txt').startswith("1.000  1")


NEWS = "The Prime Minister said. Drone-2 flew over New South Wales!\n" * 6


@pytest.mark.parametrize("in_python", [False, True])
def test_later_text_is_cut_as_in_training(run, in_python):
    Path("new.txt").write_text(NEWS)
    printed = run(f"train '{datapath('lee_background.cor')}' --raw --phrases --epochs 1 -o m")
    assert "are phrases" in printed
    assert "Chose" not in printed
    before = (model := SDWord2Vec.load("m")).wv.get_vecattr("prime_minister", "count"), len(model.wv)
    if in_python:
        model.update(corpus_file="new.txt", replay="new.txt")
    else:
        run("train new.txt --update m --replay new.txt -o m")
        model = SDWord2Vec.load("m")
    assert set(model.wv.index_to_key[before[1] :]) <= {"drone-2", "flew"}
    assert ("drone-2" in model.wv, model.wv.get_vecattr("prime_minister", "count")) == (True, before[0] + 6)
    assert run("explain m 'Prime Minister' --json")["word"] == "prime_minister"
    run("senses m new.txt -o senses.safetensors --examples")
    assert "prime_minister" in run("explain m 'Prime Minister' --senses senses.safetensors").partition("example")[2]


@pytest.mark.parametrize(("version", "new"), [(1, "drone"), (2, "drone-2")])
def test_a_model_with_no_record_is_updated_as_its_keys_suggest(run, model, version, new):
    Path("new.txt").write_text(NEWS)
    model.wv.tokenization = Tokenization(version=version)
    model.save("m")
    run("train new.txt --update m -o m")
    assert set((wv := SDWord2Vec.load("m").wv).index_to_key[len(model.wv) :]) - {"flew"} == {new}
    assert wv.tokenization.raw


def test_a_model_of_tokens_gets_no_punctuation_from_running_text(run):
    run("train lee.txt --epochs 1 -o m")
    pd.DataFrame({"text": NEWS.splitlines()}).to_csv("new.csv")
    Path("ids.txt").write_text("SKU-A the police\n" * 6)
    for source in ("new.csv --column text", "ids.txt"):
        run(f"train {source} --update m -o m")
    assert [key in SDWord2Vec.load("m").wv for key in ("drone-2", "said.", "The", "SKU-A")] == [
        True,
        False,
        False,
        True,
    ]


def test_the_epochs_follow_the_size_of_the_corpus(run, monkeypatch):
    assert "Chose 30 epochs" in run("train lee.txt -o m")
    monkeypatch.setattr("sdgensim._base.epochs.AT_A_MILLION", 3)
    chosen = SDWord2Vec(LEE[:60]).epochs
    assert 5 < chosen < 30
    flags = "", "--raw", "--paper", "--epochs 2"
    assert [run(f"train lee.txt {flag} -o m --json")["epochs"] for flag in flags] == [chosen, chosen, 1, 2]
    assert run("train lee.txt --for-texts -o m --json")["epochs"] == SDWord2Vec(LEE[:60], min_count=1).epochs


def test_train_prints_the_width_and_the_peak_or_says_once_that_the_corpus_is_too_small(run, capsys):
    save_as_line_sentence(topical(3, n_sentences=4000), "topics.txt")
    assert "The width is 16. The gain on held-out text peaks at 2 dimensions." in run("train topics.txt -o m")
    assert main(["train", "lee.txt", "-o", "m"]) == 0
    assert "".join(capsys.readouterr()).count("too small to learn from") == 1
