import json
import sys

import pytest

from bounds import streams
from bounds.__main__ import app
from onlinelin.cli import console

pytestmark = pytest.mark.xdist_group("bounds")


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    """Runs `python -m bounds check` on some lines, and gives its status and its report."""

    def run(name, lines, *options):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
        monkeypatch.setattr(sys, "argv", ["bounds", "check", str(tmp_path / name), "--json", *options])
        with pytest.raises(SystemExit) as end:
            console.run(app, "bounds")
        return end.value.code or 0, json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(("learner", "status"), [("perceptron", 0), ("scw", 1), ("sgd", 1)])
def test_the_status_is_zero_only_if_something_holds(check, learner, status):
    lines = [f"{label} 1:{a} 2:{b}" for (a, b), label in zip(*streams.separable(200, 2, 0.3), strict=True)]
    found, report = check("rows.svm", lines, "--learner", learner)
    assert found == status
    assert report["ok"] == (status == 0)


def test_a_files_importance_weights_are_checked(check):
    status, report = check("rows.vw", ["1 2.5 | a:1", "-1 | b:1"] * 20, "-p", "fit_intercept=false")
    assert status == 0
    assert report["results"][0]["observed"] == 2.5 + 1


def prove(monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", ["bounds", "prove", *arguments])
    with pytest.raises(SystemExit) as end:
        console.run(app, "bounds")
    return end.value.code or 0, "".join(capsys.readouterr())


def test_prove_lists_each_proof(monkeypatch, capsys):
    from bounds.proving import coverage, prover

    assert len(coverage.COVERAGE) >= 16
    monkeypatch.setattr(prover, "COVERAGE", {"pa1": coverage.COVERAGE["pa1"]})  # CI runs them all
    status, printed = prove(monkeypatch, capsys)
    assert status == 0
    assert printed.split("\n")[1].split() == ["pa1", "proved", "PassiveAggressive()", "every", "C", ">", "0"]
    assert printed.endswith("theorems proved: 1; proofs: 3, of which 0 fail\n")


def test_prove_fails_unless_all_are_proved(monkeypatch, capsys):
    status, printed = prove(monkeypatch, capsys, "novikoff", "littlestone", "--json")
    assert status == 1
    assert [result["verdict"] for result in json.loads(printed)["results"]] == ["proved"] * 3 + ["unknown"]


def test_prove_refuses_a_name_that_is_no_theorem(monkeypatch, capsys):
    status, printed = prove(monkeypatch, capsys, "novikov")
    assert status == 2
    assert "no theorem named 'novikov'" in printed
