"""`--weight` and `--balanced`."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import onlinelin as ol
from tests.cli.helpers import assert_same_model, write
from tests.pipes import piped

pytestmark = pytest.mark.xdist_group("commands")
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(300, 2)).round(3)
Y = np.where(X[:, 0] + RANDOM.normal(size=300) > 1.5, 1, -1)
W = RANDOM.uniform(0, 3, 300).round(2)
ROWS = [{"a": a, "b": b, "y": y, "w": w} for (a, b), y, w in zip(X.tolist(), Y.tolist(), W.tolist(), strict=True)]
LINES = ["a,b,y,w\n", *(",".join(map(str, row.values())) + "\n" for row in ROWS)]
TRAIN = "onlinelin train --learner pa1 -p C=0.01 --weight w"


def by_hand(*passes):
    model = ol.PassiveAggressive(variant="PA-I", C=0.01)
    for weights in passes:
        model.learn_many(X, Y, weight=weights)
    return model.weights


def running_balance():
    totals = Counter()
    for label, weight in zip(Y, W, strict=True):
        totals[label] += weight
        yield weight * totals.total() / (len(totals) * totals[label])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "".join(LINES)),
        ("a.csv", "".join(LINES).replace(",", ";").replace(".", ",")),
        ("a.jsonl", "\n".join(map(json.dumps, ROWS))),
    ],
    ids=["csv", "decimal commas", "json"],
)
def test_a_column_of_weights_is_neither_a_feature_nor_the_label(sh, name, text):
    write(name, text)
    write("new.csv", "b,a,y\n0,9,1\n0,-9,-1\n")
    assert sh(f"{TRAIN} {name} --model m --test new.csv --json")["label"] == "y"
    assert ol.load("m").feature_names == ["a", "b"]
    assert_allclose(ol.load("m").weights, by_hand(W))
    assert sh("onlinelin predict new.csv --model m") == "1\n-1\n"


@pytest.mark.parametrize("cell", ["", "-1", "inf", "heavy"])
def test_a_bad_weight_names_its_line(sh, cell):
    write("a.csv", "".join([*LINES[:9], f"1,2,1,{cell}\n", *LINES[9:]]))
    sh(f"{TRAIN} a.csv", status=2)
    assert "a.csv, line 10: " in sh.err
    assert "'w'" in sh.err


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("1 1:2\n", "--weight w", "--weight names a table's column"),
        ("".join(LINES), "--weight z", "has no column 'z'"),
        ("".join(LINES), "--weight y --label y", "is the label"),
        ("".join(LINES), "--balanced", "--balanced needs classes"),
        ("1 1:2\n-1 2:1\n", "--balanced --learner romma --skip-bad", "no sound meaning"),
    ],
    ids=range(5),
)
def test_weights_that_make_no_sense_are_refused(sh, text, options, cause):
    write("data", text)
    sh(f"onlinelin train data {options}", status=2)
    assert cause in sh.err


def test_balanced_classes_go_by_running_totals_and_then_by_the_whole(sh):
    write("a.csv", "".join(LINES))
    notes = sh(f"{TRAIN} a.csv --balanced --epochs 2 --model m --json")["notes"]
    assert any("equally common" in note for note in notes)
    running = np.array(list(running_balance()))
    final = W * W.sum() / (2 * np.where(Y > 0, W[Y > 0].sum(), W[Y < 0].sum()))
    assert running[Y > 0].sum() == pytest.approx(running[Y < 0].sum(), rel=0.25)
    assert_allclose(ol.load("m").weights, by_hand(running, final))
    ranking = ol.compare("a.csv", learner="pa1", param={"C": 0.01}, weight="w", balanced=True).ranking
    assert_allclose(ranking[0].model.weights, by_hand(running))


def test_a_balanced_run_resumes_to_the_same_model(sh):
    for n_lines in (100, len(LINES)):
        with piped("".join(LINES[:n_lines])):
            sh(f"{TRAIN} - --balanced --model resumed --resume")
    Path("a.csv").write_text("".join(LINES))
    sh(f"{TRAIN} a.csv --balanced --model whole")
    assert_same_model("resumed", "whole")
    sh(f"{TRAIN} a.csv --balanced --model whole --epochs 2")
    sh(f"{TRAIN} a.csv --balanced --model resumed --epochs 2 --resume")
    assert_same_model("resumed", "whole")


def test_going_on_from_a_model_keeps_its_weighing(sh):
    write("a.csv", "".join(LINES))
    sh(f"{TRAIN} a.csv --balanced --model m")
    sh("onlinelin train a.csv --init m --model m")
    assert_allclose(ol.load("m").weights, by_hand(*[list(running_balance())] * 2))
    write("b.csv", "a,b,y\n1,2,1\n")
    sh("onlinelin train b.csv --init m")
    assert "b.csv has no column 'w', so each row weighs 1" in sh.err
