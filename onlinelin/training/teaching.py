"""Giving a model one batch after another."""

from collections.abc import Callable, Iterable

import numpy as np

from onlinelin.errors import OnlinelinError, Option, TooWideError, require
from onlinelin.evaluation import Progressive
from onlinelin.io.examples import Examples
from onlinelin.model.base import Model
from onlinelin.training.answering import Answerer
from onlinelin.training.balancing import Balance
from onlinelin.training.options import Recipe
from onlinelin.training.planning import Outgrown
from onlinelin.training.skipping import Skips


class Teacher:
    """Weighs each batch, and has the model learn it. Only the first pass is validated, and answered.

    Args:
        model: It is trained in place.
        recipe: The run's options.
        skips: If given, a row that the model refuses is skipped, and counted there.
        refused: The lines of those that were skipped before the run was resumed.
        answerer: It gets the guesses, and the rows that have no label.
    """

    def __init__(
        self,
        model: Model,
        recipe: Recipe,
        skips: Skips | None = None,
        refused: Iterable[int] = (),
        answerer: Answerer | None = None,
    ) -> None:
        self.model = model
        self.validation = Progressive(model, window=recipe.validation.window, delay=recipe.validation.delay)
        self.refused = set(refused)
        self._skips = skips
        self._answerer = answerer
        self._balance = Balance() if recipe.learning.balanced else None
        has_classes = model.task in ("binary", "multiclass")
        require(has_classes or not self._balance, Option("balanced", True), f" needs classes, and this is {model.task}")
        if skips and (self._balance or recipe.reading.weight is not None):  # else it would skip each weighted row
            require(model.takes_weights, f"an importance weight has no sound meaning for {model!r}")
        if answerer:
            answerer.require_suits(model)

    def pass_over(self, examples: Examples) -> None:
        """Take account of rows of the first pass that the model had learnt before the run was resumed."""
        if self._balance:
            self._balance.add(self._unrefused(examples))
        if self._answerer and len(examples):
            self._answerer.pass_over(int(examples.lines[-1]))

    def teach(self, batch: Examples, *, is_first_pass: bool = True, may_outgrow: bool = False) -> None:
        """Learn a batch. An error names its line. If it `may_outgrow` the model's width, that raises `Outgrown`."""

        def learn(examples: Examples) -> None:
            try:
                (self._learn_first if is_first_pass else self._learn_again)(examples)
            except TooWideError:
                if may_outgrow:
                    raise Outgrown from None
                raise

        examples = self._unrefused(batch.alone())
        answerer = self._answerer if is_first_pass else None
        skipped = [row.line for row in batch.skipped]
        for turn in answerer.turns(examples, batch.unlabelled) if answerer else filter(len, [examples]):
            skipped += self._put_through(self._predict if turn.y is None else learn, turn)
        if answerer:
            answerer.hand_on(skipped)

    def _put_through(self, attempt: Callable[[Examples], None], examples: Examples) -> list[int]:
        """Return the lines of the rows that were refused, and skipped."""
        part = examples

        def remembering(rows: Examples) -> None:
            nonlocal part
            part = rows
            attempt(rows)

        try:
            if self._skips is None:
                attempt(examples)
                return []
            taken = examples.sifted(remembering)
        except OnlinelinError as error:
            raise part.locate(error) from None
        self._skips.add(taken.skipped, len(taken))
        lines = [row.line for row in taken.skipped]
        self.refused.update(lines)
        return lines

    def _predict(self, examples: Examples) -> None:
        assert self._answerer
        self._answerer.predict(self.model, examples)

    def _learn_first(self, examples: Examples) -> None:
        weight = self._balance.running_weights(examples) if self._balance else examples.weight
        answers = self.validation.feed(examples.X, examples.y, weight)
        if self._balance:
            self._balance.add(examples)
        if self._answerer:
            self._answerer.gather(self.model, examples, answers)

    def _learn_again(self, examples: Examples) -> None:
        weight = self._balance.final_weights(examples) if self._balance else examples.weight
        self.model.learn_many(examples.X, examples.y, weight=weight, trace=False)

    def _unrefused(self, examples: Examples) -> Examples:
        """Return the rows but for those that were refused in an earlier pass."""
        if not self.refused or self.refused.isdisjoint(lines := examples.lines.tolist()):
            return examples
        return examples[np.flatnonzero([line not in self.refused for line in lines])]
