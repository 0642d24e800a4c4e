import numpy as np
import pytest
from corpora import LEE
from gensim.models import Doc2Vec, KeyedVectors
from gensim.models.doc2vec import TaggedDocument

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
    (vectors := SDKeyedVectors(2)).add_vectors(
        ["a\tb\n", " ", 7, "=1+1", " @a", '"b', "a-b"], np.arange(14).reshape(7, 2) / 2
    )
    vectors.save("odd.kv")
    assert "v_metadata.tsv" in run("export odd.kv -o v.tsv")
    assert np.array_equal(np.loadtxt("v.tsv", delimiter="\t"), vectors.vectors)
    assert (tmp_path / "v_metadata.tsv").read_text() == "a\\tb\\n\n' '\n7\n'=1+1\n' @a\n'\"b\na-b\n"


def test_no_output_replaces_an_input_or_a_part_of_another_export(run, theirs, tmp_path):
    for folder in ("own", "other"):
        (tmp_path / folder).mkdir()
    run("export lee.model -o own/model.safetensors")
    (tmp_path / "other/config.json").write_text("{}")
    for _ in range(2):  # the same export may be repeated
        run("export lee.model -o static --format model2vec")
        run("export lee.model -o v.1.tsv")
    run("export theirs.kv -o v.2.tsv")
    run("export theirs.kv -o w_metadata.tsv --format text")
    files = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for command, cause in [
        ("export own/model.safetensors -o own --format model2vec", "its model.safetensors"),
        ("export lee.model -o other --format model2vec", "its config.json"),
        ("export lee.model -o static/model.safetensors", "another export"),
        ("export lee.model -o v.1_metadata.tsv", "another export"),
        ("export lee.model -o w.tsv", "w_metadata.tsv"),
        ("export w_metadata.tsv -o w.tsv", "w_metadata.tsv"),
        ("export theirs.kv -o theirs.kv.vectors.npy --format text", "also an input"),
        ("train lee.txt -o out --scheduler nowhere --checkpoint out", "replace the checkpoint"),
        ("train 'lee.t*' -o lee.txt --scheduler nowhere", "also an input"),
    ]:
        assert cause in run(command, 1)
    assert files == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert len((tmp_path / "v.1_metadata.tsv").read_text().splitlines()) == 1750
    with pytest.raises(ValueError, match="two files"):
        SDKeyedVectors.load("lee.model").wv.save_word2vec_format("same", fvocab="./same")


def test_only_a_safetensors_file_gets_that_name(run, model, tmp_path):
    for command in ("train lee.txt", "train lee.txt --update lee.model", "export lee.model --format text"):
        assert "sdgensim export MODEL -o out.safetensors" in run(f"{command} -o out.safetensors", 1)
    for write in (model.save, model.wv.save, model.wv.save_word2vec_format):
        with pytest.raises(ValueError, match="save_safetensors"):
            write("out.SafeTensors")
    assert not list(tmp_path.glob("*out*"))


def test_it_says_that_documents_are_left_out(run):
    Doc2Vec([TaggedDocument(words, [n]) for n, words in enumerate(LEE[:20])], vector_size=4, epochs=1).save("d2v")
    assert "Left out the model's 20 document vectors" in run("export d2v -o words.txt")
