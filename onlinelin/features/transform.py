"""What a step of a pipeline does."""

from collections.abc import Callable
from typing import Any

from onlinelin.model.component import Component

Commit = Callable[[], None] | None


class Transform(Component):
    """`transform_one` and `transform_many` never change it. A pipeline also lets it learn."""

    def transform_one(self, x: Any) -> Any:
        raise NotImplementedError

    def transform_many(self, X: Any) -> Any:
        raise NotImplementedError

    def _one(self, x: Any) -> Any:
        """`transform_one`, in whichever form a learner takes most quickly."""
        return self.transform_one(x)

    def _learn_one(self, x: Any) -> tuple[Any, Commit]:
        """The example to learn from, and what to call once the learner has accepted it."""
        return self._one(x), None

    def _learn_many(self, X: Any) -> tuple[Any, Commit]:
        return self.transform_many(X), None
