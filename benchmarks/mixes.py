"""What `with_subwords` does to finished vectors: ours in English, and gensim's in German."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import judges
from elsewhere import JOBS, PEER_SIZE, runs_of
from gensim.test.utils import datapath
from report import Report, add_page_option
from scoring import ANALOGY_VOCABULARY, analogy_accuracy, score, unit_rows

from sdgensim import SDKeyedVectors


def each_mix(path: Path) -> Iterator[tuple[str, list[str], Any]]:
    plain = SDKeyedVectors.load(path)
    yield "None", plain.index_to_key, plain.vectors
    for mix in ("light", "full"):
        yield mix.capitalize(), plain.index_to_key, plain.with_subwords(mix).vectors


def english(path: Path, pairs: Path) -> Iterator[list[Any]]:
    meaning, start, form = Path(datapath("questions-words.txt")).read_text("utf-8").partition(": gram1")
    with TemporaryDirectory() as folder:
        (kinds := [Path(folder, "meaning"), Path(folder, "form")])[0].write_text(meaning, "utf-8")
        kinds[1].write_text(start + form, "utf-8")
        for mix, keys, vectors in each_mix(path):
            (index, unit), scores = unit_rows(keys, vectors), score(keys, vectors, pairs)
            analogies = (analogy_accuracy(index, unit[:ANALOGY_VOCABULARY], each) for each in kinds)
            yield [mix, scores["score"], scores["rw"], *analogies]


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="as for elsewhere.py, with similarity/")
    parser.add_argument("--english", type=Path, required=True, help="saved vectors")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="where models and results stay")
    add_page_option(parser)
    return parser.parse_args(argv)


if __name__ == "__main__":
    options = parse_arguments(None)
    report, german = Report(options.page, "mixes"), runs_of(JOBS[0], options.data, options.work.resolve())
    header = ["Mix", "Score ↑", "Rare Words ↑", "Analogies of meaning ↑", "Analogies of word form ↑"]
    report.table("english", header, english(options.english, options.data / "similarity"))
    mixes = each_mix(german.result("gensim", 0, vector_size=PEER_SIZE)["folder"] / "vectors.kv")
    rows = [[mix, *judges.words(keys, vectors, german.pairs_folder).values()] for mix, keys, vectors in mixes]
    report.table("german", ["Mix", "Word pairs ↑", "Analogies ↑"], rows)
