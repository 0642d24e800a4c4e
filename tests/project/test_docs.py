"""The examples of the README and the docs, and the notebooks. `.ci/check-readme` runs pip and make."""

import doctest
import inspect
import re
import runpy
import shlex
import shutil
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
from gensim.test.utils import datapath
from matplotlib import pyplot
from scoring import PAIR_FILES

import sdgensim
import sdgensim.distributed
from sdgensim import plots
from sdgensim._cli import main
from sdgensim._train.policy import Policy

ROOT = Path(__file__).parents[2]
PAGES = [
    page
    for page in (ROOT / "README.md", ROOT / "benchmarks/README.md", *sorted(ROOT.glob("docs/*.md")))
    if re.search("```(python|sh)", page.read_text("utf-8"))
]
EXAMPLE = re.compile(r"```(python|sh)\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.DOTALL)  # and what it prints
TOLERANCE = 0.2
PUBLIC = [*sdgensim.__all__, "SDCategoricalEncoder", "SDTextVectorizer"]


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
            assert re.search(f"^{target}:", (ROOT / "Makefile").read_text(), re.MULTILINE)
        case _:
            assert words[:2] == ["pip", "install"]


def tokens_of(output):
    return re.findall(r"\d[\d,]*\.?\d*|[^\W\d][\w']*", output)


def is_like(printed, shown):
    """Another processor rounds otherwise, which changes neighbours and scores, but little else.

    So the last lines printed must be as many as are shown. Each has as many numbers, each within `TOLERANCE` of its
    own or .05, and a number of words that is as near. Half of all the words that are shown must be among them.
    """
    lines = shown.splitlines()
    ours = printed.splitlines()[-len(lines) :]
    for pair in zip(ours, lines, strict=False):
        found, wanted = (
            [float(each.replace(",", "")) for each in tokens_of(line) if each[0].isdigit()] for line in pair
        )
        sizes = [len(tokens_of(line)) for line in pair]
        if found != pytest.approx(wanted, rel=TOLERANCE, abs=0.05) or sizes[0] != pytest.approx(
            sizes[1], rel=TOLERANCE
        ):
            return False
    words = {each for each in tokens_of(shown) if not each[0].isdigit()}
    return len(ours) == len(lines) and 2 * len(words & set(tokens_of(printed))) >= len(words)


@pytest.mark.parametrize(
    ("printed", "passes"),
    [
        ("['dead', 'wounded', 'hurt']\n1,750 words, 0.52", True),
        ("[]\n1750 words, 0.5", False),
        ("['wounded', 'shot', 'dead']\n0 words, 0.5", False),
        ("['wounded', 'shot', 'dead']\n1750 words, 0.9", False),
        ("['a', 'b', 'c']\n1750 words, 0.5", False),
        ("1750 words, 0.5", False),
    ],
)
def test_the_check_of_an_output_can_fail(printed, passes):
    assert is_like(printed, "['wounded', 'shot', 'dead']\n1750 words, 0.5\n") == passes


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_a_pages_examples_run_in_order_and_print_what_it_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    if page.name != "getting-started.md":  # which makes this file, and to which the other pages refer
        shutil.copy(datapath("lee_background.cor"), "corpus.txt")
    Path("pairs").mkdir()
    names = {}
    for language, code, shown in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
        else:
            with ExitStack() as cleanup:
                for line in code.splitlines():
                    run_command(shlex.split(line, comments=True), cleanup)
        printed = capsys.readouterr().out
        assert not shown or is_like(printed, shown), f"{code}printed:\n{printed}"
    pyplot.close("all")


def test_the_command_on_the_addresses_runs_on_a_table_of_their_form(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (f"{1800 + 2 * number // 3}\tA president\t{' '.join(words)}\n" for number, words in enumerate(LEE))
    Path("addresses.tsv").write_text("year\tpresident\ttext\n" + "".join(rows))
    [command] = re.findall(r"^\$ sdgensim (.*)", (ROOT / "docs/changes.md").read_text("utf-8"), re.MULTILINE)
    assert main(shlex.split(command)) == 0
    assert Path("changes.png").exists()


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.name)
def test_a_notebook_runs_and_draws(path, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # OpenMP's threads spin for minutes where they have to share cores
    notebook = nbclient.execute(nbformat.read(path, as_version=4), cwd=tmp_path)
    assert any("image/png" in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", []))


def test_the_names_in_the_models_formulas_are_constants_or_arguments():
    formulas = "".join(re.findall(r"```text\n(.*?)```", (ROOT / "docs/model.md").read_text("utf-8"), re.DOTALL))
    names = set(re.findall(r"\b[a-z]{3,}_[a-z_]{3,}\b", formulas))
    assert "width_scale" in names <= {*asdict(Policy()), *inspect.signature(sdgensim.SDWord2Vec).parameters}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstrings_examples_run(name, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = getattr(sdgensim, name)
    members = [getattr(member, "__func__", member) for member in vars(public).values() if inspect.isroutine(member)]
    for owner in (public, *members):
        names = {**vars(sdgensim), name: public, "model": model, "wv": model.wv, "sentences": LEE}
        example = doctest.DocTestParser().get_doctest(inspect.cleandoc(owner.__doc__ or ""), names, name, None, None)
        assert not doctest.DocTestRunner().run(example).failed


def documented():
    """Each public function, each class that users construct, and each method that the API reference lists."""
    yield from (sdgensim.tokenize, sdgensim.distributed.train, *(getattr(plots, name) for name in plots.__all__))
    text = (ROOT / "docs/api.md").read_text("utf-8")
    for name, members in re.findall(r"autoclass:: sdgensim.(\w+)(?:\n +:members:(.*?)\n(?:\n|```))?", text, re.DOTALL):
        public = getattr(sdgensim, name)
        yield from [public] * name.startswith("SD")
        yield from filter(callable, (getattr(public, member, None) for member in re.findall(r"\w+", members)))


@pytest.mark.parametrize("public", documented(), ids=lambda public: public.__qualname__)
def test_a_docstring_has_every_parameter_and_the_result(public):
    signature, sections = inspect.signature(public), inspect.cleandoc(public.__doc__).partition("\nParameters\n")[2]
    listed = re.findall(r"\w+", " ".join(re.findall(r"^\S[^:\n]*", sections, re.MULTILINE)))
    assert set(signature.parameters) - {"self"} <= set(listed)
    assert signature.return_annotation in (None, "None") or "Returns\n" in public.__doc__


@pytest.mark.parametrize("name", ["README", "CHANGELOG", "CONTRIBUTING", "ARCHITECTURE", "benchmarks/results"])
def test_links_outside_the_site_lead_to_a_file_and_its_heading(name):
    page = ROOT / f"{name}.md"
    links = re.findall(r"\]\(([^)#:]+)#?([^)]*)\)", page.read_text("utf-8"))
    assert links
    for path, anchor in links:
        assert (page.parent / path).exists()
        headings = re.findall("^#+ (.*)", (page.parent / path).read_text("utf-8"), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_description_for_a_package_index_has_no_relative_link():
    describe, readme = runpy.run_path(ROOT / "docs/package_index.py")["description"], "![A chart](a.png) [b](b.md#c)"
    workflow = {"GITHUB_SERVER_URL": "https://example.org", "GITHUB_REPOSITORY": "us/it", "GITHUB_SHA": "1f"}
    base = "https://example.org/us/it"
    assert describe(readme, workflow) == f"![A chart]({base}/raw/1f/a.png) [b]({base}/blob/1f/b.md#c)"
    assert describe(readme, {}) == "A chart. b (`b.md`)"
    assert "](" not in describe((ROOT / "README.md").read_text("utf-8"), {})
