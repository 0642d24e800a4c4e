"""What differs from one operating system to the next. Every wheel is tested with this, and with the kernels' tests."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from corpora import LEE, topical, train_more
from gensim.utils import save_as_line_sentence

import sdgensim
from sdgensim import SDFastText, SDKeyedVectors, SDWord2Vec


def purity(wv, n_topics):
    topics = np.array([int(key[1:]) % n_topics for key in wv.index_to_key])
    return (topics[wv.nearest(wv.index_to_key, topn=1)[0][:, 0]] == topics).mean()


@pytest.mark.threads
@pytest.mark.parametrize("settings", [{"sg": 1}, {"sg": 0}, {"hs": 1}], ids=str)
def test_threads_learn_a_files_topics(settings, variant, tmp_path):
    save_as_line_sentence(topical(16), path := str(tmp_path / "тема.txt"))
    wv = SDWord2Vec(corpus_file=path, workers=2, **settings).wv
    assert purity(wv, 16) > 0.9
    assert purity(wv.quantize(4), 16) > 0.9


@pytest.mark.parametrize("mmap", [None, "r"])
def test_a_model_is_saved_over_the_file_that_it_was_loaded_from(model, mmap, tmp_path):
    model.save(path := tmp_path / "modèle", sep_limit=0)
    reader, writer = SDWord2Vec.load(path, mmap=mmap), SDWord2Vec.load(path, mmap=mmap)
    train_more(writer)
    writer.save(path, sep_limit=0)
    np.testing.assert_array_equal(SDWord2Vec.load(path).wv["police"], writer.wv["police"])
    np.testing.assert_array_equal(reader.wv["police"], model.wv["police"])


@pytest.mark.parametrize("kind", [SDWord2Vec, SDFastText])
def test_a_safetensors_file_is_saved_over_while_it_is_in_use(kind, tmp_path):
    wv, path = kind(LEE, epochs=1).wv, tmp_path / "vectors.safetensors"
    wv.quantize(4).save_safetensors(path)
    reader = SDKeyedVectors.load(path)
    wv.save_safetensors(path)
    np.testing.assert_array_equal(SDKeyedVectors.load(path)["police"], wv["police"])
    assert reader.most_similar("police") == wv.quantize(4).most_similar("police")


@pytest.mark.threads
def test_a_save_outlasts_a_reader_of_the_earlier_file(model, tmp_path):
    (path := tmp_path / "model").write_bytes(b"earlier")
    closing = threading.Timer(0.3, path.open("rb").close)
    closing.start()
    model.save(path)
    closing.join()
    assert SDWord2Vec.load(path).wv.index_to_key == model.wv.index_to_key


@pytest.mark.slow
def test_the_commands_write_any_script_into_a_pipe(tmp_path):
    def run(line):
        command, environment = [sys.executable, "-m", "sdgensim", *line.split()], os.environ.copy()
        environment.pop("PYTHONIOENCODING", None)
        done = subprocess.run(command, cwd=tmp_path, env=environment, input=b"", capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    (tmp_path / "text").write_text("Кошка пьёт молоко.\r\n猫 mange du pâté.\r\n" * 200, "utf-8")
    run("train text -o model --raw --sample 0")
    run("export model -o vectors.safetensors --bits 4")
    assert "молоко" in run("explain vectors.safetensors кошка")


def test_an_import_from_unbuilt_source_says_what_to_do(tmp_path):
    compiled = shutil.ignore_patterns("*.so", "*.pyd")
    shutil.copytree(Path(sdgensim.__file__).parent, tmp_path / "sdgensim", ignore=compiled)
    done = subprocess.run([sys.executable, "-c", "import sdgensim"], cwd=tmp_path, input=b"", capture_output=True)
    assert b"ImportError: sdgensim was imported from its source folder" in done.stderr
    assert b"pip install ." in done.stderr
