"""Tables and vector files as people have them."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors

from sdgensim import SDKeyedVectors, SDWord2Vec


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("501,502\n502, 503,501\n\n504\n", {"501", "502", "503", "504"}),
        ("whole milk;tea\ntea;jam;\n", {"whole milk", "tea", "jam"}),
        ("What did you think of it\nIt was good\n", {"it", "was", "good"}),
    ],
)
def test_a_csv_file_needs_a_flag_and_the_advice_works(run, content, words):
    Path("a.csv").write_text(content)
    message = run("train a.csv -o m", 1)
    advice = message.partition(", pass ")[2] if "," in content or ";" in content else None
    advice = advice or "--column " + shlex.quote(re.search("the columns '(.*?)'", message)[1])
    run(f"train a.csv -o m --min-count 1 {advice}")
    assert set(SDWord2Vec.load("m").wv.index_to_key) == words


@pytest.mark.parametrize("flags", ["--column text", "--raw"])
def test_the_encoding_is_that_of_the_texts(run, flags):
    Path("a.txt").write_bytes("text\nCafé crème\n".encode("cp1252"))
    assert "is not UTF-8" in run(f"train a.txt -o m {flags}", 1)
    run(f"train a.txt -o m --min-count 1 --encoding cp1252 {flags}")
    run("export m -o m.vec")
    assert "crème" in SDWord2Vec.load("m").wv
    column = flags.removeprefix("--raw")
    assert not run(f"embed m.vec a.txt -o index --encoding cp1252 {column} --json")["empty"]
    assert "Café crème" in run("search m.vec index café --texts a.txt")


@pytest.mark.parametrize("header", ["", "3 3\n"])
def test_a_tab_ends_a_key(run, header):
    Path("a.txt").write_text(header + "Route 66\t1 2 3\nLake Garda\t1.5 2.5 3.5\nA B C 1\t4 5 6\n")
    wv = SDKeyedVectors.load_word2vec_format("a.txt", no_header=None)
    assert wv.index_to_key == ["Route 66", "Lake Garda", "A B C 1"]
    assert wv["Lake Garda"].tolist() == [1.5, 2.5, 3.5]


@pytest.mark.parametrize("order", [None, str.lower])
def test_an_alphabetical_order_is_not_taken_for_frequency(run, model, order):
    keys = sorted((key.title() if len(key) % 2 else key for key in model.wv.index_to_key), key=order)
    (plain := KeyedVectors(model.vector_size)).add_vectors(keys, model.wv[[key.lower() for key in keys]])
    plain.save_word2vec_format("sorted.txt")
    Path("counts").write_text("".join(f"{key}\t{model.wv.get_vecattr(key.lower(), 'count')}\n" for key in keys))
    assert "--counts" in run("export sorted.txt -o few.txt --words 3", 1)
    run("export sorted.txt -o few.txt --words 3 --counts counts")
    assert Path("few.txt").read_text().lower().split()[2 :: model.vector_size + 1] == model.wv.index_to_key[:3]
    assert run("export sorted.txt -o a.safetensors --size 60kB --json")["neighbours_kept"].keys() == {"all"}
    lengths = SDKeyedVectors.load_word2vec_format("sorted.txt").compress(16).lengths
    assert abs(lengths[:200].mean() - lengths[-200:].mean()) <= 4


@pytest.mark.parametrize("key", ["кот_NOUN", "/c/ru/кот", "кот|NOUN", "ENTITY/Кот"])
def test_the_key_that_was_meant_is_shown(run, key):
    (wv := SDKeyedVectors(2)).add_vectors([key, "дом", "лес"], [[1, 0], [0, 1], [1, 1]])
    wv.save("tagged")
    assert f"did you mean {key!r}" in run("explain tagged кот", 1)
    with pytest.warns(UserWarning, match=re.escape(f"spelt like {key!r}")):
        assert not wv.encode(["Кот"])[:, :2].any()


def test_a_word_with_no_known_ngram_gets_one_line(run):
    run("train lee.txt -o m --subwords --epochs 1")
    assert "error: 'яяя' has no vector" in run("explain m яяя", 1)
    assert np.isfinite(run("explain m goverment --json")["length"])
