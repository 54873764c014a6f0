"""Predict, then learn, with labels that may arrive late."""

from collections import deque
from collections.abc import Iterator
from itertools import repeat
from typing import Any

import numpy as np

from onlinelin.data.inputs import each_example
from onlinelin.errors import InputError, OnlinelinError, require
from onlinelin.evaluation.metrics import Metrics, metrics_for


class Progressive:
    """Trains a model batch by batch, and scores the guess made for each row before it was learnt.

    Args:
        model: It is trained in place.
        window: How many of the latest guesses `metrics.recent()` covers.
        delay: A row's label arrives only after this many more rows have been predicted.
    """

    def __init__(self, model: Any, *, window: int = 1000, delay: int = 0) -> None:
        require(delay >= 0, f"delay must be 0 or more, not {delay!r}")
        self.model, self.delay, self.metrics = model, delay, metrics_for(model, window)
        self.guesses: deque[Any] = deque()
        """Those that wait for their labels. A row that already has one here is not predicted again."""
        self._waiting: deque[tuple[Any, Any, float]] = deque()

    def feed(self, X: Any, y: Any, weight: Any = None) -> None:
        if not self.delay:
            self.metrics.update(y, self.model.learn_many(X, y, weight=weight).guesses)
            return
        rows, labels = list(each_example(X)), y.tolist() if hasattr(y, "tolist") else list(y)
        if len(rows) != len(labels):
            raise InputError(f"there are {len(rows):,} rows but {len(labels):,} labels")
        weights = repeat(1.0) if weight is None else np.broadcast_to(weight, len(rows)).tolist()
        self._play(zip(rows, labels, weights, strict=False), self.delay)

    def finish(self) -> Metrics:
        """Let the last labels arrive."""
        self._play(iter(()), 0)
        return self.metrics

    def _play(self, examples: Iterator[tuple[Any, Any, float]], delay: int) -> None:
        model, waiting, scored, predicted = self.model, self._waiting, [], 0
        try:
            while True:
                while len(waiting) > delay:
                    row = predicted - len(waiting)
                    model.learn_one(*waiting[0])
                    scored.append((waiting.popleft()[1], self.guesses.popleft()))
                if (example := next(examples, None)) is None:
                    break
                row = predicted
                if len(self.guesses) == len(waiting):
                    self.guesses.append(model.predict_one(example[0]))
                waiting.append(example)
                predicted += 1
        except OnlinelinError as error:
            cause = error.cause if row >= 0 else f"{error.cause} (in the late example from {-row:,} rows before this)"
            raise type(error)(cause, max(row, 0)) from None
        finally:
            if scored:
                self.metrics.update(*map(list, zip(*scored, strict=True)))


def progressive(model: Any, X: Any, y: Any, *, weight: Any = None, window: int = 1000, delay: int = 0) -> Metrics:
    """Train the model on the rows in order, and return the scores of the guesses that it made on the way."""
    validation = Progressive(model, window=window, delay=delay)
    validation.feed(X, y, weight)
    return validation.finish()
