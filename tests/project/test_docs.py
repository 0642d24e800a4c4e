"""The examples of the README and the docs, and the notebooks. `.ci/run` covers the pip and make commands."""

import doctest
import inspect
import re
import shlex
from ast import literal_eval
from contextlib import ExitStack
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import nbclient
import nbformat
import pytest
import run
from clusters import cluster_client
from corpora import LEE
from distributed.cli import dask_scheduler, dask_worker
from gensim.utils import save_as_line_sentence
from matplotlib import pyplot
from scoring import PAIR_FILES

import sdgensim
from sdgensim._cli import main
from sdgensim._train.policy import Policy

ROOT = Path(__file__).parents[2]
PAGES = [
    page
    for page in (ROOT / "README.md", ROOT / "benchmarks/README.md", *sorted(ROOT.glob("docs/*.md")))
    if re.search("```(python|sh)", page.read_text("utf-8"))
]


def run_command(words, cleanup):
    match words:
        case ["dask", kind, *arguments]:  # its options are checked, and a cluster of threads takes its place
            {"scheduler": dask_scheduler, "worker": dask_worker}[kind].main.make_context(kind, arguments)
        case ["sdgensim", *arguments] if "--scheduler" in arguments:
            arguments[arguments.index("--scheduler") + 1] = cleanup.enter_context(cluster_client(2)).scheduler.address
            assert main(arguments) == 0
        case ["sdgensim", *arguments]:
            assert main(arguments) == 0
        case ["python", "benchmarks/run.py", corpus, *arguments]:  # hours long, so only checked; see test_benchmarks
            for path in (corpus, *(f"pairs/{name}" for name in PAIR_FILES.values())):
                Path(path).touch()
            run.parse_arguments([corpus, *arguments])
        case ["python", script, *arguments]:
            import_module(Path(script).stem).parse_arguments(arguments)
        case ["make", target]:
            assert f"make {target}\n" in (ROOT / ".ci/run").read_text()
        case _:
            assert words[:2] == ["pip", "install"]


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_a_pages_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    save_as_line_sentence(LEE, "corpus.txt")
    Path("pairs").mkdir()
    names = {}
    for language, code in re.findall("```(python|sh)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if language == "python":
            exec(code, names)
        else:
            with ExitStack() as cleanup:
                for line in code.splitlines():
                    run_command(shlex.split(line, comments=True), cleanup)
    pyplot.close("all")


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.name)
def test_a_notebook_runs_and_draws(path, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # OpenMP's threads spin for minutes where they have to share cores
    notebook = nbclient.execute(nbformat.read(path, as_version=4), cwd=tmp_path)
    assert any("image/png" in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", []))


def test_the_table_of_constants_is_the_policy():
    section = (ROOT / "docs/model.md").read_text("utf-8").partition("## Constants")[2].partition("\n## ")[0]
    listed = {
        name: literal_eval(value) for name, value in re.findall(r"^\| `(\w+)` \| (.*?) \|", section, re.MULTILINE)
    }
    assert listed == asdict(Policy())


@pytest.mark.parametrize("name", [*sdgensim.__all__, "SDCategoricalEncoder", "SDTextVectorizer"])
def test_the_docstrings_examples_run(name, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = getattr(sdgensim, name)
    members = [member for member in vars(public).values() if inspect.isfunction(member)]
    names = {**vars(sdgensim), name: public, "model": model, "wv": model.wv, "sentences": LEE}
    for owner in (public, *members):
        example = doctest.DocTestParser().get_doctest(inspect.cleandoc(owner.__doc__ or ""), names, name, None, None)
        assert not doctest.DocTestRunner().run(example).failed
