"""What `learn_many` saw."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onlinelin.data.labels import Labels
from onlinelin.engine.stage import GUESS, MISTAKE, UPDATE, Record
from onlinelin.engine.state import Floats


class Trace:
    """One entry for each round, taken before that round's update; none if `trace=False` was passed."""

    def __init__(
        self,
        passes: list[Record],
        targets: Any,
        labels: Labels,
        epochs: int,
        converged: bool | None,
        as_probabilities: Callable[[Floats, int], Floats] | None = None,
    ) -> None:
        self.scores: Floats = _joined([record.scores for record in passes], np.float64)
        """The signed score; with several classes, the true class's lead over its best rival."""
        self.epochs = epochs
        """How many passes were made."""
        self._converged = converged
        self._outcomes = _joined([record.outcomes for record in passes], np.int32)
        self._opinions = [record.opinions for record in passes]
        self._targets = targets
        self._labels = labels
        self._probabilities = None
        if as_probabilities and passes and passes[0].opinions.size:
            self._probabilities = as_probabilities(_joined(self._opinions, np.float64), len(labels.by_code))

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        return f"Trace(rounds={len(self)}, mistakes={self.mistakes.sum()}, updates={self.updates.sum()})"

    @property
    def converged(self) -> bool:
        """Whether the last pass made no update."""
        return not self.updates.any() if self._converged is None else self._converged

    @cached_property
    def mistakes(self) -> NDArray[np.bool_]:
        """Where y·score ≤ 0. The theorems count these."""
        return self._outcomes & MISTAKE != 0

    @cached_property
    def updates(self) -> NDArray[np.bool_]:
        """Where the rule's update test fired."""
        return self._outcomes & UPDATE != 0

    @cached_property
    def errors(self) -> NDArray[np.bool_]:
        """Where the guess was wrong. Accuracy counts these. A regressor makes none."""
        if self._labels.task == "regression":
            return np.zeros(len(self), bool)
        return self._outcomes // GUESS - 1 != np.resize(self._targets, len(self))

    @cached_property
    def guesses(self) -> Any:
        """What `learn_one` would have returned."""
        if self._labels.task == "regression":
            return self.scores
        return self._labels.decode(self._outcomes // GUESS - 1)

    @property
    def probabilities(self) -> Floats:
        """For `trace="probabilities"`: a row for each round, in the order of `classes`, with 0 for a class yet to come.

        A binary model has both columns, negative and positive, even before it knows both labels.
        """
        if self._probabilities is None:
            raise AttributeError('probabilities are recorded only with trace="probabilities"')
        return self._probabilities


def _joined(arrays: list[Any], dtype: type) -> Any:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays or [np.zeros(0, dtype)])
