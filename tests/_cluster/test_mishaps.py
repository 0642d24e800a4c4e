"""Real worker processes, which die."""

import subprocess
import sys
import time

import pytest
from clusters import N_TOKENS, cluster_client, die_after_training, n_holders, purity, times_read

from sdgensim import SDWord2Vec
from sdgensim.distributed import train

pytestmark = pytest.mark.slow

SETTINGS = {"sg": 1, "epochs": 3}


@pytest.fixture(scope="module")
def processes():
    with cluster_client(2, processes=True) as client:
        yield client


@pytest.fixture
def client(processes):
    processes.wait_for_workers(2)  # their nannies start new ones
    return processes


def test_the_span_of_a_worker_that_dies_is_trained_by_another(client, corpus, rounds):
    doomed = min(client.nthreads())
    client.run(die_after_training, 1, workers=[doomed])
    model = SDWord2Vec(**SETTINGS)
    assert train(model, corpus, client)[1] == 3 * N_TOKENS
    assert doomed not in client.nthreads()
    assert times_read([span for spans in rounds for span in spans], corpus) == {3}
    assert purity(model.wv) > 0.95


def test_if_all_die_training_goes_on_from_the_clients_weights(client, corpus, rounds):
    client.run(die_after_training, 1)
    model = SDWord2Vec(**SETTINGS, vector_size=32)  # growth would bring the first round's weights to the client
    assert train(model, corpus, client)[1] == 3 * N_TOKENS
    assert times_read([span for spans in rounds for span in spans], corpus) == {3, 4}  # the first round was undone
    assert purity(model.wv) > 0.95


DYING_CLIENT = f"""
import os, sys
from gensim.models.callbacks import CallbackAny2Vec
from sdgensim import SDWord2Vec
from sdgensim.distributed import train

class Die(CallbackAny2Vec):
    def on_epoch_begin(self, model):
        if len(model.history) == 2:
            os._exit(9)

train(SDWord2Vec(**{SETTINGS}), *sys.argv[1:3], checkpoint=sys.argv[3], callbacks=[Die()])
"""


def test_a_dead_clients_replicas_are_freed_and_its_run_resumes(client, corpus, tmp_path, rounds):
    command = [sys.executable, "-c", DYING_CLIENT, corpus, client.scheduler.address, tmp_path / "run"]
    assert subprocess.run(command, check=False).returncode == 9
    deadline = time.monotonic() + 120
    while any(client.run(n_holders).values()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    model = SDWord2Vec(**SETTINGS)
    assert train(model, corpus, client, checkpoint=tmp_path / "run")[1] == 3 * N_TOKENS
    assert times_read([span for spans in rounds for span in spans], corpus) == {1}
    assert purity(model.wv) > 0.95


def test_a_worker_without_sdgensim_is_named(client, corpus):
    bare = min(client.nthreads())
    client.run(exec, "import sys, sdgensim; sys.kept, sys.modules['sdgensim'] = sdgensim, None", workers=[bare])
    try:
        with pytest.raises(ImportError, match=f"worker {bare} cannot import sdgensim"):
            train(SDWord2Vec(), corpus, client)
    finally:
        client.run(exec, "import sys; sys.modules['sdgensim'] = sys.kept", workers=[bare])
