"""The same rows give the same model, whichever way they come in."""

import csv
import datetime
import json
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow.parquet import write_table

import onlinelin as ol
from onlinelin import io, training
from onlinelin.features import Pipeline, Table
from onlinelin.io import sources
from onlinelin.io.tables import delimited, json_lines, typed

pytestmark = pytest.mark.xdist_group("commands")
AWKWARD = [
    "plain", "a,b", 'say "hi"', '"', "'tis", "dogs'", "two\nlines", "tab\there", "back\\slash", "semi;colon", "a|b",
    " padded ", "Köln", "Ko\u0308ln", "語", "😀", "x=y", "NA", "null", "?", "01", "1", "1.0", "10-11-12", "#1", "TRUE",
    "=1+1", "one two three four five", "", None,
]  # fmt: skip
NAMES = ["size", "a b", 'q"uote', "é", "x,y", "spend>=2020", "n;m"]


def random_table(rng):
    start = datetime.datetime(2023, 1, 1)
    makers = [
        lambda: rng.choice([None, round(rng.gauss(0, 1), 3), rng.gauss(0, 1e-3), float(rng.randrange(3))]),
        lambda: rng.randrange(-5, 5),
        lambda: rng.choice(AWKWARD),
        lambda: rng.choice([True, False, None]),
        lambda: rng.choice([None, start + datetime.timedelta(minutes=rng.randrange(10**6))]),
        lambda: start.date() + datetime.timedelta(rng.randrange(400)),
        lambda: f"v{int(rng.paretovariate(0.5))}",
    ]
    columns = dict(zip(rng.sample(NAMES, len(NAMES)), rng.sample(makers, len(makers)), strict=True))
    columns |= {
        "shop": lambda: rng.choice([7, 22, 2**40, None]),
        "note": lambda: " ".join(map(str, rng.sample(AWKWARD, 2))),
    }
    rows = [{name: make() for name, make in columns.items()} for _ in range(rng.randrange(250, 400))]
    return rows, [rng.randrange(2) for _ in rows]


def written(folder, rows, frame):
    for name, separator in (("a.csv", ","), ("a.tsv", "\t")):
        with open(folder / name, "w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, rows[0], delimiter=separator)
            writer.writeheader()
            writer.writerows(rows)
    frame.to_csv(folder / "pandas.csv", index=False)
    (folder / "a.jsonl").write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
    write_table(pa.Table.from_pylist(rows), folder / "a.parquet", row_group_size=90)
    return [folder / name for name in ("a.csv", "a.tsv", "pandas.csv", "a.jsonl", "a.parquet")]


@pytest.mark.parametrize("seed", range(4))
def test_files_frames_and_dicts_give_one_model_and_one_answer(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(sources, "_HEAD_BYTES", 5000)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", rng.choice([700, 9000]))
    monkeypatch.setattr(json_lines, "_BLOCK_BYTES", rng.choice([2000, 40_000]))
    monkeypatch.setattr(typed, "_BATCH_CELLS", 500)
    monkeypatch.setattr(io.reading, "OPENING_ROWS", 120)
    rows, y = random_table(rng)
    labelled = [row | {"y": label} for row, label in zip(rows, y, strict=True)]
    frames = [pd.DataFrame(labelled), pl.DataFrame(labelled, infer_schema_length=None), pa.Table.from_pylist(labelled)]
    paths = written(tmp_path, labelled, frames[0])
    start = Pipeline(Table(categorical="shop", text="note", label="y"), ol.PassiveAggressive())

    expected = start.fresh()
    for row, label in zip(rows, y, strict=True):
        expected.learn_one(row, label)
    models = []
    for data in (*frames, labelled):
        models.append(start.fresh())
        cut = rng.randrange(len(y))
        models[-1].learn_many(data[:cut], y[:cut])
        models[-1].learn_many(data[cut:], y[cut:])
    for data in (*paths, *frames, labelled):
        quote = {"quote": '"'} if data is paths[1] else {}  # among tabs, a cell may hold both a tab and a line break
        models.append(
            ol.train(data, learner="pa1", categorical="shop", text="note", model=tmp_path / "m", **quote).model
        )
        models.append(ol.load(tmp_path / "m"))
    for model in models:
        assert model.feature_names == expected.feature_names
        assert_array_equal(model.weights, expected.weights)

    scores = [expected.score_one(row) for row in rows]
    expected.save(tmp_path / "from-python")
    for model in (expected, ol.load(tmp_path / "m")):
        for data in (*frames, labelled):
            assert_array_equal(model.score_many(data), scores)
    for path in paths:
        quote = {"quote": '"'} if path is paths[1] else {}
        for saved in ("m", "from-python"):
            batches = training.predict(path, tmp_path / saved, scores=True, **quote)
            assert_array_equal(np.concatenate([batch.scores[:, 0] for batch in batches]), scores)
        assert_array_equal(expected.score_many(io.read(path, **quote)[0]), scores)


@pytest.mark.parametrize("width", [8, 1100])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_table_of_mostly_numbers_is_parsed_as_python_parses_it(width, quoting, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_HEAD_BYTES", 200 * width)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 200 * width)
    monkeypatch.setattr(io.reading, "OPENING_ROWS", 8)
    rng = np.random.default_rng(0)
    n = 30_000 // width + 70
    X = rng.normal(size=(n, width)) * 10.0 ** rng.integers(-30, 30, (n, width))
    X[rng.random(X.shape) < 0.02] = np.nan
    frame = pd.DataFrame(X).add_prefix("x").assign(y=np.resize(["a", "b"], n))
    frame.insert(3, "code", np.resize(["007", "7", "08"], n))
    frame.insert(5, "kind", np.resize(["p", "q\\"], n))
    frame.to_csv(tmp_path / "a.csv", index=False, na_rep="NA", quoting=quoting)
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=80)
    expected = Table().transform_many(frame.drop(columns="y").to_dict("records"))
    for name in ("a.csv", "a.parquet"):
        rows, y = io.read(tmp_path / name, categorical="code")
        assert rows.to_dicts() == expected
        assert y.tolist() == frame.y.tolist()


def test_a_model_from_the_command_answers_python_alike_and_survives_another_save(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"app": rng.integers(9, size=300), "size": rng.normal(size=300).round(2)})
    frame.insert(0, "y", frame.app % 2)
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_csv(tmp_path / "bare.csv", index=False, header=False)
    frame.drop(columns="y").to_csv(tmp_path / "new.csv", index=False)
    frame.drop(columns="y").to_csv(tmp_path / "new-bare.csv", index=False, header=False)
    for name, new, options, rows in (
        ("a.csv", "new.csv", {"label": "y", "categorical": "app"}, frame),
        ("bare.csv", "new-bare.csv", {"label": 1, "categorical": 2}, frame.to_numpy()[:, 1:]),
    ):
        ol.train(tmp_path / name, model=tmp_path / "m", **options)
        (answers,) = training.predict(tmp_path / name, tmp_path / "m", scores=True)
        assert (answers.guesses == frame.y).all()
        assert_allclose(ol.load(tmp_path / "m").score_many(rows), answers.scores[:, 0])
        ol.load(tmp_path / "m").save(tmp_path / "again")
        for path in (name, new):
            assert_array_equal(
                next(training.predict(tmp_path / path, tmp_path / "again", scores=True)).scores, answers.scores
            )
