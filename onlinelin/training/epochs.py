"""One run of `onlinelin train`: its epochs, its checkpoints, and the record that lets it go on."""

import time
from collections.abc import Callable
from typing import Any

from onlinelin.cli.arguments import Validation
from onlinelin.cli.console import note, progress_bar
from onlinelin.errors import FileError, OnlinelinError
from onlinelin.evaluation import Progressive
from onlinelin.training import planning
from onlinelin.training.checkpoints import Checkpoints
from onlinelin.training.feed import Feed, Interrupted
from onlinelin.training.planning import Outgrown, Plan
from onlinelin.training.survey import Survey


class Training:
    def __init__(self, plan: Plan, feed: Feed, validation: Validation, recipe: dict[str, Any]) -> None:
        self.plan, self.feed, self.recipe = plan, feed, recipe
        self.validation = Progressive(plan.model, window=validation.window, delay=validation.delay)
        self.survey = Survey()
        self.epoch = self.rows = 0
        """The pass that is under way, from 0, and how many of its rows have been fed."""
        self._is_whole = True

    def record(self) -> dict[str, Any]:
        guesses = list(self.validation.guesses)
        return {
            "recipe": self.recipe,
            "plan": list(self.plan[1:4]),
            "schema": self.survey.schema or self.feed.options.get("schema"),
            "file": self.feed.fingerprint(),
            "epoch": self.epoch,
            "rows": self.rows - len(self.validation._waiting),
            "guesses": guesses,
            "metrics": self.validation.metrics.snapshot(),
            "survey": self.survey.snapshot(),
        }

    def restore(self, record: dict[str, Any]) -> None:
        self.epoch, self.rows = record["epoch"], record["rows"]
        self.validation.guesses.extend(record["guesses"])
        self.validation.metrics.restore(record["metrics"])
        self.survey.restore(record["survey"])

    def run(self, epochs: int, checkpoints: Checkpoints | None, every: float) -> None:
        """Play the epochs that are left. Ctrl-C, and an error in the data, leave a checkpoint."""
        due = time.monotonic() + every

        def between_batches(progress: float | None) -> None:
            nonlocal due
            metrics = self.validation.metrics
            figure = f"{metrics.loss_name.replace('_', ' ')} {metrics.overall().get(metrics.loss_name, 0):.4g}"
            show(
                None if progress is None else (self.epoch + progress) / epochs,
                f"{self.plan.model.n_seen:,} rows, {figure}",
            )
            if checkpoints and time.monotonic() >= due:
                checkpoints.save_unfinished(self.plan.model, self.record())
                due = time.monotonic() + every

        n_seen = self.plan.model.n_seen
        try:
            with self.feed.deferring_interrupts(), progress_bar() as show:
                while self.epoch < epochs:
                    self._one_pass(between_batches)
                    self.epoch, self.rows = self.epoch + 1, 0
        except (Interrupted, FileError) as error:
            is_error = isinstance(error, FileError)
            if checkpoints and self._is_whole and self.plan.model.n_seen > (n_seen if is_error else -1):
                path = checkpoints.save_unfinished(self.plan.model, self.record(), after_error=is_error)
                note(
                    f"saved {path} after {self.plan.model.n_seen:,} rows; the same command with "
                    "--resume goes on from there"
                )
            raise
        if checkpoints:
            checkpoints.save_finished(self.plan.model, self.record())

    def _one_pass(self, between_batches: Callable[[float | None], None]) -> None:
        """Only the first pass is validated, since later ones predict rows that have been learnt."""
        model, is_first = self.plan.model, self.epoch == 0
        for examples in self.feed.epoch(self.epoch, self.rows):
            n_seen = model.n_seen
            try:
                if is_first:
                    planning.hold_to_plan(self.plan, self.survey, examples, self.feed.can_repeat)
                    self.validation.feed(examples.X, examples.y, examples.weight)
                else:
                    model.learn_many(examples.X, examples.y, weight=examples.weight, trace=False)
            except OnlinelinError as error:
                self._is_whole = model.n_seen == n_seen and not self.validation.delay
                if self.feed.can_repeat and planning.is_too_wide(self.plan, error):
                    raise Outgrown from None
                raise error if isinstance(error, FileError) else examples.locate(error) from None
            if self.feed.can_repeat and planning.is_too_wide(self.plan):
                raise Outgrown
            self.rows += len(examples)
            between_batches(examples.progress)
        self.validation.finish()
