"""Dask clusters on loopback, and what tests have their workers do."""

import os
from contextlib import contextmanager

import numpy as np
from distributed import Client, LocalCluster

from sdgensim._cluster import tasks
from sdgensim._cluster.replica import Replica

N_TOPICS = 16
N_TOKENS = 120_000  # in `topical`


@contextmanager
def cluster_client(n_workers, **options):
    network = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    options = {"processes": False, "silence_logs": False, "threads_per_worker": 1, "memory_limit": 0, **options}
    scheduler = {"dashboard_address": "127.0.0.1:0"}  # Dask's HTTP server runs even with no dashboard
    with (
        LocalCluster(n_workers=n_workers, scheduler_kwargs=scheduler, **network, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def die_after_training(round_number):
    """This worker then ends as if killed: with its span trained, and nothing sent."""
    train = Replica.train

    def train_and_die(self, number, *arguments):
        trained = train(self, number, *arguments)
        return os._exit(1) if number == round_number else trained

    Replica.train = train_and_die


def n_holders():
    return len(tasks._HOLDERS)


def purity(wv):
    """How often a word of `topical` has its nearest neighbour in its own topic."""
    topics = np.array([int(key[1:]) % N_TOPICS for key in wv.index_to_key])
    return (topics[wv.nearest(wv.index_to_key, topn=1)[0][:, 0]] == topics).mean()


def times_read(spans, path):
    """The different numbers of times that the spans hold a byte of a file."""
    counts = np.zeros(os.path.getsize(path), int)
    for span in spans:
        for byte_range in span.ranges:
            counts[byte_range.start : byte_range.stop] += 1
    return set(counts.tolist())
