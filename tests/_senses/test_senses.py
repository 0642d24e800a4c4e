import pickle
from dataclasses import replace

import numpy as np
import pytest
from corpora import FIXTURES, LEE, shuffled, topical
from gensim.utils import save_as_line_sentence
from matplotlib.figure import Figure
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from sdgensim import SDKeyedVectors, SDWord2Vec, WordSenses, plots
from sdgensim._cli import main
from sdgensim._uses import sampling as uses

AMBIGUOUS = "<b>$x$"
MERGED = dict.fromkeys(["w0", "w4", "w8", "w1"], AMBIGUOUS)  # three words of one topic, and one of another
ORIGINAL = topical(4, 128, 4000)
CORPUS = [[MERGED.get(word, word) for word in sentence] for sentence in ORIGINAL]


@pytest.fixture(scope="module")
def wv():
    return SDWord2Vec(CORPUS, sg=1, sample=0, workers=1).wv


@pytest.fixture(scope="module")
def senses(wv):
    return wv.induce_senses(CORPUS)


def topics(words):
    return {int(word[1:]) % 4 for word in words if word != AMBIGUOUS}


def test_only_the_merged_word_has_two_senses_and_each_shows_its_topic(senses, wv):
    assert [word for word in senses if len(senses[word]) > 1] == [AMBIGUOUS]
    assert [sense.share for sense in senses[AMBIGUOUS]] == pytest.approx([0.75, 0.25], abs=0.04)
    for topic, sense in enumerate(senses[AMBIGUOUS]):
        nearest = [key.partition("#")[0] for key, _ in senses.vectors.most_similar(sense.key, topn=3)]
        assert topics(dict(sense.neighbours)) == topics(sense.contexts) == topics(nearest) == {topic}
        assert sense.example in CORPUS
    assert np.allclose(senses.vectors["w5#0"], wv["w5"])


def test_tokens_get_their_senses_and_vectors(senses, wv):
    for original, tokens in zip(ORIGINAL[:200], CORPUS, strict=False):
        expected = [int(word == "w1") for word in original]
        assert senses.disambiguate([*tokens, "unknown"]).tolist() == [*expected, -1]
    first, second = (senses.in_context([AMBIGUOUS, word, "unknown"]) for word in ("w12", "w13"))
    assert (first[0] - second[0]) @ (wv["w12"] - wv["w13"]) > 0
    assert np.allclose(first[1:], [wv["w12"], 0 * wv["w12"]], atol=1e-6)
    assert senses.disambiguate([AMBIGUOUS]).tolist() == [0]
    assert (senses.disambiguate([]).shape, senses.in_context(["unknown"]).any()) == ((0,), False)
    with pytest.raises(TypeError, match="list of tokens"):
        senses.disambiguate("w1 w2")


def test_senses_need_evidence_and_follow_the_threshold(trained_once, wv):
    noise = wv.induce_senses(shuffled(CORPUS), threshold=0.9).n_senses
    assert np.mean(noise == 1) > 0.97
    coarse, fine = (trained_once.wv.induce_senses(LEE, threshold=each).n_senses for each in (-0.5, 0.8))
    assert coarse.sum() < fine.sum()
    assert (fine[trained_once.wv.expandos["count"] < 50] == 1).all()


@pytest.mark.threads
def test_a_file_any_workers_and_any_batches_give_the_same_bytes(wv, tmp_path, monkeypatch):
    save_as_line_sentence(CORPUS, tmp_path / "corpus")
    monkeypatch.setattr(uses, "BATCH_USES", 1000)
    wv.induce_senses(corpus_file=tmp_path / "corpus", workers=3).save(tmp_path / "first")
    monkeypatch.setattr(uses, "BLOCK_TOKENS", 500)
    monkeypatch.setattr(uses, "BATCH_USES", 7000)
    wv.induce_senses(CORPUS, workers=1).save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_a_seed_repeats_the_sample_of_a_frequent_word(wv):
    first, again, other = (wv.induce_senses(CORPUS * 2, seed=seed).vectors.vectors for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_it_takes_gensims_vectors_codes_and_integer_keys(wv):
    plain = wv.to_keyedvectors()
    plain.index_to_key, numbers = list(range(len(wv))), wv.key_to_index
    plain.key_to_index = {key: key for key in plain.index_to_key}
    baskets = [[numbers[word] for word in sentence] for sentence in CORPUS]
    found = SDKeyedVectors.from_keyedvectors(plain).quantize(4).induce_senses(baskets)
    assert np.flatnonzero(found.n_senses > 1).tolist() == [numbers[AMBIGUOUS]]


def test_a_bad_corpus_is_refused(wv):
    class Once:
        sentences = iter(CORPUS)

        def __iter__(self):
            return self.sentences

    for corpus, cause in [(iter(CORPUS), "only once"), (Once(), "second time"), (LEE, "only 0%"), ([], "empty")]:
        with pytest.raises((TypeError, ValueError, RuntimeError), match=cause):
            wv.induce_senses(corpus)


def test_saving_and_pickling_keep_all_but_the_passages_unless_asked(senses, tmp_path):
    senses.save(tmp_path / "senses", examples=True)
    assert WordSenses.load(tmp_path / "senses")[AMBIGUOUS] == senses[AMBIGUOUS]
    senses.save(tmp_path / "senses")
    for copy in (WordSenses.load(tmp_path / "senses", mmap=True), pickle.loads(pickle.dumps(senses))):
        for word in (AMBIGUOUS, "w5"):
            assert copy[word] == [replace(sense, example=[]) for sense in senses[word]]
            assert "example" not in repr(copy[word])
        assert np.allclose(copy.vectors.vectors, senses.vectors.vectors, atol=1e-6)
    with pytest.raises(ValueError, match="sdgensim-senses"):
        SDKeyedVectors.load(tmp_path / "senses")


@pytest.mark.parametrize("name", ["n_senses", "shares", "centres", "examples", "typical", "factors", "regression"])
def test_a_damaged_file_is_refused(senses, tmp_path, name):
    senses.save(path := tmp_path / "senses", examples=True)
    with safe_open(path, "numpy") as file:
        tensors, metadata = load_file(path), file.metadata()
    for damaged in (tensors[name][:-1], np.full(len(tensors[name]), np.inf, np.float32)):
        save_file(tensors | {name: damaged}, path, metadata)
        with pytest.raises(ValueError, match=name):
            WordSenses.load(path)


def test_the_first_saved_senses_still_open():
    for senses in (
        WordSenses.load(FIXTURES / "senses-1.safetensors"),
        pickle.loads((FIXTURES / "senses-1.pickle").read_bytes()),
    ):
        assert [topics(set(sense.contexts) - {"both"}) for sense in senses["both"]] == [{0}, {1}]
        assert senses.disambiguate(["w5", "both", "w9"]).tolist() == [0, 1, 0]


def test_words_stay_text_in_print_in_a_notebook_and_in_a_plot(senses):
    assert repr(senses[AMBIGUOUS]).startswith(f"{AMBIGUOUS}#0 (7")
    assert "&lt;b&gt;$x$#1" in (page := senses[AMBIGUOUS]._repr_html_())
    assert "<b>" not in page
    ax = plots.plot_senses(senses, AMBIGUOUS, Figure().subplots())
    assert [bar.get_width() for bar in ax.patches] == [sense.share for sense in senses[AMBIGUOUS]]


def test_the_commands(wv, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    wv.save("wv")
    save_as_line_sentence(CORPUS, "corpus")
    assert main(["senses", "wv", "corpus", "-o", "senses", "--workers", "2"]) == 0
    assert main(f"explain wv {AMBIGUOUS} --senses senses --plot senses.svg".split()) == 0
    assert f"sense {AMBIGUOUS}#1, 2" in capsys.readouterr().out
    assert "senses of" in (tmp_path / "senses.svg").read_text()
