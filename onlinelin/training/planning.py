"""From options and a look at the data to a model, and whether later rows bear that choice out."""

from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from onlinelin import catalog, features
from onlinelin.data.cells import RawRows
from onlinelin.data.labels import have_natural_sides, natural_side
from onlinelin.data.named_rows import NamedRows
from onlinelin.errors import FileError, InputError, Message, Option, ParameterError, require
from onlinelin.io import reading
from onlinelin.io.examples import Examples
from onlinelin.kernels import RBF
from onlinelin.learners.multiclass import for_many_classes
from onlinelin.learners.passive_aggressive import PassiveAggressiveRegressor
from onlinelin.model.base import Model
from onlinelin.model.rule_learner import Classifier
from onlinelin.training import remarks
from onlinelin.training.feed import Feed
from onlinelin.training.options import Learning, Recipe
from onlinelin.training.survey import LabelSurvey, Survey

Result = TypeVar("Result")

_SPARING = 4
"""The default learner's features are hashed if they would take it past a quarter of its limit."""
_MOST_BITS_UNASKED = 22
_FEW_CLASSES = 12
_ROWS_FOR_A_CLASS = 100


class Grounds(NamedTuple):
    """What a model was chosen for, which later rows may overturn. A checkpoint keeps it."""

    task: str
    is_guessed: bool = False
    """Whether the task came from the labels."""
    widest: int | None = None
    """The most features for which this model is the right choice."""
    is_provisional: bool = False
    """Whether it was chosen from the few rows that a slow pipe had brought."""
    is_inherited: bool = False
    """Whether it had learnt from other data before."""


class Plan(NamedTuple):
    model: Model
    grounds: Grounds
    n_surveyed: int = 0
    """The rows that it was made from, which cannot overturn it."""
    choice: str | None = None
    """The note that says which learner was chosen, unless the user named one."""
    settings: tuple[str, ...] = ()
    """Notes on the parameters that were set from the data."""

    @property
    def notes(self) -> list[str]:
        return [*([self.choice] if self.choice else []), *self.settings]


class Outgrown(Exception):
    """Later rows show that the first ones were a poor guide."""


def new_survey(sample: Examples, recipe: Recipe) -> Survey:
    learning = recipe.learning
    table: features.Table | None = (sample.schema or {}).get("table")
    needs_text = (Option("ngrams"), " needs a column of text; name one with ", Option("text"))
    require(learning.ngrams == 1 or (table and table.text), *needs_text)
    require(table or not recipe.reading.text, Option("text"), " names a column, and only a table has those")
    transforms: list[features.Transform] = [table.fresh(ngrams=learning.ngrams)] if table else []
    if learning.standardize:
        transforms.append(features.Standardizer())
    if learning.cross:
        transforms.append(_crosses(learning, sample))
    elif learning.hash_bits is not None:
        transforms.append(features.Hasher(learning.hash_bits))
    if learning.is_hashed and table and sample.schema:
        sample.schema["common"] = remarks.common_values(table, sample)
    return Survey(sample, transforms)


def _crosses(learning: Learning, sample: Examples) -> features.Crosses:
    """Return the crosses that the options name. A LIBSVM file's columns are its indices."""
    groups: list[list[Any]] = [str(cross).split(",") for cross in learning.cross]
    if isinstance(sample.X, RawRows | NamedRows):
        names = set(map(str, getattr(sample.X, "names", None) or chain.from_iterable(sample.X)))
        table = (sample.schema or {}).get("table")
        ignored = table.ignore if table else ()
        for column in chain.from_iterable(groups):
            is_known = any(name == column or name.startswith((f"{column}=", f"{column}^")) for name in names)
            advice = Message("; to keep it, name it with ", Option("categorical"))
            require(column not in ignored, Option("cross"), f" names {column!r}, which is left out", advice)
            require(is_known, Option("cross"), f" names {column!r}, which the first rows of {sample.source} lack")
    else:
        are_indices = all(str(column).isdecimal() for column in chain.from_iterable(groups))
        require(are_indices, Option("cross"), f" needs the numbers of features, since {sample.source} names none")
        groups = [list(map(int, group)) for group in groups]
    return features.Crosses(groups, learning.hash_bits or features.Crosses.bits)


def with_second_thoughts(feed: Feed, recipe: Recipe, attempt: Callable[[Survey], Result]) -> Result:
    """Make an attempt from the opening rows, which is nearly always right; if not, survey all there is, and repeat."""
    is_first = True
    while True:
        opening = feed.opening()
        survey = new_survey(opening[: reading.OPENING_ROWS], recipe)
        survey.is_provisional = not feed.has_whole_opening
        if is_first or not (feed.is_file or feed.is_shuffled):
            survey.add([opening])
        else:
            survey.add(examples for _, examples in feed.epoch(0))
        del opening
        try:
            return attempt(survey)
        except Outgrown:
            is_first = False


def plan(name: str | None, learning: Learning, survey: Survey) -> Plan:
    """Build the named learner, or the default one, with the parameters that the data must supply."""
    parameters = learning.parameters(are_labels_text=survey.labels.are_text)
    stated = _stated_task(name, learning, survey.labels)
    task = stated or survey.labels.task()
    if name:
        _require_suits(name, task, survey.labels, is_stated=bool(stated))
    classes = parameters.pop("classes", None) if task == "multiclass" else None
    chosen = name or catalog.DEFAULTS[task]
    supplier = _Supplier(survey, chosen, set(parameters))
    if chosen in catalog.WITHOUT_SETTINGS:
        _require_no_settings(parameters, learning)
    learner = catalog.make(chosen, parameters, supplier.suggest)
    if task == "multiclass" and isinstance(learner, Classifier):
        learner = for_many_classes(learner, classes, one_vs_rest=learning.one_vs_rest)
    elif classes:
        learner = learner.fresh(classes=classes)
    require(not (survey.transforms and task == "tagging"), "sentences cannot be hashed or standardised")
    transforms = [transform.fresh() for transform in survey.transforms]
    if chosen in catalog.WITHOUT_SETTINGS and not learning.is_hashed:
        n_outputs = max(len(classes or ()), len(survey.labels.counts)) if task == "multiclass" else 1
        transforms += supplier.hasher_to_fit(learner.widest(n_outputs) // _SPARING)
    model = features.Pipeline(transforms, learner) if transforms else learner
    _expect_sorted(model, survey.labels)
    choice = None if name else Message(f"chose {learner!r} for this {task} task; ", Option("learner"), " names another")
    grounds = Grounds(task, not stated, supplier.widest, survey.is_provisional)
    return Plan(model, grounds, survey.labels.n_rows, choice, tuple(supplier.notes))


def _require_no_settings(parameters: Collection[str], learning: Learning) -> None:
    advice = (" does not suit the default learner, which has no settings; name another with ", Option("learner"))
    require(not set(parameters) - {"classes"}, Option("param"), *advice)
    require(not learning.one_vs_rest, Option("one_vs_rest"), *advice)


def _expect_sorted(model: Model, labels: LabelSurvey) -> None:
    """Give the classes one order, whatever that of the rows. Labels such as 0 and 1 have their sides anyway."""
    has_sides = model.task == "binary" and have_natural_sides(labels.counts)
    is_open = model.task in ("binary", "multiclass") and not (has_sides or model.classes or labels.fraction_at)
    if is_open and _are_few(len(labels.counts), labels.n_rows):
        with suppress(InputError):  # learning will name the row
            model.fresh()._expect(sorted(labels.counts))  # type: ignore[type-var]
            model._expect(sorted(labels.counts))  # type: ignore[type-var]


def _are_few(n_classes: int, n_rows: int) -> bool:
    """Knowing a class early may win its first row. Among few classes, that cannot flatter the figures."""
    return n_classes <= max(_FEW_CLASSES, n_rows // _ROWS_FOR_A_CLASS)


def are_classes_unsorted(plan: Plan, recipe: Recipe) -> bool:
    """Return whether a class came too late to take its place."""
    classes = list(plan.model.classes)
    if plan.model.task == "tagging" or "classes" in recipe.learning.parameters():
        return False
    has_side = plan.model.task == "binary" and any(natural_side(label) is not None for label in classes)
    return not has_side and classes != sorted(classes) and _are_few(len(classes), plan.model.n_seen)


def doubt(grounds: Grounds, recipe: Recipe, labels: LabelSurvey) -> FileError | None:
    """Return the error for a whole input whose labels seem to be no classes, if nobody has said that they are."""
    if not grounds.is_guessed:
        return None
    is_label_named = recipe.reading.label is not None
    sameness = labels.sameness() if labels.column and not is_label_named else None
    return FileError(sameness) if sameness else labels.twins() or labels.crowding(is_label_named=is_label_named)


def task_of(learning: Learning, survey: Survey) -> str:
    """Return the task that the options state, or else the one that the labels show."""
    return _stated_task(None, learning, survey.labels) or survey.labels.task()


def require_same_task(grounds: Grounds, labels: LabelSurvey, *, can_restart: bool) -> None:
    """Stop if the labels so far overturn a task that was guessed."""
    if not grounds.is_guessed:
        return
    task = labels.task()
    if task == "regression" != grounds.task:
        sign = f"{labels.fraction_at}: a fractional label"
    elif task == "multiclass" and grounds.task == "binary":
        sign = f"{labels.third_at}: a third label"
    else:
        return
    if can_restart:
        raise Outgrown
    advice = Message("start again with ", Option("task", task))
    raise FileError(Message(f"{sign} comes too late to change the task on a pipe; ", advice))


def is_too_large(plan: Plan) -> bool:
    """Return whether the features have outgrown the width that the model was given."""
    return plan.grounds.widest is not None and plan.model.width > plan.grounds.widest


class _Supplier:
    """Supplies the parameters that depend on the data, and remembers what they commit the model to."""

    def __init__(self, survey: Survey, name: str, given: set[str]) -> None:
        self.notes: list[str] = []
        self.widest: int | None = None
        self._survey = survey
        self._needs_width = name.endswith("winnow") or (name == "p-norm" and "p" not in given) or "link" in given

    def suggest(self, kind: type, parameter: str) -> str | float | None:
        if parameter == "n_features" and self._needs_width:
            self.widest = max(self._survey.width, 1)
            self.notes.append(f"set n_features={self.widest} from the data")
            return self.widest
        if kind is RBF and parameter == "gamma":
            spread = self._survey.spread()
            gamma = float(f"{1 / spread:.3g}") if 1e-300 < spread < 1e300 else 1.0
            self.notes.append(f"set gamma={gamma} from the data: 1 over the sum of the features' variances")
            return gamma
        if kind is PassiveAggressiveRegressor and parameter == "C":
            return self._in_label_units(parameter, self._survey.label_size, "size")
        if kind is PassiveAggressiveRegressor and parameter == "epsilon":
            return self._in_label_units(parameter, self._survey.label_spread, "spread")
        return None

    def hasher_to_fit(self, widest: int) -> list[features.Hasher]:
        """Return a hasher, if the features are more than this."""
        if self._survey.width <= widest:
            self.widest = widest
            return []
        bits = min(widest.bit_length() - 1, _MOST_BITS_UNASKED)
        cause = f"hashed the {self._survey.width:,} features into 2^{bits} columns, to spare memory; "
        self.notes.append(Message(cause, Option("hash_bits"), " sets how many"))
        return [features.Hasher(bits)]

    def _in_label_units(self, parameter: str, size: float, what: str) -> float | None:
        if not 1e-100 < size < 1e100:
            return None
        value = float(f"{size / 10:.2g}")
        self.notes.append(f"set {parameter}={value} from the data: a tenth of the labels' {what}")
        return value


def _stated_task(name: str | None, learning: Learning, labels: LabelSurvey) -> str | None:
    """Return the task that the format, the options or the learner settle, if they do."""
    if labels.is_tagging:
        return "tagging"
    if learning.task:
        return learning.task
    if name and (task := catalog.sole_task(name)):
        return task
    if classes := learning.parameters().get("classes"):
        return "multiclass" if len(classes) > 2 else "binary"
    return None


def _require_suits(name: str, task: str, labels: LabelSurvey, *, is_stated: bool) -> None:
    require(
        task != "tagging" or labels.is_tagging, f"{name} needs sentences, from a CoNLL file; see ", Option("format")
    )
    sole_task = catalog.sole_task(name)
    if task == sole_task or (sole_task is None and task in ("binary", "multiclass")):
        return
    if is_stated:
        raise ParameterError(f"{name} is not a learner for a {task} task")
    cause = f"{labels.fraction_at}: a fractional label means regression, which {name} does not do; "
    raise FileError(Message(cause, "choose a regressor, or say ", Option("task")))
