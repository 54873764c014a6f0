"""Importance weights under which each class weighs the same."""

from collections.abc import Hashable, Iterator

import numpy as np

from onlinelin.data.importance import importance_weights
from onlinelin.errors import Message, Option
from onlinelin.io.examples import Examples

BALANCED = Message(
    "with ",
    Option("balanced", True),
    ", guesses and probabilities are those of classes that are equally common, not of their real shares",
)


class Balance:
    """The weight that each class has had so far.

    A row's own weight is multiplied by total / (number of classes * its class's total). The sums are taken row by
    row, so the weights do not depend on how the rows were cut into batches.
    """

    def __init__(self) -> None:
        self._totals: dict[Hashable, float] = {}
        self._total = 0.0

    def running_weights(self, examples: Examples) -> np.ndarray:
        """Return the weights of new rows, each by the totals up to and with that row. They are not yet added."""
        weights = _own_weights(examples)
        class_totals = np.empty(len(examples))
        for label, rows in _by_class(examples):
            class_totals[rows] = _running(self._totals.get(label, 0.0), weights[rows])
        opens_class = np.zeros(len(examples), bool)
        for label, rows in _by_class(examples):
            if label not in self._totals:
                opens_class[rows[weights[rows] > 0][:1]] = True
        n_classes = len(self._totals) + opens_class.cumsum()
        return _scaled(weights, _running(self._total, weights), n_classes * class_totals)

    def final_weights(self, examples: Examples) -> np.ndarray:
        """Return the weights of rows that have all been added."""
        class_totals = np.empty(len(examples))
        for label, rows in _by_class(examples):
            class_totals[rows] = self._totals.get(label, 0.0)
        return _scaled(_own_weights(examples), self._total, len(self._totals) * class_totals)

    def add(self, examples: Examples) -> None:
        if not len(examples):
            return
        weights = _own_weights(examples)
        self._total = _running(self._total, weights)[-1]
        for label, rows in _by_class(examples):
            if total := _running(self._totals.get(label, 0.0), weights[rows])[-1]:
                self._totals[label] = total


def _own_weights(examples: Examples) -> np.ndarray:
    return np.broadcast_to(importance_weights(examples.weight, len(examples)), len(examples))


def _by_class(examples: Examples) -> Iterator[tuple[Hashable, np.ndarray]]:
    """Yield each label with its rows, in their order."""
    labels = np.asarray(examples.y).tolist()
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    codes = np.fromiter(map(numbers.__getitem__, labels), np.int32, len(labels))
    groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return zip(numbers, groups, strict=True)


def _running(start: float, weights: np.ndarray) -> np.ndarray:
    return np.append(start, weights).cumsum()[1:]


def _scaled(weights: np.ndarray, total: float | np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.divide(weights * total, shares, out=np.zeros(len(weights)), where=shares > 0)
