"""The `sdgensim` command: a thin layer over the library."""

import io
import json
import os
import re
import shlex
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from typing import Any, TextIO

import numpy as np

from .._base.files import descriptor
from .._base.printing import printable
from .arguments import build_parser, flag_of
from .paths import check_outputs

BAD_INPUT = OSError, ValueError, TypeError, KeyError, RuntimeError, ArithmeticError, ImportError, EOFError, MemoryError


def main(argv: Sequence[str] | None = None) -> int:
    if os.name == "nt" and "PYTHONIOENCODING" not in os.environ:  # a pipe there gets a code page of one script
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8")
    arguments = build_parser().parse_args(argv)
    try:
        with warnings.catch_warnings(record=True) as caught:
            check_outputs(arguments)
            result = arguments.run(arguments)
    except KeyboardInterrupt:
        _show("sdgensim: interrupted", sys.stderr)
        return 130
    except BAD_INPUT as error:
        _show(f"sdgensim: error: {_with_flags(error, arguments)}", sys.stderr)
        return 1
    for warning in caught:
        _show(f"sdgensim: warning: {_with_flags(warning.message, arguments)}", sys.stderr)
    # A report on standard output would end up inside a file that was written there.
    taken = getattr(arguments, "output", None) and descriptor(arguments.output) == 1
    try:
        for line in [json.dumps(result, default=_plain)] if arguments.json else arguments.describe(result):
            _show(line, sys.stderr if taken else sys.stdout)
    except BrokenPipeError:  # as in `sdgensim ... | head`. Python would fail on the pipe once more as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _show(line: str, stream: TextIO | None) -> None:
    if stream is None:
        return
    encoding = stream.encoding or "utf-8"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def _with_flags(error: Exception | str, arguments: Namespace) -> str:
    """The message on one line, with this command's flags in place of the library's arguments."""

    def flag(match: re.Match[str]) -> str:
        name, value = match[1], match[2] if match[3] is None else match[3]
        if name.removeprefix("no_") not in arguments and f"model_{name}" not in arguments:
            return match[0]
        return flag_of(name) if value in (None, "True") else f"{flag_of(name)} {shlex.quote(value)}"

    if isinstance(error, UnicodeDecodeError):  # only a model's keys raise it with a remedy
        error = error.reason.replace("`encoding`", "`model_encoding`" if "encoding" in arguments else "`encoding`")
    message = str(error.args[0] if type(error) is KeyError else error) or type(error).__name__
    return re.sub(r"`(\w+)(?:=(\w+)|='([^'`]*)')?`", flag, " ".join(message.split()))


def _plain(key: Any) -> Any:
    return key.item() if isinstance(key, np.number) else str(key)
