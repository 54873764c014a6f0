"""Take a learner through the rounds, and log its scores and, as far as memory allows, its weights."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

import onlinelin as ol
from bounds.geometry.rows import Floats, Integers, Rows, each_as_given, each_dense, row_squares
from bounds.inputs import OnlineLearner
from bounds.recording.path import Path, Recorder
from bounds.recording.readers import Reader

_EXTREME = 1e30  # the square of a larger number is near the end of what float32 holds
_Round = tuple[int, Rows, float, float]  # the example's number, its row, its label and its importance


@dataclass(frozen=True)
class Examples:
    """One pass of a stream, with labels as the learner gets them."""

    X: Rows
    labels: Integers | Floats
    importance: Floats


@dataclass(eq=False)
class Breakdown(Exception):
    """The learner's arithmetic failed: it raised an error, or a score or a weight is not finite."""

    round: int
    """Counted from 1."""
    cause: str
    is_on_zero_row: bool
    is_near_overflow: bool
    """Whether the numbers were already so large or small that floats could be expected to give way."""


class Player:
    """Plays another library's learner, one dense row at a time."""

    def __init__(self, learner: OnlineLearner, examples: Examples) -> None:
        self._learner = learner
        self._examples = examples
        self._scores: list[float] = []

    def play(self, epochs: int, reader: Reader | None) -> tuple[Floats, Path | None]:
        """The score of each round, and the weights if there is a reader. Raises Breakdown."""
        rounds = self._rounds(epochs)
        try:
            path = None if reader is None else self._play_audited(rounds, reader)
            return self._play_rest(rounds, epochs), path
        except ArithmeticError as error:
            raise self._breakdown(error) from None

    def untrained_scores(self, n: int) -> Floats:
        """The scores of the first n rows. It learns nothing."""
        try:
            return np.array([self._score(x, label) for _, x, label, _ in islice(self._rounds(1), n)])
        except ArithmeticError:  # the rounds will meet this too, and say where
            return np.zeros(0)

    def first_gain(self) -> tuple[int, float] | None:
        """The first example whose round changes its own score, and by how much for each unit of weight."""
        for example, x, label, weight in islice(self._rounds(1), 1000):
            before = self._own_score(x, label)
            self._learn(x, label, weight)
            if gain := abs(self._own_score(x, label) - before):
                return example, gain / (weight or 1.0)
        return None

    def _rounds(self, epochs: int) -> Iterator[_Round]:
        labels = self._examples.labels.tolist()
        importance = self._examples.importance.tolist()
        for _ in range(epochs):
            yield from zip(range(len(labels)), self._rows(), labels, importance, strict=True)

    def _play_audited(self, rounds: Iterator[_Round], reader: Reader) -> Path | None:
        first = reader.first()
        if first is None:
            return None
        recorder = Recorder(first)
        for example, x, label, weight in rounds:
            score = self._finite_score(x, label)
            reader.before(example, x)
            self._learn(x, label, weight)
            weights = reader.after(example, x)
            if weights is not None:
                recorder.add(weights)
            self._scores.append(score)
            if weights is None or recorder.is_full:
                break
        path = recorder.path(reader.resolution)
        return path if path.n_rounds else None

    def _play_rest(self, rounds: Iterator[_Round], epochs: int) -> Floats:
        for _, x, label, weight in rounds:
            score = self._finite_score(x, label)
            self._learn(x, label, weight)
            self._scores.append(score)
        return np.array(self._scores)

    def _breakdown(self, error: ArithmeticError) -> Breakdown:
        """The account of an error in the round after those that have been logged."""
        squares = row_squares(self._examples.X)
        sizes = np.concatenate([np.sqrt(squares), self._examples.importance])
        sizes = sizes[sizes > 0]
        largest = np.abs(np.concatenate([self._scores, sizes, 1 / sizes])).max(initial=0.0)
        cause = f"it raises {type(error).__name__}: {error}"
        if isinstance(error, FloatingPointError):
            cause = str(error)
        elif isinstance(error, ol.DivergenceError):
            cause = "the step is not a finite number"
        done = len(self._scores)
        return Breakdown(done + 1, cause, bool(squares[done % len(squares)] == 0), bool(largest > _EXTREME))

    def _finite_score(self, x: Rows, label: float) -> float:
        score = self._score(x, label)
        if not math.isfinite(score):
            raise FloatingPointError("the score is not a finite number")
        return score

    def _rows(self) -> Iterator[Rows]:
        return each_dense(self._examples.X)

    def _score(self, x: Rows, label: float) -> float:
        return float(self._learner.score_one(x.copy()))

    def _own_score(self, x: Rows, label: float) -> float:
        """With several classes, the score of the label alone."""
        return self._score(x, label)

    def _learn(self, x: Rows, label: float, weight: float) -> None:
        if weight == 1:
            self._learner.learn_one(x.copy(), label)
        else:
            self._learner.learn_one(x.copy(), label, weight=weight)  # type: ignore[call-arg]


class OurPlayer(Player):
    """Plays an onlinelin learner, on rows in their own layout, and in batches once the audit is over."""

    _learner: ol.Learner

    def untrained_scores(self, n: int) -> Floats:
        scores = self._learner.score_many(self._examples.X[:n])
        if scores.ndim == 1:
            return scores
        return np.array([_lead(row, label) for row, label in zip(scores, self._examples.labels[:n], strict=True)])

    def _play_rest(self, rounds: Iterator[_Round], epochs: int) -> Floats:
        examples = self._examples
        n = len(examples.labels)
        is_weighted = (examples.importance != 1).any()
        parts = [np.array(self._scores)]
        done = len(self._scores)
        while done < n * epochs:
            rest = slice(done % n, n)
            X = examples.X[rest] if rest.start else examples.X
            weight = examples.importance[rest] if is_weighted else None
            try:
                trace = self._learner.learn_many(X, examples.labels[rest], weight=weight)
            except ol.DivergenceError as error:
                self._scores = np.concatenate([*parts, np.zeros(error.row or 0)]).tolist()
                raise
            parts.append(trace.scores)
            done += len(trace.scores)
        return np.concatenate(parts)

    def _rows(self) -> Iterator[Rows]:
        return each_as_given(self._examples.X)

    def _score(self, x: Rows, label: float) -> float:
        """With several classes, the label's lead over its best rival."""
        try:
            scores = self._learner.score_one(x)
        except ol.InputError as error:
            if not self._scores:  # the rows are at fault, since nothing has been learnt
                raise
            raise FloatingPointError(error.cause) from None
        return _lead(scores, label) if isinstance(scores, np.ndarray) else scores

    def _own_score(self, x: Rows, label: float) -> float:
        scores = self._learner.score_one(x)
        return scores[int(label)] if isinstance(scores, np.ndarray) else scores

    def _learn(self, x: Rows, label: float, weight: float) -> None:
        self._learner.learn_one(x, label, weight)


def _lead(scores: Floats, label: float) -> float:
    rivals = scores.tolist()
    own = rivals.pop(int(label))
    return own - max(rivals)
