"""The `sdgensim` command: a thin layer over the library."""

import json
import sys
from collections.abc import Sequence

from .._base.files import descriptor
from .arguments import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
        result = arguments.run(arguments)
    except KeyboardInterrupt:
        print("sdgensim: interrupted", file=sys.stderr)
        return 130
    except (OSError, ValueError, TypeError, RuntimeError, ArithmeticError, ImportError, EOFError, MemoryError) as error:
        print("sdgensim: error:", *(str(error) or type(error).__name__).split(), file=sys.stderr)
        return 1
    # A report on standard output would end up inside a file that was written there.
    taken = "output" in arguments and descriptor(arguments.output) == 1
    report = json.dumps(result) if arguments.json else "\n".join(arguments.describe(result))
    print(report, file=sys.stderr if taken else sys.stdout)
    return 0
