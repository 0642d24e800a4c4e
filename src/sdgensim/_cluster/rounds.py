"""The client's side of the replicas: sending them, training a round, and fetching them.

Each round is a graph of its own, which depends on no earlier task. So the scheduler's graph does not grow, and a lost
result never makes it run earlier rounds again. What lasts is on the replicas, which all hold the same rows.
"""

import logging
import time
from contextlib import suppress
from operator import getitem

from dask.sizeof import sizeof

from .._train.weights import Weights
from . import tasks
from .pool import WorkerPool
from .replica import Report, Setup, Span, merged

logger = logging.getLogger("sdgensim.distributed")

COPIES = 3  # of the weights on a worker: the round's start, the one in training, and the deltas


class Replicas:
    """The weights on the cluster."""

    def __init__(self, pool: WorkerPool) -> None:
        self.pool = pool
        self.n_rounds: int | None = None  # since they were sent; None if they are not the ones to go on from
        self.lengths = ""  # of the word vectors, for progress reports

    def send(self, weights: Weights, setup: Setup) -> None:
        pool, self.n_rounds = self.pool, None
        pool.refresh()
        stores = {role: store.trainable().packed() for role, store in weights.by_role.items()}
        pool.check_memory(COPIES * sizeof(stores))
        # To one worker, from which the others fetch it. Dask's own broadcast is undone by its memory manager.
        pool.on_each(tasks.install, pool.name, *pool.scatter([setup, stores]))
        self.n_rounds = 0

    def fetch(self, weights: Weights) -> bool:
        """Fetch the weights from a worker, and say whether any worker still had them."""
        pool = self.pool
        for member in pool.present() if self.n_rounds is not None else []:
            with suppress(tasks.WorkerLostError):
                asked = pool.submit(tasks.stores_after, pool.name, self.n_rounds, on=member)
                [stores] = pool.results([asked], needing=[member])
                for role, store in weights.by_role.items():
                    store.replace(stores[role], max(store.width, stores[role].longest))
                return True
        return False

    def train(self, spans: dict[int, Span], rate_scale: float) -> list[Report]:
        """Train one round, with a span for each member's number. A round that fails changes nothing."""
        assert self.n_rounds is not None
        pool, members, started = self.pool, list(self.pool.members), time.perf_counter()
        mergers = members[: max(span.n_shards for span in spans.values())]
        reports, shards = [], []
        for number, span in spans.items():
            member = members[number]
            trained = pool.submit(tasks.train, pool.name, self.n_rounds, span, near=member)
            reports.append(pool.submit(getitem, trained, 0, near=member))
            shards.append(pool.map(getitem, [trained] * len(mergers), range(1, len(mergers) + 1), near=member))
        sums = [
            pool.submit(merged, rate_scale, *column, near=member)
            for member, *column in zip(mergers, *shards, strict=True)
        ]
        del trained, shards  # so that Dask frees each as soon as it has been used
        results = pool.results(reports)
        self.lengths = pool.on_each(tasks.advance, pool.name, self.n_rounds, *sums)[0]
        self.n_rounds += 1
        logger.debug(
            "a round of %(tokens)i tokens took %(seconds).2f s, %(training).2f s of it in its longest span; "
            "the replicas' deltas were %(bytes)i bytes",
            {
                "tokens": sum(span.n_tokens for span in spans.values()),
                "seconds": time.perf_counter() - started,
                "training": max(report.seconds for report in results),
                "bytes": sum(report.n_bytes for report in results),
            },
        )
        return results
