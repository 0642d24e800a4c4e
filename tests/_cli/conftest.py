import json
import shlex

import pytest
from corpora import LEE_TEXT

from sdgensim._cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, trained_once):
    monkeypatch.chdir(tmp_path)
    trained_once.save("lee.model")
    (tmp_path / "lee.txt").write_text(LEE_TEXT)

    def run(command, status=0):
        assert main(shlex.split(command)) == status
        out, err = capsys.readouterr()
        if status:
            assert not out
            assert err.count("\n") == 1
        return err if status else json.loads(out) if "--json" in command else out

    return run
