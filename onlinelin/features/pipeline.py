"""Transforms in front of a learner."""

from collections.abc import Sequence
from typing import Any

from onlinelin.engine.batch import Batch
from onlinelin.errors import DivergenceError, require
from onlinelin.features.transform import Transform
from onlinelin.model.component import Component
from onlinelin.model.learner import Learner
from onlinelin.model.trace import Trace


class Pipeline(Component):
    """A learner with transforms in front. It has the learner's verbs and attributes, and is saved as one model.

    Args:
        features: A transform, or a list of them in order.
        learner: It is trained in place.

    >>> from onlinelin import PassiveAggressive
    >>> from onlinelin.features import BagOfWords
    >>> model = Pipeline(BagOfWords(ngrams=2), PassiveAggressive())
    >>> _ = model.learn_many(["Win a prize now", "Lunch at noon?"], ["spam", "ham"])
    >>> model.predict_one("a prize!")
    'spam'
    """

    features: Any
    learner: Learner

    def __post_init__(self) -> None:
        self.features = tuple(self.features) if isinstance(self.features, Sequence) else (self.features,)
        super().__post_init__()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("features", "learner"):
            raise AttributeError(name)
        return getattr(self.learner, name)

    def fresh(self, **changes: Any) -> "Pipeline":
        parts: dict[str, Any] = {"features": [step.fresh() for step in self.features], "learner": self.learner.fresh()}
        return Pipeline(**parts | changes)

    @property
    def base(self) -> "Pipeline":
        base = self.learner.base
        return self if base is self.learner else Pipeline([step.__copy__() for step in self.features], base)

    def learn_one(self, x: Any, y: Any, weight: float = 1.0) -> Any:
        commits = []
        for step in self.features:
            x, commit = step._learn_one(x)
            if commit:
                commits.append(commit)
        guess = self.learner.learn_one(x, y, weight)
        for commit in commits:
            commit()
        return guess

    def learn_many(
        self,
        X: Any,
        y: Any,
        *,
        weight: Any = None,
        epochs: int = 1,
        until_converged: bool = False,
        trace: bool = True,
    ) -> Trace:
        """A transform that learns does so in every epoch, as it would if the rows came again."""
        rows, commits = X, []
        for step in self.features:
            rows, commit = step._learn_many(rows)
            commits += [commit] if commit else []
        if not commits:
            return self.learner.learn_many(
                rows, y, weight=weight, epochs=epochs, until_converged=until_converged, trace=trace
            )
        try:
            traces = [self.learner.learn_many(rows, y, weight=weight, epochs=min(epochs, 1), trace=trace)]
        except DivergenceError as error:
            if error.row:
                self.absorb(X[: error.row])
            raise
        for commit in commits:
            commit()
        while len(traces) < epochs and not (until_converged and traces[-1].converged):
            traces.append(self.learn_many(X, y, weight=weight, trace=trace))
        return Trace.joined(traces)

    def predict_one(self, x: Any) -> Any:
        return self.learner.predict_one(self._one(x))

    def score_one(self, x: Any) -> Any:
        return self.learner.score_one(self._one(x))

    def predict_proba_one(self, x: Any) -> dict[Any, float]:
        return self.__getattr__("predict_proba_one")(self._one(x))

    def predict_many(self, X: Any) -> Any:
        return self.learner.predict_many(self.transform_many(X))

    def score_many(self, X: Any) -> Any:
        return self.learner.score_many(self.transform_many(X))

    def predict_proba_many(self, X: Any) -> Any:
        return self.__getattr__("predict_proba_many")(self.transform_many(X))

    def transform_many(self, X: Any) -> Any:
        """The rows as the learner would get them for a prediction."""
        for step in self.features:
            X = step.transform_many(X)
        return X

    def absorb(self, X: Any) -> Any:
        """Let the transforms alone learn from the rows, and return those as the learner would get them."""
        for step in self.features:
            X, commit = step._learn_many(X)
            if commit:
                commit()
        return X.matrix() if isinstance(X, Batch) else X

    def _one(self, x: Any) -> Any:
        for step in self.features:
            x = step._one(x)
        return x

    def _check(self) -> None:
        require(
            isinstance(self.learner, Learner),
            f"a Pipeline ends in a classifier or a regressor, not {self.learner!r}",
        )
        for step in self.features:
            require(isinstance(step, Transform), f"{step!r} is not a transform from onlinelin.features")
