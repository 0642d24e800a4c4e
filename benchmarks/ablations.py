"""Where the gain comes from."""

from argparse import Namespace

from cache import Runs
from gensim.models import KeyedVectors, Word2Vec
from report import Report
from scoring import HEADINGS, parts_of, score

CUTS = (16, 32, 64)


def what_z_buys(runs: Runs, report: Report, options: Namespace) -> None:
    rows = []
    for name, result in [
        ("No z", runs.result("sdgensim", 1, dim_penalty=1.00001)),
        ("Our defaults", runs.result("sdgensim", 1)),
        ("`dim_penalty=1.01`", runs.result("sdgensim", 1, dim_penalty=1.01)),
    ]:
        wv = KeyedVectors.load(str(result["folder"] / "vectors.kv"))
        cut = [score(wv.index_to_key, wv.vectors[:, :dims], runs.pairs_folder)["score"] for dims in CUTS]
        rows.append([name, f"{result['mean_length']:.1f}", *cut, result["score"]])
    report.table(
        "order", ["Skip-gram", "Floats a word", *(f"Score, first {dims} ↑" for dims in CUTS), "Score, whole ↑"], rows
    )


def source_of_the_lead(runs: Runs, report: Report, options: Namespace) -> None:
    """Our model with its parts turned off, one after another."""
    variants = {
        "Our defaults": {},
        "Without z": {"dim_penalty": 1.00001},
        "With z, without the penalties": {"regularization": 0},
        "With z, without the penalties and the learning rates by frequency": {"regularization": 0, "alpha_exponent": 0},
    }
    results = {
        name: [runs.result("sdgensim", sg, **own) for sg in options.architectures] for name, own in variants.items()
    }
    size = options.peer_size
    results[f"gensim-{size}"] = [runs.result("gensim", sg, vector_size=size) for sg in options.architectures]
    rows = [[name, *(each["score"] for each in own), f"{own[-1]['mean_length']:.0f}"] for name, own in results.items()]
    scores = [f"Score, {name} ↑" for name in options.architectures.values()]
    report.table("lead", ["Model", *scores, f"Floats a word, {[*options.architectures.values()][-1]}"], rows)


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
