"""Answering each row of a run once, in order, with the guess that was made before it was learnt."""

from bisect import bisect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from onlinelin.data.labels import natural_side
from onlinelin.evaluation.progressive import Answers
from onlinelin.io.examples import Examples
from onlinelin.model.base import Model
from onlinelin.training.answers import Predictions, probabilities_of, require_probabilities, shown_columns, whose

OnPredictions = Callable[[Predictions], None]


class Answerer:
    """Gathers a batch's answers, and hands them on. It outlives a run's attempts, so that none is given twice.

    Args:
        on_predictions: It gets them.
        on_note: It is told whose the probabilities are, whenever that changes.
        probabilities: Whether they are wanted.
    """

    def __init__(self, on_predictions: OnPredictions, on_note: Callable[[str], None], *, probabilities: bool) -> None:
        self._on_predictions = on_predictions
        self._on_note = on_note
        self._has_probabilities = probabilities
        self._last_line = -1
        """That of the last row that needs no answer any more."""
        self._classes: tuple[Any, ...] = ()
        """The order in which probabilities have been given. A new plan may have another."""
        self._gathered: list[Predictions] = []

    def require_suits(self, model: Model) -> None:
        if self._has_probabilities:
            require_probabilities(model)

    def pass_over(self, line: int) -> None:
        """Give no answer for the rows up to this line."""
        self._last_line = max(self._last_line, line)

    def leave_unanswered(self, batch: Examples) -> None:
        """Hand on the lines of rows that come before there is any model."""
        self._gathered = []
        lines = batch.unlabelled.lines.tolist() if batch.unlabelled else []
        self.hand_on([*lines, *(row.line for row in batch.skipped)])

    def turns(self, examples: Examples, unlabelled: Examples | None) -> Iterator[Examples]:
        """Begin a batch. Yield its runs of rows with labels, and of rows without that await an answer, in order."""
        self._gathered = []
        waiting = self._unanswered(unlabelled) if unlabelled else None
        if not waiting:
            yield from filter(len, [examples])
            return
        places, firsts = np.unique(np.searchsorted(examples.lines, waiting.lines), return_index=True)
        start = 0
        for place, first, end in zip(places, firsts, [*firsts[1:], len(waiting)], strict=True):
            if place > start:
                yield examples[start:place]
            yield waiting[first:end]
            start = place
        if start < len(examples):
            yield examples[start:]

    def predict(self, model: Model, examples: Examples) -> None:
        """Answer rows that have no label."""
        guesses = model.predict_many(examples.X)
        probabilities = probabilities_of(model, examples) if self._has_probabilities else None
        self.gather(model, examples, Answers(guesses, probabilities))

    def gather(self, model: Model, examples: Examples, answers: Answers) -> None:
        rows = self._unanswered(examples)
        if not rows:
            return
        start = len(examples) - len(rows)
        batch = Predictions(answers.guesses[start:], None, rows.tags, rows.lines, model.classes)
        if self._has_probabilities:
            assert answers.probabilities is not None
            columns = self._in_usual_order(model, answers.probabilities[start:])
            batch = batch._replace(classes=self._classes, probabilities=shown_columns(model, columns))
            if note := whose(model.task, self._classes, "probability", "probabilities"):
                self._on_note(note)
        self._gathered.append(batch)

    def hand_on(self, skipped: list[int]) -> None:
        """End a batch, given the lines of its rows that have no answer."""
        lines = sorted(line for line in skipped if line > self._last_line)
        batches = self._gathered or [Predictions(np.zeros(0), None, None, np.zeros(0, np.int64))]
        self._gathered = []
        start = 0
        for batch in batches:
            end = len(lines) if batch is batches[-1] else bisect(lines, batch.lines[-1])
            own = lines[start:end]
            start = end
            if own or len(batch.lines):
                self.pass_over(max([*own[-1:], *batch.lines[-1:].tolist()]))
                self._on_predictions(batch._replace(unanswered=own))

    def _unanswered(self, examples: Examples) -> Examples:
        start = int(np.searchsorted(examples.lines, self._last_line, "right"))
        return examples[start:] if start else examples

    def _in_usual_order(self, model: Model, probabilities: np.ndarray) -> np.ndarray:
        """Return the columns with the classes where they were in earlier answers, and any new ones last."""
        own = model.classes
        has_sides = model.task == "binary" and any(natural_side(label) is not None for label in own)
        usual = [] if has_sides else [label for label in self._classes if label in own]
        self._classes = tuple(dict.fromkeys([*usual, *own]))
        if self._classes == tuple(own):
            return probabilities
        places = {label: place for place, label in enumerate(own)}
        return probabilities[:, [places[label] for label in self._classes]]
