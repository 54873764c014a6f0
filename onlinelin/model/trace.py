"""What `learn_many` saw."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onlinelin.data.labels import Labels, Numbers
from onlinelin.data.sentences import decode_tags
from onlinelin.engine.state import GUESS, MISTAKE, UPDATE, Floats
from onlinelin.engine.tagging.viterbi import ERROR


class Trace:
    """One entry for each round, taken before that round's update; none if `trace=False` was passed."""

    def __init__(
        self, scores: Floats, outcomes: Any, targets: Any, labels: Labels, epochs: int, converged: bool
    ) -> None:
        self.scores = scores
        """The signed score; with several classes, the true class's lead over its best rival."""
        self.epochs = epochs
        """How many passes were made."""
        self.converged = converged
        """Whether the last pass made no update."""
        self._outcomes, self._targets, self._labels = outcomes, targets, labels

    @staticmethod
    def joined(traces: list["Trace"]) -> "Trace":
        """Passes over the same rows, as one."""
        scores, outcomes = (
            np.concatenate([getattr(trace, name) for trace in traces]) for name in ("scores", "_outcomes")
        )
        last = traces[-1]
        return Trace(
            scores,
            outcomes,
            last._targets,
            last._labels,
            sum(trace.epochs for trace in traces),
            last.converged,
        )

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        return f"Trace(rounds={len(self)}, mistakes={self.mistakes.sum()}, updates={self.updates.sum()})"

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
        if isinstance(self._labels, Numbers):
            return np.zeros(len(self), bool)
        return self._outcomes // GUESS - 1 != np.resize(self._targets, len(self))

    @cached_property
    def guesses(self) -> Any:
        """What `learn_one` would have returned."""
        return self.scores if isinstance(self._labels, Numbers) else self._labels.decode(self._outcomes // GUESS - 1)


class SentenceTrace(Trace):
    """A round is a sentence, its score is the true tagging's lead over the best other, and a guess is a tagging."""

    def __init__(self, passes: list[Any], sentence_starts: Any, labels: Labels, epochs: int, converged: bool) -> None:
        scores, outcomes = (np.concatenate([record[i] for record in passes] or [np.zeros(0, np.uint8)]) for i in (0, 1))
        super().__init__(scores, outcomes, None, labels, epochs, converged)
        self._codes, self._starts = [record[2] for record in passes], sentence_starts

    @cached_property
    def errors(self) -> NDArray[np.bool_]:
        return self._outcomes & ERROR != 0

    @cached_property
    def guesses(self) -> Any:
        return [tags for codes in self._codes for tags in decode_tags(codes, self._starts, self._labels)]
