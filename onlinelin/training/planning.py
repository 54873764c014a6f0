"""From options and a look at the data to a model."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import onlinelin as ol
from onlinelin import catalog, features
from onlinelin.cli.arguments import Learning
from onlinelin.errors import FileError, ParameterError, require
from onlinelin.io.examples import Examples
from onlinelin.training.feed import LOOKAHEAD_ROWS, Feed
from onlinelin.training.survey import Survey

T = TypeVar("T")
NARROW = 400
"""Below this many features, the default AROW keeps a full covariance."""
_DEFAULTS = {"regression": "pa-regressor", "tagging": "structured-perceptron"}


class Plan(NamedTuple):
    model: Any
    task: str
    is_guessed: bool
    """Whether the task came from the labels, so that later ones may overturn it."""
    widest: int | None
    """The most features for which this model is the right choice."""
    notes: list[str]


class Outgrown(Exception):
    """Later rows of a file show that its first rows were a poor guide."""


def transforms(learning: Learning, has_text: bool) -> list[Any]:
    require(has_text or learning.ngrams == 1, "--ngrams needs a column of text; name one with --text")
    return [
        *([features.Standardizer()] if learning.standardize else []),
        *([features.BagOfWords(learning.ngrams)] if has_text else []),
        *([features.Hasher(learning.hash_bits)] if learning.hash_bits is not None else []),
    ]


def surveyed(batches: Iterable[Examples], learning: Learning, has_text: bool) -> Survey:
    survey = Survey()
    survey.add_features(batches, transforms(learning, has_text))
    return survey


def with_second_thoughts(feed: Feed, learning: Learning, attempt: Callable[[Survey], T]) -> T:
    """Plan from the first rows, which is nearly always right; if not, survey the whole file and begin again."""
    has_text = bool(feed.options.get("text"))
    rows = 1 if learning.task and not feed.is_file else LOOKAHEAD_ROWS
    try:
        return attempt(surveyed(feed.head(rows), learning, has_text))
    except Outgrown:
        return attempt(surveyed(feed.epoch(0), learning, has_text))


def plan(name: str | None, learning: Learning, survey: Survey) -> Plan:
    parameters, notes, limits = learning.parameters, list(survey.remarks), []
    task, is_guessed = _task(name, learning, survey)
    is_chosen = name is None
    name = name or _DEFAULTS.get(task, "arow")

    def suggest(kind: type, parameter: str) -> Any:
        if parameter == "covariance" and is_chosen and survey.width < NARROW:
            limits.append(NARROW - 1)
            return "full"
        if parameter == "gamma" and kind is ol.kernels.RBF:
            gamma = float(f"{1 / survey.spread:.3g}") if 1e-300 < survey.spread < 1e300 else 1.0
            notes.append(f"set gamma={gamma} from the data: 1 over the sum of the features' variances")
            return gamma
        if kind is ol.PassiveAggressiveRegressor and parameter in ("C", "epsilon"):  # both are in the labels' units
            size, what = (survey.label_size, "size") if parameter == "C" else (survey.label_spread, "spread")
            if 1e-100 < size < 1e100:
                value = float(f"{size / 10:.2g}")
                notes.append(f"set {parameter}={value} from the data: a tenth of the labels' {what}")
                return value
        if parameter == "n_features" and (
            name.endswith("winnow") or (name == "p-norm" and "p" not in parameters) or "link" in parameters
        ):
            limits.append(max(survey.width, 1))
            notes.append(f"set n_features={limits[-1]} from the data")
            return limits[-1]
        return None

    classes = parameters.pop("classes", None) if task == "multiclass" else None
    if not survey.is_numeric and any(isinstance(label, str) for label in survey.counts) and learning.classes:
        spelt = tuple(label.strip() for label in learning.classes.split(","))
        classes, parameters = (spelt, parameters) if task == "multiclass" else (None, parameters | {"classes": spelt})
    learner = catalog.make(name, parameters, suggest)
    if task == "multiclass":
        is_joint = learner._joint_head() is not None and not learning.one_vs_rest
        learner = (ol.Multiclass if is_joint else ol.OneVsRest)(learner, classes=classes)
    steps = transforms(learning, survey.has_text)
    require(not (steps and task == "tagging"), "sentences cannot be hashed or standardised")
    model = features.Pipeline(steps, learner) if steps else learner
    if is_chosen:
        notes.insert(0, f"chose {learner!r} for this {task} task; --learner names another")
    return Plan(model, task, is_guessed, min(limits, default=None), notes)


def _task(name: str | None, learning: Learning, survey: Survey) -> tuple[str, bool]:
    kind: Any = catalog.look_up(name).func if name else None
    suits = kind and (
        "regression" if issubclass(kind, ol.Regressor) else "tagging" if kind is ol.StructuredPerceptron else None
    )
    declared = learning.parameters.get("classes")
    settled = (
        "tagging"
        if survey.is_tagging
        else learning.task or suits or (declared and ("binary", "multiclass")[len(declared) > 2])
    )
    task = settled or survey.task()
    if task == "tagging" and not survey.is_tagging:
        raise ParameterError(f"{name} needs sentences, from a CoNLL file; see --format")
    if kind and suits != (task if task in _DEFAULTS else None):
        if not settled:
            raise FileError(
                f"{survey.fraction_at}: a fractional label means regression, which {name} does not "
                "do; choose a regressor, or say --task"
            )
        raise ParameterError(f"{name} is not a learner for a {task} task")
    return task, not settled


def hold_to_plan(plan: Plan, survey: Survey, examples: Examples, can_repeat: bool) -> None:
    """Take in a batch's labels, and stop if the plan does not suit them."""
    survey.add_labels(examples)
    if plan.is_guessed and (task := survey.task()) != plan.task and (task == "regression" or plan.task == "binary"):
        if can_repeat:
            raise Outgrown
        place, sign = (
            (survey.fraction_at, "a fractional label") if task == "regression" else (survey.third_at, "a third label")
        )
        raise FileError(f"{place}: {sign} comes too late to change the task on a pipe; start again with --task {task}")


def is_too_wide(plan: Plan, error: Exception | None = None) -> bool:
    """Whether the features have outgrown a width that was set from the first rows."""
    if plan.widest is None:
        return False
    return plan.model.width > plan.widest or any(sign in str(error) for sign in ("n_features", "full covariance"))
