"""Start measurements and keep their results, so that an interrupted benchmark resumes."""

import hashlib
import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models.word2vec import LineSentence
from twins import with_twins

import sdgensim

Result = dict[str, Any]

PACKAGE = Path(sdgensim.__file__).parent
SHARED_CODE = "measure", "models", "judges", "scoring", "twins", "serial_time"
ARCHITECTURES = {1: "skip-gram", 0: "CBOW"}
# By name, then by `sg`.
SETTINGS = {
    "none": {sg: {} for sg in ARCHITECTURES},
    "gensim": {sg: {"window": 5, "epochs": 5, "alpha": 0.025} for sg in ARCHITECTURES},
    "paper": {sg: {"window": 6, "epochs": 1, "alpha": 0.025 if sg else 0.05} for sg in ARCHITECTURES},
}


@cache
def code_version(library: str, script: str = "measure") -> str:
    """A digest of all the code that a run's figures depend on."""
    files = [Path(__file__).with_name(f"{name}.py") for name in dict.fromkeys([*SHARED_CODE, script])]
    if library not in ("gensim", "fasttext"):
        files += sorted(path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".so"))
    versions = [version(name) for name in {"gensim", "numpy", "scipy"} | {library} & {"fasttext"}]
    return hashlib.sha256(repr(sorted(versions)).encode() + b"".join(path.read_bytes() for path in files)).hexdigest()


def written_once(path: Path, sentences: Iterable[Iterable[str]]) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".tmp").open("w", encoding="utf-8") as file:
            file.writelines(" ".join(sentence) + "\n" for sentence in sentences)
        path.with_suffix(".tmp").rename(path)
    return path


@dataclass
class Runs:
    corpus: Path
    settings: str
    work_folder: Path
    pairs_folder: Path  # or of whatever else the judge needs
    judge: str = "english"
    script: str = "measure"

    def result(self, library: str, sg: int, *, source: str = "file", **changes: Any) -> Result:
        """The figures of one training run, measured now unless an earlier call of the same code left them."""
        settings = {"workers": 2, "seed": 1, "sg": sg, **SETTINGS[self.settings][sg], **changes}
        run = {"library": library, "corpus": str(self.corpus), "source": source, "settings": settings}
        run |= {"judge": self.judge, "tests": str(self.pairs_folder.resolve())}
        run["code"] = code_version(library, self.script)
        text = json.dumps(run, sort_keys=True)
        digest = hashlib.sha256(f"{text}{self.corpus.stat().st_size}".encode()).hexdigest()[:12]
        folder = self.work_folder / f"{library}-{digest}"
        if not (folder / "result.json").exists():
            print(f"training {library} on {self.corpus.name}: {settings}", flush=True)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "run.json").write_text(text)
            script = Path(__file__).with_name(f"{self.script}.py")
            subprocess.run([sys.executable, script, folder], check=True)
        return {**json.loads((folder / "result.json").read_text()), "folder": folder}

    def on_head(self, n_tokens: int) -> "Runs":
        """The same benchmark on the corpus's first lines."""

        def head() -> Iterator[list[str]]:
            left = n_tokens
            for sentence in LineSentence(str(self.corpus)):
                yield sentence
                if (left := left - len(sentence)) <= 0:
                    return

        return self._on_copy(f"first-{n_tokens}", head())

    def on_shuffled(self) -> "Runs":
        """The same benchmark with the corpus's words in random order, which leaves nothing to learn."""

        def shuffled() -> Iterator[list[str]]:
            sentences = [list(map(sys.intern, sentence)) for sentence in LineSentence(str(self.corpus))]
            words = np.array([word for sentence in sentences for word in sentence], object)
            np.random.default_rng(0).shuffle(words)
            yield from np.split(words, np.cumsum([len(sentence) for sentence in sentences[:-1]]))

        return self._on_copy("shuffled", shuffled())

    def on_twins(self, **options: Any) -> "Runs":
        return self._on_copy("twins", with_twins(LineSentence(str(self.corpus)), **options))

    def _on_copy(self, name: str, sentences: Iterable[list[str]]) -> "Runs":
        return replace(self, corpus=written_once(self.work_folder / f"{self.corpus.stem}-{name}.txt", sentences))
