import argparse
import os
from pathlib import Path

import pytest

from sdgensim._cli import paths
from sdgensim._cli.arguments import build_parser

[COMMANDS] = (each.choices for each in build_parser()._actions if isinstance(each, argparse._SubParsersAction))
FILES = {
    name: [action for action in parser._actions if action.type in (paths.path, paths.location)]
    for name, parser in COMMANDS.items()
}
CASES = [
    pytest.param(name, output, source, id=f"{name} {source.dest}")
    for name, actions in FILES.items()
    for output in actions
    for source in actions
    if output.dest in paths.OUTPUTS and source.dest not in (*paths.OUTPUTS, "update")
]


def test_every_argument_for_a_file_has_a_type_that_says_so():
    assert len(CASES) > 14
    for name, parser in COMMANDS.items():
        assert {action for action in parser._actions if action.metavar in ("FILE", "MODEL")} <= set(FILES[name])


@pytest.mark.parametrize(("name", "output", "source"), CASES)
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_no_output_replaces_any_input(run, name, output, source, link):
    Path("input.txt").write_text("police 5\n")
    link("input.txt", "output.txt")
    given = {output: "output.txt", source: "input.txt"}
    words = [
        " ".join([*action.option_strings[:1], given.get(action, "lee.model")])
        for action in COMMANDS[name]._actions
        if action in given or not action.option_strings
    ]
    assert "also an input" in run(f"{name} {' '.join(words)}", 1)
    assert Path("input.txt").read_text() == "police 5\n"


def test_nor_does_a_file_that_is_written_beside_the_output(run):
    run("export lee.model -o v.tsv")
    run("export lee.model -o static --format model2vec")
    assert "also an input" in run("export lee.model -o v.tsv --counts v_metadata.tsv", 1)
    assert "also an input" in run("export lee.model -o static --format model2vec --counts static/config.json", 1)
