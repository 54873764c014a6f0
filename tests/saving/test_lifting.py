"""Models that the first release's command trained on tables. The expected scores are what that release printed."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import onlinelin as ol
from onlinelin import training
from tests import archive

pytestmark = pytest.mark.xdist_group("commands")
FOLDER = archive.FOLDER / "format-1/tables"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def scores(path, model):
    return np.concatenate([batch.scores[:, 0] for batch in training.predict(path, model, scores=True)])


def frame_of(name):
    if name.endswith(".jsonl"):
        return pd.read_json(name, lines=True, dtype={"shop": float}, precise_float=True)
    return pd.read_csv(name, header=None if "bare" in name else 0)


@pytest.mark.parametrize("name", EXPECTED)
def test_it_predicts_as_it_did_from_every_door(name):
    later, before = EXPECTED[name]["later"], EXPECTED[name]["before"]
    model = ol.load(f"{name}.npz")
    model.save("again.npz")
    frame = frame_of(later)
    rows = frame.to_numpy().tolist() if "bare" in later else frame.to_dict("records")
    assert_allclose(scores(later, f"{name}.npz"), before, atol=1e-12)
    assert_allclose(scores(later, "again.npz"), before, atol=1e-12)
    assert_allclose(model.score_many(frame), before, atol=1e-12)
    assert_allclose([model.score_one(row) for row in rows], before, atol=1e-12)


@pytest.mark.parametrize("name", [name for name in EXPECTED if name != "unfinished"])
def test_it_goes_on_learning_as_it_did(name):
    later, after = EXPECTED[name]["later"], EXPECTED[name]["after"]
    ol.train(later, init=f"{name}.npz", model="on.npz")
    assert_allclose(scores(later, "on.npz"), after, atol=1e-12)
    model = ol.load(f"{name}.npz")
    frame = frame_of(later)
    model.learn_many(frame, frame[0 if "bare" in later else "y"])
    assert_allclose(model.score_many(frame), after, atol=1e-12)


def test_an_unfinished_run_resumes_as_it_did():
    text = Path("first.csv").read_text()
    Path("long.csv").write_text(text + text.partition("\n")[2] * 2500)
    assert ol.train("long.csv", model="unfinished.npz", resume=True).model.n_seen == 100_040
    assert_allclose(scores("later.csv", "unfinished.npz"), EXPECTED["unfinished"]["after"], atol=1e-12)


def test_rows_that_io_read_gives_and_bare_texts_still_suit_it():
    X, _ = ol.io.read("later.csv", missing="-9", categorical=["shop", "plan"], text="note")
    assert_allclose(ol.load("text.npz").score_many(X), EXPECTED["text"]["before"], atol=1e-12)
    assert ol.load("hashed.npz").score_one("very good") == ol.load("hashed.npz").score_one({"note": "very good"}) != 0
