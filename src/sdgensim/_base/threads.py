"""A pool of threads that hands back results in order and errors at once, and a lock that survives a fork."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")


class ThreadPool(Generic[Result]):
    """A bounded queue of jobs, fed by the calling thread.

    The caller reads the corpus itself, so its errors and Ctrl-C need no forwarding. It takes each
    result at a fixed point in that sequence, which makes a run with one worker repeatable.
    """

    def __init__(self, count: int, queue_factor: int = 1, stop: Callable[[], None] = lambda: None) -> None:
        self._pool = ThreadPoolExecutor(count, thread_name_prefix="sdgensim")
        self._capacity = count * (queue_factor + 1)
        self._pending: deque[Future[Result]] = deque()
        self._stop = stop

    def __enter__(self) -> ThreadPool[Result]:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self._pool.shutdown(cancel_futures=True)

    def submit(self, work: Callable[..., Result], *arguments: Any) -> None:
        self._pending.append(self._pool.submit(self._run, work, arguments))

    def overflow(self) -> Iterator[Result]:
        """Yield the oldest results until there is room for another job."""
        while len(self._pending) >= self._capacity:
            yield self._pending.popleft().result()

    def drain(self) -> Iterator[Result]:
        """Wait for all results; afterwards no worker is running."""
        while self._pending:
            yield self._pending.popleft().result()

    def map(self, work: Callable[[Any], Result], arguments: Iterable[Any]) -> Iterator[Result]:
        for argument in arguments:
            self.submit(work, argument)
            yield from self.overflow()
        yield from self.drain()

    def _run(self, work: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        try:
            return work(*arguments)
        except BaseException:
            self._stop()
            raise


def uninterrupted(work: Callable[[], None]) -> None:
    """Run `work` off the main thread, where neither Ctrl-C nor a signal's handler can interrupt it."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    with ThreadPoolExecutor(1, thread_name_prefix="sdgensim") as pool:
        return pool.submit(work).result()


@cache
def n_processors() -> int:
    """The number of processors that this process may use, by its affinity and its container's quota."""
    from joblib import cpu_count  # which is slow to import

    return cpu_count()


class Lock:
    """A reentrant lock. A copy is a new one, and so is a forked child's, where the thread that held it is gone."""

    def __init__(self) -> None:
        self._by_process: dict[int, Any] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Lock, ()

    def acquire(self, blocking: bool = True) -> bool:
        return self._by_process.setdefault(os.getpid(), threading.RLock()).acquire(blocking)

    def release(self, *_: object) -> None:
        if lock := self._by_process.get(os.getpid()):
            lock.release()

    __enter__, __exit__ = acquire, release


@contextmanager
def with_value(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    """Give a context variable a value for the length of a `with` block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
