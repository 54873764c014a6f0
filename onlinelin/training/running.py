"""`train`: a whole run, from a file to a saved and tested model."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from onlinelin.errors import Message, Option, ParameterError, require
from onlinelin.evaluation import Metrics
from onlinelin.io.checksum import Mark
from onlinelin.io.options import Options, given
from onlinelin.io.reading import read_batches
from onlinelin.io.sources import Control, Data, FilePath, is_path, name_of
from onlinelin.model.base import Model
from onlinelin.training import planning, remarks
from onlinelin.training.answering import Answerer, OnPredictions
from onlinelin.training.balancing import BALANCED
from onlinelin.training.checkpoints import Checkpoints
from onlinelin.training.epochs import AlreadyLearnt, Epochs, InputChanged
from onlinelin.training.feed import Feed, Interrupted, is_file
from onlinelin.training.options import ORDER, Recipe, changed_settings, require_data
from onlinelin.training.order import settle_order
from onlinelin.training.planning import Grounds, Outgrown, Plan
from onlinelin.training.predicting import guessed_batches, options_for, reading_for
from onlinelin.training.record import Record, Saved
from onlinelin.training.reporting import OnNote, OnProgress, Reporter
from onlinelin.training.skipping import summary
from onlinelin.training.survey import SORTED, Survey

_LEAST_PATIENCE = 0.2


@dataclass(frozen=True)
class Run:
    """What `train` returns."""

    model: Model
    metrics: Metrics
    """The scores of the guess that was made for each row before it was first learnt."""
    notes: list[str]
    """What was decided, and what to beware of."""
    caveats: list[str]
    """Those of the notes that bear on the figures."""
    task: str
    """binary, multiclass, regression or tagging."""
    label: str | None
    """The label's column, in a table."""
    n_missing: int
    """How many cells were missing, and left out."""
    test: Metrics | None
    """The scores on the test file, if there was one."""
    n_skipped: int = 0
    """How many bad rows were skipped."""


def train(
    path: Data,
    *,
    learner: str | None = None,
    model: FilePath | None = None,
    epochs: int = 1,
    test: Data = None,
    init: FilePath | None = None,
    resume: bool = False,
    checkpoint_every: float = 60,
    plot: FilePath | None = None,
    prune: bool = False,
    skip_bad: bool = False,
    predictions: OnPredictions | None = None,
    probabilities: bool = False,
    stop: threading.Event | None = None,
    on_note: OnNote | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Run:
    """Learn from a file, a pipe or a data frame, predicting each row before learning it.

    Args:
        path: A data file, plain or compressed; - for standard input; a pandas, Polars or Arrow table; or dicts.
        learner: Such as perceptron, pa1 or winnow; else auto, or auto-regressor.
        model: Save the model here.
        epochs: Passes over the file.
        test: Score the trained model on this file.
        init: Go on from this saved model, with new data.
        resume: Go on with the model's run, after the rows that it had learnt.
        checkpoint_every: Seconds between checkpoints.
        plot: Draw the learning curve here.
        prune: At the end, forget the features that FTRL's L1 has left at zero. With hash_bits, the file is then small.
        skip_bad: Count a row that is malformed, or that the model refuses, and go on.
        predictions: Called at once with `Predictions`: the guesses made before learning. A row may then lack a label.
        probabilities: Add those to the predictions.
        stop: Set this event, from a thread or a signal handler, to save a checkpoint and raise `Interrupted`.
        on_note: Called with each note, as soon as it is made.
        on_progress: Called with a `Progress` after each batch.
        options: The fields of `onlinelin.io.Reading`, `Learning` and `Validation`.
    """
    require_data(path)
    recipe = Recipe.from_keywords(learner, options)
    require(isinstance(epochs, int) and epochs >= 1, Option("epochs"), f" must be 1 or more, not {epochs!r}")
    require(checkpoint_every >= 0, Option("checkpoint_every"), " must be 0 or more")
    require(model or not resume, Option("resume", True), " needs the run's ", Option("model"))
    require(not (skip_bad and recipe.validation.delay), Option("skip_bad", True), " cannot go with ", Option("delay"))
    require(predictions or not probabilities, Option("probabilities", True), " needs ", Option("predictions"))
    if predictions:
        recipe = _for_answering(recipe, predictions)
    if test is not None:
        require_data(test)
        require(not is_path(test) or Path(test).exists(), f"there is no test file {name_of(test)}")
    if plot:
        from onlinelin.display import drawing

        drawing.require_picture_path(Path(plot))
    checkpoints = None
    if model:
        checkpoints = Checkpoints(Path(model), list(filter(is_path, (path, test))), checkpoint_every)
    reporter = Reporter(on_note, on_progress)
    answerer = Answerer(predictions, reporter.note, probabilities=probabilities) if predictions else None
    patience = 0 if answerer else max(checkpoint_every, _LEAST_PATIENCE)
    job = _Job(path, epochs, test, checkpoints, patience, stop, reporter, skip_bad, answerer, prune)
    saved = checkpoints.latest() if checkpoints and resume else None
    if saved:
        done = job.resume(saved, recipe, init)
    else:
        if resume:
            reporter.note(f"there is no {model} to resume, so this run starts afresh")
        done = job.from_model(job.newest(Saved.load(init)), recipe) if init else job.afresh(recipe)
    run = job.conclude(done)
    if plot:
        drawing.save(run.metrics.plot(drawing.panels()[0]), Path(plot))
    return run


def _for_answering(recipe: Recipe, predictions: object) -> Recipe:
    """Return the recipe for a run whose answers must come at once, and in the rows' order."""
    require(callable(predictions), Option("predictions"), f" must be a function to call, not {predictions!r}")
    require(not recipe.learning.shuffle, Option("predictions"), " cannot go with ", Option("shuffle", True))
    require(not recipe.validation.delay, Option("predictions"), " cannot go with ", Option("delay"))
    return replace(recipe, learning=replace(recipe.learning, shuffle=False))


@dataclass(frozen=True)
class _Job:
    """The ways for a run to start, and what they share."""

    path: Data
    epochs: int
    test: Data
    checkpoints: Checkpoints | None
    patience: float
    stop: threading.Event | None
    reporter: Reporter
    skip_bad: bool
    answerer: Answerer | None
    prunes: bool

    def afresh(self, recipe: Recipe) -> Epochs:
        with self._feed(recipe) as feed:
            return self._planned(feed, recipe)

    def newest(self, start: Saved) -> Saved:
        """A pipe's rows do not come again, so what a stopped run had learnt from one must not be lost."""
        stopped = None if is_file(self.path) or not self.checkpoints else self.checkpoints.later_than(start)
        if stopped:
            self.reporter.note(f"went on from {stopped.path}, which a stopped run left; delete it to use {start.path}")
        return stopped or start

    def from_model(self, start: Saved, asked: Recipe, finished: Saved | None = None) -> Epochs:
        """Go on from a model, with new data. If that proves to start with the rows of `finished`, resume that."""
        if fixed := changed_settings(asked, start.record.recipe if start.record else None):
            advice = Message("so leave out ", Option(fixed[0]))
            raise ParameterError(Message(Option("init"), " keeps the model's own settings, ", advice))
        for note in start.notes:
            self.reporter.note(note)
        recipe = replace(asked, reading=options_for(start.model, start.record, given(asked.reading)))
        if start.record:
            kept = {name: value for name, value in given(start.record.recipe.learning).items() if name not in ORDER}
            recipe = replace(recipe, learning=replace(recipe.learning, **kept), learner=start.record.recipe.learner)
        record = finished.record if finished else None
        with self._feed(recipe, record.mark if record else None) as feed:
            recipe = self._in_settled_order(feed, recipe)
            try:
                return self._played(Plan(start.model, Grounds(start.model.task, is_inherited=True)), recipe, feed)
            except AlreadyLearnt:
                assert finished and record
                grounds = Grounds(record.grounds.task, is_inherited=record.grounds.is_inherited)
                return self._played(Plan(finished.model, grounds), record.recipe, feed, record)

    def resume(self, saved: Saved, asked: Recipe, init: FilePath | None) -> Epochs:
        """Go on with a saved run. If it had finished, and `init` is given, other data starts the next run."""
        record = saved.record
        assert record
        change = asked.change_from(record.recipe)
        if not (init and record.is_finished):
            if change:
                raise ParameterError(Message(change, "; to start afresh, leave out ", Option("resume", True)))
            return self._continued(saved.model, record)
        if not change and is_file(self.path) and (record.mark or record.fingerprint):
            try:
                return self._continued(saved.model, record)
            except InputChanged:
                return self.from_model(Saved.load(init), asked)
        return self.from_model(Saved.load(init), asked, None if change else saved)

    def conclude(self, done: Epochs) -> Run:
        model = done.plan.model
        task = done.plan.grounds.task
        record = done.record(is_finished=True)
        metrics = done.validation.metrics
        caveats = [metrics.caveat] if metrics.caveat else []
        if done.labels.is_sorted and task != "regression":
            caveats.append(SORTED)
        if done.plan.grounds.is_guessed and (sameness := done.labels.sameness()):
            caveats.append(sameness)
        if record.recipe.learning.balanced:
            caveats.append(BALANCED)
        if done.labels.n_missing:
            caveats.append(f"{done.labels.n_missing:,} missing cells were left out")
        if done.n_skipped:
            caveats.append(summary(name_of(self.path), done.n_skipped))
        held_out = None
        if self.test is not None:
            held_out, new = self._tested(self.test, model, record, metrics.for_test())
            if new:
                example = min(new, key=str)
                caveats.append(
                    f"{name_of(self.test)} has {len(new):,} labels that training had not, such as {example!r}"
                )
        is_weighted = record.recipe.learning.balanced or record.recipe.reading.weight is not None
        if not is_weighted and (failure := (held_out or metrics).failure):  # the figures count each row alike
            caveats.append(f"on {name_of(self.test)}, {failure}" if held_out else failure)
        for caveat in caveats:
            self.reporter.note(caveat)
        label = (record.schema or {}).get("label")
        notes = self.reporter.notes
        return Run(model, metrics, notes, caveats, task, label, done.labels.n_missing, held_out, done.n_skipped)

    def _feed(self, recipe: Recipe, expected: Mark | None = None) -> Feed:
        can_repeat = is_file(self.path) or recipe.learning.shuffle
        advice = ("for several epochs add ", Option("shuffle", True), ", which keeps a copy of it")
        require(self.epochs == 1 or can_repeat, "a pipe can be read only once; ", *advice)
        return Feed(
            self.path,
            self._reading(recipe),
            seed=recipe.learning.shuffling_seed,
            stop=self.stop,
            patience=self.patience,
            is_marked=self.checkpoints is not None,
            is_repeated=self.epochs > 1,
            expected=expected,
            on_note=self.reporter.note,
            on_early=self.answerer.leave_unanswered if self.answerer else lambda examples: None,
        )

    def _reading(self, recipe: Recipe) -> Options:
        """Return how to read the input, with what is no part of a recipe, and so may change on resuming."""
        return replace(recipe.reading, skip_bad=self.skip_bad, keeps_unlabelled=self.answerer is not None)

    def _in_settled_order(self, feed: Feed, recipe: Recipe) -> Recipe:
        recipe, notes = settle_order(feed, recipe)
        for note in notes:
            self.reporter.note(note)
        return recipe

    def _played(self, plan: Plan, recipe: Recipe, feed: Feed, earlier: Record | None = None) -> Epochs:
        if self.prunes:
            plan.model.fresh().prune()  # one that cannot is refused before any training
        epochs = Epochs(
            plan, recipe, feed, self.checkpoints, self.reporter, earlier, skip_bad=self.skip_bad, answerer=self.answerer
        )
        epochs.run(self.epochs)
        if self.prunes:
            plan.model.prune()
            if self.checkpoints:
                self.checkpoints.save(plan.model, epochs.record(is_finished=True))
        return epochs

    def _planned(self, feed: Feed, recipe: Recipe) -> Epochs:
        said: list[str] = []
        recipe = self._in_settled_order(feed, recipe)

        def attempt(survey: Survey) -> Epochs:
            plan = planning.plan(recipe.learner, recipe.learning, survey)
            if self.test is not None and plan.model.has_fixed_width:
                options = replace(recipe.reading, schema=survey.schema_as_learnt(), skip_bad=self.skip_bad)
                for examples in filter(len, read_batches(self.test, options, Control())):
                    survey.widen(examples)
                plan = planning.plan(recipe.learner, recipe.learning, survey)
            notes = [*plan.notes, *survey.notes]
            self.reporter.replace(said, notes)
            said[:] = notes
            return self._played(plan, recipe, feed)

        return planning.with_second_thoughts(feed, recipe, attempt)

    def _continued(self, model: Model, record: Record) -> Epochs:
        if record.fingerprint and not (is_file(self.path) and record.fits_fingerprint(self.path)):
            raise InputChanged.of(name_of(self.path))
        reading = replace(record.recipe.reading, **reading_for(model, record))
        with self._feed(replace(record.recipe, reading=reading), record.mark) as feed:
            try:
                return self._played(Plan(model, record.grounds), record.recipe, feed, record)
            except Outgrown:
                feed.expect_nothing()
                feed.read_as(self._reading(record.recipe))
                return self._planned(feed, record.recipe)

    def _tested(self, test: Data, model: Model, record: Record, metrics: Metrics) -> tuple[Metrics, set[Hashable]]:
        """Return the scores on a test file, and its labels that the model cannot guess."""
        new: set[Hashable] = set()
        options = options_for(model, record, {"encoding": record.recipe.reading.encoding, "skip_bad": self.skip_bad})
        if options.schema and "table" in options.schema:  # other spellings of a class are mended below
            options.schema["keeps_label_case"] = True
            options.schema.pop("weight", None)
        for as_written, guesses in guessed_batches(model, test, options, self.reporter):
            if not len(as_written):
                continue
            examples, notes = remarks.known_labels(model, as_written)
            for note in notes:
                self.reporter.note(note)
            if self.stop and self.stop.is_set():
                raise Interrupted(self.checkpoints.path if self.checkpoints else None, model.n_seen)
            new |= remarks.new_labels(model, examples, metrics.task)
            metrics.test(examples.X, examples.y, guesses)
        return metrics, new
