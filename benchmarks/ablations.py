"""Where the gain comes from."""

from argparse import Namespace

import numpy as np
from cache import Runs
from gensim.models import KeyedVectors, Word2Vec
from report import Report
from scoring import HEADINGS, parts_of, score, spread_of

CUTS = (16, 32, 64)
MIN_GAINS = (0.1, 0.14, 0.2)  # tried for the run without z; the one nearest the defaults' mean length is kept


def where_lengths_come_from(runs: Runs, report: Report, options: Namespace) -> None:
    defaults = runs.result("sdgensim", 1)
    mean, longest = round(defaults["mean_length"]), defaults["length_percentiles"][-1]
    # With next to no `dim_penalty` nothing stops the most frequent rows, so they get a ceiling.
    without_z = min(
        ({"dim_penalty": 1.00001, "vector_size": longest, "min_gain": min_gain} for min_gain in MIN_GAINS),
        key=lambda settings: abs(runs.result("sdgensim", 1, **settings)["mean_length"] - mean),
    )
    variants = {
        "A fixed size": ("sdgensim", {"initial_size": mean, "vector_size": mean}),
        "Lengths from frequency alone": ("by_frequency", {"mean_length": mean, "vector_size": longest}),
        "Our rule, with no part for z": ("sdgensim", without_z),
        "Our defaults": ("sdgensim", {}),
    }
    rows = []
    for name, (library, settings) in variants.items():
        results = [runs.result(library, 1, seed=seed + 1, **settings) for seed in range(options.seeds)]
        rows.append([name, f"{np.mean([result['mean_length'] for result in results]):.1f}", *spread_of(results)])
    report.table("ablations", ["Skip-gram", "Mean length", *HEADINGS, "Range over seeds"], rows)


def what_z_buys(runs: Runs, report: Report, options: Namespace) -> None:
    defaults = runs.result("sdgensim", 1)
    width = defaults["length_percentiles"][-1]
    rows = []
    for name, result in [
        ("No z, and no growth", runs.result("sdgensim", 1, dim_penalty=1.00001, vector_size=width, initial_size=width)),
        ("No z, but rows that grow", runs.result("sdgensim", 1, dim_penalty=1.00001, vector_size=width)),
        ("Our defaults", defaults),
    ]:
        wv = KeyedVectors.load(str(result["folder"] / "vectors.kv"))
        cut = [score(wv.index_to_key, wv.vectors[:, :dims], runs.pairs_folder)["score"] for dims in CUTS]
        rows.append([name, f"{result['mean_length']:.1f}", *cut, result["score"]])
    report.table(
        "order", ["Skip-gram", "Floats a word", *(f"Score, cut at {dims} ↑" for dims in CUTS), "Score, uncut ↑"], rows
    )


def steps_that_help_gensim_too(runs: Runs, report: Report, options: Namespace) -> None:
    rows = []
    size = {"vector_size": options.peer_size}
    for sg, architecture in options.architectures.items():
        libraries = {
            "sdgensim": [
                runs.result("sdgensim", sg, alpha_exponent=0, regularization=0),
                runs.result("sdgensim", sg, regularization=0),
                runs.result("sdgensim", sg),
            ],
            f"gensim-{options.peer_size}": [
                runs.result("gensim", sg, **size),
                runs.result("gensim_with_our_rates", sg, **size),
                runs.result("gensim_with_our_rates_and_penalties", sg, source="LineSentence", **size),
            ],
        }
        for name, (plain, with_rates, with_both) in libraries.items():
            model = Word2Vec.load(str(plain["folder"] / "model"))
            keys, words = model.wv.index_to_key, model.wv.vectors
            steps = {
                "none": plain,
                "centring": score(keys, words - words.mean(axis=0), runs.pairs_folder),
                "adding context vectors": score(keys, words + model.syn1neg, runs.pairs_folder),
                "rates by frequency": with_rates,
                "those rates and the penalties": with_both,
            }
            rows += [[f"{architecture}, {name}", step, *parts_of(scores)] for step, scores in steps.items()]
    report.table("shared-steps", ["Model", "Step", *HEADINGS], rows)
