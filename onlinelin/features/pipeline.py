"""Transforms in front of a model."""

from collections.abc import Hashable, Sequence
from typing import Any, Self

from onlinelin.data.columns import Columns
from onlinelin.data.inputs import Example, Examples, Rows, repeatable
from onlinelin.data.labels import Label, Labels
from onlinelin.engine.memory import Memory
from onlinelin.errors import require
from onlinelin.features.transform import Transform
from onlinelin.features.view import ViewTransform
from onlinelin.jit.compiler import Compiled
from onlinelin.model.call import Call
from onlinelin.model.component import thaw
from onlinelin.model.guard import Guard
from onlinelin.model.row_model import RowModel


class Pipeline(RowModel):
    """A model with transforms in front. It has that model's verbs and attributes, and is saved as one model.

    Args:
        features: A transform, or a list of them in order.
        learner: A learner, a committee or another pipeline. It is trained in place.

    A transform that learns does so in every epoch, as it would if the rows came again.

    >>> from onlinelin import PassiveAggressive
    >>> from onlinelin.features import BagOfWords
    >>> model = Pipeline(BagOfWords(ngrams=2), PassiveAggressive())
    >>> _ = model.learn_many(["Win a prize now", "Lunch at noon?"], ["spam", "ham"])
    >>> model.predict_one("a prize!")
    'spam'
    """

    features: Any
    learner: RowModel

    def __post_init__(self) -> None:
        self.features = tuple(self.features) if isinstance(self.features, Sequence) else (self.features,)
        super().__post_init__()
        self._join()

    def _join(self) -> None:
        """Share one guard with the parts, and settle which of them runs where."""
        self._stages = tuple(stage for step in self.features for stage in step._stages())
        for part in (self.learner, *(step for step in self._stages if step.has_state)):
            self._share_guard(part)
        # The views at the end run in the learner's own pass. The steps before them run in Python.
        is_python = [not isinstance(step, ViewTransform) for step in self._stages]
        n_steps = max((position + 1 for position, flag in enumerate(is_python) if flag), default=0)
        self._steps: tuple[Transform, ...] = self._stages[:n_steps]
        self._views: tuple[ViewTransform, ...] = self._stages[n_steps:]
        self._steps_have_state = any(step.has_state for step in self._steps)
        self._last = self.learner._for_numbers() if self.features and self.features[-1]._gives_numbers else self.learner
        self._rest = Pipeline(self._views, self._last) if self._steps and self._views else self._last
        self._use_guard(self._guard)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("features", "learner"):
            raise AttributeError(name)
        return getattr(self.learner, name)

    def fresh(self, **changes: Any) -> Self:
        parts = {"features": [step.fresh() for step in self.features], "learner": self.learner.fresh()}
        return super().fresh(**parts | changes)

    def transform_many(self, X: Examples) -> Examples:
        """Return the rows as the learner would get them for a prediction."""
        return self._guard.share(self._transformed, repeatable(X), Call(is_learning=False))

    def absorb(self, X: Examples) -> Examples:
        """Let the transforms alone learn from the rows, and return those as the learner would get them."""
        return self._guard.change(self._transformed, repeatable(X), Call(is_learning=True))

    def prune(self) -> None:
        self.learner.prune()

    @property
    def wrapped(self) -> RowModel:
        return self.learner

    @property
    def has_probabilities(self) -> bool:
        return self.learner.has_probabilities

    @property
    def has_fixed_width(self) -> bool:
        return self.learner.has_fixed_width

    @property
    def takes_weights(self) -> bool:
        return self.learner.takes_weights

    @property
    def width(self) -> int:
        return self.learner.width

    @property
    def feature_names(self) -> list[Hashable] | None:
        return self.learner.feature_names

    @property
    def base(self) -> Self:
        if self.learner.base is self.learner:
            return self
        twin = thaw(self._frozen())
        return twin.fresh(features=twin.features, learner=twin.learner.base)

    def _check(self) -> None:
        require(
            isinstance(self.learner, RowModel), f"a Pipeline ends in a classifier or a regressor, not {self.learner!r}"
        )
        for step in self.features:
            require(isinstance(step, Transform), f"{step!r} is not a transform; subclass features.Transform")
        learning = [id(step) for step in self.features if step.has_state]
        require(len(set(learning)) == len(learning), "a transform that learns can be in a pipeline only once")

    def _advice_on_setting(self, name: str) -> str:
        return "a Pipeline is fixed once built, and `fresh(learner=learner.fresh(...))` makes another"

    def _new_labels(self) -> Labels:
        return self.learner._labels

    def _use_labels(self, labels: Labels) -> None:
        self._labels = labels
        self.learner._use_labels(labels)
        self._rest._use_labels(labels)

    def _count(self, counter: str) -> int:
        return self.learner._count(counter)

    def _expect(self, labels: list[Label]) -> None:
        self.learner._expect(labels)

    def _has_separate_odds(self) -> bool:
        return self.learner._has_separate_odds()

    def _use_guard(self, guard: Guard) -> None:
        """A lone step that can transform an example at once hands it straight to the shortcuts of the rest."""
        super()._use_guard(guard)
        steps = vars(self).get("_steps", ())
        if len(steps) == 1 and type(steps[0])._at_once is not Transform._at_once:
            self._quick_learn, self._quick_score = _shortcuts_through(steps[0], self._rest)

    def _learn_one(self, x: Example, y: Label, weight: float) -> Any:
        if not self._steps:
            return super()._learn_one(x, y, weight)
        if not self._steps_have_state:
            return self._rest._learn_one(self._one(x, None), y, weight)
        call = Call(is_learning=True)
        call.n = 1
        call.weights = self._weights(weight, 1)
        n_seen = self.n_seen
        try:
            guess = self._rest._learn_one(self._one(x, call), y, weight)
        except BaseException:
            call.undo(self.n_seen - n_seen)
            raise
        if weight:
            call.settle()
        return guess

    def _score_one(self, x: Example, wanted: Any) -> Any:
        if not self._steps:
            return super()._score_one(x, wanted)
        return self._rest._score_one(self._one(x, None), wanted)

    def _one(self, x: Example, call: Call | None) -> Example:
        for step in self._steps:
            x = step._one(x, call)
        return x

    def _add_tasks(self, X: Examples, call: Call) -> None:
        for step in self._steps:
            if id(step) not in call.shared:
                call.shared[id(step)] = step._many(X, call)
            X = call.shared[id(step)]
        is_fused = self._is_fused(call.n)
        for view in self._views:
            X = view._add_task(X, call) if is_fused else view._many(X, call)
        self._last._add_tasks(X, call)

    def _is_fused(self, n: int | None) -> bool:
        """Return whether the views can hand each row straight on. A part with names of its own cannot take that."""
        if not self._views:
            return True
        last = self._last._first_columns(n)
        if last is None:
            return False
        followers = [*(view._columns for view in self._views[1:]), last]
        return all(view._leads(columns) for view, columns in zip(self._views, followers, strict=True))

    def _first_columns(self, n: int | None) -> Columns | None:
        if self._steps or not self._is_fused(n):
            return None
        return self._views[0]._columns if self._views else self._last._first_columns(n)

    def _entrance(self, is_sparse: bool) -> tuple[Columns, Memory] | None:
        if not self._views:
            return None if self._steps else self._last._entrance(is_sparse)
        first = self._views[0]
        if self._first_columns(1) is None or first._machine is None or self._last._entrance(is_sparse) is None:
            return None
        return (first._columns, first._machine) if first._takes_buffer(is_sparse) else None

    def _transformed(self, X: Examples, call: Call) -> Examples:
        call.is_shown = True
        try:
            for step in self._stages:
                X = step._many(X, call)
        except BaseException:
            call.undo(0)
            raise
        return X.public() if type(X) is Rows else X


def _shortcuts_through(step: Transform, rest: RowModel) -> tuple[Compiled, Compiled]:
    at_once = step._at_once

    def learn(door: object, x: Example, y: Label, weight: float) -> Any:
        x = at_once(x)
        return NotImplemented if x is None else rest._quick_learn(rest._door, x, y, weight)

    def score(door: object, x: Example, wanted: Any) -> Any:
        x = at_once(x)
        return NotImplemented if x is None else rest._quick_score(rest._door, x, wanted)

    return learn, score
