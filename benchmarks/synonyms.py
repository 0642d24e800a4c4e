"""From SciFact's raw abstracts to synonyms, judged by the acronyms that they spell out; and what raw text costs."""

import argparse
import json
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from documents import abstracts, timed
from gensim.models import Word2Vec
from report import Report, add_page_option

from sdgensim import SDWord2Vec, tokenize
from sdgensim._cli import main as command

DEFINITION = re.compile(r"\(([A-Z]{2,6})\)")
N_TIMINGS = 3


def acronyms(texts: list[str]) -> set[tuple[str, str]]:
    """Each one in brackets whose letters start the words before it, with those words as a phrase."""
    found = set()
    for text in texts:
        for match in DEFINITION.finditer(text):
            short = match[1].lower()
            words = tokenize(text[max(match.start() - 200, 0) : match.start()])[-len(short) :]
            if "".join(word[0] for word in words) == short:
                found.add((short, "_".join(words)))
    return found


def share_found(wv: Any, pairs: list[tuple[str, str]]) -> float:
    return float(np.mean([b in dict(wv.most_similar(a)) for pair in pairs for a, b in (pair, pair[::-1])]))


def synonyms(texts: list[str], folder: Path, report: Report) -> None:
    source, saved, listed = (str(folder / name) for name in ("texts.jsonl", "model", "synonyms.tsv"))
    Path(source).write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    _, seconds = timed(command, ["train", source, "--column", "text", "--phrases", "--sg", "--workers=2", "-o", saved])
    ours = SDWord2Vec.load(saved)
    sentences = list(map(ours.wv.tokenization.tokenizer(), texts))
    theirs, their_seconds = timed(lambda: Word2Vec(sentences, sg=1, epochs=ours.epochs, workers=2))
    pairs = sorted(pair for pair in acronyms(texts) if all(key in ours.wv for key in pair))
    command(["synonyms", saved, "-o", listed])
    written = {tuple(line.replace(" ", "_").split("\t")[:2]) for line in Path(listed).read_text("utf-8").splitlines()}
    in_file = f"{np.mean([pair in written for pair in pairs]):.3f}"
    rows = [
        ["sdgensim, from the raw file", share_found(ours.wv, pairs), in_file, f"{seconds:.0f} s"],
        ["gensim-100, from our tokens", share_found(theirs.wv, pairs), None, f"{their_seconds:.0f} s"],
    ]
    header = [f"{len(pairs)} acronyms, {ours.epochs} epochs", "The partner is among the ten nearest ↑"]
    report.table("synonyms", [*header, "The pair is in the file of `synonyms` ↑", "Time ↓"], rows)


def cutting(texts: list[str], folder: Path, report: Report) -> None:
    (folder / "raw.txt").write_text("".join(" ".join(text.split()) + "\n" for text in texts), "utf-8")
    (folder / "cut.txt").write_text("".join(" ".join(tokenize(text)) + "\n" for text in texts), "utf-8")

    def seconds(name: str, *flags: str) -> float:
        arguments = ["train", str(folder / name), "--epochs=5", "--workers=2", "-o", str(folder / "model"), *flags]
        return min(timed(command, arguments)[1] for _ in range(N_TIMINGS))

    rows = []
    for name, flags in [("CBOW", []), ("skip-gram", ["--sg"])]:
        cut = seconds("cut.txt", *flags)
        ratios = [seconds("raw.txt", *flags, *more) / cut for more in (["--raw"], ["--raw", "--phrases"])]
        rows.append([name, f"{cut:.1f} s", *(f"{ratio:.2f}x" for ratio in ratios)])
    report.table("cutting", ["Five epochs", "From tokens ↓", "With `--raw` ↓", "With `--phrases` too ↓"], rows)


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with texts/")
    add_page_option(parser)
    return parser.parse_args(argv)


if __name__ == "__main__":
    chosen = parse_arguments(None)
    with tempfile.TemporaryDirectory() as scratch:
        for section in (synonyms, cutting):
            section(list(abstracts(chosen.data).values()), Path(scratch), Report(chosen.page, "texts"))
