"""`train --predictions`."""

import json
import os
import queue
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

import onlinelin as ol
from tests.cli.helpers import assert_same_model, write
from tests.pipes import PATIENCE, as_stdin, piped

pytestmark = pytest.mark.xdist_group("commands")
POINTS = np.random.default_rng(0).normal(size=(150, 2)).round(3).tolist()
ROWS = [(a, b, "" if row % 4 == 1 else 1 if a > b else -1) for row, (a, b) in enumerate(POINTS)]
LOGISTIC = {"learner": "sgd", "param": {"loss": "logistic"}}
FORMATS = {
    "libsvm": ("", "{2} 0:{0} 1:{1}".format),
    "vw": ("", "{2} |n a:{0} b:{1}".format),
    "csv": ("a,b,y\n", "{0},{1},{2}".format),
    "jsonl": ("", lambda a, b, y: json.dumps({"a": a, "b": b} | ({"y": y} if y else {}))),
}


def by_hand(rows):
    """Return each row's guess and the positive's probability, before it is learnt."""
    model = ol.SGD(loss="logistic", classes=(-1, 1))
    answers = []
    for *x, y in rows:
        answers.append((model.predict_one(x), model.predict_proba_one(x)[1]))
        if y:
            model.learn_one(x, y)
    return answers


def in_lockstep(lines, **options):
    """Send each line only once the one before has its answer. Return the answers, and the run."""
    batches = queue.Queue()
    answers = []
    reading, writing = os.pipe()
    with as_stdin(open(reading)), ThreadPoolExecutor(1) as pool, open(writing, "wb", buffering=0) as pipe:
        run = pool.submit(ol.train, "-", predictions=batches.put, **options)
        run.add_done_callback(lambda run: batches.put(None))
        for line in lines:
            pipe.write(f"{line}\n".encode())
            batch = batches.get(timeout=PATIENCE) or run.result()
            assert len(batch.lines) + len(batch.unanswered) == 1
            answers.append(batch if len(batch.lines) else None)
    assert batches.get() is None
    return answers, run.result()


@pytest.mark.parametrize("format", FORMATS)
def test_a_live_pipe_is_answered_in_lockstep_across_new_plans(format):
    head, line_of = FORMATS[format]
    lines = [line_of(*row) for row in [(1.5, 2.5, ""), *ROWS]]
    lines[0] = head + lines[0]
    lines.insert(30, "{ 1:x")
    label = {"label": "y"} if format == "jsonl" else {}
    answers, run = in_lockstep(lines, probabilities=True, skip_bad=True, **LOGISTIC, **label)
    assert answers.pop(30) is None
    assert answers.pop(0) is None
    guesses, probabilities = zip(*by_hand(ROWS), strict=True)
    assert [batch.guesses[0] for batch in answers[10:]] == list(guesses[10:])
    assert_allclose([batch.probabilities[0, 0] for batch in answers], probabilities)
    assert run.model.n_seen == sum(bool(y) for *_, y in ROWS)
    assert run.n_skipped == 1


def test_a_probability_stays_the_same_class_when_a_new_plan_sorts_them():
    lines = ["x,y\n1.5,weed", *["-1.5,crop", "1.5,weed"] * 60]
    answers, run = in_lockstep(lines, probabilities=True, **LOGISTIC)
    assert run.model.classes == ("crop", "weed")
    assert answers[-1].classes == ("weed", "crop")
    assert all(batch.probabilities[0, 0] < 0.5 for batch in answers[10::2])
    assert "the probability is that of 'crop', against 'weed'" in run.notes


def test_the_command_prints_answers_alone_and_resumes_after_them(sh):
    lines = [FORMATS["libsvm"][1](*row) + "\n" for row in ROWS]
    lines[7:7] = ["oops\n", "5 0:1\n"]
    command = "onlinelin train --learner sgd -p loss=logistic --classes -1,1 --predictions --probabilities"
    command += " --skip-bad --resume"
    write("data", "".join(lines))
    printed = sh(f"{command} data --model whole").splitlines()
    assert "progressive" in sh.err
    assert printed[7:9] == ["", ""]
    assert_allclose(np.array([line.split("\t") for line in printed if line], float), by_hand(ROWS))
    resumed = []
    for n_lines in (50, len(lines)):
        with piped("".join(lines[:n_lines])):
            resumed += sh(f"{command} - --model m").splitlines()
    assert resumed == printed
    assert_same_model("m", "whole")


def test_a_class_that_has_not_been_met_is_an_empty_guess(sh):
    with piped("1 1:1\n1 1:1\n"):
        assert sh("onlinelin train - --learner pa1 --predictions") == "\n1\n"


def test_a_saved_model_answers_rows_that_have_no_labels(sh):
    write("a.csv", "x,y\n" + "1.5,up\n-1.5,down\n" * 5)
    sh("onlinelin train a.csv --learner pa1 --model m")
    for text in ("x\n2\n-2\n", '{"x": 2}\n{"x": -2, "y": "down"}\n'):
        with piped(text):
            assert sh("onlinelin train - --init m --predictions") == "up\ndown\n"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--probabilities", "--probabilities needs --predictions"),
        ("--predictions --probabilities", "has none"),
        ("--predictions --shuffle", "cannot go with --shuffle"),
        ("--predictions --delay 2", "cannot go with --delay"),
    ],
)
def test_what_cannot_be_answered_is_refused(sh, options, cause):
    write("data", "1 1:1\n-1 2:1\n")
    assert sh(f"onlinelin train data --learner pa1 {options}", status=2) == ""
    assert cause in sh.err
