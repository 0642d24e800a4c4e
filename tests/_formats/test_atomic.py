"""Whatever happens to a save, its path holds the earlier file or the new one."""

import copy
import errno
import os
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors, Word2Vec

from sdgensim import SDKeyedVectors, SDWord2Vec
from sdgensim._cli import main
from sdgensim._formats import atomic, side_files

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX's modes, links and signals")


def marked(mark):
    """Vectors whose main file and side file both say which save they are from."""
    vectors = SDKeyedVectors(4)
    vectors.add_vectors([f"k{row}" for row in range(100)], np.full((100, 4), mark))
    vectors.mark = mark
    return vectors


def mark_at(path, load=SDKeyedVectors.load, **options):
    vectors = load(str(path), **options)
    assert (vectors.vectors == vectors.mark).all()
    return vectors.mark


def python(program, folder, **options):
    prelude = "from sdgensim import *\nfrom sdgensim._formats import atomic\nimport os, sys\n"
    return subprocess.Popen([sys.executable, "-c", prelude + program], cwd=folder, **options)


def once(monkeypatch, owner, name, interruption, *, after=False):
    """Run `interruption` at the next call of a function, as another process or a signal handler might."""
    original = getattr(owner, name)

    def interrupted(*arguments):
        monkeypatch.setattr(owner, name, original)
        result = original(*arguments) if after else None
        interruption()
        return result if after else original(*arguments)

    monkeypatch.setattr(owner, name, interrupted)


@pytest.mark.parametrize(
    ("owner", "name", "after", "winner"),
    [
        (atomic.AtomicSave, "_commit", False, 1),
        (atomic, "_sync_folder", False, 1),  # its side file is in place, and its main file is not
        (atomic.AtomicSave, "_commit", True, 2),
        (atomic.AtomicSave, "_remove_unused_side_files", False, 2),
        (side_files, "beside", True, 1),
    ],
)
def test_a_save_in_the_middle_of_another_leaves_one_of_them(tmp_path, monkeypatch, owner, name, after, winner):
    marked(9).save(path := tmp_path / "vectors", sep_limit=0)
    once(monkeypatch, owner, name, lambda: marked(2).save(path, sep_limit=0), after=after)
    marked(1).save(path, sep_limit=0)
    assert mark_at(path) == winner
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("load", [SDKeyedVectors.load, KeyedVectors.load])
def test_a_load_that_a_save_overtakes_gives_the_new_vectors(tmp_path, monkeypatch, load):
    marked(1).save(path := tmp_path / "vectors", sep_limit=0)
    once(monkeypatch, side_files, "read", lambda: marked(2).save(path, sep_limit=0))
    assert mark_at(path, load, mmap="r") == 2


def test_so_does_a_load_of_a_whole_model(model, tmp_path, monkeypatch):
    model.save(path := tmp_path / "model", sep_limit=0)
    model.syn1neg, model.comment = -model.syn1neg, "newer"
    once(monkeypatch, side_files, "read", lambda: model.save(path, sep_limit=0), after=True)
    loaded = Word2Vec.load(str(path))
    assert loaded.comment == "newer"
    assert np.array_equal(loaded.syn1neg, model.syn1neg)


@pytest.mark.slow
def test_processes_save_and_load_one_path_at_once(tmp_path):
    for mark in (1, 2):
        marked(mark).save(tmp_path / f"source{mark}")
    (tmp_path / "shared").mkdir()
    marked(1).save(path := tmp_path / "shared/vectors", sep_limit=0)
    program = "v = SDKeyedVectors.load('source{}')\nfor _ in range(60): v.save('shared/vectors', sep_limit=0)"
    savers = [python(program.format(mark), tmp_path) for mark in (1, 2)]
    while any(saver.poll() is None for saver in savers):
        assert mark_at(path) in (1, 2)
    assert [saver.returncode for saver in savers] == [0, 0]
    assert mark_at(path) in (1, 2)
    assert len(list(path.parent.iterdir())) == 2


def test_threads_save_one_path_at_once(tmp_path):
    start = threading.Barrier(4)

    def save(mark):
        start.wait()
        for _ in range(10):
            marked(mark).save(tmp_path / "vectors", sep_limit=0)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save, range(1, 5)))
    assert mark_at(tmp_path / "vectors") in range(1, 5)
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["_finish", "_sync_folder"])
def test_the_next_save_clears_up_after_a_killed_one(tmp_path, moment):
    marked(1).save(path := tmp_path / "vectors", sep_limit=0)
    program = (
        f"atomic.{moment} = lambda *_, **__: os._exit(9)\nSDKeyedVectors.load('vectors').save('vectors', sep_limit=0)"
    )
    assert python(program, tmp_path).wait() == 9
    assert len(list(tmp_path.iterdir())) > 2
    assert mark_at(path) == 1
    marked(2).save(path, sep_limit=0)
    assert len(list(tmp_path.iterdir())) == 2


WRITERS = {
    "model": lambda model, path: model.save(path, sep_limit=0),
    "model.gz": lambda model, path: model.save(path),
    "v.safetensors": lambda model, path: model.wv.save_safetensors(path),
    "vectors.txt": lambda model, path: model.wv.save_word2vec_format(path, f"{path}.counts"),
    "appended.txt": lambda model, path: model.wv.save_word2vec_format(path, append=True),
}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def full_disk():
    """Call it, and no file may grow past that many bytes."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fail(write, size=2000):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        try:
            return write()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    return fail


@pytest.mark.parametrize("prefix", ["", "file://"])
@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_changes_nothing(model, tmp_path, full_disk, name, prefix):
    WRITERS[name](model, path := f"{prefix}{tmp_path / name}")
    before = contents(tmp_path)
    model.wv["novel"] = np.ones(model.vector_size)
    size = len(before[name]) + 100 if name == "appended.txt" else 30_000  # the counts alone would fit
    with pytest.raises(OSError, match=r"too large|requested"):
        full_disk(lambda: WRITERS[name](model, path), size)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("command", ["export model -o out/x.kv", "explain model war --plot out/x.png"])
def test_a_full_disk_changes_nothing_on_the_command_line(model, tmp_path, full_disk, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    model.save("model")
    Path("out").mkdir()
    assert main(command.split()) == 0
    before = contents(Path("out"))
    assert full_disk(lambda: main(command.split())) == 1
    assert contents(Path("out")) == before
    assert "too large" in capsys.readouterr().err


@posix
@pytest.mark.parametrize("name", WRITERS)
def test_modes_are_kept_and_a_read_only_file_is_refused(model, tmp_path, name):
    WRITERS[name](model, tmp_path / name)
    for path in tmp_path.iterdir():
        path.chmod(0o600 if path.suffix == ".npy" else 0o640)
    WRITERS[name](model, tmp_path / name)
    for path in tmp_path.iterdir():
        assert stat.S_IMODE(path.stat().st_mode) == (0o600 if path.suffix == ".npy" else 0o640)
    (tmp_path / name).chmod(0o444)
    before = contents(tmp_path)
    with pytest.raises(PermissionError, match="read-only"):
        WRITERS[name](model, tmp_path / name)
    assert contents(tmp_path) == before


@posix
def test_files_reach_the_disk_before_their_names_do(tmp_path, monkeypatch):
    synced, fsync = [], os.fsync

    def record(file):
        is_folder = stat.S_ISDIR(os.fstat(file if isinstance(file, int) else file.fileno()).st_mode)
        synced.append(("folder" if is_folder else "file", (tmp_path / "vectors").exists()))
        fsync(file)

    monkeypatch.setattr(os, "fsync", record)
    marked(1).save(tmp_path / "vectors", sep_limit=0)
    assert synced == [("file", False), ("file", False), ("folder", False), ("folder", True)]


@posix
def test_a_download_cache_of_links_loads_and_a_save_keeps_its_link(model, tmp_path):
    for folder in ("blobs", "snapshot"):
        (tmp_path / folder).mkdir()
    model.save(tmp_path / "snapshot/model", sep_limit=0)
    for number, path in enumerate(sorted((tmp_path / "snapshot").iterdir())):
        path.rename(tmp_path / f"blobs/{number}")
        path.symlink_to(f"../blobs/{number}")
    (latest := tmp_path / "latest").symlink_to("snapshot/model")
    for path in (tmp_path / "snapshot/model", latest, f"file://{latest}"):
        assert np.array_equal(SDWord2Vec.load(path, mmap="r").wv.vectors, model.wv.vectors)
    marked(1).save(latest, sep_limit=0)
    assert latest.is_symlink()
    assert mark_at(latest) == 1


@posix
def test_standard_output_is_written_to_and_not_replaced(model, tmp_path):
    model.save(tmp_path / "model")
    model.wv.save_word2vec_format(tmp_path / "expected")
    (tmp_path / "log").write_bytes(b"earlier\n")
    with (tmp_path / "log").open("ab") as log:
        command = [sys.executable, "-m", "sdgensim", "export", "model", "-o", "/dev/stdout"]
        report = subprocess.run(command, cwd=tmp_path, stdout=log, stderr=subprocess.PIPE, check=True).stderr
    assert (tmp_path / "log").read_bytes() == b"earlier\n" + (tmp_path / "expected").read_bytes()
    assert b"Wrote" in report


@pytest.mark.parametrize("name", ["v" * 250, "[v]*"])
def test_odd_names_are_saved(tmp_path, name):
    marked(1).save(tmp_path / name)
    assert mark_at(tmp_path / name) == 1


@pytest.mark.parametrize("separately", [[], ["syn1neg"], None])
def test_separately_chooses_gensims_side_files(model, tmp_path, separately):
    theirs = Word2Vec()
    theirs.wv, theirs.syn1neg = model.wv.to_keyedvectors(), copy.copy(model.syn1neg)
    for kind, ours, plain in [("model", model, theirs), ("wv", model.wv, theirs.wv)]:
        ours.save(tmp_path / f"ours-{kind}", separately, sep_limit=100)
        plain.save(str(tmp_path / f"theirs-{kind}"), separately, sep_limit=100)
        found = [
            {name for name in ("vectors", "syn1neg") if list(tmp_path.glob(f"{whose}-{kind}*.{name}.*npy"))}
            for whose in ("ours", "theirs")
        ]
        assert found[0] == found[1]


@posix
@pytest.mark.parametrize("code", [errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOSYS])
def test_a_file_system_without_locks_is_written(tmp_path, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("fcntl.flock", refuse)
    for mark in (1, 2):
        marked(mark).save(tmp_path / "v", sep_limit=0)
    assert mark_at(tmp_path / "v") == 2
    assert len(list(tmp_path.iterdir())) == 2


def test_a_missing_codec_is_found_before_training(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sdgensim._base.files.compression_wrapper", lambda *_: __import__("no_such_codec"))
    monkeypatch.setattr(SDWord2Vec, "build_vocab", None)
    assert main(["train", __file__, "-o", str(tmp_path / "m.model.zst")]) == 1
    assert "no codec for .zst" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_name_too_long_for_side_files_holds_everything(tmp_path):
    marked(1).save(path := tmp_path / ("v" * 250), sep_limit=0)
    assert mark_at(path) == 1


def test_saving_twice_gives_the_same_bytes(model, tmp_path):
    model.save(tmp_path / "model")
    for suffix, save in [
        (".safetensors", model.wv.quantize().save_safetensors),
        (".txt.gz", model.wv.save_word2vec_format),
        (".vectors", model.wv.save),
        (".model.gz", model.save),
        (".kv", lambda path: main(["export", str(tmp_path / "model"), "-o", str(path)])),
    ]:
        for path in (paths := [tmp_path / f"{number}{suffix}" for number in range(3)]):
            save(path)
        assert len({path.read_bytes() for path in paths}) == 1, suffix
