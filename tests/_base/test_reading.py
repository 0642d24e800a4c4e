import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest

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


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zipped])
def test_the_content_decides_and_an_open_file_stays_open(tmp_path, pack):
    for name in ("text", "text.gz", "text.XZ"):
        (path := tmp_path / name).write_bytes(pack(TEXT))
        with path.open("rb") as file, io.BytesIO(pack(TEXT)) as memory:
            assert read(path) == read(file) == read(memory) == TEXT
            assert (file.closed, memory.closed) == (False, False)


def test_files_that_already_unpack_or_decode(tmp_path):
    (tmp_path / "text.gz").write_bytes(gzip.compress(TEXT))
    with gzip.open(tmp_path / "text.gz") as file:
        assert read(file) == TEXT
    assert read(io.StringIO("é" * 50_000)) == "é".encode() * 50_000


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
@pytest.mark.parametrize("damage", [lambda data: data[:-200], lambda data: data[:300] + bytes(900) + data[1200:]])
def test_damage_is_named(tmp_path, pack, damage):
    (tmp_path / "corpus").write_bytes(damage(pack(TEXT)))
    with pytest.raises(OSError, match=r"corpus (cannot be read to its end|is a zip archive that cannot)"):
        read(tmp_path / "corpus")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(tarred(TEXT), "a tar archive"), (zipped(TEXT, "ab"), r"zip archive of 2 files \(a, b\)")],
    ids=["tar", "zip"],
)
def test_an_archive_is_named_as_one(content, cause):
    with pytest.raises(ValueError, match=cause):
        read(io.BytesIO(content))
