"""`warm`: compiling ahead of time, by putting made-up rows through copies of the models."""

import csv
import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from onlinelin import catalog, io
from onlinelin.data.inputs import each_example
from onlinelin.errors import FileError, InputError, OnlinelinError
from onlinelin.features.table import table_of
from onlinelin.io.conll import token_features
from onlinelin.io.reading import read_batches
from onlinelin.io.sources import Control, FilePath
from onlinelin.model.base import PROBABILITIES, Model
from onlinelin.training.predicting import options_for
from onlinelin.training.record import Saved
from onlinelin.training.running import train

Row = dict[Any, Any]

_N_ROWS = 120  # enough for the readers and the models to take their paths for whole batches
_FEW_ROWS = 4
_WIDEST_ARRAY = 2**16
_LABELS: dict[str, Sequence[Any]] = {"binary": (0, 1), "multiclass": (0, 1, 2), "regression": (0.5, 1.5, 0.25)}
_CELLS: dict[str, Sequence[Any]] = {
    "number": (0.5, 1.0, 0.25),
    "category": ("red", "green"),
    "date": ("2024-05-17 09:30", "2024-06-18 10:30"),
    "text": ('one "word", or two', "three more words"),
}


def warm(model: FilePath | None = None) -> None:
    """Compile what a model needs to learn and to predict, from rows, batches and files, and keep that on disk.

    Args:
        model: A saved model, which is not changed; else the default learners.
    """
    saved = None if model is None else Saved.load(model)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path in _training_files(folder, "binary"):
            io.read(path)
        if saved:
            _warm_saved(saved, folder)
        else:
            _warm_defaults(folder)


def _warm_defaults(folder: Path) -> None:
    for task, labels in _LABELS.items():
        for path in _training_files(folder, task):
            train(path, task=task, model=folder / "model")
            _warm_saved(Saved.load(folder / "model"), folder)
        for X in (_rows({"a": "number", "b": "number"}), _rows({kind: kind for kind in _CELLS}), _array(2)):
            model = catalog.make(catalog.DEFAULTS[task], {})
            _exercise_one_by_one(model, X, labels)
            _exercise(model, X, labels)


def _warm_saved(saved: Saved, folder: Path) -> None:
    """Exercise a model on each form of input that it takes. One that it refuses, it will never need."""
    model = saved.model
    labels = list(model.classes) or _LABELS.get(model.task, ["O"])
    refusals = []
    inputs = list(_inputs(saved, folder))
    for X in inputs:
        try:
            _exercise(model, X, [[label] * 2 for label in labels] if model.task == "tagging" else labels)
        except OnlinelinError as error:
            refusals.append(error)
    if len(refusals) == len(inputs):
        raise InputError(f"{saved.path} cannot be warmed, since it refuses made-up rows: {refusals[0].cause}")


def _inputs(saved: Saved, folder: Path) -> Iterator[Any]:
    """Yield rows in the model's own columns: as dicts, bare texts or an array, and as the readers give them."""
    model = saved.model
    if model.task == "tagging":
        yield [token_features(["Two", "words"])] * _N_ROWS
        return
    table = table_of(model)
    kinds = {name: kind for name, kind in table.kinds.items() if kind in _CELLS} if table else {}
    names = (model.feature_names or ["a", "b"])[:_WIDEST_ARRAY]
    rows = _rows(kinds or dict.fromkeys(names, "number"))
    yield rows
    if not kinds or list(kinds.values()) == ["text"]:
        yield [row["text"] for row in _rows({"text": "text"})]
    yield [row | {next(iter(row)): None} for row in rows]
    if (width := len(kinds) or model.width) <= _WIDEST_ARRAY:
        yield _array(width)
    options = replace(options_for(model, saved.record, {"header": True}), labelled=False)
    for path in _files(folder / "new", rows, has_text_formats=not kinds):
        with suppress(FileError):
            yield io.concatenate(list(read_batches(path, options, Control()))).X


def _exercise(model: Model, X: Any, labels: Sequence[Any]) -> None:
    """Call every verb. Twice, since a first call may only prepare the shortcut that later ones take."""
    for size in (_N_ROWS, _FEW_ROWS, _FEW_ROWS, _FEW_ROWS):
        batch = X[:size]
        y = list(islice(cycle(labels), size))
        model.predict_many(batch)
        if model.task != "tagging":
            model.score_many(batch)
        for trace in (True, False):
            model.learn_many(batch, y, trace=trace)
        if model.has_probabilities:
            model.predict_proba_many(batch)
            model.learn_many(batch, y, trace=PROBABILITIES)
    _exercise_one_by_one(model, X, labels)


def _exercise_one_by_one(model: Model, X: Any, labels: Sequence[Any]) -> None:
    rows = X if model.task == "tagging" else each_example(X)
    for x, y in islice(zip(rows, cycle(labels)), _N_ROWS):
        model.predict_one(x)
        if model.has_probabilities:
            model.predict_proba_one(x)
        model.learn_one(x, y)


def _rows(kinds: dict[Any, str]) -> list[Row]:
    return [{name: _CELLS[kind][k % len(_CELLS[kind])] for name, kind in kinds.items()} for k in range(_N_ROWS)]


def _array(width: int) -> np.ndarray:
    return np.ones((_N_ROWS, width))


def _training_files(folder: Path, task: str) -> list[Path]:
    """Write a table of numbers in every format, and a table of every kind of column."""
    numbers = _rows({"a": "number", "b": "number"})
    mixed = _rows({kind: kind for kind in _CELLS})
    mixed[1]["number"] = None
    for rows in (numbers, mixed):
        for row, label in zip(rows, cycle(_LABELS[task])):
            row["y"] = label
    return _files(folder / "numbers", numbers, has_text_formats=True) + _files(folder / "mixed", mixed)


def _files(stem: Path, rows: list[Row], *, has_text_formats: bool = False) -> list[Path]:
    """Write the rows as CSV and JSON Lines; and if asked, their labels with two features in the text formats."""
    with stem.with_suffix(".csv").open("w", newline="", encoding="utf-8", errors="replace") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    texts = {".jsonl": [json.dumps({str(name): cell for name, cell in row.items()}) for row in rows]}
    if has_text_formats:
        texts[".svm"] = [f"{row.get('y', 1)} 0:0.5 1:{k % 2}" for k, row in enumerate(rows)]
        texts[".vw"] = [f"{row.get('y', 1)} | a:0.5 b:{k % 2}" for k, row in enumerate(rows)]
    for suffix, lines in texts.items():
        stem.with_suffix(suffix).write_text("\n".join(lines) + "\n")
    return [stem.with_suffix(suffix) for suffix in (".csv", *texts)]
