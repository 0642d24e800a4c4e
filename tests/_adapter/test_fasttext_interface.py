"""Every public name of gensim's fastText module works on our classes, or refuses with the reason."""

import copy
import inspect
import io

import numpy as np
import pytest
from corpora import LEE, WORDSIM, Hooks
from gensim.models import FastText, fasttext
from gensim.models.fasttext import FastTextKeyedVectors, load_facebook_model, save_facebook_model
from gensim.test.utils import datapath

from sdgensim import SDFastText

TEXT = [[*sentence, "</s>", "ёжик"] for sentence in LEE[:40]]
PAIR, WORDS = ("the", "thee"), ["the", "of", "thee"]
SMALL = {"sg": 1, "vector_size": 48, "epochs": 1, "workers": 1}

# The arguments with which each method is tried.
ARGUMENTS = {
    **dict.fromkeys(["distance", "similarity", "relative_cosine_similarity"], PAIR),
    **dict.fromkeys(["closer_than", "words_closer_than", "rank"], ("the", "of")),
    **dict.fromkeys(["n_similarity", "wmdistance"], (WORDS, ["to"])),
    **dict.fromkeys(["get_index", "has_index_for"], ("the",)),
    **dict.fromkeys(["get_vector", "word_vec", "distances", "similar_by_key", "similar_by_word"], ("thee",)),
    **dict.fromkeys(["most_similar", "most_similar_cosmul", "doesnt_match", "rank_by_centrality"], (WORDS,)),
    **dict.fromkeys(["get_mean_vector", "get_sentence_vector", "vectors_for_all", "predict_output_word"], (WORDS,)),
    **dict.fromkeys(["build_vocab", "scan_vocab", "score"], (TEXT,)),
    **dict.fromkeys(["save", "save_word2vec_format"], ("new",)),
    **dict.fromkeys(["load_word2vec_format", "intersect_word2vec_format"], ("vectors.txt",)),
    **dict.fromkeys(["adjust_vectors", "allocate_vecattrs", "fill_norms", "get_normed_vectors", "init_sims"], ()),
    **dict.fromkeys(["recalc_char_ngram_buckets", "resize_vectors", "sort_by_descending_frequency"], ()),
    **dict.fromkeys(["unit_normalize_all", "add_null_word", "create_binary_tree", "estimate_memory"], ()),
    **dict.fromkeys(["get_latest_training_loss", "init_weights", "make_cum_table", "prepare_vocab"], ()),
    **dict.fromkeys(["prepare_weights", "update_weights", "load_binary_data"], ()),
    "add_lifecycle_event": ("event",),
    "add_vector": ("new", np.ones(48)),
    "add_vectors": (["new"], np.ones((1, 48))),
    "build_vocab_from_freq": ({"word": 9},),
    "cosine_similarities": (np.ones(2), np.eye(2)),
    "evaluate_word_analogies": (datapath("questions-words.txt"),),
    "evaluate_word_pairs": (WORDSIM, "\t", "utf8", 300_000, True, True),
    "get_vecattr": ("the", "count"),
    "init_post_load": (np.ones((3, 48)),),
    "load": ("model",),
    "load_fasttext_format": (datapath("lee_fasttext_new.bin"),),
    "log_accuracy": ({"section": "", "correct": [1], "incorrect": []},),
    "log_evaluate_word_pairs": ((0, 0), (0, 0), 0, ""),
    "most_similar_to_given": ("thee", WORDS),
    "reset_from": (FastText(TEXT, bucket=10, vector_size=4, epochs=1),),
    "seeded_vector": ("seed", 4),
    "set_vecattr": ("the", "colour", 3),
    "similar_by_vector": (np.ones(48),),
    "train": (TEXT, None, len(TEXT), None, 1),
}
REFUSED = {"init_post_load", "load_binary_data"}
REMOVED_IN_GENSIM_4 = {"index2entity", "index2word", "similarity_unseen_docs", "vectors_norm", "vocab"}


@pytest.fixture(scope="module")
def trained():
    return SDFastText(TEXT, hs=1, min_count=2, **SMALL)


def names_of(owner):
    return [name for name in dir(owner) if not name.startswith("_") and name not in REMOVED_IN_GENSIM_4]


THEIRS = FastText(TEXT, bucket=10, vector_size=4, epochs=1, hs=1)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("path", "name"), [("model", name) for name in names_of(THEIRS)] + [("wv", name) for name in names_of(THEIRS.wv)]
)
def test_a_name_works_or_is_refused(trained, path, name, tmp_path, monkeypatch):
    model = copy.deepcopy(trained)
    ours, theirs = (model, THEIRS) if path == "model" else (model.wv, THEIRS.wv)
    if not inspect.isroutine(getattr(type(theirs), name, None)):
        assert hasattr(ours, name)
        return
    monkeypatch.chdir(tmp_path)
    if name.startswith(("load", "intersect")):
        model.save("model")
        model.wv.save_word2vec_format("vectors.txt")
    if name in REFUSED:
        with pytest.raises(NotImplementedError, match="Facebook's format"):
            getattr(ours, name)(*ARGUMENTS[name])
    else:
        getattr(type(ours) if name.startswith("load") else ours, name)(*ARGUMENTS[name])
    wanted = inspect.signature(getattr(type(theirs), name)).parameters.values()
    offered = inspect.signature(getattr(type(ours), name)).parameters
    if not any(each.kind is each.VAR_KEYWORD for each in offered.values()):
        assert {each.name for each in wanted if each.kind is each.POSITIONAL_OR_KEYWORD} <= offered.keys()


def test_the_modules_functions_are_those_that_are_covered_here():
    own = {name for name, value in vars(fasttext).items() if getattr(value, "__module__", None) == fasttext.__name__}
    classes = {"FastText", "FastTextKeyedVectors", "FastTextTrainables", "FastTextVocab"}
    take_no_model = {"load_facebook_model", "load_facebook_vectors", "ft_ngram_hashes"}
    assert {name for name in own if not name.startswith("_")} == {"save_facebook_model", *classes, *take_no_model}


def test_ours_are_instances_of_gensims_classes(trained):
    assert isinstance(trained, FastText)
    assert isinstance(trained.wv, FastTextKeyedVectors)
    assert np.array_equal(trained.wv.get_vector(word="thee"), trained.wv.get_vector("thee"))
    assert np.array_equal(trained.wv.get_sentence_vector("the thee"), trained.wv.get_mean_vector(PAIR))
    callbacks = [Hooks(on_train_end=lambda _: None)]
    model = SDFastText(TEXT, callbacks=callbacks, **SMALL)
    assert model.callbacks is callbacks
    model.save(io.BytesIO())


def gensims_reader(path):
    return load_facebook_model(path).wv.get_vector


def facebooks_reader(path):
    return pytest.importorskip("fasttext").load_model(path).get_word_vector


@pytest.mark.parametrize("reader", [gensims_reader, pytest.param(facebooks_reader, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "settings", [{"bucket": 2000}, {"bucket": 200_000, "min_n": 1}, {"bucket": 0, "hs": 1, "negative": 0}], ids=str
)
def test_a_file_in_facebooks_format_has_our_vectors(reader, settings, tmp_path):
    model = SDFastText(TEXT, **SMALL | settings)
    save_facebook_model(model, path := str(tmp_path / "model.bin"))
    vector, keys = reader(path), [key for key in model.wv.index_to_key if key != "</s>" or reader is facebooks_reader]
    np.testing.assert_allclose([vector(key) for key in keys], model.wv[keys], atol=1e-5)
    if settings["bucket"] > 10**5:
        assert model.wv.cosine_similarities(vector("goverment"), model.wv[["goverment"]]) > 0.95


def test_what_that_format_cannot_hold_is_refused_and_gensims_own_models_are_as_before(tmp_path):
    (path := tmp_path / "model.bin").write_bytes(b"earlier")
    with pytest.raises(ValueError, match="Facebook's fastText format"):
        save_facebook_model(SDFastText([[1, 2]] * 9, bucket=9), path)
    assert path.read_bytes() == b"earlier"
    save_facebook_model(THEIRS, str(path))
    np.testing.assert_allclose(load_facebook_model(str(path)).wv["thee"], THEIRS.wv["thee"])
