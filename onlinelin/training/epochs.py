"""One attempt at a run: its passes over the input, and its checkpoints."""

from dataclasses import replace
from pathlib import Path

from onlinelin.errors import FileError, InputError, Message, OnlinelinError, Option
from onlinelin.io.checksum import Mark
from onlinelin.io.examples import Examples
from onlinelin.model.base import Model
from onlinelin.training import planning, remarks
from onlinelin.training.answering import Answerer
from onlinelin.training.checkpoints import Checkpoints
from onlinelin.training.feed import Feed, Interrupted
from onlinelin.training.options import Recipe
from onlinelin.training.planning import Outgrown, Plan
from onlinelin.training.record import Position, Record
from onlinelin.training.reporting import Progress, Reporter
from onlinelin.training.skipping import Skips
from onlinelin.training.survey import LabelSurvey
from onlinelin.training.teaching import Teacher

_FEWEST_FOR_NEW_PLAN = 100


class InputChanged(FileError):
    """The input is not the one that the run being resumed had learnt from."""

    @classmethod
    def of(
        cls, name: str, cause: str = "does not start with the rows that the run being resumed had learnt"
    ) -> "InputChanged":
        advice = Message("; to go on from its model with new data, use ", Option("init"))
        return cls(Message(f"{name} {cause}", advice))


class AlreadyLearnt(Exception):
    """What was taken for new data has turned out to start with the rows of the finished run."""


class Epochs:
    """Plays a plan's model through a feed.

    Args:
        plan: The model, and the grounds on which it was chosen.
        recipe: The run's options, for its record.
        feed: The rows.
        checkpoints: Where the run is saved, if anywhere.
        reporter: It gets notes and progress.
        earlier: The record of the run that this one resumes.
        skip_bad: Go on past a row that the model refuses.
        answerer: It answers the rows of the first pass.
    """

    def __init__(
        self,
        plan: Plan,
        recipe: Recipe,
        feed: Feed,
        checkpoints: Checkpoints | None,
        reporter: Reporter,
        earlier: Record | None = None,
        *,
        skip_bad: bool = False,
        answerer: Answerer | None = None,
    ) -> None:
        self.plan = plan
        self.labels = LabelSurvey()
        self._skips = Skips(reporter.note)
        """The account of the rows that the model has refused in this attempt."""
        refused = earlier.refused if earlier else ()
        self._teacher = Teacher(plan.model, recipe, self._skips if skip_bad else None, refused, answerer)
        self.validation = self._teacher.validation
        self._recipe = recipe
        self._feed = feed
        self._checkpoints = checkpoints
        self._reporter = reporter
        self._earlier = earlier
        self._position = Position()
        self._schema = recipe.reading.schema
        self._mark: Mark | None = None
        self._is_verified = earlier is None or earlier.mark is None
        """Whether the input is known to be the resumed run's. Until it is, nothing is saved."""
        self._doubt: FileError | None = None
        """A sign that the labels are not what was meant. No checkpoint is left for it."""
        self._skip_bad = skip_bad
        self._answers = answerer is not None
        self._n_received = feed.n_received
        """The rows that had come when the plan was made."""
        self._n_fed = 0
        self._n_fed_when_saved = 0
        self._is_whole = True
        """Whether the model stands between two batches, where a checkpoint can say which rows it has."""
        if earlier:
            self._position = replace(earlier.position)
            self._schema = earlier.schema
            self._mark = earlier.mark
            self.validation.restore(earlier.guesses, earlier.metrics)

    @property
    def n_skipped(self) -> int:
        return self._feed.skips.n_bad + len(self._teacher.refused)

    def record(self, *, is_finished: bool) -> Record:
        guesses = list(self.validation.guesses)
        n_waiting = min(len(guesses), self._n_fed)  # for their labels, so they are not yet learnt
        return Record(
            recipe=self._recipe,
            grounds=self.plan.grounds._replace(is_provisional=False) if is_finished else self.plan.grounds,
            schema=self._schema,
            position=replace(self._position, rows=self._position.rows - n_waiting),
            mark=self._mark,
            guesses=guesses,
            metrics=self.validation.snapshot(),
            is_finished=is_finished,
            refused=sorted(self._teacher.refused),
        )

    def run(self, epochs: int) -> None:
        """Play the epochs that are left, and save. A stop, or an error in the data, leaves a checkpoint."""
        try:
            if self._earlier and self._earlier.is_finished and epochs <= self._position.epoch:
                self._learn_new_rows(epochs)
            elif self._position.epoch:
                self._catch_up()
            while self._position.epoch < epochs and not self._doubt:
                self._one_pass(epochs)
        except Interrupted:
            raise Interrupted(self._save_for_resuming(after_error=False), self.plan.model.n_seen) from None
        except FileError:
            n_received = self._feed.n_received
            if self.plan.grounds.is_provisional and n_received > self._n_received and self._can_restart(n_received):
                self._save_for_resuming(after_error=True, is_said=False)
                raise Outgrown from None  # the columns may have been judged by too few rows
            self._save_for_resuming(after_error=True)
            raise
        if self._doubt:
            raise self._doubt
        if self._checkpoints:
            self._checkpoints.save(self.plan.model, self.record(is_finished=True))

    def _learn_new_rows(self, epochs: int) -> None:
        """Reopen a finished run, for the rows that its input has gained. Only those are shuffled or repeated."""
        finished = self._position
        n_old = finished.n_rows
        first_row = n_old if epochs > 1 or self._feed.is_shuffled else finished.first_row
        self._position = Position(epoch=0, rows=n_old, first_row=first_row, n_rows=n_old)
        self._one_pass(epochs)
        if self._n_fed:
            self._reporter.note(f"passed over the {n_old:,} rows that were learnt before; {self._n_fed:,} were new")
        else:
            self._reporter.note(f"the run had already finished, and {self._feed.name} has no new rows")
            self._position = finished

    def _catch_up(self) -> None:
        """Read the input through once, to verify and survey it, before resuming a later epoch."""
        for _, examples in self._feed.epoch(0):
            self._verify(examples)
            self.labels.add(examples)
            self._teacher.pass_over(examples)
        self._verify_end(self.labels.n_rows)

    def _one_pass(self, epochs: int) -> None:
        position = self._position
        n_read = 0
        answers = self._answers and position.epoch == 0
        for before, examples in self._feed.epoch(
            position.epoch, position.first_row, self._save_if_due, gives_all=answers
        ):
            n_read = before + len(examples)
            self._verify(examples)
            if position.epoch == 0:
                self._take_note(examples, position.rows - before)
            may_await_answers = n_read == position.rows and examples.n_met > len(examples)
            if n_read <= position.rows and not may_await_answers:
                self._keep_mark(examples)
                continue
            try:
                self._learn(examples[position.rows - before :] if position.rows > before else examples, n_read)
            except FileError:
                if not self._is_verified:  # the earlier run had taken the rows that stood here
                    raise InputChanged.of(self._feed.name) from None
                raise
            self._advance(examples, n_read)
            self._skips.require_some_good()
            share = None if examples.progress is None else (position.epoch + examples.progress) / epochs
            self._reporter.progress(Progress(share, self.plan.model.n_seen, self.validation.metrics))
            self._save_if_due()
        self._verify_end(n_read)
        if self._is_time_to_plan_again(n_read):
            raise Outgrown
        self._skips.require_some_good(is_all=position.rows == self._n_fed)
        self.validation.finish()
        if position.epoch == 0 and self.plan.n_surveyed:
            if self._can_restart(n_read) and planning.are_classes_unsorted(self.plan, self._recipe):
                raise Outgrown
            self._doubt = planning.doubt(self.plan.grounds, self._recipe, self.labels)
        position.epoch += 1
        position.rows = position.first_row

    def _take_note(self, examples: Examples, n_learnt: int) -> None:
        """Take account of a batch of the first pass, whose first rows may have been learnt before."""
        if len(examples):
            self.labels.add(examples)
        for note in examples.notes:
            self._reporter.note(note)
        if n_learnt > 0:
            self._teacher.pass_over(examples[:n_learnt])

    def _learn(self, examples: Examples, n_read: int) -> None:
        """Learn a batch, unless it overturns the plan."""
        plan = self.plan
        can_restart = self._can_restart(n_read)
        is_first_pass = self._position.epoch == 0
        n_seen = plan.model.n_seen
        are_new_labels_bad = self._skip_bad and plan.grounds.task == "binary" and not self._feed.can_restart
        if is_first_pass and not are_new_labels_bad:
            planning.require_same_task(plan.grounds, self.labels, can_restart=can_restart)
        if can_restart and planning.is_too_large(plan):
            raise Outgrown
        if plan.grounds.is_inherited:
            examples, notes = remarks.in_old_terms(plan.model, examples, is_opening=is_first_pass and not self._n_fed)
            for note in notes:
                self._reporter.note(note)
        may_outgrow = can_restart and plan.grounds.widest is not None
        try:
            self._teacher.teach(examples, is_first_pass=is_first_pass, may_outgrow=may_outgrow)
        except MemoryError:
            raise lack_of_memory(plan.model, examples, self.labels) from None
        except OnlinelinError:
            self._is_whole = plan.model.n_seen == n_seen and not self.validation.delay
            raise
        self._n_fed += len(examples)
        if (can_restart and planning.is_too_large(plan)) or self._is_time_to_plan_again(n_read):
            raise Outgrown

    def _advance(self, examples: Examples, n_read: int) -> None:
        self._position.rows = n_read
        self._position.n_rows = max(self._position.n_rows, n_read)
        self._keep_mark(examples)
        if self._position.epoch == 0:
            self._schema = (self._schema or {}) | examples.schema if examples.schema else self._schema

    def _keep_mark(self, examples: Examples) -> None:
        if examples.mark and (self._mark is None or examples.mark.length > self._mark.length):
            self._mark = examples.mark

    def _can_restart(self, n_read: int) -> bool:
        """Return whether the run can begin again, and would then be planned from more rows."""
        is_possible = self._feed.can_restart and self._is_verified and self._position.epoch == 0
        return is_possible and n_read > self.plan.n_surveyed

    def _is_time_to_plan_again(self, n_read: int) -> bool:
        """Return whether a provisional plan can be bettered. While it gives answers, it is not kept as long."""
        has_grown = self._answers and n_read >= max(10 * self.plan.n_surveyed, _FEWEST_FOR_NEW_PLAN)
        has_enough = self._feed.has_whole_opening or has_grown
        return self.plan.grounds.is_provisional and has_enough and self._can_restart(n_read)

    def _verify(self, examples: Examples) -> None:
        """Hold the input to the mark of the earlier run, as far as it has been read."""
        agrees = self._feed.agrees
        if self._earlier is None:
            if agrees:
                raise AlreadyLearnt
            return
        if agrees is False:
            self._is_verified = False
            raise InputChanged.of(self._feed.name)
        self._is_verified = self._is_verified or bool(agrees)
        earlier = self._earlier
        is_amid_shuffle = self._feed.is_shuffled and earlier.position.rows > earlier.position.first_row
        if is_amid_shuffle and not earlier.is_finished and earlier.mark not in (None, examples.mark):
            raise InputChanged.of(self._feed.name, "has changed in the middle of a shuffled epoch")

    def _verify_end(self, n_read: int) -> None:
        if not self._is_verified or n_read < self._position.rows:
            raise InputChanged.of(self._feed.name)

    def _save_if_due(self) -> None:
        is_new = self._n_fed > self._n_fed_when_saved
        if self._checkpoints and self._checkpoints.is_due and is_new and self._is_verified:
            self._checkpoints.save(self.plan.model, self.record(is_finished=False))
            self._n_fed_when_saved = self._n_fed

    def _save_for_resuming(self, *, after_error: bool, is_said: bool = True) -> Path | None:
        if not (self._checkpoints and self._n_fed and self._is_whole and self._is_verified):
            return None
        path = self._checkpoints.save(self.plan.model, self.record(is_finished=False), after_error=after_error)
        advice = Message("the same command with ", Option("resume", True), " goes on from there")
        if is_said:
            self._reporter.note(Message(f"saved {path} after {self.plan.model.n_seen:,} rows; ", advice))
        return path


def lack_of_memory(model: Model, examples: Examples, labels: LabelSurvey) -> InputError:
    """Return the error for a model that could not be given the memory for these rows."""
    size = f"{model.width if isinstance(examples.X, list) else max(model.width, examples.X.shape[1]):,} features"
    if model.task == "multiclass":
        size = f"{len(labels.counts):,} classes of {size}"
    advice = Message("hash the features into fewer columns with ", Option("hash_bits"))
    return InputError(Message(f"{examples.source}: there is not enough memory to learn {size}; ", advice))
