"""Giving a model one batch after another."""

from collections.abc import Iterable

import numpy as np

from onlinelin.errors import Option, require
from onlinelin.evaluation import Progressive
from onlinelin.io.examples import Examples
from onlinelin.model.base import Model
from onlinelin.training.balancing import Balance
from onlinelin.training.options import Recipe


class Teacher:
    """Weighs each batch, and has the model learn it. Only the first pass is validated."""

    def __init__(self, model: Model, recipe: Recipe, refused: Iterable[int] = ()) -> None:
        self.validation = Progressive(model, window=recipe.validation.window, delay=recipe.validation.delay)
        self.model = model
        self.refused = set(refused)
        """The lines of the rows that the model would not take, and that were skipped."""
        self._balance = Balance() if recipe.learning.balanced else None
        has_classes = model.task in ("binary", "multiclass")
        require(has_classes or not self._balance, Option("balanced", True), f" needs classes, and this is {model.task}")

    def pass_over(self, examples: Examples) -> None:
        """Take account of rows of the first pass that the model had learnt before the run was resumed."""
        if self._balance:
            self._balance.add(self.unrefused(examples))

    def unrefused(self, examples: Examples) -> Examples:
        """Return the rows but for those that were refused in an earlier pass."""
        if not self.refused or self.refused.isdisjoint(lines := examples.lines.tolist()):
            return examples
        return examples[np.flatnonzero([line not in self.refused for line in lines])]

    def teach(self, examples: Examples, *, is_first_pass: bool) -> None:
        weight = self._weights(examples, is_first_pass)
        if not is_first_pass:
            self.model.learn_many(examples.X, examples.y, weight=weight, trace=False)
            return
        self.validation.feed(examples.X, examples.y, weight)
        if self._balance:
            self._balance.add(examples)

    def _weights(self, examples: Examples, is_first_pass: bool) -> np.ndarray | None:
        if self._balance is None:
            return examples.weight
        return self._balance.running_weights(examples) if is_first_pass else self._balance.final_weights(examples)
