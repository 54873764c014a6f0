"""The public files as streams of raw rows. Every side gets the same rows, and the same columns."""

import gzip
import io as text_io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from onlinelin import NamedRows, io
from onlinelin.features import BagOfWords

MOST_ROWS = 30_000
Row = dict[str, float | str]


class Source(NamedTuple):
    path: str
    family: str
    """Files that hold the same data have the same family."""
    label: str | int = -1
    is_regression: bool = False
    is_text: bool = False
    time: str | None = None
    """The column to sort by, or "" if the file is in time order already."""
    has_header: bool = True
    ignored: tuple[str, ...] = ()
    """Ids, dates, and columns that give the label away."""
    categorical: tuple[str, ...] = ()


_IDS = ("ip", "app", "device", "os", "channel")
SOURCES = [
    Source("libsvm/a1a", "adult"),
    Source("libsvm/a1a.t.gz", "adult"),
    Source("libsvm/agaricus.txt.train", "mushroom"),
    Source("libsvm/banana.zip", "banana"),
    Source("libsvm/heart_scale", "heart"),
    Source("libsvm/ijcnn1.trn.bz2", "ijcnn1"),
    Source("libsvm/segment.scale", "segment"),
    Source("libsvm/svmguide3", "svmguide3"),
    Source("libsvm/w1a", "w1a"),
    Source("csv/iris.csv", "iris", has_header=False),
    Source("csv/mushrooms.csv", "mushroom", "type"),
    Source("csv/phishing.csv.gz", "phishing"),
    Source("csv/segment.csv.zip", "segment"),
    Source("csv/sonar.csv", "sonar", has_header=False),
    Source("digits/mnist_5k.csv.gz", "mnist", has_header=False),
    Source("digits/zip.test.gz", "zip", 0, has_header=False),
    Source("text/amazon_cells_labelled.txt", "amazon", is_text=True),
    Source("text/imdb_labelled.txt", "imdb", is_text=True),
    Source("text/yelp_labelled.txt", "yelp", is_text=True),
    Source("vw/rcv1_small.dat", "rcv1", is_text=True),
    Source("tables/adult.data.gz", "adult"),
    Source("tables/criteo-2k.csv.gz", "criteo", "label"),
    Source("tables/diabetes.arff", "diabetes", has_header=False),
    Source("tables/elec.csv.gz", "elec", time=""),
    Source("tables/glass.csv", "glass", has_header=False),
    Source("tables/phoneme.csv", "phoneme", has_header=False),
    Source(
        "tables/talkingdata.csv.gz", "talkingdata", time="click_time", ignored=("attributed_time",), categorical=_IDS
    ),
    Source("tables/weather.csv.gz", "weather", time=""),
    Source("libsvm/abalone.trn.bz2", "abalone", is_regression=True),
    Source("vw/0002.dat", "vw0002", is_regression=True, time=""),
    Source(
        "tables/bike-hours.csv.gz", "bike", -1, True, time="", ignored=("instant", "dteday", "casual", "registered")
    ),
    Source("tables/california.csv.gz", "california", "median_house_value", is_regression=True),
    Source("tables/concrete.csv", "concrete", is_regression=True),
    Source("tables/insurance.csv", "insurance", is_regression=True),
]
HELD_OUT = sorted({source.family for source in SOURCES})[2::3]
"""Every third family by the alphabet. None was looked at until the constants of `Auto` were fixed."""


class Stream(NamedTuple):
    name: str
    source: Source
    rows: list[Row]
    y: Any
    """Numbers, or the classes' numbers from 0."""

    @property
    def n_classes(self) -> int:
        return 0 if self.source.is_regression else int(self.y.max()) + 1

    @property
    def is_held_out(self) -> bool:
        return self.source.family in HELD_OUT


def streams(folder: Path) -> Iterator[Stream]:
    """Yield the first rows of each file, shuffled, and then in time order if it has one."""
    for source in SOURCES:
        rows, labels = _read(folder / source.path, source)
        y = np.array(labels, float) if source.is_regression else np.unique(labels, return_inverse=True)[1]
        name = Path(source.path).name
        order = np.random.default_rng(0).permutation(len(rows))[:MOST_ROWS]
        yield Stream(name, source, [rows[i] for i in order], y[order])
        if source.time is not None:
            yield Stream(f"{name}, in time order", source, rows[:MOST_ROWS], y[:MOST_ROWS])


def one_hot(row: Row) -> dict[str, float]:
    return {
        f"{name}={value}" if isinstance(value, str) else name: 1.0 if isinstance(value, str) else value
        for name, value in row.items()
    }


def _read(path: Path, source: Source) -> tuple[list[Any], Any]:
    if source.path.startswith(("libsvm", "vw")):
        X, y = io.read(path)
        return (X if isinstance(X, NamedRows) else NamedRows(X, [f"x{j}" for j in range(X.shape[1])])).to_dicts(), y
    if source.is_text:
        pairs = [line.rsplit("\t", 1) for line in path.read_text(encoding="utf-8").strip().split("\n")]
        return BagOfWords().transform_many([text for text, _ in pairs]), [label for _, label in pairs]
    frame = _frame(path, source).drop(columns=list(source.ignored))
    if source.time:
        frame = frame.iloc[np.argsort(pd.to_datetime(frame.pop(source.time)).to_numpy(), kind="stable")]
    y = frame.pop(source.label if isinstance(source.label, str) else frame.columns[source.label])
    frame = frame.astype(dict.fromkeys(source.categorical, str))
    records = frame.rename(columns=str).to_dict("records")
    return [{name: value for name, value in row.items() if value == value} for row in records], y.to_numpy()


def _frame(path: Path, source: Source) -> pd.DataFrame:
    header = 0 if source.has_header else None
    if path.suffix == ".arff":
        return pd.read_csv(text_io.StringIO(path.read_text().partition("@data")[2]), header=None)
    if path.name == "zip.test.gz":
        return pd.DataFrame(np.loadtxt(gzip.open(path)))
    return pd.read_csv(path, header=header, skipinitialspace=True)
