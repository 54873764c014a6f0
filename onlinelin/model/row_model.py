"""Models whose example is one row of features. Each call becomes a chain of stages."""

import math
from typing import Any

import numpy as np

from onlinelin.data.columns import Columns
from onlinelin.data.importance import counted_rows
from onlinelin.data.inputs import Example, Examples, Rows, as_rows, repeatable
from onlinelin.data.labels import Label, Labels, as_column
from onlinelin.engine import chain
from onlinelin.engine.batch import Batch
from onlinelin.engine.memory import Memory
from onlinelin.engine.stage import DIVERGED, UNHONOURED, Lesson, Record
from onlinelin.engine.state import Floats
from onlinelin.errors import DivergenceError, InputError, OnlinelinError, ParameterError
from onlinelin.model import few_rows, shortcuts
from onlinelin.model.base import PROBABILITIES, Model, Tracing
from onlinelin.model.call import Call, Unvetted
from onlinelin.model.guard import LEARNING, OPEN_GATE, SCORING, Guard
from onlinelin.model.trace import Trace

_NO_OPINIONS = np.zeros((1, 0))
_PREDICTION = None
_SCORE = 0.0
_PATIENCE = 4  # small batches take the general path this often, before the quick one is worth compiling


class RowModel(Model):
    """A learner, a committee or a pipeline. A subclass says which tasks make up its pass."""

    def __post_init__(self) -> None:
        self._shortcuts: list[Any] = [None] * 4
        self._own_door = (OPEN_GATE, self._shortcuts)  # for callers that hold the guard
        self._quick_learn = self._quick_score = shortcuts.decline
        self._small_calls = [0, 0]
        super().__post_init__()

    def learn_one(self, x: Example, y: Label, weight: float = 1.0) -> Any:
        """Learn from one example, and return what was predicted for it before.

        `x` is a 1-D array, a list, a sparse row or a dict from names to numbers.
        """
        guess = self._quick_learn(self._door, x, y, weight)
        if guess is not NotImplemented:
            return guess
        if row := shortcuts.sparse_row(x):
            guess = self._quick_learn(self._door, row, y, weight)
        return self._guard.change(self._learn_one, x, y, weight) if guess is NotImplemented else guess

    def predict_one(self, x: Example) -> Any:
        """Return the prediction for one example. A classifier's is None until it knows a label."""
        guess = self._quick_score(self._door, x, _PREDICTION)
        if guess is not NotImplemented:
            return guess
        if row := shortcuts.sparse_row(x):
            guess = self._quick_score(self._door, row, _PREDICTION)
        return self._guard.look(self._score_one, x, _PREDICTION) if guess is NotImplemented else guess

    def score_one(self, x: Example) -> Any:
        wanted = np.empty(len(self._labels.codes)) if self._labels.has_many_scores else _SCORE
        score = self._quick_score(self._door, x, wanted)
        if score is NotImplemented:
            return self._guard.look(self._score_one, x, wanted)
        return score

    def predict_many(self, X: Examples) -> Any:
        return self._guard.share(self._predictions, repeatable(X))

    def score_many(self, X: Examples) -> Floats:
        return self._guard.share(self._shaped_scores, repeatable(X))

    def predict_proba_one(self, x: Example) -> dict[Label, float]:
        if not self.has_probabilities:
            raise self._lack_of_probabilities()
        score = self.score_one(x)
        guesses = self._labels.guesses
        if type(score) is not float:
            return dict(zip(guesses[1:], self._as_probabilities(score[None])[0].tolist(), strict=False))
        negative = guesses[1]
        positive = guesses[2]
        if negative is None or positive is None:
            return dict.fromkeys(self._labels.classes, 1.0)
        odds = math.exp(-abs(score))
        likely = 1.0 / (1.0 + odds)
        unlikely = odds * likely
        return {negative: unlikely, positive: likely} if score > 0 else {negative: likely, positive: unlikely}

    def predict_proba_many(self, X: Examples) -> Floats:
        if not self.has_probabilities:
            raise self._lack_of_probabilities()
        return self._guard.share(self._probabilities, repeatable(X))

    def _add_tasks(self, X: Examples, call: Call) -> None:
        """Convert the rows, make room for them, and add the tasks of a pass. The last task gives the answer."""
        raise NotImplementedError

    def _first_columns(self, n: int | None) -> Columns | None:
        """Return the columns that rows meet first, if n rows can be handed to it one at a time by a view."""
        raise NotImplementedError

    def _entrance(self, is_sparse: bool) -> tuple[Columns, Memory] | None:
        """Return the columns and the machine that an example meets first, if a shortcut can be bound now."""
        raise NotImplementedError

    def _for_numbers(self) -> "RowModel":
        """Return the part that takes the rows, if a transform has already made them numbers."""
        return self

    def _has_separate_odds(self) -> bool:
        """Return whether each class's score is its log-odds against the rest, rather than a term of a softmax."""
        return False

    def _why_it_stops(self) -> str:
        """Return the cause of a step that cannot be taken."""
        if isinstance(self.wrapped, RowModel):
            return self.wrapped._why_it_stops()
        return "the arithmetic overflows here; scale the features down, or use a smaller step"

    def _use_labels(self, labels: Labels) -> None:
        """Share the labels of a committee, which know the same classes."""
        self._labels = labels

    def _use_guard(self, guard: Guard) -> None:
        self._guard = guard
        self._door = (guard.gate, self._shortcuts)
        self._quick_learn = self._quick_score = shortcuts.decline

    def _prepare(self, X: Examples, y: Any, weight: Any, call: Call) -> None:
        y = as_column(y)
        call.n = len(y)
        call.weights = self._weights(weight, call.n)
        call.targets = self._labels.encode(y, counted_rows(call.weights, call.n))
        self._add_tasks(X, call)

    def _play(self, call: Call, is_traced: Tracing) -> Record:
        assert call.n
        record = new_record(call.n) if is_traced else UNREAD
        if is_traced == PROBABILITIES:
            record = record._replace(opinions=np.empty((call.n, self._labels.n_outputs)))
        call.answer_in(record)
        refusal = chain.run(call.tasks, call.n, Lesson(call.targets, call.weights))
        if refusal is None:
            return record
        if refusal.cause == DIVERGED:
            raise DivergenceError(self._why_it_stops(), refusal.row)
        if refusal.cause == UNHONOURED:
            cause = f"the rule's step has a keep, a limit or a precision that {self!r} cannot carry out"
            raise ParameterError(cause, refusal.row)
        if not call.is_careful:
            raise Unvetted
        raise DivergenceError("a transform made a value that overflows; scale the features down", refusal.row)

    def _learn(
        self,
        X: Examples,
        y: Any,
        weight: Any,
        epochs: int = 1,
        until_converged: bool = False,
        is_traced: Tracing = True,
    ) -> Trace:
        few = few_rows.as_few(X) if weight is None and epochs == 1 and is_traced != PROBABILITIES else None
        if few is None:
            return super()._learn(X, y, weight, epochs, until_converged, is_traced)
        record, targets, done = few_rows.learn(self._shortcut_for(LEARNING, few), few, y)
        if done < few.n:
            try:
                rest = super()._learn(X[done:] if done else X, y[done:] if done else y, None)
            except OnlinelinError as error:
                raise type(error)(error.cause, None if error.row is None else done + error.row) from None
            self._note_small_call(LEARNING, few)
            record.scores[done:] = rest.scores
            record.outcomes[done:] = rest._outcomes
            targets[done:] = rest._targets
        trace = Trace([record], targets, self._labels, 1, None)
        return trace if is_traced else Trace([], targets, self._labels, 1, trace.converged)

    def _shortcut_for(self, verb: int, few: Batch) -> Any:
        return self._shortcuts[2 * verb + (len(few.starts) > 0)] if self._small_calls[verb] == _PATIENCE else None

    def _note_small_call(self, verb: int, few: Batch) -> None:
        """Count a small batch that the general path has taken. A kernel learner is left to multiply whole blocks."""
        count = self._small_calls[verb] % _PATIENCE + 1
        if count == _PATIENCE and self._first_columns(2) is None:
            count = 0
        elif count == _PATIENCE:
            self._bind(verb, Rows(few) if len(few.starts) else few.values)
        self._small_calls[verb] = count

    def _learn_one(self, x: Example, y: Label, weight: float) -> Any:
        """`learn_one`, for a caller that holds the guard."""
        guess = self._quick_learn(self._own_door, x, y, weight)
        if guess is NotImplemented:
            suited = shortcuts.suited(x)
            guess = self._quick_learn(self._own_door, suited, y, weight)
        if guess is NotImplemented:
            guess = super()._learn(as_rows(x), [y], weight).guesses.tolist()[0]
            if self._bind(LEARNING, suited):
                self._quick_learn = shortcuts.compiled(LEARNING, self._guard)
        return guess

    def _score_one(self, x: Example, wanted: Any) -> Any:
        """`predict_one` or `score_one`, for a caller that holds the guard."""
        answer = self._quick_score(self._door, x, wanted)
        if answer is NotImplemented:
            suited = shortcuts.suited(x)
            answer = self._quick_score(self._door, suited, wanted)
        if answer is not NotImplemented:
            return answer
        scores = self._scores_in_a_pass(as_rows(x))
        if self._bind(SCORING, suited):
            self._quick_score = shortcuts.compiled(SCORING, self._guard)
        if wanted is _PREDICTION:
            return self._labels.decode(self._labels.choose(scores)).tolist()[0]
        return scores[0] if self._labels.has_many_scores else float(scores[0, 0])

    def _bind(self, verb: int, x: Example) -> bool:
        """Make the shortcut for examples like x, which the general path has just taken, if there can be one."""
        entrance = self._entrance(is_sparse=type(x) in (dict, Rows))
        if entrance is None or (self._labels.has_many_scores and not self._labels.codes):
            return False
        columns, machine = entrance
        batch = shortcuts.buffer_for(x, columns.names, machine.width)
        if batch is None:
            return False
        rows = Rows(batch, columns.names, is_vetted=True)
        call = Call(is_learning=verb == LEARNING, is_binding=True)
        call.n = 1
        self._add_tasks(rows, call)
        shortcut = shortcuts.bound(verb, call.tasks, rows, machine, self._labels, self.takes_weights)
        self._shortcuts[2 * verb + batch.is_sparse] = shortcut
        return True

    def _scores(self, X: Examples) -> Floats:
        """Return a row of scores for each row."""
        few = few_rows.as_few(X)
        if few is None:
            return self._scores_in_a_pass(X)
        scores = few_rows.score(self._shortcut_for(SCORING, few), few, self._labels.n_outputs)
        if scores is None:
            scores = self._scores_in_a_pass(X)
            self._note_small_call(SCORING, few)
        return scores

    def _scores_in_a_pass(self, X: Examples) -> Floats:
        for is_careful in (False, True):
            call = Call(is_learning=False, is_careful=is_careful)
            self._add_tasks(X, call)
            assert call.n is not None
            if not self._labels.n_outputs:
                if is_careful:
                    return np.zeros((call.n, 0))
                continue
            scores = np.empty((call.n, self._labels.n_outputs))
            call.answer_in(scores)
            refusal = chain.run(call.tasks, call.n, None)
            if refusal is None:
                return scores
        assert refusal is not None
        raise InputError("the score overflows; scale the features down", refusal.row)

    def _shaped_scores(self, X: Examples) -> Floats:
        scores = self._scores(X)
        return scores if self._labels.has_many_scores else scores[:, 0]

    def _predictions(self, X: Examples) -> Any:
        return self._labels.decode(self._labels.choose(self._scores(X)))

    def _probabilities(self, X: Examples) -> Floats:
        scores = self._scores(X)
        n_classes = len(self._labels.codes)
        if n_classes < 2:
            return np.ones((len(scores), n_classes))
        return self._as_probabilities(scores) if self._labels.has_many_scores else of_log_odds(scores)

    def _as_probabilities(self, scores: Floats) -> Floats:
        """Return the classes' probabilities, from rows of their scores. A score of −∞ is that of an unknown class."""
        logits = -np.logaddexp(0.0, -scores) if self._has_separate_odds() else scores
        with np.errstate(invalid="ignore"):
            odds = np.exp(logits - logits.max(axis=1, keepdims=True, initial=-np.inf))
        return np.nan_to_num(odds / odds.sum(axis=1, keepdims=True), copy=False)

    def _trace(self, call: Call, passes: list[Record], epochs: int, converged: bool) -> Trace:
        return Trace(passes, call.targets, self._labels, epochs, converged, self._probabilities_in)

    def _probabilities_in(self, opinions: Floats, n_classes: int) -> Floats:
        """Return the probabilities that recorded opinions stand for. A round of two sides has one, and then NaN."""
        if opinions.shape[1] == 1 and n_classes == 2:
            return of_log_odds(opinions)
        has_sides = np.isnan(opinions[:, -1])
        probabilities = np.zeros((len(opinions), n_classes))
        probabilities[~has_sides] = self._as_probabilities(opinions[~has_sides, :n_classes])
        if has_sides.any():
            probabilities[has_sides, :2] = of_log_odds(opinions[has_sides, :1])
        return probabilities


def of_log_odds(column: Floats) -> Floats:
    """Return the probabilities of the negative and the positive side."""
    with np.errstate(over="ignore"):
        return 1.0 / (1.0 + np.exp(column * [1.0, -1.0]))


def new_record(n: int) -> Record:
    return Record(np.empty(n), np.empty(n, np.int32), _NO_OPINIONS)


UNREAD = new_record(1)
"""For rounds that nobody will look at."""
