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


@pytest.mark.parametrize(("pack", "on_disk"), [(bytes, False), (gzip.compress, True), (lzma.compress, False)])
def test_known_words_are_exact_and_unknown_ones_near(tmp_path, pack, on_disk):
    (tmp_path / "model").write_bytes(pack(REAL.read_bytes()))
    ours, theirs = (
        SDKeyedVectors.load_facebook_format(tmp_path / "model", on_disk=on_disk),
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
