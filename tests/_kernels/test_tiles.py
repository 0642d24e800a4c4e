"""Whole jobs on the tile kernels, against the same steps in float64."""

from collections import Counter

import numpy as np
import pytest
from reference import Reference, pad
from rigs import as_store, plan_for, plan_of, random_rows

from sdgensim import SDWord2Vec
from sdgensim._base.settings import Objective
from sdgensim._kernels import simd
from sdgensim._kernels.learner import SharedState
from sdgensim._kernels.tiles import TileLearner
from sdgensim._train.huffman import huffman_paths
from sdgensim._train.span import learner_for
from sdgensim._train.vocabulary import Tree

ALPHA, N_WORDS, TILE, BATCH = 0.05, 40, 16, 128


def train(objective, inputs, contexts, sentences, alpha=ALPHA, nodes=None, **settings):
    rows = {"inputs": inputs, "contexts": contexts, "nodes": nodes}
    stores = {role: as_store(each) for role, each in rows.items() if each}
    words = np.array([word for sentence in sentences for word in [*sentence, -1]], np.int32)
    changed = {name: settings.pop(name) for name in ("tree", "margin", "negative_reuse") if name in settings}
    plan = plan_for(objective, len(inputs), **settings)._replace(z_step=objective.block_size, **changed)
    plan.effective_counts["nodes"] = plan.effective_counts["inputs"]
    tiler = TileLearner(SharedState(plan, stores), words, seed=1)
    count, loss, *_ = tiler.train(alpha)
    assert count == sum(map(len, sentences))
    return tiler, loss, list(stores.values())


def windows_of(sentences, window, shrink_windows, margin, shift):
    """For each word that has neighbours: it, and their weights."""
    n_before = shift
    for sentence in (sentence for sentence in sentences if len(sentence) > 1):
        for at, word in enumerate(sentence):
            weights, lane = Counter(), (n_before + at) % TILE
            for other, neighbour in enumerate(sentence):
                if 0 < (distance := abs(other - at)) <= window and -margin <= lane + other - at < TILE + margin:
                    chance = np.mean(np.arange(TILE) + distance < TILE + margin)
                    weights[neighbour] += ((window + 1 - distance) / window if shrink_windows else 1) / chance
            yield word, weights
        n_before += len(sentence)


def skip_gram(take_tile, inputs, windows, rates, _, shift):
    for start in range(-shift, len(windows), TILE):
        words, truths = zip(*windows[max(start, 0) : start + TILE], strict=True)
        for word, gradient in zip(words, take_tile([inputs[word].copy() for word in words], truths), strict=True):
            inputs[word] += ALPHA * rates[word] * gradient


def cbow(take_tile, inputs, windows, rates, mean, _):
    for start in range(0, len(windows), BATCH):
        batch = windows[start : start + BATCH]
        sums = [sum(weight * pad(inputs[word], 64) for word, weight in weights.items()) for _, weights in batch]
        totals = [sum(weights.values()) for _, weights in batch]
        n_tiles = -(-len(batch) // TILE)
        for places in (range(turn, len(batch), n_tiles) for turn in range(n_tiles)):
            queries = [sums[place] / (totals[place] if mean else 1) for place in places]
            for place, gradient in zip(places, take_tile(queries, [{batch[i][0]: 1} for i in places]), strict=True):
                for word, weight in batch[place][1].items():
                    share = weight / (1 if mean else totals[place])  # gensim's departure from the exact gradient
                    inputs[word] += ALPHA * rates[word] * share * gradient[: len(inputs[word])]


def check_against_the_reference(block_size, dim_penalty, walk, *, hs=False, margin=None, **settings):
    random = np.random.default_rng(block_size)
    lengths = [0, 5, 16, 24, 32, 37, 48, 64]
    inputs, contexts, nodes = (random_rows(random, random.choice(lengths, N_WORDS), scale=0.2) for _ in range(3))
    sizes = [7, 1, 0, 22, 2, 5] + [50, 55] * (block_size == 16)  # into a second batch
    sentences = [random.integers(N_WORDS, size=size).tolist() for size in sizes]
    rates, paths = random.choice([0, 0.5, 2], N_WORDS), huffman_paths(random.zipf(1.5, N_WORDS))
    outputs = {"contexts": contexts if settings["negative"] else None, "nodes": nodes if hs else None}
    margin = settings["window"] if margin is None else margin
    settings |= {"sg": walk is skip_gram, "rates": rates, "margin": margin, "tree": Tree.from_paths(*paths)}
    objective, reference = Objective(dim_penalty, 0, block_size, 0), Reference(dim_penalty, 0, block_size)
    results = []
    for name in reversed(simd.available()):  # each in turn, ending with the usual one
        simd.select(name)
        results.append(train(objective, inputs, sentences=sentences, **outputs, **settings))
    tiler = results[0][0]  # all draw the same negatives

    inputs, losses = [row.astype(float) for row in inputs], []
    outputs = {role: [row.astype(float) for row in rows] for role, rows in outputs.items() if rows}

    def take_tile(queries, truths):
        by_queries, loss = [np.zeros(len(query)) for query in queries], 0
        for role, rows in outputs.items():
            if role == "nodes":
                part, by_query, by_output = reference.tree_tile(queries, rows, truths, *paths)
            else:
                example = queries, rows, truths, tiler.drawn_negatives(len(losses)), settings["negative"]
                part, (by_query, by_output) = reference.tile_loss(*example), reference.tile_gradients(*example)
            for row, gradient in zip(rows, by_output, strict=True):
                row += ALPHA * gradient
            loss, by_queries = loss + part, list(map(np.add, by_queries, by_query))
        losses.append(loss)
        return by_queries

    windows = list(windows_of(sentences, settings["window"], settings["shrink_windows"], margin, tiler.shift))
    walk(take_tile, inputs, windows, rates, settings.get("cbow_mean", True), tiler.shift)
    for _, loss, stores in results:
        assert loss == pytest.approx(sum(losses), rel=2e-4)
        for store, rows in zip(stores, (inputs, *outputs.values()), strict=True):
            np.testing.assert_allclose(store.values, np.concatenate(rows), atol=5e-4)


BLOCKS = pytest.mark.parametrize(("block_size", "dim_penalty"), [(16, 1.008), (8, 1.1), (32, 1.0001), (48, 1.002)])


@BLOCKS
@pytest.mark.parametrize(("window", "shrink_windows", "negative"), [(3, True, 5), (30, False, 20)])
@pytest.mark.parametrize(("walk", "cbow_mean"), [(skip_gram, True), (cbow, True), (cbow, False)])
def test_a_job_agrees_with_the_reference(block_size, dim_penalty, window, shrink_windows, negative, walk, cbow_mean):
    settings = {"window": window, "shrink_windows": shrink_windows, "negative": negative, "cbow_mean": cbow_mean}
    check_against_the_reference(block_size, dim_penalty, walk, **settings)


@BLOCKS
@pytest.mark.parametrize("negative", [0, 5])
@pytest.mark.parametrize("walk", [skip_gram, cbow])
def test_so_does_one_with_a_tree(block_size, dim_penalty, negative, walk):
    check_against_the_reference(
        block_size, dim_penalty, walk, hs=True, window=2, shrink_windows=True, negative=negative
    )


@pytest.mark.parametrize(("window", "margin", "hs"), [(5, 0, False), (11, 3, False), (3, 0, True)])
def test_pairs_inside_the_margin_make_up_for_those_outside(window, margin, hs):
    settings = {"window": window, "shrink_windows": True, "negative": 0 if hs else 5}
    check_against_the_reference(16, 1.008, skip_gram, hs=hs, margin=margin, **settings)


@pytest.mark.parametrize(
    ("sg", "window", "n_tokens", "margin", "reuse"),
    [(True, 16, 10**5, 16, 1), (True, 16, 10**7, 8, 4), (True, 5, 10**7, 0, 4), (False, 16, 10**7, 16, 4)],
)
def test_only_a_large_corpus_takes_the_short_cuts(sg, window, n_tokens, margin, reuse):
    model = SDWord2Vec(sg=sg, hs=1, window=window, sample=0)
    model.build_vocab_from_freq({"some": n_tokens // 2, "words": n_tokens // 2})
    assert (plan_of(model).margin, plan_of(model).negative_reuse) == (margin, reuse)
    assert learner_for(plan_of(model)) is TileLearner


def test_reused_negatives_come_back_after_a_batch_and_are_then_drawn_afresh():
    rows, sentence = random_rows(np.random.default_rng(0), [16] * N_WORDS), np.arange(TILE * 40) % N_WORDS
    tiler, _, _ = train(Objective(1.008, 0, 16, 0), rows, rows, [sentence], 1e-6, negative_reuse=4)
    drawn = [tuple(tiler.drawn_negatives(tile)) for tile in range(40)]
    assert drawn[:32] == drawn[:8] * 4
    assert len(set(drawn)) == 16


@pytest.mark.parametrize(
    ("size", "settings", "expected"),
    [
        (200, {"window": 6, "shrink_windows": True}, 24),
        (5, {}, 24),
        (31, {}, 60),
        (31, {"shrink_windows": True}, 30),
        (200, {}, 128),
        (200, {"negative": 150}, 150),
        (31, {"sg": False}, 12),
    ],
)
def test_skip_gram_draws_more_negatives_for_more_neighbours(size, settings, expected):
    rows = random_rows(np.random.default_rng(0), [16] * N_WORDS)
    settings = {"sg": True, "window": 500, "shrink_windows": False, "negative": 5} | settings
    tiler, _, _ = train(Objective(1.008, 0, 16, 0), rows, rows, [np.arange(size) % N_WORDS], 1e-6, **settings)
    assert len(tiler.drawn_negatives(0)) == expected


@pytest.mark.parametrize("sg", [False, True])
def test_rows_that_end_inside_a_block_learn_the_same_in_place_as_on_copies(variant, sg):
    random, results = np.random.default_rng(0), []
    rows = [as_store(random_rows(random, [20] * N_WORDS)) for _ in range(2)]
    words, plan = np.append(random.integers(N_WORDS, size=99), -1), plan_for(Objective(1.008, 0, 16, 0), N_WORDS, sg=sg)
    for stores in ([each.packed() for each in rows], [each.aligned(16) for each in rows]):
        shared = SharedState(plan, {"inputs": stores[0], "contexts": stores[1]})
        TileLearner(shared, words.astype(np.int32), seed=1).train(ALPHA)
        results.append([each.padded(20) for each in stores])
    np.testing.assert_allclose(*results, atol=1e-5)
    assert not stores[1].values.reshape(N_WORDS, 32)[:, 20:].any()


def test_the_references_gradient_is_that_of_its_loss():
    random, reference = np.random.default_rng(0), Reference(1.05, 0, 4)
    queries, contexts = ([row.astype(float) for row in random_rows(random, [3, 9, 12])] for _ in range(2))
    example = queries, contexts, [{0: 1, 2: 0.5}, {1: 2}, {}], [1, 1, 2, 0], 3
    for rows, gradients in zip((queries, contexts), reference.tile_gradients(*example), strict=True):
        for row, gradient in zip(rows, gradients, strict=True):
            for j in range(len(row)):
                before = reference.tile_loss(*example)
                row[j] += 1e-7
                assert (before - reference.tile_loss(*example)) / 1e-7 == pytest.approx(gradient[j], abs=1e-4)


def test_an_update_moves_a_score_by_the_clip_at_most(variant):
    inputs, contexts = [np.full(16, 0.5, np.float32)] * 2, [np.full(16, 0.25, np.float32) * sign for sign in (-1, 1)]
    moves = []
    for clip in (np.inf, 0.5):
        _, _, (words, outputs) = train(Objective(1.008, 0, 16, 0), inputs, contexts, [[0] * 16], clip=clip)
        moves.append([np.linalg.norm(words.row(0) - inputs[0]), np.linalg.norm(outputs.row(0) - contexts[0])])
    assert min(moves[0]) > 5
    assert moves[1] == pytest.approx([0.5 / 1, 0.5 / 2], rel=1e-4)  # over the norms of the other side


@pytest.mark.parametrize("sg", [False, True])
def test_large_scores_stay_finite(variant, sg):
    random = np.random.default_rng(0)
    inputs, contexts = (random_rows(random, [48] * N_WORDS, scale=6) for _ in range(2))
    _, loss, stores = train(Objective(1.008, 0, 16, 0), inputs, contexts, [range(N_WORDS)], sg=sg, clip=4)
    assert np.isfinite([loss, *stores[0].values, *stores[1].values]).all()


@pytest.mark.parametrize(
    ("settings", "tiled"),
    [({}, True), ({"sg": 1, "dim_step": 8}, True), ({"cbow_mean": 0}, True), ({"hs": 1}, True)]
    + [({name: value}, False) for name, value in [("l2_penalty", 0.1), ("z_samples", 1), ("dim_step", 12)]],
    ids=str,
)
def test_the_settings_choose_the_kernel(settings, tiled):
    model = SDWord2Vec(**settings)
    model.build_vocab([["some", "words"]] * 5)
    assert (learner_for(plan_of(model)) is TileLearner) == tiled


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, 64), ({"dim_step": 24}, 48), ({"dim_step": 96}, 96), ({"dim_penalty": 1.1}, 16), ({"min_gain": 0}, 16)],
    ids=str,
)
def test_z_takes_coarser_steps_than_the_lengths_while_its_penalty_is_slight(settings, expected):
    (model := SDWord2Vec(**settings)).build_vocab_from_freq({"some": 9, "words": 9})
    assert plan_of(model).z_step == expected


@pytest.mark.parametrize("sg", [False, True])
def test_joined_blocks_train_as_larger_blocks_do(variant, sg):
    random, results = np.random.default_rng(0), []
    rows = [as_store(random_rows(random, [80] * 30 + [32] * 10, scale=0.2)) for _ in range(2)]
    for block_size in (16, 64):
        plan, stores = plan_for(Objective(1.002, 0, block_size, 0), N_WORDS, sg=sg), [each.aligned(16) for each in rows]
        shared = SharedState(plan._replace(z_step=64), {"inputs": stores[0], "contexts": stores[1]})
        TileLearner(shared, np.append(np.arange(N_WORDS), -1).astype(np.int32), seed=1).train(ALPHA)
        results.append(np.concatenate([each.values for each in stores]))
    np.testing.assert_allclose(*results, atol=1e-6)
    assert not np.allclose(results[0][:80], rows[0].row(0))
