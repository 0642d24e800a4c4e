"""A cache of a function's results that is faster to read than `functools.cache`."""

import math
from collections.abc import Callable
from typing import Any

LONGEST_REMEMBERED = 40  # characters; a longer string seldom comes again


class Memo(dict[Any, Any]):
    """A dictionary that computes and keeps a function's result for any missing argument.

    `map(memo.__getitem__, arguments)` finds the known results without running any Python.
    With a `limit`, the arguments must be strings, and the memo starts afresh whenever it holds that many.
    """

    def __init__(self, function: Callable[[Any], Any], limit: float = math.inf) -> None:
        self.function, self.limit = function, limit

    def __missing__(self, argument: Any) -> Any:
        result = self.function(argument)
        if len(self) >= self.limit:
            self.clear()
        if self.limit == math.inf or len(argument) <= LONGEST_REMEMBERED:
            self[argument] = result
        return result
