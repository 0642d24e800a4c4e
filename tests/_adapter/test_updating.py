import copy
import pickle
import zlib
from collections import Counter
from itertools import chain

import numpy as np
import pytest
from corpora import LEE, Hooks
from gensim.utils import save_as_line_sentence

from sdgensim import SDFastText, SDKeyedVectors, SDWord2Vec
from sdgensim._text import rare_words
from sdgensim._text.jobs import Job
from sdgensim._text.replay import Replay

OLD, NEW = LEE[:260], LEE[260:]


@pytest.mark.parametrize("kind", [SDWord2Vec, SDFastText])
def test_instalments_give_the_words_of_all_the_text_and_few_more(kind):
    model = kind(epochs=1)
    for start in range(0, 300, 50):
        model.update(LEE[start : start + 50])
        model = pickle.loads(pickle.dumps(model))
    counts = {word: model.wv.get_vecattr(word, "count") for word in model.wv.index_to_key}
    real = Counter(chain(*LEE))
    assert {word for word, count in real.items() if count >= 5} <= counts.keys()
    assert all(count >= real[word] for word, count in counts.items())
    assert np.mean([word in counts for word, count in real.items() if count == 1]) < 0.03
    assert np.isfinite(model.wv.vectors).all()


@pytest.mark.parametrize("n_words", [1, 100, 50_000])
def test_the_sketch_confirms_no_word_that_was_seen_once(n_words):
    sketch = rare_words.remembered(None, {f"secret{n}": 1 for n in range(n_words)} | {"known": 9}, {"known"})
    seen = rare_words.recalled(sketch, [f"secret{n}" for n in range(n_words)])
    guesses = np.array(rare_words.recalled(sketch, range(100_000)))
    assert min(seen) == 1
    assert np.mean(guesses >= 1) > 0.18
    assert np.mean(guesses >= 2) > 0.03


def test_the_sketch_stays_bounded_and_useful_for_years(monkeypatch):
    monkeypatch.setattr(rare_words, "MOST_CELLS", 1 << 15)
    sketch = None
    for week in range(200):
        sketch = rare_words.remembered(sketch, {f"{week}-{n}": 1 for n in range(1000)} | {"weekly": 1}, ())
        assert np.mean(np.array(rare_words.recalled(sketch, range(5000))) >= 4) < 0.05
    assert len(sketch) == 1 << 15
    assert rare_words.recalled(sketch, ["weekly"])[0] > 150
    assert (
        rare_words.recalled(rare_words.remembered(None, dict.fromkeys(range(10**5), 1) | {"a": 300}, ()), "a")[0] >= 300
    )


def test_the_checksums_of_an_earlier_format_become_a_sketch(model):
    state = model.__getstate__() | {"format_version": 4, "rare_counts": np.array([[zlib.crc32(b"zebra")], [4]], "u4")}
    (loaded := SDWord2Vec.__new__(SDWord2Vec)).__setstate__(state)
    assert loaded._rare_counts.ndim == 1
    loaded.update([["zebra", "war"]])
    assert "zebra" in loaded.wv


@pytest.mark.parametrize("sg", [0, 1])
def test_an_update_keeps_the_tree_and_its_score(sg):
    model, held_out = SDWord2Vec(LEE[:200], sg=sg, hs=1, negative=0), LEE[280:]
    held_out = [[word for word in sentence if word in model.wv] for sentence in held_out]
    paths, score = list(model.wv.expandos["point"]), model.score(held_out).sum()
    model.update(LEE[200:280])
    assert model.score(held_out).sum() > 1.01 * score
    model.update(LEE[280:])
    points, codes = model.wv.expandos["point"], model.wv.expandos["code"]
    assert all(np.array_equal(now[: len(before)], before) for before, now in zip(paths, points, strict=False))
    assert np.mean([len(before) == len(now) for before, now in zip(paths, points, strict=False)]) > 0.95
    assert len({code.tobytes() for code in codes}) == len(model.wv) > len(paths) + 300
    assert sum(0.5 ** len(code) for code in codes) == 1
    assert len(np.unique(np.concatenate(points))) == len(model.wv) - 1


def test_padded_vectors_keep_their_width(tmp_path):
    SDWord2Vec(OLD, epochs=1).wv.to_keyedvectors(width=48).save_word2vec_format(tmp_path / "padded")
    (model := SDWord2Vec(epochs=1)).wv = SDKeyedVectors.load_word2vec_format(tmp_path / "padded")
    for _ in range(2):
        (model := pickle.loads(pickle.dumps(model))).update(NEW)
        assert model.wv.lengths.max() < model.wv["police"].size == 48


def test_max_final_vocab_holds_over_updates():
    (model := SDWord2Vec(LEE[:50], max_final_vocab=400, epochs=1)).update(LEE[50:], epochs=2)
    assert (len(model.wv), model.epochs) == (400, 1)


def test_an_update_keeps_more_neighbours_than_an_undamped_one():
    before = SDWord2Vec(OLD, sg=1, epochs=20)
    damped, undamped = copy.deepcopy(before), copy.deepcopy(before)
    damped.update(NEW)
    undamped.update(NEW, callbacks=[Hooks(on_train_begin=lambda model: setattr(model, "train_count", 0))])
    assert before.wv.neighbour_overlap(damped.wv).mean() > before.wv.neighbour_overlap(undamped.wv).mean() + 0.05


def test_replay_trains_earlier_words_from_a_list_a_generator_or_a_file(tmp_path):
    before = SDWord2Vec(OLD, sg=1)
    absent = sorted(before.wv.key_to_index.keys() - set(chain(*NEW)))
    save_as_line_sentence(OLD, tmp_path / "old")
    for replay in (None, OLD, iter(OLD), tmp_path / "old"):
        _, n_read = (model := copy.deepcopy(before)).update(NEW, replay=replay)
        moved = (model.wv[absent][:, :32] != before.wv[absent][:, :32]).any(axis=1)
        assert moved.mean() > 0.9 if replay else not moved.any()
        assert n_read == 5 * sum(map(len, NEW))


def test_each_epoch_replays_as_much_fresh_text_from_all_over():
    replay = Replay([[n] * 1000 for n in range(400)], {n: n for n in range(400)}, 60_000, seed=0)
    epochs = []
    for _ in range(3):
        epochs.append(seen := [])
        for job in replay.mixed_into([Job(lambda *_: 0, 5000, 1)] * 4):
            job.run(lambda words, _, seen=seen: seen.extend(set(words.tolist()) - {-1}), 0)
    assert (list(map(len, epochs)), len(set(chain(*epochs)))) == ([20] * 3, 60)
    assert all(100 < np.mean(seen) < 300 for seen in epochs)


class FailsInPass:
    def __init__(self, number):
        self.left = number

    def __iter__(self):
        self.left -= 1
        yield from NEW
        if not self.left:
            raise KeyboardInterrupt


@pytest.mark.parametrize("kind", [SDWord2Vec, SDFastText])
@pytest.mark.parametrize("stage", ["counting", "rows", "replay", "training"])
def test_an_interrupted_update_leaves_a_whole_model(kind, stage, monkeypatch):
    model = kind(OLD[:80], epochs=2, hs=1)
    saved = pickle.loads(pickle.dumps(model))
    with monkeypatch.context() as patch:
        if stage == "rows":
            patch.setattr(kind, "update_weights", lambda _: list(FailsInPass(1)))
        with pytest.raises(KeyboardInterrupt):
            model.update(
                FailsInPass({"counting": 1, "training": 2}.get(stage, 9)),
                replay=FailsInPass(1 if stage == "replay" else 9),
            )
    if stage != "training":
        assert np.array_equal(model.wv.vectors, saved.wv.vectors)
        assert np.array_equal(model.wv.expandos["count"], saved.wv.expandos["count"])
        assert np.array_equal(model._rare_counts, saved._rare_counts)
    (model := pickle.loads(pickle.dumps(model))).update(NEW)
    assert len(model.wv) > len(saved.wv)
    assert model.wv.most_similar("police")


def test_bad_input_changes_nothing(model):
    n_words = len(model.wv)
    for arguments, cause in [
        ({"sentences": iter(NEW)}, "only once"),
        ({"sentences": [["novel"] * 9], "replay": iter([])}, "`replay` gave no tokens"),
        ({"sentences": NEW, "replay": "missing.txt"}, "no file"),
        ({"sentences": []}, "empty"),
    ]:
        with pytest.raises((TypeError, ValueError, OSError, RuntimeError), match=cause):
            model.update(**arguments)
    assert len(model.wv) == n_words
