"""What `predict` adds to its lines."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import onlinelin as ol
from tests.cli.helpers import write

pytestmark = pytest.mark.xdist_group("commands")
NEW = [{"a": 0.5, "b": 1.5}, {"a": -2.0, "b": 7.0}]


def train(sh, classes, learner="sgd -p loss=logistic"):
    write("a.csv", "a,b,y\n" + "".join(f"{k % 7}.5,{k % 5}.5,{classes[k % len(classes)]}\n" for k in range(30)))
    sh(f"onlinelin train a.csv --learner {learner} --model m")


@pytest.mark.parametrize(
    ("classes", "n_shown", "whose"), [("nu", 1, "is that of 'u', against 'n'"), ("cab", 3, "those of 'a', 'b', 'c'")]
)
def test_probabilities_are_the_models_own(sh, classes, n_shown, whose):
    train(sh, classes)
    write("new.csv", "a,b\n0.5,1.5\n-2,7\n")
    lines = sh("onlinelin predict new.csv --model m --probabilities").splitlines()
    shown = np.array([line.split("\t")[1:] for line in lines], float)
    assert_allclose(shown, ol.load("m").predict_proba_many(NEW)[:, -n_shown:])
    assert whose in sh.err


def test_a_model_with_no_probabilities_says_so(sh):
    train(sh, "nu", "pa1")
    assert sh("onlinelin predict a.csv --model m --probabilities", status=2) == ""
    assert "--probabilities needs a model that has them, and this binary PassiveAggressive has none" in sh.err


def test_kept_cells_are_as_written_and_on_one_line(sh):
    train(sh, "nu", "pa1")
    write("new.csv", 'id,a,b\n007,1.50,1\n"x\ty\nz\x1b",1e0,2\n,,3\n' + "NA,+2.0,1\n" * 200_000)
    lines = sh("onlinelin predict new.csv --model m --keep id --keep a").splitlines()
    kept = [line.partition("\t")[2] for line in lines]
    assert kept == ["007\t1.50", "x\\ty\\nz\\x1b\t1e0", "\t"] + ["NA\t+2.0"] * 200_000
    sh("onlinelin predict new.csv --model m --keep key", status=2)
    assert "has no column 'key'" in sh.err


def test_cells_are_kept_from_json_and_from_dicts(sh):
    train(sh, "nu", "pa1")
    write("new.jsonl", '{"id": 12345678901234567891, "a": 1}\n{"a": 2}\n{"id": ["é", true], "a": 3}\n')
    lines = sh("onlinelin predict new.jsonl --model m --keep id").splitlines()
    assert [line[2:] for line in lines] == ["12345678901234567891", "", '["é", true]']
    (batch,) = ol.training.predict(NEW, "m", keep="b")
    assert batch.kept == [("1.5",), ("7.0",)]
