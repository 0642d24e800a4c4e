"""Progress reports: a log line now and then, and a bar for a terminal or a notebook."""

from __future__ import annotations

import sys
import time
import warnings
from collections.abc import Callable
from typing import Any


def is_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


class Progress:
    """A progress bar and a timer for log lines. `status` gives the text after the bar, and `options` are tqdm's."""

    def __init__(self, log_every: float, show_bar: bool, status: Callable[[], str] = str, **options: Any) -> None:
        self._log_every, self._status, self._bar = log_every, status, None
        self._started, self._logged = time.perf_counter(), 0.0
        if show_bar and sys.stderr is not None:  # pythonw and some services have none
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # a notebook without widgets gets a bar of text, and needs no advice
                from tqdm.auto import tqdm
            self._bar = tqdm(miniters=0, **options)

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.set_postfix_str(self._status(), refresh=False)
            self._bar.close()

    @property
    def elapsed(self) -> float:
        return max(time.perf_counter() - self._started, 1e-6)

    def advance(self, position: float, clock: float | None = None) -> bool:
        """Move the bar, and say whether a log line is due: once every `log_every` on the clock, or else in seconds."""
        if self._bar is not None and self._bar.update(position - self._bar.n):  # it was time to draw
            self._bar.set_postfix_str(self._status(), refresh=False)
        now = self.elapsed if clock is None else clock
        if due := now - self._logged >= self._log_every:
            self._logged = now
        return due
