"""fastText's hashed tables, as Facebook's program and gensim write them."""

import gzip
import lzma
from pathlib import Path

import numpy as np
import pytest
from corpora import LEE, LEE_TEXT, train_more
from gensim.models import FastText
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath

from sdgensim import SDFastText, SDKeyedVectors
from sdgensim._cli import main

REAL = Path(datapath("lee_fasttext_new.bin"))  # which Facebook's program wrote


def cosine(first, second):
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


@pytest.mark.parametrize(
    ("pack", "name", "on_disk"), [(bytes, "bin", False), (gzip.compress, "a.gz", True), (lzma.compress, "a.xz", False)]
)
def test_known_words_are_exact_and_unknown_ones_near(tmp_path, pack, name, on_disk):
    (tmp_path / name).write_bytes(pack(REAL.read_bytes()))
    ours, theirs = (
        SDKeyedVectors.load_facebook_format(tmp_path / name, on_disk=on_disk),
        load_facebook_vectors(str(REAL)),
    )
    words = [word for word in theirs.index_to_key if word != "</s>"]
    assert np.allclose(ours[words], theirs[words], atol=1e-6)
    assert np.array_equal(ours.expandos["count"], theirs.expandos["count"])
    assert cosine(ours["governments"], theirs["governments"]) > 0.99


def test_gensims_table_keeps_its_ngrams_through_every_copy_or_warns(tmp_path):
    theirs = FastText(LEE[:100], vector_size=12, bucket=5000, epochs=3, workers=1).wv
    ours = SDKeyedVectors.from_keyedvectors(theirs)
    assert np.array_equal(ours.vectors, theirs.vectors)
    for copy in (ours, SDKeyedVectors.from_keyedvectors(ours), SDKeyedVectors.from_keyedvectors(theirs, pca=True)):
        assert copy.similarity("governmen", "fire") == pytest.approx(theirs.similarity("governmen", "fire"), abs=0.02)
    for losing in [
        ours.to_keyedvectors,
        lambda: ours.vectors_for_all(["fire"]),
        lambda: ours.save_word2vec_format(tmp_path / "v"),
        lambda: ours.save_projector(tmp_path / "v", tmp_path / "labels"),
        lambda: ours.save_model2vec(tmp_path / "folder"),
    ]:
        with pytest.warns(UserWarning, match="has no n-grams"):
            losing()


@pytest.mark.parametrize("megabytes", [None, 0.1])
def test_a_model_trains_on_from_the_result(megabytes):
    model, wv = SDFastText(min_count=1), SDKeyedVectors.load_facebook_format(REAL, on_disk=True)
    model.wv = wv.shrink(megabytes) if megabytes else wv
    before, n_words = model.wv[["government", "governmen"]], len(wv)
    model.build_vocab(LEE[:30], update=True)
    train_more(model, LEE[:30])
    assert len(model.wv) > n_words
    for old, new in zip(before, model.wv[["government", "governmen"]], strict=True):
        assert 0.5 < cosine(old, new[: len(old)]) < 1


def test_the_commands_take_it_and_the_other_readers_name_it(tmp_path, capsys):
    assert main(["export", str(REAL), "-o", str(small := tmp_path / "small.safetensors"), "--size", "60kB"]) == 0
    assert "n-grams serve" in capsys.readouterr().out
    assert small.stat().st_size <= 60_000
    assert main(["explain", str(REAL), "governmen"]) == main(["explain", str(small), "governmen"]) == 0
    for wrong in (SDKeyedVectors.load, SDFastText.load, SDKeyedVectors.load_word2vec_format):
        with pytest.raises(ValueError, match="load_facebook_format"):
            wrong(REAL)
    with pytest.raises(ValueError, match="load_word2vec_format"):
        SDKeyedVectors.load_facebook_format(datapath("lee_fasttext.vec"))


@pytest.mark.parametrize("kept", [4, 60, 500, 30_000, 100_000, -2000])
def test_a_cut_off_file_is_named(tmp_path, kept):
    (tmp_path / "model").write_bytes(REAL.read_bytes()[:kept])
    with pytest.raises(EOFError, match="fastText model that is cut off"):
        SDKeyedVectors.load_facebook_format(tmp_path / "model")


@pytest.mark.parametrize(("at", "value", "cause"), [(4, 13, "of version 13"), (48, 100, "up to 100 characters")])
def test_a_newer_version_and_too_long_ngrams_are_named(tmp_path, at, value, cause):
    content = bytearray(REAL.read_bytes())
    content[at] = value
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        SDKeyedVectors.load_facebook_format(tmp_path / "model")


def test_a_missing_codec_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("sdgensim._base.files.compression_wrapper", lambda *_: __import__("backports.none"))
    (tmp_path / "model.bin.zst").touch()
    with pytest.raises(ImportError, match=r"smart_open\[zst\]"):
        SDKeyedVectors.load_facebook_format(tmp_path / "model.bin.zst")


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["latin1", "utf8"])
def test_a_label_and_words_that_are_not_utf8(tmp_path, encoding):
    fasttext, odd = pytest.importorskip("fasttext"), ["größe".encode("latin1"), b"\xa3\xb5m", "é".encode() + b"\xc3"]
    (tmp_path / "text").write_bytes(LEE_TEXT.encode() + (b" ".join(odd) + b" __label__x\n") * 9)
    theirs = fasttext.train_unsupervised(str(tmp_path / "text"), dim=8, thread=12, verbose=0, bucket=999, minn=1)
    theirs.save_model(str(tmp_path / "model"))
    wv = SDKeyedVectors.load_facebook_format(tmp_path / "model", encoding)
    assert "__label__x" not in wv.key_to_index
    for word in odd:
        assert np.allclose(wv[word.decode(encoding, "backslashreplace")], theirs.get_word_vector(word), atol=1e-6)


@pytest.mark.slow
def test_files_of_the_real_fasttext(tmp_path):
    fasttext = pytest.importorskip("fasttext")
    (tmp_path / "text").write_text(
        "".join(f"__label__{len(line) % 2} größe {line}\n" for line in LEE_TEXT.splitlines()), "utf-8"
    )
    text, path, small = str(tmp_path / "text"), str(tmp_path / "model"), {"dim": 8, "thread": 12, "verbose": 0}
    (tmp_path / "plain").write_text(LEE_TEXT.replace("fire", "größe"), "utf-8")
    for settings in ({"bucket": 3000}, {"maxn": 0}, {"minn": 1, "maxn": 2, "bucket": 500, "loss": "hs"}):
        (theirs := fasttext.train_unsupervised(str(tmp_path / "plain"), **small, **settings)).save_model(path)
        assert np.allclose(
            SDKeyedVectors.load_facebook_format(path).vectors,
            list(map(theirs.get_word_vector, theirs.words)),
            atol=1e-6,
        )
    (classifier := fasttext.train_supervised(text, **small)).save_model(path)
    with pytest.raises(ValueError, match="supervised"):
        SDKeyedVectors.load_facebook_format(path)
    classifier.quantize()
    classifier.save_model(path)
    with pytest.raises(ValueError, match=r"\.ftz"):
        SDKeyedVectors.load_facebook_format(path)
