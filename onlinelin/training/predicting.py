"""Using a trained model on a file."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from onlinelin.data.vocabulary import Name
from onlinelin.features import BagOfWords, Crosses, Hasher, Pipeline
from onlinelin.features.table import Table, table_of
from onlinelin.features.table.rules import Kind
from onlinelin.features.table.schema import Shape
from onlinelin.io.examples import Examples, concatenate
from onlinelin.io.options import Column, Options, Reading, given
from onlinelin.io.reading import read_batches
from onlinelin.io.sources import Control, Data, FilePath, name_of
from onlinelin.model.base import Model
from onlinelin.training import remarks
from onlinelin.training.answers import Guesses, Predictions, guessed, predictions, require_probabilities, whose
from onlinelin.training.balancing import BALANCED
from onlinelin.training.options import require_data, require_known
from onlinelin.training.record import Record, Saved
from onlinelin.training.reporting import OnNote, Reporter
from onlinelin.training.skipping import Skips, summary

_MOST_SCORES = 2**22
_OF_ONE_FILE = ("format", "encoding", "skip", "header", "weight")
_IN_THE_TABLE = ("label", "text", "categorical", "numeric", "ignore", "decimal", "day_first")


def predict(
    path: Data,
    model: FilePath,
    *,
    scores: bool = False,
    probabilities: bool = False,
    keep: Column | Sequence[Column] = (),
    skip_bad: bool = False,
    on_note: OnNote | None = None,
    **options: Any,
) -> Iterator[Predictions]:
    """Yield a saved model's answers, a batch at a time. A pipe's lines are answered as soon as they arrive.

    Args:
        path: As for `train`.
        model: A saved model.
        scores: Add the score, or one for each class.
        probabilities: Add the positive class's probability, or one for each of several classes.
        keep: Add the cells of a table's column, as they are written.
        skip_bad: Leave a malformed row unanswered, count it, and go on.
        on_note: Called with each note, as soon as it is made.
        options: The fields of `onlinelin.io.Reading`, where they differ from the training file's.
    """
    require_data(path)
    require_known(options, Reading)
    saved = Saved.load(model)
    if probabilities:
        require_probabilities(saved.model)
    reporter = Reporter(on_note)
    for note in _opening_notes(saved, scores, probabilities):
        reporter.note(note)
    kept = (keep,) if isinstance(keep, str | int) else tuple(keep)
    reading = replace(options_for(saved.model, saved.record, options), labelled=False, keep=kept, skip_bad=skip_bad)
    with closing(guessed_batches(saved.model, path, reading, reporter)) as batches:
        for examples, guesses in batches:
            yield predictions(saved.model, examples, guesses, scores=scores, probabilities=probabilities)


def _opening_notes(saved: Saved, scores: bool, probabilities: bool) -> Iterator[str]:
    model = saved.model
    yield from saved.notes
    if scores and (note := whose(model.task, model.classes, "score", "scores")):
        yield note
    if probabilities and (note := whose(model.task, model.classes, "probability", "probabilities")):
        yield note
    if probabilities and saved.record and saved.record.recipe.learning.balanced:
        yield BALANCED


def options_for(model: Model, record: Record | None, overrides: Mapping[str, Any]) -> Options:
    """Return how to read a file so that its columns mean what the training file's did."""
    inherited = given(record.recipe.reading) if record else {}
    for name in (*_OF_ONE_FILE, *(_IN_THE_TABLE if table_of(model) else ())):
        inherited.pop(name, None)
    return Options(**inherited | dict(overrides) | reading_for(model, record, "label" in overrides))


def reading_for(model: Model, record: Record | None, is_label_named: bool = False) -> dict[str, Any]:
    """Return the options that follow from a model itself. One that has no table gets its rows encoded."""
    schema = dict(record.schema or {}) if record else {}
    table = table_of(model)
    names = [] if table or model.task == "tagging" else model.feature_names or []
    if table:
        schema["table"] = table
    elif names and not is_label_named and all(isinstance(name, str) and "=" not in name for name in names):
        has_text = isinstance(model, Pipeline) and any(isinstance(step, BagOfWords) for step in model.features)
        schema |= {} if has_text else {"table": _table_of_numbers(names)}
    elif names:
        schema["columns"] = {str(name).partition("=")[0] for name in names}
    if "table" in schema:
        schema |= _of_labels(model)
    is_hashed = isinstance(model, Pipeline) and any(isinstance(step, Hasher | Crosses) for step in model.features)
    return {"schema": schema or None, "any_index": is_hashed, "keeps_cells": table is not None}


def _of_labels(model: Model) -> dict[str, Any]:
    """Return what a model's classes say of a table's labels. Any that differ only in case were meant to."""
    classes = model.classes
    if not classes:
        return {}
    form = type(classes[0]) if isinstance(classes[0], str | bool) else float
    may_differ = len({str(label).lower() for label in classes}) < len(classes)
    return {"classes": classes, "label_form": form, "keeps_label_case": may_differ}


def _table_of_numbers(names: list[Name]) -> Table:
    """Return a table whose columns are these, and no others."""
    table = Table()
    table._schema.change(dict.fromkeys(names, Kind.NUMBER), Shape(required=names))
    return table


def guessed_batches(
    model: Model, path: Data, options: Options, reporter: Reporter
) -> Generator[tuple[Examples, Guesses], None, None]:
    """Yield a file's batches with the model's guesses, and remark on its first rows if they are strange."""
    skips = Skips(reporter.note)
    with closing(read_batches(path, options, Control())) as batches:
        for examples in _remarked_on(model, batches, (options.schema or {}).get("common", {}), reporter):
            for part in _parts(examples, _MOST_SCORES // max(len(model.classes), 1)):
                good, guesses = guessed(model, part, skip_bad=options.skip_bad)
                skips.add(good.skipped, len(good))
                skips.require_some_good()
                yield good, guesses
    skips.require_some_good(is_all=True)
    if skips.n_bad:
        reporter.note(summary(name_of(path), skips.n_bad))


def _parts(examples: Examples, size: int) -> Iterator[Examples]:
    """Yield a batch in parts of at most this size, each with the bad rows that come before the next."""
    if len(examples) <= size:
        yield examples
        return
    owners = np.searchsorted(examples.lines[size::size], [row.line for row in examples.skipped])
    for number, start in enumerate(range(0, len(examples), size)):
        yield examples[start : start + size].but(skipped=tuple(compress(examples.skipped, owners == number)))


def _remarked_on(
    model: Model, batches: Iterator[Examples], common: remarks.Common, reporter: Reporter
) -> Iterator[Examples]:
    """Pass the batches on. The remarks come once there are enough rows to judge by, or no more."""
    first: list[Examples] = []
    for examples in batches:
        if len(examples):
            first.append(examples)
        if sum(map(len, first)) >= remarks.FEWEST_ROWS:
            break
        yield examples
    if not first:
        return
    opening = concatenate(first)
    for note in (*opening.notes, *remarks.on_strangers(model, opening, common)):
        reporter.note(note)
    if len(opening) >= remarks.FEWEST_ROWS:
        yield first[-1]
    del first, opening
    yield from batches
