"""What every model has: the verbs, the counters, epochs, and the promise that a refused call changes nothing."""

from collections.abc import Hashable
from typing import Any, Final, Literal, Self

import numpy as np

from onlinelin.data.importance import UNWEIGHTED, importance_weights
from onlinelin.data.inputs import Example, Examples, repeatable
from onlinelin.data.labels import Label, Labels
from onlinelin.engine.stage import Record
from onlinelin.engine.state import Floats
from onlinelin.errors import DivergenceError, InputError, ParameterError, require
from onlinelin.limits import MAX_TRACE
from onlinelin.model.call import Call, Unvetted
from onlinelin.model.component import Guarded, freeze, thaw
from onlinelin.model.trace import Trace

Task = Literal["binary", "multiclass", "regression", "tagging"]
Tracing = bool | Literal["probabilities"]
PROBABILITIES: Final = "probabilities"


class Model(Guarded):
    """Anything that learns from a stream: a learner, a tagger, a committee or a pipeline.

    Threads may share a model: each call sees it, and leaves it, between two rounds.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        self._labels = self._new_labels()

    def learn_one(self, x: Example, y: Label, weight: float = 1.0) -> Any:
        """Learn from one example, and return what was predicted for it before."""
        raise NotImplementedError

    def learn_many(
        self,
        X: Examples,
        y: Any,
        *,
        weight: Any = None,
        epochs: int = 1,
        until_converged: bool = False,
        trace: Tracing = True,
    ) -> Trace:
        """Learn from the rows in order, exactly as `learn_one` would, `epochs` times over.

        `X` is an array, a sparse matrix, a data frame or a list of examples. `weight` is one importance weight,
        or one for each row. With `until_converged`, a pass with no update is the last. With `trace=False`,
        nothing is recorded for each round, and with `trace="probabilities"` those are too. After Ctrl-C the model
        keeps the rows that it had learnt.
        """
        require_epochs(epochs)
        if trace == PROBABILITIES and not self.has_probabilities:
            raise self._lack_of_probabilities()
        return self._guard.change(self._learn, repeatable(X), repeatable(y), weight, epochs, until_converged, trace)

    def predict_one(self, x: Example) -> Any:
        """Return the prediction for one example. Predicting never changes a model."""
        raise NotImplementedError

    def predict_many(self, X: Examples) -> Any:
        """Return the prediction for each row."""
        raise NotImplementedError

    def score_one(self, x: Example) -> Any:
        """Return the signed score of one example; with several classes, the score of each, in their order."""
        raise NotImplementedError

    def score_many(self, X: Examples) -> Floats:
        """Return what `score_one` gives, for each row."""
        raise NotImplementedError

    def predict_proba_one(self, x: Example) -> dict[Label, float]:
        """Return the probability of each known label, if the model `has_probabilities`."""
        raise self._lack_of_probabilities()

    def predict_proba_many(self, X: Examples) -> Floats:
        """Return a row of probabilities for each row, in the order of `classes`, if the model `has_probabilities`."""
        raise self._lack_of_probabilities()

    def prune(self) -> None:
        """Forget what a per-feature rule keeps for the features whose weight is zero, so that it is saved small.

        No prediction changes. It can go on learning, but meets those features as new ones.
        """
        raise ParameterError(f"{type(self).__name__} has nothing to prune; FTRL with an l1 has")

    @property
    def task(self) -> Task:
        """What it predicts: "binary", "multiclass", "regression" or "tagging"."""
        return self._labels.task  # type: ignore[return-value]

    @property
    def has_probabilities(self) -> bool:
        """Whether it answers `predict_proba_one` and `predict_proba_many`."""
        return False

    @property
    def takes_many_classes(self) -> bool:
        """Whether it can learn more than two classes, now or when they come."""
        return self._labels.takes_many

    @property
    def has_fixed_width(self) -> bool:
        """Whether it refuses features beyond a width that is given, or taken from its first rows."""
        return False

    @property
    def takes_weights(self) -> bool:
        """Whether importance weights other than 1 have a sound meaning for it."""
        return True

    @property
    def wrapped(self) -> "Model | None":
        """The model that a pipeline ends in, or the rule behind several classes; else None."""
        return None

    @property
    def base(self) -> Self:
        """A copy of the running learner behind an averaged, voted or pocket model; any other model itself."""
        return self

    @property
    def classes(self) -> Any:
        """The labels that it knows; of two, the negative comes first. A regressor has none."""
        return self._guard.look(lambda: self._labels.classes)

    @property
    def width(self) -> int:
        """How many features the model has."""
        raise NotImplementedError

    @property
    def feature_names(self) -> list[Hashable] | None:
        """The names, in the order of `weights`; None unless the features are named."""
        raise NotImplementedError

    @property
    def n_seen(self) -> int:
        """Rounds played. A row counts again in each epoch."""
        return self._count("n_seen")

    @property
    def n_errors(self) -> int:
        """Wrong guesses. A zero score guesses the negative class."""
        return self._count("n_errors")

    @property
    def n_mistakes(self) -> int:
        """Rounds with y·score ≤ 0, which is what the theorems count."""
        return self._count("n_mistakes")

    @property
    def n_updates(self) -> int:
        """Rounds on which the rule's update test fired."""
        return self._count("n_updates")

    def _lack_of_probabilities(self) -> ParameterError:
        return ParameterError(f'{self!r} has no probabilities; Auto, Kalman, FTRL and SGD(loss="logistic") have')

    def _copied_snapshot(self) -> dict[str, Any]:
        """Return the state between two rounds, in arrays of its own."""
        return thaw(self._guard.share(lambda: freeze(self._snapshot())))

    def _new_labels(self) -> Labels:
        raise NotImplementedError

    def _count(self, counter: str) -> int:
        """Return one of the engine's COUNTERS."""
        raise NotImplementedError

    def _expect(self, labels: list[Label]) -> None:
        """Know these labels from now on, as if they had been declared."""
        raise NotImplementedError

    def _prepare(self, X: Examples, y: Any, weight: Any, call: Call) -> None:
        """Convert the examples, and set up the call for a pass."""
        raise NotImplementedError

    def _play(self, call: Call, is_traced: Tracing) -> Record:
        """Make one pass."""
        raise NotImplementedError

    def _trace(self, call: Call, passes: list[Record], epochs: int, converged: bool) -> Trace:
        return Trace(passes, call.targets, self._labels, epochs, converged)

    def _weights(self, weight: Any, n: int) -> Floats:
        weights = importance_weights(weight, n)
        if weights is not UNWEIGHTED and not self.takes_weights and (weights != 1).any():
            raise InputError(f"an importance weight has no sound meaning for {self!r}", int((weights != 1).argmax()))
        return weights

    def _learn(
        self,
        X: Examples,
        y: Any,
        weight: Any,
        epochs: int = 1,
        until_converged: bool = False,
        is_traced: Tracing = True,
    ) -> Trace:
        """`learn_many`, for a caller that holds the guard."""
        try:
            try:
                played = self._play_epochs(X, y, weight, epochs, until_converged, is_traced, is_careful=False)
            except Unvetted:
                self._labels.keep(self._count("known"))
                played = self._play_epochs(X, y, weight, epochs, until_converged, is_traced, is_careful=True)
        finally:
            self._labels.keep(self._count("known"))
        return self._trace(*played)

    def _play_epochs(
        self, X: Examples, y: Any, weight: Any, epochs: int, until_converged: bool, is_traced: Tracing, is_careful: bool
    ) -> tuple[Call, list[Record], int, bool]:
        """Return the last call, the records, the number of passes, and whether the last made no update."""
        passes: list[Record] = []
        call = Call(is_learning=True, is_careful=is_careful)
        for epoch in range(epochs):
            n_seen = self.n_seen
            n_updates = self.n_updates
            try:
                if not call.is_repeatable:
                    call = Call(is_learning=True, is_careful=True)
                if call.n is None:
                    self._prepare(X, y, weight, call)
                if not call.n:
                    call.undo(0)
                    return call, [], 0, False
                if is_traced and epochs > 1:
                    _require_room_for_trace(call.n, epoch, epochs, until_converged)
                record = self._play(call, is_traced)
            except BaseException as error:
                call.undo(0 if call.is_undone_by(error) else self.n_seen - n_seen)
                if isinstance(error, DivergenceError) and epochs > 1:
                    raise DivergenceError(f"{error.cause} (epoch {epoch + 1})", error.row) from None
                raise
            call.settle()
            if is_traced:
                passes.append(record)
            converged = self.n_updates == n_updates
            if converged and until_converged:
                break
        return call, passes, epoch + 1, converged


def require_epochs(epochs: object) -> None:
    if not (isinstance(epochs, int | np.integer) and epochs >= 1):
        raise ParameterError(f"epochs must be 1 or more, not {epochs!r:.60}")


def _require_room_for_trace(n: int, done: int, epochs: int, until_converged: bool) -> None:
    """A run that may converge early is stopped only when it gets that far."""
    due = done + 1 if until_converged else epochs
    kept = f"; the model keeps the {done:,} epochs that it has learnt" if done else ""
    require(
        due == 1 or due * n <= MAX_TRACE,
        f"a trace of {due:,} epochs of {n:,} rows is past the limit of {MAX_TRACE:,} rounds; pass trace=False{kept}",
    )
