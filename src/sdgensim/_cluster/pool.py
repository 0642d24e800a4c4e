"""The workers that take part, as the client sees them: their checks, their tasks, and noticing when one has gone."""

from __future__ import annotations

import logging
import pkgutil
import time
import uuid
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from importlib.metadata import version
from types import SimpleNamespace
from typing import Any, TypeVar

import dask.config
from distributed import Client, Future, KilledWorker, Scheduler, SpecCluster, Worker

from .tasks import WorkerLostError, lease

logger = logging.getLogger("sdgensim.distributed")

POLL_SECONDS = 0.5
TIMEOUT_SECONDS = 120  # with a cluster that has no worker, or with a worker that Dask has paused
MOST_LOSSES = 5  # with no headway between them

# Dask's profiler takes the GIL a hundred times a second. Its setting for malloc has the system clear every buffer anew.
LEAN_WORKERS = {
    "distributed.worker.profile.enabled": False,
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}

Result = TypeVar("Result")


@contextmanager
def worker_pool(client: Client | str | None, n_workers: int) -> Iterator[WorkerPool]:
    """Open a pool of the client's workers or, if there is no client, of `n_workers` new ones in this process."""
    with _connected(client, n_workers) as connected:
        pool = WorkerPool(connected)
        try:
            yield pool
        finally:
            pool.release()


class _NoServer:
    """A mixin that keeps Dask from starting an HTTP server, for which it has no setting."""

    def start_http_server(self, *_: Any, **__: Any) -> None:
        self.http_application = SimpleNamespace(applications=[])
        self.http_server = SimpleNamespace(port=0, stop=lambda: None)


class _PrivateScheduler(_NoServer, Scheduler):
    pass


class _PrivateWorker(_NoServer, Worker):
    pass


def _private_cluster(n_workers: int) -> SpecCluster:
    """Start a cluster inside this process, which opens no port.

    Its workers are threads, since the kernels need no GIL, and processes would need a __main__ guard.
    """
    worker = {"cls": _PrivateWorker, "options": {"nthreads": 1, "memory_limit": 0, "protocol": "inproc://"}}
    scheduler = {"cls": _PrivateScheduler, "options": {"protocol": "inproc://", "dashboard": False}}
    with dask.config.set(LEAN_WORKERS):
        return SpecCluster(dict.fromkeys(range(n_workers), worker), scheduler, silence_logs=logging.WARNING)


@contextmanager
def _connected(client: Client | str | None, n_workers: int) -> Iterator[Client]:
    if client is None:
        with _private_cluster(n_workers) as cluster, Client(cluster, set_as_default=False) as own:
            yield own
    elif isinstance(client, str):
        with Client(client, set_as_default=False) as own:
            yield own
    elif isinstance(client, Client) and not client.asynchronous:
        yield client
    else:
        raise TypeError(f"`client` must be a synchronous distributed.Client or a scheduler's address, not {client!r}")


class WorkerPool:
    def __init__(self, client: Client) -> None:
        self.client, self.name = client, ""
        self.members: dict[str, int] = {}  # each one's address, and its threads
        self._holders: list[Future] = []
        self._paused_since: dict[str, float] = {}
        self._losses, self._outdated = 0, True

    def refresh(self) -> None:
        """If workers have gone or come, take on those that there are now, with empty holders."""
        if not self.has_changed():
            return
        self.release()
        workers = self._workers() or self._await_workers()
        self._check_versions(list(workers))
        self.name, self.members = uuid.uuid4().hex, workers
        self._holders = [self.submit(lease, self.name, on=member) for member in workers]
        self._watched(lambda: [holder.exception() for holder in self._holders], self._holders, needing=workers)
        self._outdated = False

    def release(self) -> None:
        """Free the replicas, which ends their running tasks."""
        for holder in self._holders:
            holder.release()
        self._holders, self.members = [], {}

    def has_changed(self) -> bool:
        return self._outdated or self._workers().keys() != self.members.keys()

    def present(self) -> list[str]:
        workers = self._workers()
        return [member for member in self.members if member in workers]

    def submit(
        self, function: Any, *arguments: Any, on: str | None = None, near: str | None = None, **options: Any
    ) -> Future:
        """Submit a task for the worker `on` alone, or one that Dask moves elsewhere if the worker `near` dies."""
        if place := on or near:
            options |= {"workers": [place], "allow_other_workers": on is None}
        return self.client.submit(function, *arguments, pure=False, **options)

    def map(self, function: Any, *arguments: Any, near: str) -> list[Future]:
        return self.client.map(function, *arguments, pure=False, workers=[near], allow_other_workers=True)

    def scatter(self, objects: list[Any]) -> list[Future]:
        """Send objects to one worker. Dask cannot compute them again, so they are lost if that worker is."""
        try:
            return self.client.scatter(objects, workers=self.present()[:1], hash=False)
        except OSError as error:
            raise WorkerLostError("the worker that was to take the weights has gone") from error

    def on_each(self, function: Any, *arguments: Any) -> list[Any]:
        if not (members := self.present()):
            raise WorkerLostError("every worker has gone")
        return self.results([self.submit(function, *arguments, on=member) for member in members], needing=members)

    def results(self, futures: Sequence[Future], needing: Collection[str] = ()) -> list[Any]:
        """Wait for the futures' results. `needing` are the workers without which they would never finish."""
        return self._watched(lambda: self.client.gather(list(futures)), futures, needing)

    def retry(self, work: Callable[[], Result]) -> Result:
        """Do `work` again whenever it loses a worker. It must start by checking which workers there are."""
        while True:
            try:
                return work()
            except WorkerLostError as error:
                self._losses, self._outdated = self._losses + 1, True
                if self._losses > MOST_LOSSES:
                    raise _dying_error() from error
                logger.warning("%s; going on with the workers that there are", error)

    def note_progress(self) -> None:
        self._losses = 0

    def check_memory(self, needed: int) -> None:
        for address, worker in self._details().items():
            if 0 < (worker["memory_limit"] or 0) < needed:
                raise MemoryError(
                    f"a replica needs {needed / 1e6:.0f} MB, and the worker {address} may use "
                    f"{worker['memory_limit'] / 1e6:.0f} MB. Start one worker a machine, with a higher --memory-limit"
                )

    def _watched(self, waiting: Callable[[], Result], futures: Sequence[Future], needing: Collection[str]) -> Result:
        """Run `waiting` in a thread while watching the workers, since Dask waits for ever for one that is gone."""
        pool = ThreadPoolExecutor(1, thread_name_prefix="sdgensim")
        outcome = pool.submit(waiting)
        try:
            while not wait([outcome], POLL_SECONDS).done:
                self._check_health(needing)
            return outcome.result()
        except CancelledError as error:
            raise WorkerLostError("data has gone with its worker") from error
        except KilledWorker as error:
            raise _dying_error() from error
        finally:
            if not outcome.done() and self.client.status == "running":
                with suppress(OSError):
                    self.client.cancel(list(futures))
            pool.shutdown(wait=False)

    def _await_workers(self) -> dict[str, int]:
        """Wait for a worker. An adaptive cluster starts workers only for waiting tasks, so it is given one."""
        deadline, demand = time.monotonic() + TIMEOUT_SECONDS, self.submit(int)
        while not (workers := self._workers()):
            if time.monotonic() > deadline:
                raise RuntimeError(
                    f"the cluster has had no worker for {TIMEOUT_SECONDS} s; start some with `dask worker`"
                )
            demand = self.submit(int) if demand.done() else demand
            time.sleep(POLL_SECONDS)
        return workers

    def _workers(self) -> dict[str, int]:
        if self.client.status != "running":
            raise ConnectionError("the client has no scheduler: it was closed, or the scheduler has gone")
        staying = {address: each for address, each in self._details().items() if not each["status"].startswith("clos")}
        return {address: staying[address]["nthreads"] for address in sorted(staying)}

    def _details(self) -> dict[str, Any]:
        return self.client.scheduler_info(n_workers=-1)["workers"]

    def _check_versions(self, workers: list[str]) -> None:
        ours, asked = version("sdgensim"), (pkgutil.resolve_name, "sdgensim:__version__")  # nothing of ours is sent
        answers = self.client.run(*asked, workers=workers, on_error="return")
        answers = {f"the worker {address}": answer for address, answer in answers.items()}
        try:
            answers["the scheduler"] = self.client.run_on_scheduler(*asked)
        except ImportError as error:
            answers["the scheduler"] = error
        for who, answer in answers.items():
            if isinstance(answer, OSError):
                raise WorkerLostError(f"{who} has gone") from answer
            if answer != ours:
                has = (
                    f"cannot import sdgensim ({answer})" if isinstance(answer, Exception) else f"has sdgensim {answer}"
                )
                raise ImportError(f"{who} {has}; install sdgensim[distributed] {ours} there, as on the client")

    def _check_health(self, needing: Collection[str]) -> None:
        present = self.present()
        if gone := [member for member in (needing if present else self.members) if member not in present]:
            raise WorkerLostError(f"the worker {gone[0]} has gone")
        now = time.monotonic()
        paused = [address for address, worker in self._details().items() if worker["status"] == "paused"]
        self._paused_since = {address: self._paused_since.get(address, now) for address in paused if address in present}
        for address, since in self._paused_since.items():
            if now - since > TIMEOUT_SECONDS:  # Dask waits for memory that a replica will not give back
                raise MemoryError(f"Dask has paused the worker {address} for want of memory; raise its --memory-limit")


def _dying_error() -> RuntimeError:
    return RuntimeError(
        "workers keep dying on the same work. Their logs have the cause, which is most often their --memory-limit"
    )
