"""On clusters of threads, which start at once. test_mishaps.py has those of processes."""

import gc
import lzma
import pickle
import runpy
import sys
import threading

import dask
import fsspec
import numpy as np
import psutil
import pytest
from clusters import N_TOKENS, cluster_client, purity, times_read
from corpora import Hooks, train_more
from gensim.test.utils import datapath

import sdgensim
from sdgensim import SDFastText, SDWord2Vec
from sdgensim._cli import main
from sdgensim._cluster import pool, replica, tasks
from sdgensim._cluster.files import Reader
from sdgensim._train import merging
from sdgensim.distributed import train


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (SDWord2Vec, {"sg": 1}),
        (SDWord2Vec, {}),
        (SDWord2Vec, {"sg": 1, "hs": 1, "negative": 0}),
        (SDFastText, {"sg": 1}),
    ],
    ids=["skip-gram", "CBOW", "tree", "n-grams"],
)
def test_it_ends_about_where_one_machine_does(client, corpus, rounds, kind, settings):
    settings = {"epochs": 3, "initial_size": 16, "vector_size": 32, **settings}
    model, alone = kind(**settings), kind(corpus_file=corpus, **settings)
    assert train(model, corpus, client)[1] == 3 * N_TOKENS
    assert times_read([span for spans in rounds for span in spans], corpus) == {3}
    assert purity(model.wv) > purity(alone.wv) - 0.02 > 0.9
    assert model.wv.index_to_key == alone.wv.index_to_key
    assert (model.corpus_count, model.corpus_total_words) == (alone.corpus_count, N_TOKENS)
    assert (model.train_count, len(model.history), vars(model).keys()) == (1, 3, vars(alone).keys())


@pytest.mark.slow
def test_lengths_are_learned_as_on_one_machine(client):
    path, settings = datapath("head500.noblanks.cor"), {"sg": 1, "initial_size": 16, "epochs": 4, "alpha": 0.05}
    model, alone = SDWord2Vec(**settings), SDWord2Vec(corpus_file=path, **settings)
    train(model, path, client)
    assert model.wv.lengths.mean() == pytest.approx(alone.wv.lengths.mean(), rel=0.2)
    assert model.wv.lengths.mean() > 2 * model.initial_size
    assert model.wv.lengths.min() < model.vector_size


def test_it_leaves_an_ordinary_model_and_goes_on_from_one(client, corpus):
    model = SDFastText(corpus_file=corpus, epochs=1, vector_size=40)
    before, counts = model.wv.vectors.copy(), model.wv.expandos["count"].copy()
    model.wv.vectors_ngrams_lockf = np.zeros(1)
    model.wv.vectors_lockf = (np.arange(len(before)) % 2).astype(np.float32)
    train(model, [corpus], client)
    moved = np.abs(model.wv.vectors - before).max(axis=1) > 1e-5
    assert moved.tolist() == model.wv.vectors_lockf.astype(bool).tolist()
    assert model.wv.expandos["count"].tolist() == counts.tolist()
    assert b"distributed" not in pickle.dumps(model)
    assert train_more(model, [model.wv.index_to_key] * 9)[0] > 0
    assert model.wv["unknown"].shape == (40,)


def test_compressed_files_train_a_model_whose_table_of_ngrams_is_empty(client, corpus, tmp_path, caplog):
    (tmp_path / "only.xz").write_bytes(lzma.compress(corpus.read_bytes(), preset=0))
    model = SDFastText(sg=1, epochs=2, max_n=0)
    assert train(model, tmp_path, client)[1] == 2 * N_TOKENS
    assert purity(model.wv) > 0.95
    assert "1 of 2 workers will have nothing to train" in caplog.text


def test_a_seed_repeats_a_run_of_one_thread_workers(client, corpus):
    models = [SDWord2Vec(epochs=1, seed=seed) for seed in (1, 1, 2)]
    for model in models:
        train(model, corpus, client)
    assert [np.array_equal(model.wv["w1"], models[0].wv["w1"]) for model in models] == [True, True, False]


def test_callbacks_see_the_merged_model_and_their_changes_reach_the_workers(client, corpus, rounds, capsys):
    seen = []

    def after_epoch(model):
        seen.append((model.wv["w1"].copy(), model.get_latest_training_loss()))
        model.wv.sort_by_descending_frequency()
        if len(seen) == 2:
            model.wv.vectors_lockf = np.zeros(1)
        if len(seen) == 3:
            model.stop_training()

    model = SDWord2Vec(compute_loss=True, vector_size=32, sg=1)
    train(model, corpus, client, epochs=9, callbacks=[Hooks(on_epoch_end=after_epoch)], progress=True)
    vectors, losses = zip(*seen, strict=True)
    assert [np.array_equal(vector, vectors[1]) for vector in vectors] == [False, True, True]
    assert np.diff(losses, prepend=0) == pytest.approx([epoch["loss"] for epoch in model.history])
    assert model.history[0]["loss"] > model.history[1]["loss"] > 0
    rates = [rate / 2**0.5 for spans in rounds for rate in spans[0].rates]
    assert rates == sorted(rates, reverse=True)
    assert (rates[0], rates[-1]) == pytest.approx((0.025, 0.025 * 6 / 9), abs=1e-4)
    bars = capsys.readouterr().err
    assert "counting: 120k" in bars
    assert "training:  33%" in bars


def test_only_workers_read_the_corpus_and_each_merges_its_own_rows(client, corpus, monkeypatch):
    readers, merges = set(), []
    blocks, merged = Reader.blocks, merging.merged

    def noted_blocks(*arguments):
        readers.add(tasks.get_worker().address)
        assert threading.current_thread() is not threading.main_thread()
        return blocks(*arguments)

    def noted_merge(deltas, rate_scale):
        merges.append(frozenset(np.concatenate([delta.numbers for delta in deltas]) // merging.ROWS_PER_RUN % 2))
        return merged(deltas, rate_scale)

    monkeypatch.setattr(Reader, "blocks", noted_blocks)
    monkeypatch.setattr(merging, "merged", noted_merge)
    train(SDWord2Vec(epochs=1), corpus, client)
    assert readers == set(client.nthreads())
    assert set(merges) - {frozenset()} == {frozenset([0]), frozenset([1])}


def test_the_schedulers_graph_does_not_grow_from_round_to_round(client, corpus):
    def deepest(dask_scheduler):
        def depth(task):
            return 1 + max(map(depth, task.dependencies), default=0)

        return max(map(depth, dask_scheduler.tasks.values()))

    depths = []
    callback = Hooks(on_epoch_end=lambda _: depths.append(client.run_on_scheduler(deepest)))
    train(SDWord2Vec(epochs=2), corpus, client, callbacks=[callback])
    assert max(depths) <= 4  # one round's


def test_with_no_client_it_opens_no_port(corpus):
    def listening():
        return {each.laddr for each in psutil.Process().net_connections() if each.status == psutil.CONN_LISTEN}

    before, during = listening(), []
    train(SDWord2Vec(epochs=1, workers=2), corpus, callbacks=[Hooks(on_epoch_end=lambda _: during.append(listening()))])
    assert during == [before]


def test_an_adaptive_cluster_with_no_workers_starts(corpus):
    with cluster_client(0) as client:
        client.cluster.adapt(minimum=0, maximum=2, interval="100ms")
        assert train(SDWord2Vec(epochs=1), corpus, client)[1] == N_TOKENS


def test_a_worker_can_be_retired(corpus, rounds):
    with cluster_client(2) as client:
        retired = []

        def retire(model):
            if len(model.history) == 1:
                retired.extend(client.retire_workers([min(client.nthreads())], close_workers=True))

        train(SDWord2Vec(epochs=2), corpus, client, callbacks=[Hooks(on_epoch_end=retire)])
    assert (len(retired), len(rounds[0]), len(rounds[-1])) == (1, 2, 1)
    assert times_read([span for spans in rounds for span in spans], corpus) == {2}


@pytest.mark.slow
def test_storage_options_reach_s3_and_not_the_checkpoint(client, corpus, tmp_path):
    from moto.server import ThreadedMotoServer

    (server := ThreadedMotoServer("127.0.0.1", 0, verbose=False)).start()
    try:
        endpoint = "http://{}:{}".format(*server.get_host_and_port())
        options = {"key": "test", "secret": "not-to-be-saved", "endpoint_url": endpoint}
        (system := fsspec.filesystem("s3", **options)).mkdir("bucket")
        system.put(str(corpus), "bucket/texts/part-1.txt")
        arguments = {"storage_options": options, "checkpoint": tmp_path / "run"}
        assert train(SDWord2Vec(epochs=1), "s3://bucket/texts/part-*", client, **arguments)[1] == N_TOKENS
        assert b"not-to-be-saved" not in (tmp_path / "run").read_bytes()
    finally:
        server.stop()


def test_a_worker_that_comes_late_takes_part(corpus, rounds):
    with cluster_client(1) as client:

        def add_worker(_):
            client.cluster.scale(2)
            client.wait_for_workers(2)

        train(SDWord2Vec(epochs=2), corpus, client, callbacks=[Hooks(on_epoch_end=add_worker)])
    assert (len(rounds[0]), len(rounds[-1])) == (1, 2)
    assert times_read([span for spans in rounds for span in spans], corpus) == {2}


def test_ctrl_c_ends_the_running_tasks_and_frees_the_replicas(client, corpus, monkeypatch):
    started, ended, check_health = threading.Event(), threading.Semaphore(0), pool.WorkerPool._check_health

    def endless(*arguments):
        started.set()
        try:
            while arguments[-1].proceed(None):
                threading.Event().wait(0.01)
        finally:
            ended.release()

    def interrupted(*arguments):
        if started.is_set():
            raise KeyboardInterrupt
        check_health(*arguments)

    model = SDWord2Vec(epochs=1)
    with monkeypatch.context() as patched:
        patched.setattr(replica, "train_span", endless)
        patched.setattr(pool.WorkerPool, "_check_health", interrupted)
        gc.disable()  # which would hide a cycle that keeps a holder alive
        try:
            with pytest.raises(KeyboardInterrupt):
                train(model, corpus, client)
            assert ended.acquire(timeout=120)
        finally:
            gc.enable()
    assert train(model, corpus, client)[1] == N_TOKENS


def test_a_workers_error_reaches_the_caller_with_its_cause(client, corpus, tmp_path):
    with pytest.raises(FloatingPointError, match="diverged"):
        train(SDWord2Vec(alpha=1000, sg=1, regularization=0), corpus, client)
    (tmp_path / "latin.txt").write_bytes("café noir".encode("latin-1"))
    with pytest.raises(ValueError, match=r"latin\.txt is not UTF-8"):
        train(SDWord2Vec(), [corpus, tmp_path / "latin.txt"], client)
    (changing := tmp_path / "changing.txt").write_bytes(corpus.read_bytes())
    with pytest.raises(OSError, match=r"has changed.*changing\.txt"):
        train(SDWord2Vec(), changing, client, callbacks=[Hooks(on_epoch_begin=lambda _: changing.write_text("w1 w2"))])


def test_bad_calls_are_refused_before_anything_is_counted(client, corpus, tmp_path, monkeypatch):
    model = SDWord2Vec()
    for arguments, error, message in [
        ({"files": [corpus, tmp_path / "absent.txt"]}, FileNotFoundError, r"no file at .*absent\.txt"),
        ({"files": []}, ValueError, "empty"),
        ({"files": [["a", "sentence"]]}, TypeError, "paths or URLs"),
        ({"model": model.wv}, TypeError, "must be an SDWord2Vec"),
        ({"client": client.cluster}, TypeError, "`client` must be"),
        ({"epochs": 0}, ValueError, "`epochs`"),
        ({"checkpoint": tmp_path / "absent" / "run"}, FileNotFoundError, "no folder"),
    ]:
        with pytest.raises(error, match=message):
            train(**{"model": model, "files": corpus, "client": client, **arguments})
    monkeypatch.setattr(sdgensim, "__version__", "0.0.1")
    with pytest.raises(ImportError, match=r"worker tcp://127\.0\.0\.1:\d+ has sdgensim 0\.0\.1"):
        train(model, corpus, client)
    assert not len(model.wv)


@pytest.mark.parametrize(("text", "message"), [("\n \n", "corpus is empty"), ("too few words", "min_count")])
def test_a_corpus_with_nothing_to_train_is_refused(client, tmp_path, text, message):
    (tmp_path / "text").write_text(text)
    with pytest.raises(RuntimeError, match=message):
        train(SDWord2Vec(), tmp_path, client)


@pytest.mark.slow
def test_a_cluster_that_cannot_work_is_reported_and_not_waited_for(corpus, monkeypatch):
    monkeypatch.setattr(pool, "TIMEOUT_SECONDS", 1)
    with cluster_client(0) as client, pytest.raises(RuntimeError, match="no worker"):
        train(SDWord2Vec(), corpus, client)
    with pytest.raises(ConnectionError, match="closed"):
        train(SDWord2Vec(), corpus, client)
    with cluster_client(1, memory_limit="10MB") as client, pytest.raises(MemoryError, match=r"paused.*--memory-limit"):
        train(SDWord2Vec(), corpus, client)


def test_a_model_too_large_for_the_workers_is_refused(corpus):
    unwatched = dict.fromkeys([f"distributed.worker.memory.{step}" for step in ("target", "spill", "pause")], False)
    with (
        dask.config.set(unwatched),
        cluster_client(1, memory_limit="10MB") as client,
        pytest.raises(MemoryError, match=r"needs \d+ MB.*may use 10 MB"),
    ):
        train(SDWord2Vec(initial_size=1024), corpus, client)


def test_without_dask_the_import_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match=r"needs distributed: pip install 'sdgensim\[distributed\]'"):
        runpy.run_path(sdgensim.distributed.__file__, run_name="sdgensim.distributed")


def test_the_command_trains_on_a_scheduler(client, corpus, tmp_path, capsys):
    command = ["train", f"file://{corpus.parent}/*.txt", "-o", str(tmp_path / "model"), "--epochs", "1", "--subwords"]
    on_cluster = [*command, "--scheduler", client.scheduler.address, "--checkpoint", str(tmp_path / "run")]
    assert main(on_cluster) == 0
    assert SDFastText.load(tmp_path / "model").corpus_total_words == N_TOKENS
    assert main([*on_cluster, "--sg"]) == main([*on_cluster, "--raw"]) == 1
    assert main(["train", str(corpus), "-o", str(tmp_path / "model"), "--checkpoint", "run"]) == 1
    errors = capsys.readouterr().err
    assert all(cause in errors for cause in ("differs in its sg", "leave out --raw", "pass --scheduler too"))
