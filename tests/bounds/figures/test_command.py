import sys
from pathlib import Path

import pandas as pd
import pytest

import bounds.figures
from bounds.__main__ import app
from bounds.figures import gallery
from onlinelin.cli import console

pytestmark = pytest.mark.xdist_group("bounds")
PLANTS = "height,age,=width,kind\n1,5,1,fern\n2,6,1.5,fern\n6,1,5,=oak\n7,2,7,=oak\n3,9,9,moss\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command, and gives its status, the paths that it printed, and its notes."""
    monkeypatch.chdir(tmp_path)
    Path("plants.csv").write_text(PLANTS)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["bounds", "figures", *line.split()])
        with pytest.raises(SystemExit) as end:
            console.run(app, "bounds")
        out, err = capsys.readouterr()
        return end.value.code or 0, out.split(), err

    return run


def test_a_figure_is_drawn_on_two_columns_of_a_file(run):
    status, paths, _ = run("margin-and-radius --data plants.csv --feature height --feature 3 --positive fern --csv")
    assert status == 0
    assert paths == [f"margin-and-radius.{suffix}" for suffix in ("png", "svg", "csv")]
    table = pd.read_csv("margin-and-radius.csv")
    assert table[table["series"] == "label 1"][["x", "y"]].to_numpy().tolist() == [[1, 1], [2, 1.5]]
    assert set(table["y axis"]) == {"'=width"}


def test_the_animation_takes_a_learner_and_a_libsvm_file(run):
    Path("rows.svm").write_text("1 1:2 2:0\n-1 1:0 2:2\n")
    line = "animation --data rows.svm --learner pa1 -p C=0.125 -p fit_intercept=false --out pictures --csv"
    assert run(line)[:2] == (0, ["pictures/animation.gif", "pictures/animation.csv"])
    assert pd.read_csv("pictures/animation.csv")["margin"].tolist() == [0, 0, 0.5, 0.5, 1, 1]


def test_figures_that_do_not_suit_the_file_are_left_out_with_the_cause(run, monkeypatch):
    few = {name: gallery.FIGURES[name] for name in ("animation", "mistakes-over-time", "novikoff-proof")}
    monkeypatch.setattr(gallery, "FIGURES", few)
    status, paths, notes = run("--data plants.csv")
    assert status == 0
    assert paths == ["mistakes-over-time.png", "mistakes-over-time.svg"]
    assert "left out animation: the figure needs rows of 2 features, but these have 3; pick two with --feature" in notes
    assert "left out novikoff-proof: the figure needs two classes" in notes


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nothing", "there is no figure named 'nothing'"),
        ("animation --data plants.csv", "animation: the figure needs rows of 2 features"),
        ("animation --data plants.csv --feature weight", "there is no feature 'weight'; choose from 'height'"),
        ("animation --data plants.csv --positive elm", "there is no label 'elm'; choose from 'fern'"),
        ("losses --learner pa1", "losses has its own learners"),
        ("losses --label kind", "--label needs --data"),
        ("losses --data absent.csv", "absent.csv"),
    ],
)
def test_a_mistake_is_one_line_and_nothing_is_written(run, line, message):
    status, paths, notes = run(line)
    assert status == 2
    assert paths == []
    assert message in notes


def test_probing_the_package_does_not_load_the_figures(monkeypatch):
    monkeypatch.setitem(sys.modules, "bounds.figures.public", None)  # importing it now fails
    assert not hasattr(bounds.figures, "__module__")
