"""Train one model on worker processes on loopback, or in one process, and record its time, rounds and score."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import dask.config
import numpy as np
from distributed import Client, LocalCluster
from judges import JUDGES
from measure import record

from sdgensim import SDWord2Vec
from sdgensim._cluster import backend
from sdgensim._cluster.pool import LEAN_WORKERS
from sdgensim._train import merging
from sdgensim.distributed import train

WORKER_DIES_AFTER, CLIENT_DIES_AFTER = 0.4, 0.6  # of the corpus


def local_cluster(n_workers: int) -> LocalCluster:
    network = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with dask.config.set(LEAN_WORKERS):
        return LocalCluster(n_workers=n_workers, threads_per_worker=1, memory_limit=0, **network)


def sparks_rule(deltas: Sequence[merging.Delta], rate_scale: float) -> merging.Delta:
    """Spark MLlib's: the mean over the replicas that touched a row."""
    total, places = merging.summed(deltas)
    total.values[:] /= np.repeat(np.bincount(np.concatenate(places)).astype(np.float32), total.lengths)
    return total


def use_sparks_rule() -> None:
    merging.merged, backend.rate_scale_for = sparks_rule, lambda *_: 1


class RoundLog(logging.Handler):
    """Keeps the figures of each round, and calls `after` with the tokens so far."""

    def __init__(self, after: Callable[[float], None] = lambda _: None) -> None:
        super().__init__()
        self.rounds, self.after = [], after
        logger = logging.getLogger("sdgensim.distributed")
        logger.setLevel(logging.DEBUG)
        logger.addHandler(self)

    def emit(self, entry: logging.LogRecord) -> None:
        if entry.levelno == logging.DEBUG:
            self.rounds.append(entry.args)
            self.after(sum(each["tokens"] for each in self.rounds))


def doomed_client(address: str, corpus: str, settings: dict[str, Any], checkpoint: Path, worker: int) -> None:
    """Kills a worker in the middle of one round, and later itself."""
    model, victims = SDWord2Vec(**settings), [(CLIENT_DIES_AFTER, os.getpid()), (WORKER_DIES_AFTER, worker)]

    def kill(tokens: float) -> None:
        if victims and tokens > victims[-1][0] * model.corpus_total_words * model.epochs:
            threading.Timer(log.rounds[-1]["seconds"] / 3, os.kill, [victims.pop()[1], signal.SIGKILL]).start()

    log = RoundLog(kill)
    train(model, corpus, address, checkpoint=checkpoint)


def on_cluster(corpus: str, settings: dict[str, Any], folder: Path) -> tuple[SDWord2Vec, dict[str, Any]]:
    n_workers, variant = settings.pop("replicas"), settings.pop("variant", None)
    with local_cluster(n_workers) as cluster, Client(cluster) as client:
        client.run(exec, "import sdgensim.distributed")  # as the peer's time is without its imports
        checkpoint = None
        if variant == "spark":
            use_sparks_rule()
            client.run(use_sparks_rule)
        elif variant == "mishaps":
            checkpoint, worker = folder / "checkpoint", min(client.run(os.getpid).values())
            checkpoint.unlink(missing_ok=True)
            arguments = cluster.scheduler_address, corpus, settings, checkpoint, worker
            doomed = multiprocessing.get_context("spawn").Process(target=doomed_client, args=arguments)
            doomed.start()
            doomed.join()
            if doomed.exitcode != -signal.SIGKILL or worker in client.run(os.getpid).values():
                raise RuntimeError("the run ended before its mishaps")
        model, log, started = SDWord2Vec(**settings), RoundLog(), time.perf_counter()
        _, n_tokens = train(model, corpus, client, checkpoint=checkpoint)
        return model, {"total_s": time.perf_counter() - started, "rounds": log.rounds, "tokens_read": n_tokens}


def measure(run: dict[str, Any], folder: Path) -> dict[str, Any]:
    if "replicas" in run["settings"]:
        model, figures = on_cluster(run["corpus"], run["settings"], folder)
    else:
        started = time.perf_counter()
        model = SDWord2Vec(corpus_file=run["corpus"], **run["settings"])
        figures = {"total_s": time.perf_counter() - started, "tokens_read": model.corpus_total_words * model.epochs}
    wv, contexts = model.wv, model._weights.contexts.rows
    return {
        **figures,
        **JUDGES[run["judge"]](wv.index_to_key, wv.vectors, Path(run["tests"])),
        "words": len(wv),
        "mean_length": float(wv.lengths.mean()),
        "floats": int(wv.lengths.sum() + contexts.lengths.sum()),
    }


if __name__ == "__main__":
    record(measure)
