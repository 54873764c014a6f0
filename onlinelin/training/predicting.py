"""Using a trained model on a file."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from onlinelin.errors import OnlinelinError
from onlinelin.features import Hasher, Pipeline
from onlinelin.io.examples import Examples, concatenate
from onlinelin.io.options import Options, Reading, given
from onlinelin.io.reading import read_batches
from onlinelin.io.schemas import schema_of_numbers
from onlinelin.io.sources import Control, FilePath
from onlinelin.model.base import Model
from onlinelin.training import remarks
from onlinelin.training.options import require_known, require_path
from onlinelin.training.record import Record, Saved
from onlinelin.training.reporting import OnNote, Reporter

Guesses = np.ndarray | list[list[str]]
_MOST_SCORES = 2**22
_NOT_INHERITED = ("format", "encoding", "skip", "header")  # these describe one file, not the data


class Predictions(NamedTuple):
    """A model's answers for a batch of rows."""

    guesses: Guesses
    """A label or a number for each row, or a list of tags for each sentence."""
    scores: np.ndarray | None
    """A row of scores for each, if they were asked for."""
    tags: list[str] | None
    """Vowpal Wabbit's tags, unless there are none."""
    lines: np.ndarray
    """Each row's line in the file."""


def predict(
    path: FilePath, model: FilePath, *, scores: bool = False, on_note: OnNote | None = None, **options: Any
) -> Iterator[Predictions]:
    """Yield a saved model's answers, a batch at a time. A pipe's lines are answered as soon as they arrive.

    Args:
        path: A data file, plain or compressed; or - for standard input.
        model: A saved model.
        scores: Add the score, or one for each class.
        on_note: Called with each note, as soon as it is made.
        options: The fields of `onlinelin.io.Reading`, where they differ from the training file's.
    """
    require_path(path)
    require_known(options, Reading)
    saved = Saved.load(model)
    reporter = Reporter(on_note)
    for note in saved.notes:
        reporter.note(note)
    reading = replace(options_for(saved.model, saved.record, options), labelled=False)
    with closing(guessed_batches(saved.model, path, reading, reporter)) as batches:
        for examples, guesses in batches:
            own_scores = saved.model.score_many(examples.X).reshape(len(examples), -1) if scores else None
            yield Predictions(guesses, own_scores, examples.tags, examples.lines)


def options_for(model: Model, record: Record | None, overrides: Mapping[str, Any]) -> Options:
    """Return how to read a file so that its columns mean what the training file's did."""
    is_hashed = isinstance(model, Pipeline) and any(isinstance(step, Hasher) for step in model.features)
    inherited = {}
    schema = None
    if record:
        inherited = {name: value for name, value in given(record.recipe.reading).items() if name not in _NOT_INHERITED}
        schema = record.schema
        label = overrides.get("label")
        if schema and schema.get("has_header") and label is not None and not str(label).isdecimal():
            schema = schema | {"label": label}
    elif not isinstance(model, Pipeline) and "label" not in overrides:
        names = model.feature_names
        if names and all(isinstance(name, str) and "=" not in name for name in names):
            schema = schema_of_numbers(list(map(str, names)))
    return Options(**{**inherited, "schema": schema, "any_index": is_hashed, **overrides})


def guessed_batches(
    model: Model, path: FilePath, options: Options, reporter: Reporter
) -> Generator[tuple[Examples, Guesses], None, None]:
    """Yield a file's batches with the model's guesses, and remark on its first rows if they are strange."""
    size = _MOST_SCORES // max(len(model.classes), 1)
    with closing(read_batches(path, options, Control())) as batches:
        for examples in _remarked_on(model, batches, reporter):
            for start in range(0, len(examples), size):
                part = examples if len(examples) <= size else examples[start : start + size]
                try:
                    guesses = model.predict_many(part.X)
                except OnlinelinError as error:
                    raise part.locate(error) from None
                yield part, guesses


def _remarked_on(model: Model, batches: Iterator[Examples], reporter: Reporter) -> Iterator[Examples]:
    """Pass the batches on. The remarks come once there are enough rows to judge by, or no more."""
    first: list[Examples] = []
    for examples in batches:
        first.append(examples)
        if sum(map(len, first)) >= remarks.FEWEST_ROWS:
            break
        yield examples
    opening = concatenate(first)
    for note in (*opening.notes, *remarks.on_strangers(model, opening)):
        reporter.note(note)
    if len(opening) >= remarks.FEWEST_ROWS:
        yield first[-1]
    del first, opening
    yield from batches
