"""The learners by their command-line names."""

import ast
import dataclasses
import difflib
import importlib
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from onlinelin import kernels, links
from onlinelin.errors import ParameterError
from onlinelin.learners.auto import AutoRegressor
from onlinelin.learners.structured import StructuredPerceptron
from onlinelin.model.rule_learner import Regressor


def _learner(place: str, **parameters: object) -> partial[Any]:
    """Return what makes the class at "file.Class" under `onlinelin/learners`, with these parameters."""
    module, _, name = place.partition(".")
    return partial(getattr(importlib.import_module(f"onlinelin.learners.{module}"), name), **parameters)


LEARNERS = {
    "auto": _learner("auto.Auto"),
    "auto-regressor": _learner("auto.AutoRegressor"),
    "perceptron": _learner("perceptron.Perceptron"),
    "averaged-perceptron": _learner("perceptron.Perceptron", average=True),
    "margin-perceptron": _learner("perceptron.MarginPerceptron"),
    "voted-perceptron": _learner("perceptron.VotedPerceptron"),
    "pocket-perceptron": _learner("perceptron.PocketPerceptron"),
    "kernel-perceptron": _learner("perceptron.KernelPerceptron"),
    "shifting-perceptron": _learner("shifting.ShiftingPerceptron"),
    "accelerated-perceptron": _learner("accelerated.AcceleratedPerceptron"),
    "strategic-perceptron": _learner("strategic.StrategicPerceptron"),
    "forgetron": _learner("bounded_kernels.Forgetron"),
    "projectron": _learner("bounded_kernels.Projectron"),
    "linear-threshold": _learner("linear_threshold.LinearThreshold"),
    "winnow": _learner("linear_threshold.Winnow"),
    "normalized-winnow": _learner("linear_threshold.NormalizedWinnow"),
    "balanced-winnow": _learner("linear_threshold.BalancedWinnow"),
    "p-norm": _learner("linear_threshold.PNormPerceptron"),
    "weighted-majority": _learner("experts.WeightedMajority"),
    "hedge": _learner("experts.Hedge"),
    "exponentiated-gradient": _learner("experts.ExponentiatedGradient"),
    "pa": _learner("passive_aggressive.PassiveAggressive", variant="PA"),
    "pa1": _learner("passive_aggressive.PassiveAggressive", variant="PA-I"),
    "pa2": _learner("passive_aggressive.PassiveAggressive", variant="PA-II"),
    "romma": _learner("romma.ROMMA"),
    "aggressive-romma": _learner("romma.ROMMA", aggressive=True),
    "alma": _learner("alma.ALMA"),
    "pegasos": _learner("pegasos.Pegasos"),
    "sgd": _learner("sgd.SGD"),
    "second-order-perceptron": _learner("second_order.SecondOrderPerceptron"),
    "arow": _learner("second_order.AROW"),
    "scw": _learner("second_order.SCW"),
    "cw": _learner("second_order.SCW", variant="CW"),
    "ftrl": _learner("ftrl.FTRL"),
    "kalman": _learner("kalman.Kalman"),
    "kalman-regressor": _learner("kalman.KalmanRegressor"),
    "pa-regressor": _learner("passive_aggressive.PassiveAggressiveRegressor"),
    "sgd-regressor": _learner("sgd.SGDRegressor"),
    "structured-perceptron": _learner("structured.StructuredPerceptron"),
}
"""A line here gives a class a name for the commands, and lets `onlinelin.load` and `onlinelin.Class` find it."""

CLASSES: dict[str, type] = {maker.func.__name__: maker.func for maker in LEARNERS.values()}  # type: ignore[misc]

DEFAULTS = {"binary": "auto", "multiclass": "auto", "regression": "auto-regressor", "tagging": "structured-perceptron"}
"""The learner for each task, unless one is named."""

WITHOUT_SETTINGS = ("auto", "auto-regressor")

_CLASSIFIERS = (
    "auto", "perceptron", "averaged-perceptron", "pa1", "pa2", "romma", "alma", "sgd", "winnow", "balanced-winnow",
    "arow", "scw",
)  # fmt: skip
FIELDS = {
    "binary": _CLASSIFIERS,
    "multiclass": _CLASSIFIERS,
    "regression": ("auto-regressor", "pa-regressor", "sgd-regressor"),
    "tagging": (DEFAULTS["tagging"],),
}
"""The learners that are compared on each task, unless others are named."""

# A parameter that is itself an object is named too, and its own parameters are given beside the learner's.
_PARTS: dict[str, dict[str, Any]] = {
    "kernel": {"linear": kernels.Linear, "polynomial": kernels.Polynomial, "rbf": kernels.RBF},
    "link": {
        "identity": links.Identity,
        "exponential": links.Exponential,
        "softmax": links.Softmax,
        "balanced": links.Balanced,
        "p-norm": links.PNorm,
    },
}


def look_up(name: str) -> partial[Any]:
    return _chosen("learner", name, LEARNERS)


def sole_task(name: str) -> str | None:
    """Return the one task that a learner is for, or None for a classifier, which has two."""
    kind: Any = look_up(name).func
    if issubclass(kind, Regressor | AutoRegressor):
        return "regression"
    return "tagging" if issubclass(kind, StructuredPerceptron) else None


def parameter_names(kind: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(kind) if field.init]


def make(name: str, parameters: dict[str, Any], suggest: Callable[[type, str], Any] | None = None) -> Any:
    """Build a learner. `suggest(class, parameter)` may supply a value for one that was not given, or None."""
    factory = look_up(name)
    rest = dict(parameters)
    own = parameter_names(factory.func)
    for part, choices in _PARTS.items():
        default = getattr(factory.func, part, None)
        if part in own and (isinstance(rest.get(part), str) or default is not None):
            kind: Any = _chosen(part, rest[part].lower(), choices) if part in rest else type(default)
            given = {key: rest.pop(key) for key in parameter_names(kind) if key in rest}
            rest[part] = _built(partial(kind), given, suggest)
    if unknown := [key for key in rest if key not in own]:
        raise ParameterError(f"{name} has no parameter {unknown[0]!r}; it has {', '.join(own)}")
    return _built(factory, rest, suggest)


def parse_parameters(assignments: Iterable[str]) -> dict[str, Any]:
    """Turn texts such as "C=0.1", "average=true" and "classes=ham,spam" into keywords."""
    parameters = {}
    for assignment in assignments:
        name, has_value, text = assignment.partition("=")
        if not has_value:
            raise ParameterError(f"a parameter is written name=value, not {assignment!r}")
        name = name.strip().replace("-", "_")
        parameters[name] = tuple(map(_literal, text.split(","))) if name == "classes" else _literal(text)
    return parameters


def _literal(text: str) -> Any:
    text = text.strip()
    try:
        return ast.literal_eval(text.title() if text.lower() in ("true", "false", "none") else text)
    except (ValueError, SyntaxError):
        return text


def _built(factory: partial[Any], given: dict[str, Any], suggest: Callable[[type, str], Any] | None) -> Any:
    kind: Any = factory.func
    for field in dataclasses.fields(kind):
        if field.init and field.name not in given and field.name not in factory.keywords:
            if suggest and (value := suggest(kind, field.name)) is not None:
                given[field.name] = value
            elif field.default is dataclasses.MISSING:
                raise ParameterError(f"{kind.__name__} has no default {field.name}; give one, as {field.name}=VALUE")
    return factory(**given)


def _chosen(what: str, name: str, choices: dict[str, Any]) -> Any:
    if name not in choices:
        close = difflib.get_close_matches(name, choices, n=1)
        hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(choices)}"
        raise ParameterError(f"there is no {what} named {name!r}; {hint}")
    return choices[name]
