"""A file of the wrong kind for its loader, and models that hold the user's own code."""

import pickle
import sys
import types
import zipfile

import numpy as np
import pytest
from corpora import LEE
from gensim.models import FastText, Word2Vec
from gensim.test.utils import datapath

from sdgensim import SDFastText, SDKeyedVectors, SDWord2Vec

LOADERS = {
    "pickle": SDKeyedVectors.load,
    "safetensors": SDKeyedVectors.load_safetensors,
    "word2vec": lambda path: SDKeyedVectors.load_word2vec_format(path, binary=None, no_header=None),
    "facebook": SDKeyedVectors.load_facebook_format,
}
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"


@pytest.mark.parametrize("loader", LOADERS)
def test_every_loader_names_the_one_that_a_file_needs(trained_once, tmp_path, loader):
    wv = trained_once.wv
    wv.save(tmp_path / "pickle")
    wv.save_safetensors(tmp_path / "tensors")
    wv.save_word2vec_format(tmp_path / "binary", binary=True)
    wv.save_word2vec_format(tmp_path / "glove", write_header=False)
    np.save(tmp_path / "side.npy", np.ones(3))
    (tmp_path / "page").write_text("\n<!DOCTYPE html>\n<html><body>Sign in</body></html>")
    for path, own, remedy in [
        (tmp_path / "pickle", "pickle", "SDKeyedVectors.load$"),
        (tmp_path / "tensors", "safetensors pickle", "load_safetensors"),
        (tmp_path / "binary", "word2vec", "load_word2vec_format"),
        (tmp_path / "glove", "word2vec", "load_word2vec_format"),
        (datapath("lee_fasttext_new.bin"), "facebook", "load_facebook_format"),
        (tmp_path / "side.npy", "", "main file"),
        (tmp_path / "page", "", "download it again"),
    ]:
        if loader in own:
            assert len(LOADERS[loader](path))
            continue
        with pytest.raises(ValueError, match=remedy):
            LOADERS[loader](path)


@pytest.mark.parametrize("name", ["v.bin", "v.bin.gz", "v.zip", "v.safetensors"])
def test_a_pointer_of_git_lfs_is_named(tmp_path, name):
    (path := tmp_path / name).write_bytes(POINTER)
    for use in (*LOADERS.values(), lambda path: SDWord2Vec(corpus_file=path)):
        with pytest.raises(ValueError, match="git lfs pull"):
            use(path)


def test_a_zip_of_several_files_lists_them(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "glove.zip", "w") as archive:
        for width in (50, 100):
            archive.writestr(f"glove.{width}d.txt", "a 0.1 0.2\n")
    with pytest.raises(ValueError, match=r"2 files \('glove.50d.txt', 'glove.100d.txt'\)"):
        LOADERS["word2vec"](path)


@pytest.mark.parametrize("name", ["word2vec_pre_kv_py2", "word2vec_pre_kv_sep_py3", "w2v-lee-v0.12.0"])
def test_a_model_from_before_gensim_1_is_named(name):
    with pytest.raises(AttributeError, match=r"older than 1\.0.*gensim 3\.8"):
        SDWord2Vec.load(datapath(name))


SCRIPT = """
from gensim.models.callbacks import CallbackAny2Vec

def own_hash(word):
    return len(word)

class Logger(CallbackAny2Vec):
    def on_epoch_end(self, model):
        self.model, self.hash = model, own_hash
"""


@pytest.mark.parametrize("kind", [SDWord2Vec, SDFastText, Word2Vec, FastText])
def test_a_model_opens_without_the_script_that_has_its_hash_and_callbacks(kind, tmp_path, monkeypatch):
    exec(SCRIPT, vars(script := types.ModuleType("script")))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "script", script)
        small = {"bucket": 100} if issubclass(kind, FastText) else {}
        model = kind(LEE[:20], epochs=1, hashfxn=script.own_hash, callbacks=[script.Logger()], **small)
        model.callbacks = [script.Logger()]
        model.save(str(tmp_path / "m"))
        model.comment = script.own_hash
        (tmp_path / "other").write_bytes(pickle.dumps(model))
    assert np.array_equal(SDWord2Vec.load(tmp_path / "m").wv["the"], model.wv["the"])
    with pytest.raises(ValueError, match=r"it asks for script\.own_hash"):
        SDWord2Vec.load(tmp_path / "other")
