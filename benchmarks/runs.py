"""Start measurements and keep their results, so that an interrupted benchmark resumes."""

import hashlib
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Runs:
    work_folder: Path
    pairs_folder: Path

    def result(self, library: str, corpus: Path, *, iterable: bool = False, **settings: Any) -> dict[str, Any]:
        """The figures of one training run, measured now unless an earlier call left them."""
        settings = {"workers": 2, "seed": 1, **settings}
        run = json.dumps(
            {"library": library, "corpus": str(corpus), "iterable": iterable, "settings": settings}, sort_keys=True
        )
        digest = hashlib.sha256(f"{run}{corpus.stat().st_size}".encode()).hexdigest()[:12]
        folder = self.work_folder / f"{library}-{digest}"
        if not (folder / "result.json").exists():
            print(f"training {library} on {corpus.name}: {settings}", flush=True)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "run.json").write_text(run)
            script = Path(__file__).with_name("measure.py")
            subprocess.run([sys.executable, script, folder, self.pairs_folder], check=True)
        return {**json.loads((folder / "result.json").read_text()), "folder": folder}
