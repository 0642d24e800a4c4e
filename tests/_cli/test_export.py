import numpy as np
import pytest
from gensim.models import KeyedVectors

from sdgensim import SDKeyedVectors
from sdgensim._cli.arguments import size


@pytest.fixture
def theirs(run):
    """Whose last dimensions matter most."""
    plain = KeyedVectors(32)
    plain.add_vectors(
        [f"k{row}" for row in range(500)], np.random.default_rng(0).normal(size=(500, 32)) * 0.7 ** np.arange(32)[::-1]
    )
    plain.save("theirs.kv", sep_limit=0)
    plain.save_word2vec_format("theirs.bin.gz", binary=True)
    plain.save_word2vec_format("glove.txt", write_header=False)
    return plain


def test_every_format_gives_one_small_file_and_its_cost(run, theirs, tmp_path):
    files = set()
    for name in ("theirs.bin.gz", "glove.txt", "theirs.kv"):
        result = run(f"export {name} -o small.safetensors --size 12kB --json")
        assert (result["bytes"] <= 12_000, result["words"]) == (True, 500)
        assert min(result["neighbours_kept"][kind] for kind in ("common", "rare")) > 0.8
        files.add(SDKeyedVectors.load("small.safetensors").vectors.tobytes())
    assert len(files) == 1
    assert "keeps" not in run("export theirs.kv -o all.safetensors")


def test_a_cut_rotates_first_and_words_keeps_the_first(run, theirs):
    assert run("export theirs.kv -o cut.txt --mean-length 12 --json")["neighbours_kept"]["common"] > 0.8
    assert "keeps 100% for common words" in run("export glove.txt -o few.bin --words 50")
    assert np.array_equal(KeyedVectors.load_word2vec_format("few.bin", binary=True).vectors, theirs.vectors[:50])


def test_sizes_and_their_mistakes(run):
    assert list(map(size, ["50MB", "1.5 gb", "500k", "7", "2000B", "1MiB"])) == [50, 1500, 0.5, 7, 0.002, 1.048576]
    assert "only the most frequent with --words" in run("export lee.model -o v.safetensors --size 1kB", 1)
    assert "needs a .safetensors" in run("export lee.model -o v.txt --size 1MB", 1)
    assert "leave out --bits" in run("export lee.model -o v.safetensors --size 1MB --bits 4", 1)


def test_the_projector_gets_a_line_for_each_key(run, tmp_path):
    (vectors := SDKeyedVectors(2)).add_vectors(["a\tb\n", " ", 7], [[1, 0], [0.5, 2], [3, 4]])
    vectors.save("odd.kv")
    assert "v_metadata.tsv" in run("export odd.kv -o v.tsv")
    assert np.array_equal(np.loadtxt("v.tsv", delimiter="\t"), vectors.vectors)
    assert (tmp_path / "v_metadata.tsv").read_text() == "a\\tb\\n\n' '\n7\n"
