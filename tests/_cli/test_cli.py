import gzip
import inspect
import lzma
import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from corpora import LEE, WORDSIM
from corpora import LEE_TEXT as TEXT
from gensim.models import KeyedVectors

from sdgensim import SDKeyedVectors, SDWord2Vec, __version__
from sdgensim._cli import main
from sdgensim._cli.arguments import SETTINGS


def test_train_reads_files_compressed_files_folders_and_raw_text(run, tmp_path):
    (tmp_path / "lee.gz").write_bytes(gzip.compress(TEXT.encode()))
    (tmp_path / "raw.txt").write_text(TEXT.title().replace(" ", ", "))
    (tmp_path / "folder/inner").mkdir(parents=True)
    first, rest = TEXT.split("\n", 1)
    for name, text in [("a.txt", first), ("inner/b.txt", rest), (".hidden", TEXT)]:
        (tmp_path / "folder" / name).write_text(text)
    (tmp_path / "folder/link.txt").symlink_to("a.txt")
    (tmp_path / "folder/other-name.txt").hardlink_to(tmp_path / "folder/a.txt")
    expected = SDWord2Vec(LEE[:60], epochs=1)
    for corpus in ["lee.txt", "lee.gz", "folder", "raw.txt --raw"]:
        result = run(f"train {corpus} -o out.model --epochs 1 --json")
        assert result["tokens"] == expected.corpus_total_words
        assert SDWord2Vec.load("out.model").wv.index_to_key == expected.wv.index_to_key


def test_train_passes_settings_on_and_reports(run):
    run("train lee.txt -o out.model --sg --paper --window 2")
    assert "by the paper's measure" in run("evaluate out.model")
    assert "paper" not in run("evaluate lee.model")
    model = SDWord2Vec.load("out.model")
    assert (model.sg, model.window, model.dim_penalty) == (1, 2, 1.02)


def test_train_offers_every_setting_that_is_a_number(run):
    without_flags = {"sentences", "corpus_file", "hashfxn", "trim_rule", "callbacks", "comment", "progress"}
    assert set(inspect.signature(SDWord2Vec).parameters) - without_flags == {
        *SETTINGS,
        "sg",
        "null_word",
        "sorted_vocab",
    }
    run("train --hs lee.txt -o out.model --negative 0 --initial-size 8 --no-cbow-mean --epochs 1")
    model = SDWord2Vec.load("out.model")
    assert (model.hs, model.negative, model.cbow_mean, model.initial_size) == (1, 0, 0, 8)
    assert "neighbours" in run("explain out.model Police")


def test_vector_files_open_by_their_content(run, trained_once, tmp_path):
    trained_once.wv.save_word2vec_format("news-300.gz", binary=True)
    trained_once.wv.save_word2vec_format("glove.bin", write_header=False)
    expected = run("explain lee.model police --json")["neighbours"]
    assert run("explain news-300.gz police --json")["neighbours"] == expected
    assert run("explain glove.bin police --json")["neighbours"] == expected
    (tmp_path / "cut.txt").write_bytes(b"sun 1 2\nmo\xc3 2 1\n")
    assert "--unicode-errors replace" in run("explain cut.txt sun", status=1)
    assert "mo\ufffd" in run("explain cut.txt sun --unicode-errors replace")
    assert "moÃ" in run("explain cut.txt sun --encoding latin1")


@pytest.mark.parametrize(("pack", "name"), [(gzip.compress, "bad.gz"), (lzma.compress, "bad.xz")])
@pytest.mark.parametrize("command", ["train {} -o out.model", "evaluate {}", "evaluate lee.model {}"])
def test_a_damaged_file_is_one_line(run, tmp_path, pack, name, command):
    packed = pack(TEXT.encode())
    (tmp_path / name).write_bytes(packed[:100] + bytes(500) + packed[600:])
    assert f"{name} cannot be read to its end" in run(command.format(name), status=1)


def test_numpy_keys_go_into_json(run):
    wv = SDKeyedVectors(2)
    wv.add_vectors(list(np.array([10, 20])), np.eye(2))
    wv.save("ids.kv")
    assert run("explain ids.kv 10 --json") == {"word": 10, "length": 1, "neighbours": [[20, 0]]}


def test_control_characters_reach_neither_the_terminal_nor_a_picture(run, tmp_path):
    SDWord2Vec([["a\x1b[2J", "b\x07\x9b", "c\u202e\x00"]] * 50, epochs=1).save("odd.model")
    for shown in (run("explain odd.model a\x1b[2J --plot odd.svg"), run("explain odd.model \x1b", status=1)):
        assert "\\x1b" in shown
        assert shown.replace("\n", "").isprintable()
    assert ElementTree.parse(tmp_path / "odd.svg").getroot().tag.endswith("svg")


def test_subwords_serve_an_unknown_word_from_the_model_and_from_its_export(run):
    assert "900 n-grams" in run("train lee.txt -o sub.model --subwords --sg --bucket 900 --max-n 4")
    run("export sub.model -o sub.safetensors --bits 8")
    found = [run(f"explain {name} Governmint --json") for name in ("sub.model", "sub.safetensors")]
    assert found[0]["word"] == "governmint"
    assert dict(found[0]["neighbours"][:3]).keys() <= dict(found[1]["neighbours"]).keys()
    assert "--subwords" in run("train lee.txt -o out.model --min-n 2", status=1)


def test_evaluate(run, trained_once):
    result = run(f"evaluate lee.model {WORDSIM} --json")
    assert result["pairs"][0]["spearman"] == pytest.approx(trained_once.wv.evaluate_word_pairs(WORDSIM)[1][0])
    assert "accuracy" in run("evaluate lee.model --analogies")


def test_explain(run, trained_once, tmp_path):
    result = run("explain lee.model police --topn 3 --plot police.png --json")
    assert [key for key, _ in result["neighbours"]] == [
        key for key, _ in trained_once.wv.most_similar("police", topn=3)
    ]
    assert "modes" not in result
    assert run("explain lee.model police --modes --json")["modes"]
    assert (tmp_path / "police.png").read_bytes().startswith(b"\x89PNG")
    assert "mode at z" not in run("explain lee.model police")
    assert "mode at z" in run("explain lee.model police --modes")


@pytest.mark.parametrize("name", ["out.txt", "out.bin", "out.bin.gz", "out.kv"])
def test_exports_open_in_gensim_and_in_the_command_line(run, trained_once, name):
    assert run(f"export lee.model -o {name} --mean-length 12 --json")["mean_length"] <= 12
    plain = KeyedVectors.load(name) if "kv" in name else KeyedVectors.load_word2vec_format(name, binary="bin" in name)
    assert type(plain) is KeyedVectors
    assert plain["police"] == pytest.approx(trained_once.wv.compress(12)["police"])
    assert "neighbours" in run(f"explain {name} police")


def test_codes_are_exported_with_their_size_and_open_in_every_command(run, trained_once, tmp_path):
    result = run("export lee.model -o v.safetensors --bits 4 --mean-length 16 --json")
    assert result["bytes"] == (tmp_path / "v.safetensors").stat().st_size < 25 * len(trained_once.wv)
    assert "neighbours" in run("explain v.safetensors police")
    assert "Spearman" in run("evaluate v.safetensors")
    assert " MB" in run("export v.safetensors -o out.vec")
    expected = trained_once.wv.compress(16).quantize(4)["police"]
    assert KeyedVectors.load_word2vec_format("out.vec")["police"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("explain lee.model Polise", "did you mean 'police'"),
        ("explain missing.model police", "no file missing.model"),
        ("evaluate lee.txt", "lee.txt"),
        ("evaluate lee.model missing.tsv", "missing.tsv"),
        ("train missing.txt -o out.model", "no file or folder"),
        ("train lee.txt -o out.model --window 0", "window"),
        ("train lee.txt -o out.model --min-count 9999", "--min-count"),
        ("train lee.txt -o lee.txt", "also an input"),
        ("train lee.txt -o missing/out.model --epochs 999999999", "cannot write"),
        ("export lee.model -o .", "folder"),
        ("export lee.model -o out.npz", "--format"),
        ("export lee.model -o out.txt --bits 4", ".safetensors"),
        ("export lee.model -o out.txt --mean-length 0", "--mean-length"),
    ],
)
def test_an_error_is_one_line_with_its_cause(run, command, cause):
    assert cause in run(command, status=1)


def test_it_runs_as_a_module():
    assert __version__ in subprocess.check_output([sys.executable, "-m", "sdgensim", "--version"], text=True)


def test_a_missing_extra_is_not_named_as_a_flag(model, tmp_path, monkeypatch, capsys):
    model.save(tmp_path / "model")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "sdgensim.plots", raising=False)
    monkeypatch.delattr("sdgensim.plots", raising=False)
    assert main(["explain", str(tmp_path / "model"), "police", "--plot", str(tmp_path / "plot.png")]) == 1
    assert "sdgensim[plot]" in capsys.readouterr().err


def test_no_standard_error_is_needed(run, monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert SDWord2Vec(LEE[:20], epochs=1, progress=True).history
    assert run("train lee.txt -o quiet.model --json")["words"]
    assert main(["explain", "missing.model", "word"]) == 1


@pytest.mark.skipif(os.name == "nt", reason="a closed pipe is another error there")
def test_a_reader_that_stops_early_gets_no_traceback(tmp_path, trained_once):
    trained_once.wv.save_safetensors(tmp_path / "lee.safetensors")
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "sdgensim", "explain", tmp_path / "lee.safetensors", "police"]
    with open(writing, "wb") as pipe:
        finished = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, check=False)
    assert (finished.returncode, finished.stderr) == (0, b"")
