import bz2
import gzip
import io
import lzma
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from smart_open import compression

from sdgensim import SDKeyedVectors, SDWord2Vec
from sdgensim._base.reading import reading

TEXT = b"".join(b"line %i\n" % number for number in range(5000))


def zipped(text, names=("folder/", "folder/a.txt", "__MACOSX/._a.txt")):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, b"" if name.endswith("/") else text)
    return file.getvalue()


def tarred(text):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        (member := tarfile.TarInfo("a.txt")).size = len(text)
        archive.addfile(member, io.BytesIO(text))
    return file.getvalue()


def read(source):
    with reading(source) as file:
        return file.read()


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "XZ": lzma.compress, "zip": zipped}


@pytest.mark.parametrize("suffix", ["txt", *PACKERS])
def test_the_suffix_decides_and_an_open_file_stays_open(tmp_path, suffix):
    (path := tmp_path / f"text.{suffix}").write_bytes(PACKERS.get(suffix, bytes)(TEXT))
    with path.open("rb") as file, io.BytesIO(TEXT) as memory:
        assert read(path) == read(file) == read(memory) == TEXT
        assert (file.closed, memory.closed) == (False, False)


def test_files_that_already_unpack_or_decode(tmp_path):
    (tmp_path / "text.gz").write_bytes(gzip.compress(TEXT))
    with gzip.open(tmp_path / "text.gz") as file:
        assert read(file) == TEXT
    assert read(io.StringIO("é" * 50_000)) == "é".encode() * 50_000


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("damage", [lambda data: data[:-200], lambda data: data[:300] + bytes(900), lambda _: TEXT])
def test_damage_or_a_wrong_suffix_is_named(tmp_path, suffix, damage):
    (path := tmp_path / f"corpus.{suffix}").write_bytes(damage(PACKERS[suffix](TEXT)))
    with pytest.raises(OSError, match=r"as its suffix says|is no zip archive of one file"):
        read(path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("no-suffix", gzip.compress(TEXT)),
        ("a.tar.gz", tarred(TEXT)),
        ("two.zip", zipped(TEXT, "ab")),
        *((name, TEXT.decode().encode(name)) for name in ("utf-16", "utf-16-le")),
        ("nul", TEXT + b"a\0word"),
    ],
    ids=range(6),
)
def test_what_is_no_text_gets_its_likely_cause(tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content)
    for use in (lambda: SDWord2Vec(corpus_file=path), lambda: SDKeyedVectors(2).evaluate_word_pairs(path)):
        with pytest.raises(ValueError, match="unpack it"):
            use()
    with pytest.raises(ValueError, match="unpack it" if name != "nul" else "header"):
        SDKeyedVectors.load_word2vec_format(path)


def test_a_url_with_a_query_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "text.gz").write_bytes(gzip.compress(TEXT))
    pytest.importorskip("requests")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            assert read(f"http://127.0.0.1:{server.server_port}/text.gz?download=true") == TEXT
        finally:
            server.shutdown()


def test_a_suffix_that_was_registered_with_smart_open(trained_once, tmp_path, monkeypatch):
    monkeypatch.setitem(compression._COMPRESSOR_REGISTRY, ".own", lambda file, mode, **_: bz2.BZ2File(file, mode))
    wv = trained_once.wv
    for save, load in [(wv.save, wv.load), (wv.save_word2vec_format, wv.load_word2vec_format)]:
        save(path := tmp_path / "v.own")
        assert path.read_bytes().startswith(b"BZh")
        assert load(path).index_to_key == wv.index_to_key
