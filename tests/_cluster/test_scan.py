"""Finding, splitting and counting files, with the workers' functions called directly."""

import bz2
import gzip
import lzma
import math
import zipfile
from collections import Counter

import fsspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdgensim._cluster import files as cluster_files
from sdgensim._cluster.files import Reader, find
from sdgensim._cluster.scan import CorpusScan, CountLimits, merge_scans, scan_part, tasks_for, without_rare_words
from sdgensim._cluster.schedule import LEAST_SPAN, round_sizes, rounds_left
from sdgensim._train.policy import Policy

ALL_WORDS = CountLimits(1, math.inf)
BITS = ["a", "bb", "ü", "語" * 40, "\ufeff", " ", " ", "\u3000", "\n", "\r\n", "\r", "line of five more words\n" * 20]


def scan_corpus(names, n_workers, counting=ALL_WORDS):
    files = find([str(name) for name in names], {})
    parts = [scan_part(task, lambda: None) for task in tasks_for(files, n_workers, n_workers, counting)]
    whole = without_rare_words(counting, merge_scans(counting, *parts))
    return CorpusScan(files, whole.chunks, whole.n_sentences), whole.words


def epoch_of(scan, n_replicas):
    """Each replica's tokens, in the order of its rounds."""
    partitions = {}
    for spans in rounds_left(scan, np.zeros(len(scan.chunks), bool), n_replicas, 0, 1, Policy()):
        for partition, chunks in spans.items():
            reader, tokens = partitions.setdefault(partition, (Reader(), []))
            for byte_range in scan.ranges(chunks):
                tokens += [token for block in reader.blocks(byte_range, 5000) for token in block.text.decode().split()]
    return [tokens for _, (_, tokens) in sorted(partitions.items())]


def numbered(n_tokens, first=0, between="\n"):
    return between.join(f"{number} {number + 1}" for number in range(first, first + n_tokens, 2)) + between


@given(
    st.lists(st.tuples(st.lists(st.sampled_from(BITS), max_size=60), st.booleans()), min_size=1, max_size=4),
    st.integers(1, 7),
)
def test_any_files_give_every_token_once_and_one_machines_counts(contents, n_workers):
    names, tokens = [], []
    for number, (bits, packed) in enumerate(contents):
        text = "".join(bits)
        names.append(f"memory://scan/{number}{'.gz' * packed}")
        fsspec.filesystem("memory").pipe(names[-1], gzip.compress(text.encode()) if packed else text.encode())
        tokens += text.removeprefix("\ufeff").split()
    scan, words = scan_corpus(names, n_workers)
    assert list(words.items()) == list(Counter(tokens).items())
    assert scan.n_tokens == len(tokens)
    assert sorted(token for partition in epoch_of(scan, n_workers) for token in partition) == sorted(tokens)


@pytest.mark.parametrize("between", ["\n", "\r", " ", "\u3000"], ids=ascii)
def test_a_plain_file_is_shared_evenly_even_if_it_is_one_line(tmp_path, between):
    (tmp_path / "text").write_bytes(numbered(400_000, between=between).encode())
    partitions = epoch_of(scan_corpus([tmp_path / "text"], 4)[0], 4)
    assert [token for partition in partitions for token in partition] == list(map(str, range(400_000)))
    assert [len(partition) for partition in partitions] == pytest.approx([100_000] * 4, rel=0.1)


def test_compressed_files_go_whole_and_are_opened_once_an_epoch(tmp_path, monkeypatch):
    for number, (name, module) in enumerate({"a.gz": gzip, "b.bz2": bz2, "c.xz": lzma}.items()):
        (tmp_path / name).write_bytes(module.compress(numbered(60_000, 60_000 * number).encode()))
    (tmp_path / "plain").write_text(numbered(60_000, 180_000))
    scan, _ = scan_corpus([tmp_path], 2)
    opened, reading = [], cluster_files.reading
    monkeypatch.setattr(cluster_files, "reading", lambda file, name: opened.append(name) or reading(file, name=name))
    first, second = (sorted({int(token) // 60_000 for token in partition}) for partition in epoch_of(scan, 2))
    assert (first, second) == ([0, 2], [1, 3])
    assert len(opened) == 3


def test_a_new_reader_finds_its_place_in_a_compressed_file(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(numbered(9000).encode()))
    scan, _ = scan_corpus([tmp_path], 1)
    reader, tokens = Reader(), np.cumsum(scan.chunks["tokens"])
    for chunk in (9, 4, 5):
        [block] = reader.blocks(*scan.ranges(np.array([chunk])), 10**6)
        assert block.text.split() == [b"%i" % number for number in range(tokens[chunk - 1], tokens[chunk])]


def test_globs_folders_and_urls_give_each_visible_file_once(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("b.txt", "a.txt", ".hidden.txt", "sub/c.txt", "odd[1].md"):
        (tmp_path / name).write_text("word")

    def found(*names):
        return [file.url.rpartition("/")[2] for file in find([f"{tmp_path}/{name}" for name in names], {})]

    assert found("*.txt") == ["a.txt", "b.txt"]
    assert found("b.txt", "**/*.txt", "b.txt") == ["b.txt", "a.txt", "c.txt"]
    assert found("") == ["a.txt", "b.txt", "odd[1].md", "c.txt"]
    assert found("odd[1].md", ".hidden.txt") == ["odd[1].md", ".hidden.txt"]
    with pytest.raises(FileNotFoundError, match=r"no file at .*\*\.gz"):
        found("a.txt", "*.gz")
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("x.txt", "one two")
        archive.writestr("y.txt", "two")
    assert scan_corpus([f"zip://*.txt::file://{tmp_path}/all.zip"], 2)[1] == {"one": 1, "two": 2}


def test_counting_keeps_within_max_vocab_size_and_sends_no_rare_word(tmp_path):
    (tmp_path / "text").write_text("".join(f"{'often ' * 3}twice{number // 2} once{number}\n" for number in range(400)))
    assert scan_corpus([tmp_path], 3, CountLimits(1, 50))[1] == {"often": 1200}
    assert len(scan_corpus([tmp_path], 3, CountLimits(2, math.inf))[1]) == 201


@given(st.integers(1, 6), st.floats(0, 1), st.integers(0, 9))
def test_the_rest_of_an_epoch_has_each_piece_that_is_left_once(n_replicas, share, seed):
    random = np.random.default_rng(seed)
    files = [cluster_files.File(str(number), 1, whole=number % 2 == 1) for number in range(5)]
    chunks = np.zeros(200, [("file", int), ("tokens", int)])
    chunks["file"], chunks["tokens"] = np.sort(random.integers(5, size=200)), random.integers(1, 9000, 200)
    done = random.random(200) < share
    rounds = rounds_left(CorpusScan(files, chunks, 0), done, n_replicas, 0, 1, Policy())
    assert (
        sorted(chunk for spans in rounds for span in spans.values() for chunk in span) == np.flatnonzero(~done).tolist()
    )


def test_the_rounds_follow_the_corpus_and_the_replicas():
    def sizes(n_tokens, n_replicas, epoch=0, epochs=1):
        return round_sizes(n_tokens, n_replicas, epochs, epoch * n_tokens, n_tokens, Policy())

    assert len(sizes(10**4, 8)) == 1
    assert len(sizes(10**8, 2)) < len(sizes(10**8, 8)) < len(sizes(10**11, 8)) < 100
    assert len(sizes(10**8, 8, epoch=1, epochs=5)) < len(sizes(10**8, 8)) / 2
    assert sizes(10**11, 8)[:3] == [8 * LEAST_SPAN, 8 * LEAST_SPAN, 16 * LEAST_SPAN]
