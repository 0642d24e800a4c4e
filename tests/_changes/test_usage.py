from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from corpora import LEE, topical
from gensim.utils import save_as_line_sentence

from sdgensim import SDKeyedVectors, plots
from sdgensim._changes.significance import _distances

N_TOPICS, N_WORDS = 8, 240


@pytest.fixture(scope="module")
def wv():
    random, vectors = np.random.default_rng(0), SDKeyedVectors(N_TOPICS + 4)
    matrix = np.eye(N_TOPICS, N_TOPICS + 4)[np.arange(N_WORDS + 2) % N_TOPICS]
    vectors.add_vectors([*(f"w{n}" for n in range(N_WORDS)), "burst", "unused"], random.normal(matrix, 0.1))
    return vectors


def text(n_sentences, seed):
    return topical(N_TOPICS, N_WORDS, n_sentences, seed)


def swapped(sentences):
    return [[{"w0": "w1", "w1": "w0"}.get(word, word) for word in sentence] for sentence in sentences]


@pytest.mark.parametrize("sizes", [(2000, 2000), (600, 20_000), (9000, 1000)])
def test_the_changed_words_come_first_with_their_contexts(wv, sizes):
    first, second = text(sizes[0], 1), swapped(text(sizes[1], 2))
    table = pd.DataFrame(wv.usage_changes(first, iter(second))).set_index("word")
    assert set(table.index[:2]) == {"w0", "w1"}
    assert list(table.significant[:2]) == [True, True]
    assert table.significant.sum() <= 4
    assert table.change.iloc[1] > 0.7 > table.change.iloc[2:].max()
    assert table.p_value.iloc[2:20].max() < 0.3 < table.p_value.iloc[-100:].min()
    row = table.loc["w0"]
    assert [row.first_count, row.second_count] == [sum(each.count("w0") for each in side) for side in (first, second)]
    topics = [{int(word[1:]) % N_TOPICS for word in words} for words in (row.first_contexts, row.second_contexts)]
    assert topics == [{0}, {1}]


@pytest.mark.parametrize("sizes", [(2000, 2000), (600, 20_000)])
def test_without_a_change_the_p_values_are_uniform_even_where_frequencies_differ(sizes):
    """A topic's words have one vector, so no context changes if some of them give way to others."""
    random, wv = np.random.default_rng(0), SDKeyedVectors(N_TOPICS)
    wv.add_vectors([f"w{n}" for n in range(N_WORDS)], np.eye(N_TOPICS)[np.arange(N_WORDS) % N_TOPICS])

    def noisy(n_sentences, rarer):
        topics = random.integers(N_TOPICS, size=(n_sentences, 1))
        words = random.integers(N_WORDS, size=(n_sentences, 10))
        words = np.where(random.random(words.shape) < 0.5, words, words - words % N_TOPICS + topics)
        words += rarer * ((words < rarer) & (random.random(words.shape) < 0.8))
        return [[f"w{word}" for word in sentence] for sentence in words]

    table = wv.usage_changes(noisy(sizes[0], rarer=N_WORDS // 2), noisy(sizes[1], rarer=0))
    p_values = table["p_value"][table["p_value"] < 1]
    assert table["significant"].sum() <= 1
    assert np.mean(p_values < 0.1) < 0.2
    assert 0.3 < np.mean(p_values < 0.5) < 0.7


def test_a_word_of_one_block_or_one_corpus_is_not_tested(wv):
    first, second = text(2000, 1), [[word for word in each if word != "w7"] for each in text(2000, 2)]
    first[10:60], second[10:60] = [["burst", "w0", "w8", "w16"] * 2] * 50, [["burst", "w1", "w9", "w17"] * 2] * 50
    table = pd.DataFrame(wv.usage_changes(first, second)).set_index("word")
    assert table.loc[["burst", "w7"], ["change", "p_value", "significant"]].values.tolist() == [[0, 1, False]] * 2
    assert (table.first_count["burst"], table.second_count["w7"], "unused" in table.index) == (100, 0, False)


def test_files_give_what_lists_give(wv, tmp_path):
    sides, paths = [text(500, 1), swapped(text(500, 2))], [tmp_path / "a.txt", str(tmp_path / "b.txt.gz")]
    for side, path in zip(sides, paths, strict=True):
        save_as_line_sentence(side, str(path))
    from_files, from_lists = (pd.DataFrame(wv.usage_changes(*each)) for each in (paths, sides))
    assert set(from_files.word[:2]) == set(from_lists.word[:2])
    assert from_files.set_index("word").first_count.to_dict() == from_lists.set_index("word").first_count.to_dict()


def test_a_corpus_does_not_differ_from_itself_and_the_plot_shows_the_words(trained_once, wv):
    assert not trained_once.wv.quantize(4).usage_changes(LEE, LEE)["significant"].any()
    ax = plots.plot_usage_changes(wv.usage_changes(text(1000, 1), swapped(text(1000, 2))))
    assert {"w0", "w1"} <= {each.get_text() for each in ax.texts}
    plots.pyplot.close(ax.figure)


@pytest.mark.parametrize(
    ("second", "error", "cause"),
    [
        (text(20, 2), ValueError, "the second corpus is too small"),
        ([], RuntimeError, "the second corpus is empty"),
        (LEE, ValueError, "know only 0% of the tokens of the second corpus"),
        ([["burst", "unused"]] * 1000, ValueError, "no word occurs in 3 separate parts of each"),
        (["w1 w2 w3"] * 1000, TypeError, "list of tokens"),
        ("no-such-file.txt", FileNotFoundError, "no file"),
    ],
    ids=range(6),
)
def test_a_corpus_that_cannot_be_compared_is_named(wv, second, error, cause):
    with pytest.raises(error, match=cause):
        wv.usage_changes(text(500, 1), second)


def test_the_distance_and_its_error_follow_the_formulas():
    random, sides = np.random.default_rng(0), np.array([0, 0, 1, 0, 1, 1, 1])
    residuals, weights = random.normal(size=(7, 5)), random.uniform(1, 3, 7)
    groups = {0: [], 1: [], 2: []}
    for i, j in combinations(range(7), 2):
        groups[sides[i] + sides[j]].append((weights[i] * weights[j], residuals[i] @ residuals[j]))
    terms = [
        factor * weight * product / sum(weight for weight, _ in pairs)
        for factor, pairs in zip((1, -2, 1), groups.values(), strict=True)
        for weight, product in pairs
    ]
    found = _distances(residuals[None], weights[None], sides[None])
    assert np.ravel(found) == pytest.approx([sum(terms), np.linalg.norm(terms)], rel=1e-4)
