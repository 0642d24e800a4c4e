"""Compare sdgensim's word vectors with gensim's and fastText's, and write the tables and plots of the docs.

Every model trains in a process of its own, and its result is kept, so the same command resumes after an
interruption, unless the code has changed. It needs Linux, for the peak memory.
"""

import argparse
from pathlib import Path

import ablations
import frontier
import lookups
import peers
import scaling
import shipping
import threads
from cache import ARCHITECTURES, SETTINGS, Runs
from report import Report, add_page_option
from scoring import PAIR_FILES

SECTIONS = {
    "peers": peers.against_gensim,
    "frontier": frontier.score_against_time,
    "limits": frontier.limits,
    "shipping": shipping.one_file,
    "lookups": lookups.against_gensim,
    "order": ablations.what_z_buys,
    "lead": ablations.source_of_the_lead,
    "shared-steps": ablations.steps_that_help_gensim_too,
    "settling": scaling.settling,
    "serial": threads.serial_share,
    "workers": threads.many_workers,
    "curve": threads.curve,
    "scaling": scaling.more_work,
    "small": scaling.small_corpora,
}
QUICK_TOKENS = 300_000


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("corpus", type=Path, help="lower-case text, split by spaces, a sentence or paragraph a line")
    parser.add_argument("--pairs", type=Path, required=True, help=f"a folder with {', '.join(PAIR_FILES.values())}")
    parser.add_argument("--settings", choices=SETTINGS, default="gensim", help="window, epochs and learning rate")
    parser.add_argument("--sections", choices=SECTIONS, nargs="+", default=list(SECTIONS), help="what to measure")
    parser.add_argument("--sg", type=int, choices=ARCHITECTURES, help="run only skip-gram (1) or only CBOW (0)")
    parser.add_argument("--peer-size", type=int, default=200, help="gensim's size in the timed comparison")
    parser.add_argument("--seeds", type=int, default=3, help="runs behind each spread")
    parser.add_argument(
        "--baseline", nargs=2, metavar=("NAME", "FOLDER"), help="also time a built checkout of sdgensim"
    )
    parser.add_argument("--quick", action="store_true", help=f"use the first {QUICK_TOKENS:,} tokens and one seed")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="where models and results stay")
    add_page_option(parser)
    options = parser.parse_args(argv)
    options.architectures = {sg: name for sg, name in ARCHITECTURES.items() if options.sg in (None, sg)}
    for path in [options.corpus, *(options.pairs / name for name in PAIR_FILES.values())]:
        if not path.is_file():
            parser.error(f"there is no file {path}; benchmarks/README.md says where to get it")
    return options


def main(argv: list[str] | None = None) -> None:
    options = parse_arguments(argv)
    runs = Runs(options.corpus.resolve(), options.settings, options.work, options.pairs)
    if options.quick:
        runs, options.seeds = runs.on_head(QUICK_TOKENS), 1
    for name in options.sections:
        SECTIONS[name](runs, Report(options.page, runs.corpus.stem), options)


if __name__ == "__main__":
    main()
