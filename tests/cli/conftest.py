import json
import sys

import pytest

from bounds.__main__ import app as bounds_app
from onlinelin.cli import commands, console


class Shell:
    """Runs commands in this process, in a folder of their own."""

    def __init__(self, capsys, monkeypatch):
        self.capsys = capsys
        self.monkeypatch = monkeypatch

    def __call__(self, line, status=0):
        self.monkeypatch.setattr(sys, "argv", line.split())
        with pytest.raises(SystemExit) as end:
            console.run(bounds_app if line.startswith("bounds") else commands.app, "command")
        out, self.err = self.capsys.readouterr()
        assert (end.value.code or 0) == status, self.err
        return json.loads(out) if "--json" in line and not status else out


@pytest.fixture
def sh(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Shell(capsys, monkeypatch)
