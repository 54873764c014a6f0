"""Predict, then learn, with labels that may arrive late."""

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from onlinelin.data.inputs import each_example
from onlinelin.engine.state import Floats
from onlinelin.errors import InputError, OnlinelinError, require
from onlinelin.evaluation.kinds import metrics_for
from onlinelin.evaluation.metrics import Metrics
from onlinelin.model.base import PROBABILITIES, Model
from onlinelin.model.row_model import of_log_odds

Opinion = float | list[float] | None
"""What stood behind a guess: the probabilities, or else a binary score, or nothing."""


class Answers(NamedTuple):
    """What was said of each row of a batch, before it was learnt."""

    guesses: Any
    probabilities: Floats | None
    """As in a `Trace`, if the model has them."""


class Progressive:
    """Trains a model batch by batch, and scores the guess made for each row before it was learnt.

    Args:
        model: It is trained in place.
        window: How many of the latest guesses `metrics.recent()` covers.
        delay: A row's label arrives only after this many more rows have been predicted.
    """

    def __init__(self, model: Model, *, window: int = 1000, delay: int = 0) -> None:
        require(delay >= 0, f"delay must be 0 or more, not {delay!r}")
        self.model = model
        self.delay = delay
        self.metrics = metrics_for(model, window)
        self.guesses: deque[Any] = deque()
        """Those that wait for their labels. A row that already has one here is not predicted again."""
        self._opinions: deque[Opinion] = deque()
        self._waiting: deque[tuple[Any, Any, float]] = deque()

    def feed(self, X: Any, y: Any, weight: Any = None) -> Answers:
        """Predict and learn these rows, and return the predictions."""
        if self.delay:
            return self._play(_examples(X, y, weight), self.delay)
        has_probabilities = self.model.has_probabilities
        trace = self.model.learn_many(X, y, weight=weight, trace=PROBABILITIES if has_probabilities else True)
        probabilities = trace.probabilities if has_probabilities and len(trace) else None
        self.metrics.update(y, trace.guesses, scores=trace.scores, probabilities=probabilities)
        return Answers(trace.guesses, probabilities)

    def finish(self) -> Metrics:
        """Let the last labels arrive."""
        self._play(iter(()), 0)
        return self.metrics

    def snapshot(self) -> dict[str, Any]:
        """Return its state, but for the `guesses`."""
        return self.metrics.snapshot() | {"opinions": list(self._opinions)}

    def restore(self, guesses: list[Any], snapshot: Mapping[str, Any]) -> None:
        self.guesses = deque(guesses)
        self._opinions = deque(snapshot.get("opinions", [None] * len(guesses)))
        self.metrics.restore(snapshot)

    def _play(self, examples: Iterator[tuple[Any, Any, float]], delay: int) -> Answers:
        waiting = self._waiting
        scored: list[tuple[Any, Any, Opinion]] = []
        guesses: list[Any] = []
        opinions: list[Opinion] = []
        try:
            while True:
                while len(waiting) > delay:
                    row = len(guesses) - len(waiting)
                    self.model.learn_one(*waiting[0])
                    scored.append((waiting.popleft()[1], self.guesses.popleft(), self._opinions.popleft()))
                if (example := next(examples, None)) is None:
                    break
                row = len(guesses)
                if len(self.guesses) == len(waiting):
                    self.guesses.append(self.model.predict_one(example[0]))
                    self._opinions.append(self._opinion_of(example[0]))
                guesses.append(self.guesses[len(waiting)])
                opinions.append(self._opinions[len(waiting)])
                waiting.append(example)
        except OnlinelinError as error:
            cause = error.cause if row >= 0 else f"{error.cause} (in the late example from {-row:,} rows before this)"
            raise type(error)(cause, max(row, 0)) from None
        finally:
            if scored:
                self._score(*map(list, zip(*scored, strict=True)))
        return Answers(guesses, self._probabilities(opinions))

    def _opinion_of(self, x: Any) -> Opinion:
        model = self.model
        if not model.has_probabilities:
            return model.score_one(x) if model.task == "binary" else None
        if len(model.classes) > 1 or model.task == "multiclass":
            return list(model.predict_proba_one(x).values())
        return of_log_odds(np.array([[model.score_one(x)]]))[0].tolist()

    def _score(self, y: list[Any], guesses: list[Any], opinions: list[Opinion]) -> None:
        has_scores = all(isinstance(opinion, float) for opinion in opinions)
        scores = opinions if has_scores else None
        self.metrics.update(y, guesses, scores=scores, probabilities=self._probabilities(opinions))

    def _probabilities(self, opinions: list[Any]) -> Floats | None:
        if not (opinions and all(isinstance(opinion, list) for opinion in opinions)):
            return None
        width = len(self.model._labels.by_code)
        return np.array([opinion + [0.0] * (width - len(opinion)) for opinion in opinions])


def progressive(model: Model, X: Any, y: Any, *, weight: Any = None, window: int = 1000, delay: int = 0) -> Metrics:
    """Train the model on the rows in order, and return the scores of the guesses that it made on the way."""
    validation = Progressive(model, window=window, delay=delay)
    validation.feed(X, y, weight)
    return validation.finish()


def _examples(X: Any, y: Any, weight: Any) -> Iterator[tuple[Any, Any, float]]:
    rows = list(each_example(X))
    labels = y.tolist() if hasattr(y, "tolist") else list(y)
    if len(rows) != len(labels):
        raise InputError(f"there are {len(rows):,} rows but {len(labels):,} labels")
    weights = repeat(1.0) if weight is None else np.broadcast_to(weight, len(rows)).tolist()
    return zip(rows, labels, weights, strict=False)
