"""`--skip-bad`."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import onlinelin as ol
from onlinelin.io.faults import refusals
from tests.cli.helpers import assert_same_model, write
from tests.pipes import piped

pytestmark = pytest.mark.xdist_group("commands")
RANDOM = np.random.default_rng(0)
ROWS = [(a, b, 1 if a > b else -1) for a, b in RANDOM.normal(size=(150, 2)).round(3).tolist()]
ARFF = "@relation r\n@attribute a real\n@attribute b real\n@attribute y real\n@data\n"
BAD_CELLS = [b"1.5,2.5", b"1,2,1,4", b"oops,2,1", b"1,2,", b"\xff,2,1", b"inf,2,1"]
FORMATS = {
    "libsvm": ("", "{2} 1:{0} 2:{1}", [b"1 oops", b"1 1:x", b"1 9:1 9:2", b"x 1:1", b"1 1:inf", b"\xff \xfe"]),
    "vw": ("", "{2} |n a:{0} b:{1}", [b"1 no bar", b"x |n new:1", b"1 |n a:1e999", b"1 2 3 4 5 |n a"]),
    "csv": ("a,b,y\n", "{0},{1},{2}", BAD_CELLS),
    "bare csv": ("", "{0},{1},{2}", BAD_CELLS),
    "arff": (ARFF, "{0},{1},{2}", [*BAD_CELLS, b"{0 1, 1 2, 2 1}"]),
    "jsonl": (
        "",
        '{{"a": {0}, "b": {1}, "y": {2}}}',
        [b"oops", b'{"a": 1, "b', b'{"a": "x", "b": 1, "y": 1}', b'{"a": [1], "b": 1, "y": 1}', b"[1]", b"\xff"],
    ),
}
TRAIN = "onlinelin train --learner pa1"


def clean_and_dirty(format):
    """Write both files, and return the places of the bad rows, which include the first and the last."""
    head, template, bad = FORMATS[format]
    lines = [template.format(*row).encode() for row in ROWS]
    Path("clean").write_bytes(head.encode() + b"\n".join(lines) + b"\n")
    places = [0, 40, 41, *range(60, 60 + 9 * (len(bad) - 4), 9), len(ROWS) + len(bad) - 1]
    for place, line in zip(places, bad, strict=True):
        lines.insert(place, line)
    Path("dirty").write_bytes(head.encode() + b"\n".join(lines) + b"\n")
    return places


def assert_same_learning(*paths):
    """A bad line can send its block by the sparse path, whose sums round otherwise."""
    first, second = map(ol.load, paths)
    assert first.feature_names == second.feature_names
    assert first.n_seen == second.n_seen
    assert first.n_errors == second.n_errors
    assert_allclose(first.weights, second.weights, rtol=1e-13)


@pytest.mark.parametrize("format", FORMATS)
def test_good_rows_give_the_same_model_and_answers(sh, format):
    places = clean_and_dirty(format)
    sh(f"{TRAIN} dirty", status=2)
    sh(f"{TRAIN} clean --balanced --epochs 2 --model expected")
    assert sh(f"{TRAIN} dirty --balanced --epochs 2 --model m --skip-bad --json")["n_skipped"] == len(places)
    assert f"skipped dirty, line {FORMATS[format][0].count(chr(10)) + 41}: " in sh.err
    assert_same_learning("m", "expected")
    with piped(Path("dirty").read_bytes()):
        assert f"skipped   {len(places)}\n" in sh(f"{TRAIN} - --model m --skip-bad")
    sh(f"{TRAIN} clean --model expected")
    assert_same_learning("m", "expected")

    expected = sh("onlinelin predict clean --model m").splitlines()
    answers = sh("onlinelin predict dirty --model m --skip-bad").splitlines()
    assert [answer for row, answer in enumerate(answers) if row not in places] == expected
    assert answers.count("") >= len(places) - 1  # a prediction needs no label
    assert f"dirty: skipped {answers.count('')} bad rows" in sh.err


def test_a_bad_sentence_is_skipped(sh):
    good = "The DT B-NP\ncat NN I-NP\n\n"
    write("a.conll", good + "A DT B-NP\ndog\n\n" + good)
    batch = ol.io.concatenate(list(ol.io.batches("a.conll", skip_bad=True)))
    assert batch.lines.tolist() == [1, 7]
    assert batch.skipped == ((4, "a.conll, line 5: there are 1 columns, where 3 are due"),)
    with pytest.raises(ol.FileError, match=r"use io\.batches"):
        ol.io.read("a.conll", skip_bad=True)


def test_rows_that_the_model_refuses_are_skipped_on_resuming_too(sh):
    lines = [f"{y} 1:{a} 2:{b}\n" for a, b, y in ROWS]
    write("clean", "".join(lines))
    lines.insert(20, "7 1:1\n")
    command = f"{TRAIN} --classes -1,1 --balanced --skip-bad --resume"
    sh(f"{command} clean --model expected")
    for n_lines in (50, len(lines)):
        write("dirty", "".join(lines[:n_lines]))
        assert sh(f"{command} dirty --model m --json")["n_skipped"] == 1
    assert_same_model("m", "expected")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 1:1\n-1 2:1\n" + "1 1:x\n" * 200, "200 of 202 rows are bad"),
        ("1 1:x\n" * 3, "3 of 3 rows are bad"),
        ("1 1:1\n" + "7 1:1\n" * 20, "20 of 21 rows are bad"),
    ],
    ids=["many", "all", "refused"],
)
def test_nearly_all_rows_being_bad_is_an_error(sh, text, cause):
    write("data", text)
    sh(f"{TRAIN} data --classes -1,1 --no-shuffle --model m --skip-bad", status=2)
    assert f"error: {cause}, which is too many to skip; the first is data, line " in sh.err
    assert not Path("m").exists()


def test_a_pipes_first_row_may_be_bad(sh):
    clean_and_dirty("jsonl")
    sh(f"{TRAIN} clean --model m")
    with piped('{"a": [1]}\n{"a": 9}\n'):
        assert sh("onlinelin predict - --model m --skip-bad") == "\n1\n"


def test_predict_stops_if_all_rows_are_bad(sh):
    clean_and_dirty("jsonl")
    sh(f"{TRAIN} clean --model m")
    write("new.jsonl", (json.dumps({"a": "x", "b": 1}) + "\n") * 3)
    sh("onlinelin predict new.jsonl --model m --skip-bad", status=2)
    assert "3 of 3 rows are bad" in sh.err


@pytest.mark.parametrize("share", [0.001, 0.1, 1])
@pytest.mark.parametrize("names_row", [True, False])
def test_sifting_takes_each_good_row_once_with_work_in_proportion(share, names_row):
    is_bad = np.random.default_rng(1).random(5000) < share
    taken = []
    sizes = []

    def attempt(rows):
        sizes.append(rows.stop - rows.start)
        if is_bad[rows].any():
            raise ol.InputError("bad", int(np.flatnonzero(is_bad[rows])[-1]) if names_row else None)
        taken.extend(range(5000)[rows])

    assert [row for row, _ in refusals(5000, attempt)] == np.flatnonzero(is_bad).tolist()
    assert taken == np.flatnonzero(~is_bad).tolist()
    assert sum(sizes) < 100 * 5000
