"""Every example in the docs and docstrings runs, and prints what it shows. Blocks marked `sh` are not run."""

import doctest
import importlib
import pkgutil
import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

import onlinelin
from bounds.__main__ import app as bounds_app
from onlinelin.cli import commands, console
from tests.processes import ROOT

pytestmark = pytest.mark.xdist_group("docs")
PAGES = [ROOT / "README.md", *sorted(set((ROOT / "docs").glob("*.md")) - {ROOT / "docs/reference.md"})]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_command(line, monkeypatch, capsys):
    words = shlex.split(line)
    app, arguments = (bounds_app, words[3:]) if words[:3] == ["python", "-m", "bounds"] else (commands.app, words[1:])
    monkeypatch.setattr(sys, "argv", ["command", *arguments])
    with pytest.raises(SystemExit):
        console.run(app, "command")
    out, err = capsys.readouterr()
    return err + out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for kind, code in re.findall(r"(?ms)^```(python|pycon|console)\n(.*?)^```", page.read_text(encoding="utf-8")):
        if kind == "python":
            exec(code, names)
            for name in re.findall(r"(?m)^def (test_\w+)", code):
                names[name]()
        elif kind == "pycon":
            test = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed, (
                capsys.readouterr().out
            )
            names = test.globs
        for line, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", code) if kind == "console" else ():
            printed = run_command(line, monkeypatch, capsys)
            assert doctest.OutputChecker().check_output(shown, printed, FLAGS), f"$ {line}\n{printed}"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "docs/reference.md"], ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([\w./-]+\.\w+)(?:#[\w-]+)?\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not Path(page.parent, target).exists()] == []


def test_the_docstrings_examples_run():
    names = [
        module.name
        for module in pkgutil.walk_packages(onlinelin.__path__, "onlinelin.")
        if "__main__" not in module.name
    ]
    results = [doctest.testmod(importlib.import_module(name), optionflags=FLAGS) for name in names]
    assert sum(result.failed for result in results) == 0 < sum(result.attempted for result in results)


def test_the_generated_parts_are_up_to_date():
    for path, text in runpy.run_path(str(ROOT / "scripts/make_docs.py"))["pages"]():
        assert path.read_text(encoding="utf-8") == text, "run scripts/make_docs.py"
