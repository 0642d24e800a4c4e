import lzma
import shutil
from collections import Counter
from itertools import chain

import cache
import frontier
import graphs
import ladder
import measure_subwords
import numpy as np
import paper
import peers
import pytest
import run
import threads
import twins
from corpora import LEE, WORDSIM
from gensim.test.utils import datapath
from gensim.utils import save_as_line_sentence
from judges import NEWSGROUPS, neighbours_shared
from report import Report
from scoring import PAIR_FILES, score


@pytest.fixture
def pairs(tmp_path):
    for name in PAIR_FILES.values():
        shutil.copy(WORDSIM, tmp_path / name)
    return tmp_path


def test_the_scores_are_gensims(model, pairs):
    wv = model.wv.to_keyedvectors()
    scores = score(wv.index_to_key, wv.vectors, pairs)
    assert scores["ws353"] == pytest.approx(wv.evaluate_word_pairs(WORDSIM)[1].statistic, abs=1e-3)
    assert scores["analogy"] == wv.evaluate_word_analogies(datapath("questions-words.txt"))[0]


@pytest.mark.slow
def test_a_quick_run_writes_its_tables_and_resumes(pairs, monkeypatch):
    monkeypatch.chdir(pairs)
    save_as_line_sentence(LEE, "lee.txt")
    command = ["lee.txt", "--pairs", ".", "--quick", "--page", "page.md", "--peer-size", "20", "--sections"]
    monkeypatch.setattr(peers, "find_spec", lambda _: None)  # fastText can fail on so little text
    monkeypatch.setattr(threads, "n_processors", lambda: 2)
    monkeypatch.setattr(frontier, "CURVES", {name: (name, [(20, 1)]) for name in ("sdgensim", "gensim")})
    run.main([*command, "peers", "curve", "frontier", "limits"])
    monkeypatch.setattr(cache.subprocess, "run", None)  # so that nothing can be trained again
    run.main([*command, "peers"])
    assert (pairs / "page.md").read_text("utf-8").count("| CBOW | gensim-20 |") == 2  # its scores and speeds
    assert {"curve", "frontier"} <= {path.stem.rpartition("-")[2] for path in pairs.glob("figures/*.png")}


@pytest.mark.slow
def test_one_command_writes_the_papers_tables_and_figure(pairs, monkeypatch):
    monkeypatch.chdir(pairs)
    save_as_line_sentence(LEE, "lee.txt")
    (pairs / "senses").write_text("".join(f"{word}\t{len(word)}\n" for word in set(chain(*LEE))))
    paper.main(paper.parse_arguments(["lee.txt", "--pairs", ".", "--senses", "senses", "--page", "page.md"]))
    assert all(label in (pairs / "page.md").read_text("utf-8") for label in ("SD-SG", "CBOW-200", "default CBOW"))
    assert (pairs / "figures/lee-paper.png").exists()


@pytest.mark.slow
def test_the_ladder_writes_its_tables_and_chart(tmp_path, monkeypatch):
    save_as_line_sentence(LEE, str(tmp_path / "lee.txt"))
    for folder in ("similarity", "labelled"):
        (tmp_path / folder).mkdir()
    for name in PAIR_FILES.values():
        shutil.copy(WORDSIM, tmp_path / "similarity" / name)
    posts = (f"{'train' if n % 3 else 'test'}\t{'fire' in post}\t{' '.join(post)}\n" for n, post in enumerate(LEE))
    (tmp_path / "labelled" / NEWSGROUPS).write_bytes(lzma.compress("".join(posts).encode()))
    monkeypatch.setattr(ladder, "FIXED_WIDTHS", [32])
    monkeypatch.setattr(ladder, "MOST_FOR_TWO_SEEDS", 0)
    runs = cache.Runs(tmp_path / "lee.txt", "none", tmp_path, tmp_path, "small corpus")
    ladder.publish(runs, [50_000], Report([tmp_path / "page.md"], "ladder"))
    assert "| CBOW | 50k | 30 |" in (tmp_path / "page.md").read_text("utf-8")
    assert (tmp_path / "figures/ladder-pairs.png").exists()


def test_agreement_is_the_share_of_the_ten_nearest(model):
    wv, other = model.wv, model.wv.quantize(2)
    expected = wv.neighbour_overlap(other, wv.index_to_key[: np.sum(wv.expandos["count"] >= 20)]).mean()
    assert neighbours_shared(wv, other) == pytest.approx(expected, abs=0.002)
    assert expected < 0.9


def test_a_table_goes_to_the_page_that_has_its_marker(tmp_path):
    first, last = tmp_path / "first.md", tmp_path / "last.md"
    first.write_text("Above\n<!-- a-known -->\nold\n<!-- end -->\nBelow\n")
    for name in ("known", "new"):
        Report([first, last], "a").table(name, ["Name"], [[name]])
    assert first.read_text() == "Above\n<!-- a-known -->\n\n| Name |\n| --- |\n| known |\n\n<!-- end -->\nBelow\n"
    assert "| new |" in last.read_text()


def test_twins_are_a_few_renamed_uses_and_count_as_found_among_the_ten_nearest():
    text = [["one", "two", "three", "common", "common"]] * 20_000 + [["rare"]]
    renamed = list(twins.with_twins(text))
    assert [[word.partition("#")[0] for word in sentence] for sentence in renamed] == text
    counts = {word: count for word, count in Counter(chain(*renamed)).items() if "#" in word}
    assert sorted(counts.values()) == sorted(int(word.partition("#")[2]) for word in counts) == [20, 50, 150]

    angles = np.array([0, 1, *np.linspace(0.01, 0.1, 10) * -1])  # ten others are nearer to the common word alone
    found = twins.twins_found(["a", "a#50", *"bcdefghijk"], np.column_stack([np.cos(angles), np.sin(angles)]))
    assert found == {"rare 50": 1, "common 50": 0}


def test_holding_frequency_fixed_removes_its_effect_and_no_other():
    random = np.random.default_rng(0)
    counts = np.exp(random.uniform(2, 12, 5000))
    own, other = random.normal(size=(2, len(counts)))
    assert abs(paper.within_bands(np.log(counts) + own, np.log(counts) + other, counts)) < 0.05
    assert paper.within_bands(np.log(counts) + own, np.log(counts) + own + other, counts) > 0.5


def test_a_run_of_other_code_is_not_reused(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "PACKAGE", tmp_path)
    versions = []
    for code in ("old", "new"):
        (tmp_path / "kernel.so").write_text(code)
        versions.append([cache.code_version.__wrapped__(library) for library in ("sdgensim", "gensim")])
    assert versions[0][0] != versions[1][0]
    assert versions[0][1] == versions[1][1]


def test_walks_follow_the_edges_from_every_node():
    walks = np.array(graphs.walks(np.array([[0, 1], [1, 2], [2, 3]]), 20, np.random.default_rng(0)), int)
    assert np.bincount(walks[:, 0]).tolist() == [graphs.N_WALKS] * 4
    assert set(np.diff(walks).ravel()) == {-1, 1}


def test_made_up_typos_are_put_right_by_ngrams_and_not_by_chance(model, tmp_path):
    save_as_line_sentence(LEE, corpus := str(tmp_path / "lee.txt"))
    wv, cases = model.wv.with_subwords(), list(measure_subwords.made_up_typos(corpus))
    random = np.random.default_rng(0)
    fitted = measure_subwords.Trained(wv.index_to_key, wv.get_vector, wv.save)
    assert measure_subwords.put_right(fitted, cases) > 0.7
    assert measure_subwords.put_right(fitted._replace(vector=lambda _: random.normal(size=8)), cases) < 0.05
