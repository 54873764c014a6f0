"""A model's answers for some rows, and whose their scores and probabilities are."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from onlinelin.errors import InputError, OnlinelinError, Option, require
from onlinelin.io.examples import Examples
from onlinelin.model.base import Model
from onlinelin.model.row_model import of_log_odds

Guesses = np.ndarray | list[list[str]]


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
    classes: tuple[Any, ...] = ()
    """Whose the scores and probabilities are, in order. Of two classes with one column, it is the second's."""
    probabilities: np.ndarray | None = None
    """A row for each, if they were asked for: the positive class's alone in a binary task, else every class's."""
    kept: list[tuple[str, ...]] | None = None
    """Each row's cells in the columns that were to be kept."""
    unanswered: Sequence[int] = ()
    """The lines, among and around those, of the rows that have no answer."""


def guessed(model: Model, examples: Examples, *, skip_bad: bool) -> tuple[Examples, Guesses]:
    """Return the rows and the model's guesses. With `skip_bad`, any row that it refuses is among the skipped."""
    try:
        return examples, model.predict_many(examples.X) if len(examples) else np.zeros(0)
    except OnlinelinError as error:
        if not (skip_bad and isinstance(error, InputError)):
            raise examples.locate(error) from None
    return guessed(model, examples.sifted(lambda part: model.predict_many(part.X)), skip_bad=False)


def predictions(
    model: Model, examples: Examples, guesses: Guesses, *, scores: bool = False, probabilities: bool = False
) -> Predictions:
    """Return the guesses for some rows, with what else was asked for."""
    unanswered = [row.line for row in examples.skipped]
    answers = Predictions(guesses, None, examples.tags, examples.lines, model.classes, None, examples.kept, unanswered)
    if scores and len(examples):
        answers = answers._replace(scores=model.score_many(examples.X).reshape(len(examples), -1))
    if probabilities and len(examples):
        answers = answers._replace(probabilities=shown_columns(model, probabilities_of(model, examples)))
    return answers


def require_probabilities(model: Model) -> None:
    learner = model
    while learner.wrapped is not None:
        learner = learner.wrapped
    cause = f" needs a model that has them, and this {model.task} {type(learner).__name__} has none"
    advice = "; the default classifier, kalman, ftrl, and sgd with loss=logistic have"
    require(model.has_probabilities, Option("probabilities", True), cause, advice)


def probabilities_of(model: Model, examples: Examples) -> np.ndarray:
    """Return each class's probability. A binary model gives both sides', even before it knows both labels."""
    if model.task == "binary" and len(model.classes) < 2:
        return of_log_odds(model.score_many(examples.X).reshape(-1, 1))
    return model.predict_proba_many(examples.X)


def shown_columns(model: Model, probabilities: np.ndarray) -> np.ndarray:
    """Return the columns that `Predictions` has, of those that a model gives."""
    return probabilities[:, -1:] if model.task == "binary" else probabilities


def whose(task: str, classes: Sequence[Any], one: str, several: str) -> str | None:
    """Return a note that says which classes some figures belong to, given their name in the singular and plural."""
    if task == "multiclass":
        return f"the {several} are, in order, those of {', '.join(map(repr, classes))}"
    if task == "binary" and len(classes) == 2:
        return f"the {one} is that of {classes[1]!r}, against {classes[0]!r}"
    return None
