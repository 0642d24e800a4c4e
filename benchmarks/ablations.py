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
