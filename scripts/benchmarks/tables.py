"""Raw tables: whole processes on large files, their memory, and raw dicts and frames in Python."""

import datetime
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet
from river import compose, linear_model, preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import onlinelin as ol
from benchmarks import data, files, peers
from benchmarks.timing import Table
from onlinelin import features

CATEGORIES_SIZE = 300 * 10**6


def mixed(n: int, n_numbers: int, n_categories: int, most_values: int) -> tuple[pd.DataFrame, Any]:
    """Columns of categories have from 3 to `most_values` values of six letters, which follow Zipf's law."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"n{j}": rng.normal(size=n).round(4) for j in range(n_numbers)})
    scores = frame.sum(axis=1).to_numpy()
    for j, count in enumerate(np.geomspace(3, most_values, n_categories).astype(int)):
        shares = 1 / np.arange(1, count + 1)
        codes = rng.choice(count, n, p=shares / shares.sum())
        frame[f"c{j}"] = np.array([f"{value:x}" for value in rng.integers(16**5, 16**6, count)], object)[codes]
        scores = scores + rng.normal(size=count)[codes]
    return frame, data.labels((scores - np.median(scores))[:, None])


def write_csv(path: Path, frame: pd.DataFrame, size: int) -> int:
    """Write the frame as often as fills this size, and return how often that is."""
    header, _, body = frame.to_csv(index=False).encode().partition(b"\n")
    copies = max(round(size / len(body)), 1)
    files.repeated(path, body, copies, header + b"\n")
    return copies


def write_parquet(path: Path, frame: pd.DataFrame, copies: int) -> Path:
    rows = pa.Table.from_pandas(frame, preserve_index=False)
    with parquet.ParquetWriter(path, rows.schema) as writer:
        for _ in range(copies):
            writer.write_table(rows)
    return path


def run(table: Table) -> None:
    one_dict(table)
    one_frame(table)
    with tempfile.TemporaryDirectory() as folder:
        for suite in (categories, reals, memory):
            suite(table, Path(folder))
            for path in Path(folder).iterdir():
                path.unlink()


def one_dict(table: Table) -> None:
    """River's side predicts and then learns, since our `learn_one` does both."""
    if not table.wants("a raw dict of 15 fields"):
        return
    frame, y = mixed(20_000, 7, 8, 1000)
    rows = frame.to_dict("records")
    truths = (y > 0).tolist()

    def river() -> Any:
        numbers = compose.SelectType(float) | preprocessing.StandardScaler()
        codes = compose.SelectType(str) | preprocessing.OneHotEncoder(drop_zeros=True)
        return (numbers + codes) | linear_model.Perceptron()

    def only_learn() -> None:
        model = river()
        for x, label in zip(rows, truths, strict=True):
            model.learn_one(x, label)

    ours = features.Pipeline([features.Table(), features.Standardizer()], ol.Perceptron())
    rivals = {"River": peers.predict_then_learn(river, rows, truths), "River, only learning": only_learn}
    table.race("a raw dict of 15 fields", peers.streamed(ours, rows, truths), rivals, per=len(rows))
    start = datetime.datetime(2024, 1, 1)
    dated = [row | {"n0": start + datetime.timedelta(minutes=7 * number)} for number, row in enumerate(rows)]
    rivals = {"River, with a number in its place": only_learn}
    table.race("a raw dict of 15 fields, one a date", peers.streamed(ours, dated, truths), rivals, per=len(rows))


def one_frame(table: Table) -> None:
    if not table.wants("a raw frame of 5 numbers and 20 categories"):
        return
    frame, y = mixed(200_000, 5, 20, 100_000)
    steps = [
        ("numbers", StandardScaler(), list(frame.columns[:5])),
        ("codes", OneHotEncoder(), list(frame.columns[5:])),
    ]

    def theirs() -> None:
        peers.perceptron().partial_fit(ColumnTransformer(steps).fit_transform(frame), y, classes=[-1, 1])

    ours = features.Pipeline([features.Table(), features.Standardizer()], ol.Perceptron())
    rivals = {"ColumnTransformer and partial_fit": theirs}
    table.race("a raw frame of 5 numbers and 20 categories", peers.batch(ours, frame, y), rivals, per=len(y))


def categories(table: Table, folder: Path) -> None:
    name = "300 MB of CSV, 5 numbers and 20 categories"
    if not table.wants(name):
        return
    frame, y = mixed(450_000, 5, 20, 100_000)
    copies = write_csv(folder / "rows.csv", frame.assign(label=y), CATEGORIES_SIZE)
    template = "{} |f " + " ".join(f"{column}{':' if column[0] == 'n' else '='}{{}}" for column in frame) + "\n"
    lines = "".join(template.format(label, *row) for label, row in zip(y, frame.itertuples(index=False), strict=True))
    vw = files.repeated(folder / "rows.vw", lines.encode(), copies)
    settings = ("--sgd", "--loss_function", "hinge", "--quiet", "-f", folder / "model.vw")
    table.race(
        name,
        files.train(folder / "rows.csv"),
        {"Vowpal Wabbit": files.process(files.VOWPAL_WABBIT, "-d", vw, *settings)},
    )


def reals(table: Table, folder: Path) -> None:
    if not (table.wants("500 MB of CSV, 30 reals") or table.wants("Parquet, 30 reals")):
        return
    X, y = data.dense(100_000, 30)
    frame = pd.DataFrame(X.round(6)).add_prefix("x").assign(label=y)
    copies = write_csv(folder / "rows.csv", frame, files.SIZE)
    write_parquet(folder / "rows.parquet", frame, copies)
    for name, kind in (("500 MB of CSV, 30 reals", "csv"), ("Parquet, 30 reals", "parquet")):
        path = folder / f"rows.{kind}"
        program = f"import sys, pandas; X = pandas.read_{kind}(sys.argv[1]); y = X.pop('label'); model.fit(X, y)"
        table.race(
            name,
            files.train(path),
            {"pandas and scikit-learn": files.process(f"{files.SKLEARN}; {program}", path)},
        )


def memory(table: Table, folder: Path) -> None:
    """The whole process's peak, the model included. Each case is a file, and the options to train on it with."""
    rng = np.random.default_rng(0)

    def csv(frame: pd.DataFrame, size: int) -> Path:
        write_csv(folder / "rows.csv", frame, size)
        return folder / "rows.csv"

    def clicks() -> pd.DataFrame:
        frame, y = mixed(200_000, 5, 20, 100_000)
        return frame.assign(label=y)

    def wide() -> pd.DataFrame:
        return (
            pd.DataFrame(rng.normal(size=(500, 20_000)).round(3))
            .add_prefix("x")
            .assign(label=rng.integers(2, size=500))
        )

    def bags() -> Path:
        keys = rng.zipf(1.1, (100_000, 40)) % 100_000
        rows = ({**{f"k{key}": 1 for key in own}, "y": own[0] % 2} for own in keys.tolist())
        return files.repeated(folder / "rows.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows).encode(), 4)

    def lines() -> Path:
        return files.repeated(folder / "rows.jsonl", clicks().to_json(orient="records", lines=True).encode(), 8)

    def ever_new() -> pd.DataFrame:
        users = rng.integers(2**40, size=3_000_000).repeat(2)
        return pd.DataFrame({"user": pd.Series(users).map("u{}".format), "label": rng.integers(2, size=len(users))})

    cases: dict[str, tuple[Callable[[], Path], tuple[str, ...]]] = {
        "1 GB of CSV": (lambda: csv(clicks(), 10**9), ()),
        "1 GB of CSV, shuffled": (lambda: csv(clicks(), 10**9), ("--shuffle",)),
        "CSV with 3 million categories, hashed": (lambda: csv(ever_new(), 0), ("--hash-bits", "20")),
        "CSV of 20,000 columns": (lambda: csv(wide(), 250 * 10**6), ()),
        "Parquet of 6 million rows": (lambda: write_parquet(folder / "rows.parquet", clicks(), 30), ()),
        "Parquet of 20,000 columns": (lambda: write_parquet(folder / "rows.parquet", wide(), 4), ()),
        "600 MB of JSON Lines": (lines, ()),
        "JSON Lines with 100,000 keys": (bags, ()),
    }
    wanted = {name: case for name, case in cases.items() if table.wants(f"memory, {name}")}
    if wanted:
        print("\n| file | peak memory |\n|---|--:|")
    for name, (write, options) in wanted.items():
        peak = files.peak_megabytes(files.train(write(), *options))
        print(f"| {name} | {peak:.0f} MB |", flush=True)
