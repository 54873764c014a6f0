import json
import random
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import onlinelin as ol
from onlinelin.io import sources
from onlinelin.io.text import scanning
from tests import archive
from tests.cli.helpers import assert_same_model, libsvm, write
from tests.processes import environment, python
from tests.zoo import stream

pytestmark = pytest.mark.xdist_group("commands")


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(scanning, "BLOCK_BYTES", 4000)
    monkeypatch.setattr(sources, "_HEAD_BYTES", 4000)


def test_train_predict_and_inspect_agree_with_python(sh):
    (X, y), model = stream(300), ol.PassiveAggressive("PA-II", 0.1)
    write("data", libsvm(X, y))
    model.learn_many(ol.io.read("data")[0], y, epochs=2)
    results = sh("onlinelin train data --learner pa2 -p C=0.1 --epochs 2 --model m --test data --plot curve.svg --json")
    assert [results[name] for name in ("n_seen", "n_errors", "n_mistakes", "n_updates", "n_features", "classes")] == [
        600, model.n_errors, model.n_mistakes, model.n_updates, 9, [-1, 1]
    ]  # fmt: skip
    assert results["test"]["accuracy"] == pytest.approx((model.predict_many(X) == y).mean())
    assert sh("onlinelin predict data --model m").split() == list(map(str, model.predict_many(X)))
    heaviest = np.abs(model.weights).argmax()
    assert sh("onlinelin inspect m --json")["heaviest"][0] == {
        "feature": str(heaviest),
        "weight": model.weights[heaviest],
    }
    assert "C=0.1" in sh("onlinelin inspect m")
    assert sh("onlinelin train data --init m --json")["n_seen"] == 900


@pytest.mark.parametrize(
    ("labels", "options", "learner"),
    [
        ([0, 1], "", "Auto()"),
        ([1, 2, 3], "--learner arow", "Multiclass(learner=AROW())"),
        ([0.5, 1], "", "AutoRegressor()"),
        (range(30), "--learner pa-regressor", "PassiveAggressiveRegressor(C=1.7, epsilon=0.87)"),
        ([1, 2, 3], "--learner romma", "OneVsRest(learner=ROMMA())"),
        ([0, 1], "--learner winnow", "Winnow(n_features=9)"),
    ],
)
def test_the_learner_is_chosen_from_the_data_and_said(sh, labels, options, learner):
    write("data", libsvm(stream()[0], np.resize(labels, 120)))
    assert sh(f"onlinelin train data {options} --json")["learner"] == learner
    assert "--learner" in options or learner in sh.err


@pytest.mark.parametrize(("unit", "offset"), [(1e-4, 0), (3e4, 2e5)])
def test_the_default_regressor_beats_the_mean_in_any_units(sh, unit, offset):
    X, _ = stream(1000)
    y = offset + unit * X.sum(axis=1)
    write("data", libsvm(X, y))
    assert sh("onlinelin train data --json")["progressive"]["mae"] < y.std() / 3


def test_predict_gives_a_line_for_each_row_however_the_file_is_spelt(sh):
    with open("train.csv", "w", encoding="cp1252") as file:
        file.write("flag,city,y\n" + "True,Oslo,yes\nFalse,Köln,yes\nFalse,Oslo,no\nFalse,Rom,no\n" * 20)
    assert sh("onlinelin train train.csv --encoding cp1252 --test train.csv --model m --json")["label"] == "y"
    write("new.csv", "flag,city\nTRUE,Oslo\n,\nFALSE,Köln\nFALSE,Oslo\n")
    write("new.jsonl", '{"flag":true,"city":"Oslo"}\n{}\n{"flag":false,"city":"Köln"}\n{"flag":false,"city":"Oslo"}\n')
    rows = [{"flag=true": 1, "city=Oslo": 1}, {}, {"flag=false": 1, "city=Köln": 1}, {"flag=false": 1, "city=Oslo": 1}]
    for name in ("new.csv", "new.jsonl"):
        lines = [line.split() for line in sh(f"onlinelin predict {name} --model m --scores").splitlines()]
        assert [float(score) for _, score in lines] == pytest.approx(ol.load("m").score_many(rows))
        assert [lines[row][0] for row in (0, 2, 3)] == ["yes", "yes", "no"]


def test_a_file_that_does_not_belong_with_the_model_is_remarked_on_or_refused(sh):
    write("train.csv", "id,city,y\n" + "".join(f"a{i},{'Oslo,yes' if i % 2 else 'Rom,no'}\n" for i in range(60)))
    sh("onlinelin train train.csv --model m")
    assert "left out column 'id'" in sh.err
    assert "'city'" not in sh.err
    write("shouted.csv", "id,city,y\na1,OSLO,yes\na2,ROM,NO\n")
    sh("onlinelin predict shouted.csv --model m")
    assert "100% of the values of 'city', such as 'OSLO', are new" in sh.err
    write("third.csv", "id,city,y\na1,Oslo,yes\na2,Rom,maybe\n")
    sh("onlinelin train train.csv --test third.csv", status=2)
    assert "line 3: the label 'maybe' is not the model's" in sh.err
    write("other.vw", "1 |f a b\n" * 60)
    sh("onlinelin predict other.vw --model m", status=2)
    assert "none of the model's features" in sh.err


def test_sentences_go_through_every_command(sh):
    write("data", "the DT B-NP\ndog NN I-NP\nbarks VBZ B-VP\n\ncats NNS B-NP\nsleep VBP B-VP\n\n" * 5)
    assert sh("onlinelin train data --epochs 3 --test data --model m --json")["test"]["chunk_f1"] == 1
    assert sh("onlinelin predict data --model m").splitlines() == ["B-NP I-NP B-VP", "B-NP B-VP"] * 5
    assert sh("onlinelin inspect m --json")["n_seen"] == 30
    assert sh("onlinelin compare data --json")["task"] == "tagging"
    assert "collins" in sh("bounds check data", status=1)


@pytest.mark.parametrize("folder", sorted(archive.FOLDER.glob("*/command")), ids=lambda folder: folder.parent.name)
def test_an_archived_run_still_predicts_and_resumes(sh, folder):
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    printed = sh("onlinelin predict plants.csv --model model.npz --scores").splitlines()
    labels, scores = np.loadtxt(printed, str, unpack=True)
    expected = np.loadtxt("predictions.tsv", str, unpack=True)
    assert_array_equal(labels, expected[0])
    assert scores.astype(float) == pytest.approx(expected[1].astype(float))
    assert sh("onlinelin train plants.csv --model model.npz --resume --epochs 2 --json")["n_seen"] == 48


@pytest.mark.parametrize("options", ["", "--standardize"])
def test_a_model_from_a_table_refuses_a_data_frame_that_lacks_a_column(sh, options):
    write("train.csv", "age,size,y\n" + "1,2,yes\n2,1,no\n" * 9)
    sh(f"onlinelin train train.csv --model m {options}")
    frame = pd.read_csv("train.csv")
    assert ol.load("m").predict_many(frame[["size", "age"]]).tolist() == frame.y.tolist()
    with pytest.raises(ol.InputError, match="lacks the column 'size'"):
        ol.load("m").predict_many(frame[["age"]])


def test_an_rbf_gamma_is_set_from_the_data(sh):
    X, y = stream()
    write("data", libsvm(X, y))
    sh("onlinelin train data --learner kernel-perceptron -p kernel=rbf --model m")
    gamma = ol.load("m").kernel.gamma
    assert gamma == pytest.approx(1 / X.var(axis=0).sum(), rel=0.01)
    assert f"gamma={gamma}" in sh.err


@pytest.mark.parametrize(
    ("last", "options", "learner"),
    [
        ("2 1:1", "--learner arow", "Multiclass(learner=AROW())"),
        ("0.5 1:1", "", "AutoRegressor()"),
        ("1 9999:1", "--learner winnow", "Winnow(n_features=10000)"),
    ],
)
def test_a_late_surprise_in_a_file_starts_the_run_again(sh, small_blocks, last, options, learner):
    write("data", "0 1:1\n1 2:1\n" * 6000 + last)
    results = sh(f"onlinelin train data {options} --json")
    assert (results["learner"], results["n_seen"]) == (learner, 12_001)


def test_a_pipe_trains_and_a_late_third_label_names_the_option():
    rows = "0 1:1\n1 2:1\n" * 100_000
    done = python("-m", "onlinelin", "train", "-", "--learner", "perceptron", "--json", stdin=rows)
    assert (json.loads(done.stdout)["n_seen"], done.stderr) == (200_000, "")
    done = python("-m", "onlinelin", "train", "-", "--learner", "perceptron", stdin=rows + "2 1:1", check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert "line 200001: a third label" in done.stderr
    assert "--task multiclass" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("many", "--task multiclass or --task regression"),
        ("absent", "absent: No such file"),
        ("data --learner percepton", "did you mean perceptron?"),
        ("data --learner arow -p rate=1", "arow has no parameter 'rate'"),
        ("data -p rate=1", "--param does not suit the default learner"),
        ("data --learner perceptron --task regression", "not a learner for a regression task"),
        ("data --model data", "would overwrite the data"),
        ("data --model absent/m", "folder that exists"),
        ("data --init data", "not an onlinelin model"),
        ("huge", "huge, line 2: feature 1 is 1e+200"),
    ],
)
def test_an_error_is_one_line(sh, options, message):
    (
        write("data", "0 1:1\n1 2:1\n"),
        write("huge", "0 1:1\n1 1:1e200\n"),
        write("many", "".join(f"{i} 1:1\n" for i in range(21))),
    )
    assert sh(f"onlinelin train {options}", status=2) == ""
    assert message in sh.err.splitlines()[-1]


def test_a_table_model_reads_later_files_as_it_read_the_first(sh):
    rows = "".join(
        f"{kind},{size},{code},{word} day\n"
        for kind, size, code, word in [("yes", 1, 7, "good"), ("no", "?", 8, "bad")] * 20
    )
    (
        write("train.csv", "kind,size,code,note\n" + rows),
        write("new.csv", "note;extra;code;size\nbad;x;8;?\ngood;y;7;1\n"),
    )
    options = "--label kind --missing ? --categorical code --text note --standardize --classes no,yes"
    results = sh(f"onlinelin train train.csv {options} --model m --json")
    assert (results["n_missing"], results["progressive"]["f1"] > 0.9) == (20, True)
    assert sh("onlinelin predict new.csv --model m") == "no\nyes\n"
    write("new.csv", "note,size\nbad,1\n")
    sh("onlinelin predict new.csv --model m", status=2)
    assert "lacks the column 'code'" in sh.err


def test_a_headerless_file_may_come_without_its_labels(sh):
    write("train.csv", "1,5,0\n0,0,5\n" * 9), write("new.csv", "0,5\n5,0\n")
    sh("onlinelin train train.csv --label 1 --model m")
    assert sh("onlinelin predict new.csv --model m") == "0\n1\n"


def test_a_model_from_python_predicts_from_its_columns(sh):
    model = ol.Perceptron()
    model.learn_many([{"a": 1, "b": 0}, {"a": 0, "b": 1}], ["x", "y"], epochs=3)
    model.save("m"), write("new.csv", "b,a\n0,1\n1,0\n")
    assert sh("onlinelin predict new.csv --model m") == "x\ny\n"


def test_names_cannot_command_the_terminal(sh):
    write("data.csv", "\x1b[31m[bold]$x^,y\n1,\x1b]0;a\n-1,b\n")
    shown = (
        sh("onlinelin train data.csv --model m")
        + sh("onlinelin inspect m")
        + sh("onlinelin predict data.csv --model m")
    )
    assert "\x1b" not in shown
    assert r"\x1b[31m[bold]$x^" in shown


def test_compare_ranks_learners_and_says_which_it_left_out(sh):
    X, y = stream(500)
    write(
        "data.csv",
        "".join(f"{','.join(map(str, x))},{'ab'[int(label > 0)]}\n" for x, label in zip(X, y, strict=True)),
    )
    results = sh("onlinelin compare data.csv --learner perceptron --learner arow --learner winnow --json")
    assert [entry["name"] for entry in results["ranking"]] == ["arow", "perceptron"]
    assert results["ranking"][1]["n_errors"] == ol.Perceptron().learn_many(X, y).errors.sum()
    assert "classes" in results["left_out"]["winnow"]


@pytest.mark.parametrize("options", ["", "--delay 50"])
def test_a_run_goes_on_after_its_bad_line_is_mended_and_the_old_model_is_kept(sh, small_blocks, options):
    lines = libsvm(*stream(3000)).splitlines(keepends=True)
    write("data", "".join(lines[:10]))
    sh("onlinelin train data --model m")
    write("data", "".join([*lines[:2500], "1 oops\n", *lines[2501:]]))
    sh(f"onlinelin train data --learner pa1 --model m --checkpoint-every 0 {options}", status=2)
    assert (ol.load("m").n_seen, ol.load("m.checkpoint").n_seen > 2000) == (10, True)
    write("data", "".join(lines))
    sh("onlinelin train data --learner pa2 --model m --resume", status=2)
    resumed = sh("onlinelin train data --model m --resume --json")
    assert (
        resumed["progressive"]
        == sh(f"onlinelin train data --learner pa1 --model whole {options} --json")["progressive"]
    )
    assert_same_model("m", "whole")
    assert sh("onlinelin train data --model m --resume --json")["n_seen"] == 3000


@pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals")
@pytest.mark.parametrize(
    ("how", "options"),
    [(signal.SIGKILL, "--checkpoint-every 0 --shuffle"), (signal.SIGINT, "--checkpoint-every 0.05")],
)
def test_a_stopped_run_resumes_to_the_same_bits(sh, tmp_path, how, options):
    write("data", libsvm(*stream(2000)))
    command = f"onlinelin train data --learner pa1 {options}"
    process = subprocess.Popen(
        [sys.executable, "-m", *command.split(), "--model", "m", "--epochs", "1000000"],
        env=environment(),
        stderr=subprocess.PIPE,
    )
    while not (tmp_path / "m").exists():
        assert process.poll() is None
        time.sleep(0.01)
    time.sleep(random.Random(how).uniform(0, 0.2))
    process.send_signal(how)
    assert (b"--resume" in process.communicate()[1], process.returncode) == (
        (True, 130) if how == signal.SIGINT else (False, -how)
    )
    epochs = ol.load("m").n_seen // 2000 + 3
    sh(f"{command} --epochs {epochs} --model m --resume"), sh(f"{command} --epochs {epochs} --model whole")
    assert_same_model("m", "whole")


def test_the_bounds_commands(sh, tmp_path):
    assert sh("bounds").count(" holds ") == 6
    assert (tmp_path / "bounds.png").read_bytes().startswith(b"\x89PNG")
    write("data", libsvm(np.eye(8), [1, -1] * 4))
    report = sh("bounds check data -p fit_intercept=false --epochs 2 --plot check.png --json")
    assert (report["ok"], report["n_rounds"], report["results"][0]["bound"]) == (True, 16, 8)
    assert "pa1" in sh("bounds check data --learner pa1 --hash-bits 6", status=1)
    assert sh("bounds figures losses --out pictures").split() == [
        "pictures/losses.png",
        "pictures/losses.svg",
    ]


def test_verify_fails_on_a_violation(sh, monkeypatch):
    from bounds import verification
    from bounds.theorems.novikoff import Novikoff

    monkeypatch.setattr(verification, "theorems", lambda: {"novikoff": Novikoff()})
    monkeypatch.setattr(Novikoff, "learners", lambda self: [ol.Perceptron()])
    assert sh("bounds verify --json")["ok"]
    monkeypatch.setattr(Novikoff, "learners", lambda self: [ol.Perceptron(margin=0.5)])
    assert "FAILS" in sh("bounds verify", status=1)
