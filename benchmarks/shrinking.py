"""`shrink` beside faiss's quantisers and compress-fasttext at the same size, and what it costs on a large file."""

import argparse
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from measure_subwords import Trained, misspellings, words
from report import Report, add_page_option
from scoring import score

from sdgensim import SDKeyedVectors

N_COMMON, N_SAMPLED = 20_000, 1000
LARGE_SHAPE = 3_000_000, 300
KEPT = ["Ten nearest kept, 20,000 commonest words ↑", "Ten nearest kept, all words ↑"]


def megabytes(vectors: SDKeyedVectors, work: Path) -> float:
    vectors.save_safetensors(work / "small.safetensors")
    return (work / "small.safetensors").stat().st_size / 1e6


def row(name: str, size: float, small: Any, original: SDKeyedVectors, data: Path) -> list[Any]:
    random, keys = np.random.default_rng(0), original.index_to_key
    samples = ([keys[index] for index in random.choice(limit, N_SAMPLED)] for limit in (N_COMMON, len(keys)))
    kept = [f"{original.neighbour_overlap(small, sample).mean():.2f}" for sample in samples]
    return [name, f"{size:.1f} MB", score(keys, small[keys], data / "similarity")["score"], *kept]


def under_faiss(original: SDKeyedVectors, factory: str, key_megabytes: float) -> tuple[float, KeyedVectors]:
    """Its file would need the keys too, so it is charged what they take in ours."""
    unit, index = original.get_normed_vectors(), faiss.index_factory(original.vector_size, factory)
    index.train(unit[:: len(unit) // 30_000 + 1])
    index.add(unit)
    (decoded := KeyedVectors(original.vector_size)).add_vectors(
        original.index_to_key, index.sa_decode(index.sa_encode(unit))
    )
    return len(faiss.serialize_index(index)) / 1e6 + key_megabytes, decoded


def word_vectors(options: argparse.Namespace, report: Report) -> None:
    def rows(theirs: SDKeyedVectors, ours: SDKeyedVectors) -> Iterator[list[Any]]:
        yield row("gensim's CBOW-200", theirs.lengths.sum() * 4e-6, theirs, theirs, options.data)
        rotated = SDKeyedVectors.from_keyedvectors(theirs, pca=True)
        flat = SDKeyedVectors.from_keyedvectors(rotated.to_keyedvectors(48))
        for name, small in [
            ("`shrink(6)`", theirs.shrink(6)),
            ("PCA, `compress(48)`, 4 bits", rotated.compress(48).quantize(4)),
            ("PCA, every vector truncated to 48, 4 bits", flat.quantize(4)),
            ("`shrink(15)`", theirs.shrink(15)),
        ]:
            yield row(name, megabytes(small, options.work), small, theirs, options.data)
        keys = megabytes(SDKeyedVectors.from_keyedvectors(theirs.to_keyedvectors(1)), options.work) - 4e-6 * len(theirs)
        for factory in ("PQ25np", "PQ100x6np", "SQ4"):
            yield row(f"faiss, {factory.removesuffix('np')}", *under_faiss(theirs, factory, keys), theirs, options.data)
        yield row("Our skip-gram", megabytes(ours, options.work), ours, ours, options.data)
        yield row(
            "Our skip-gram, `shrink(3.5)`",
            megabytes(small := ours.shrink(3.5), options.work),
            small,
            ours,
            options.data,
        )

    loaded = (SDKeyedVectors.load(path) for path in (options.gensim, options.ours))
    report.table(
        "words", ["Vectors", "File ↓", "Score ↑", *KEPT], rows(*(getattr(each, "wv", each) for each in loaded))
    )


def fasttext(options: argparse.Namespace, report: Report) -> None:
    from compress_fasttext import prune_ft_freq

    def figures(vectors: Any, keys: list[str], language: str) -> list[float | None]:
        trained = Trained(keys, vectors.get_vector, print)
        if language == "German":
            return [*words(trained, options.data / "german").values(), None]
        return [None, None, *misspellings(trained, options.data / "similarity").values()]

    rows = []
    warnings.filterwarnings("ignore", ".* has no vector")
    for language, path in [("German", options.german), ("English", options.english)]:
        hashed, converted = load_facebook_vectors(path), SDKeyedVectors.load_facebook_format(path)
        peer = prune_ft_freq(hashed, len(hashed), options.peer_ngrams, qdim=50, centroids=255)
        peer.save(str(options.work / "peer.bin"), separately=[])
        peer_size = (options.work / "peer.bin").stat().st_size / 1e6
        small, as_small = converted.shrink(20), converted.shrink(peer_size)
        for name, vectors, size in [
            ("Facebook's `.bin`", hashed, Path(path).stat().st_size / 1e6),
            ("`load_facebook_format`", converted, megabytes(converted, options.work)),
            ("`shrink(20)`", small, megabytes(small, options.work)),
            ("`shrink`, to the next row's size", as_small, megabytes(as_small, options.work)),
            ("compress-fasttext", peer, peer_size),
        ]:
            rows.append([language, name, f"{size:.1f} MB", *figures(vectors, hashed.index_to_key, language)])
    header = [
        "Language",
        "Vectors",
        "File ↓",
        "Word pairs, Spearman ↑",
        "Analogies, accuracy ↑",
        "Misspellings put right ↑",
    ]
    report.table("fasttext", header, rows)


def large(options: argparse.Namespace, report: Report) -> None:
    (n_words, width), random, path = LARGE_SHAPE, np.random.default_rng(0), options.work / "large.bin"
    with path.open("wb") as file:
        file.write(b"%d %d\n" % LARGE_SHAPE)
        for start in range(0, n_words, 10_000):
            matrix = random.standard_normal((10_000, width), np.float32) / np.sqrt(np.arange(1, width + 1, dtype="f"))
            file.writelines(b"word_%d " % number + each.tobytes() for number, each in enumerate(matrix, start))
    programs = {
        "`export --size 200MB`": "from sdgensim._cli import main; "
        "main(['export', path, '-o', path + '.safetensors', '--size', '200'])",
        "gensim's load and save": "from gensim.models import KeyedVectors as Vectors; "
        "Vectors.load_word2vec_format(path, binary=True).save_word2vec_format(path + '.out', binary=True)",
    }
    rows = []
    for name, program in programs.items():
        code, started = (
            f"import measure; path = {str(path)!r}; {program}; print(measure.peak_megabytes())",
            time.perf_counter(),
        )
        peak = float(subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent).split()[-1])
        rows.append([name, f"{time.perf_counter() - started:.0f} s", f"{peak:,.0f} MB"])
    for written in options.work.glob("large.bin*"):
        written.unlink()
    report.table("large", ["Job", "Time ↓", "Peak memory ↓"], rows)


SECTIONS = {"words": word_vectors, "fasttext": fasttext, "large": large}


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with similarity/ and german/")
    for name, what in [("gensim", "gensim's saved vectors"), ("ours", "our saved model")]:
        parser.add_argument(f"--{name}", help=f"{what}, for the section `words`")
    for language in ("german", "english"):
        parser.add_argument(f"--{language}", help="a .bin of Facebook's fastText, for the section `fasttext`")
    parser.add_argument("--peer-ngrams", type=int, default=150_000, help="that compress-fasttext keeps, for its size")
    parser.add_argument("--sections", choices=SECTIONS, nargs="+", default=list(SECTIONS), help="what to measure")
    parser.add_argument("--work", type=lambda path: Path(path).resolve(), default="build/benchmarks", help="for files")
    add_page_option(parser)
    return parser.parse_args(argv)


if __name__ == "__main__":
    chosen = parse_arguments(None)
    chosen.work.mkdir(parents=True, exist_ok=True)
    for section in chosen.sections:
        SECTIONS[section](chosen, Report(chosen.page, "shrinking"))
