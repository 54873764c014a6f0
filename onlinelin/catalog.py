"""The learners by their command-line names."""

import ast
import dataclasses
import difflib
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from onlinelin import kernels, links
from onlinelin import public as ol
from onlinelin.errors import ParameterError

LEARNERS: dict[str, partial[Any]] = {
    "perceptron": partial(ol.Perceptron),
    "averaged-perceptron": partial(ol.Perceptron, average=True),
    "margin-perceptron": partial(ol.MarginPerceptron),
    "voted-perceptron": partial(ol.VotedPerceptron),
    "pocket-perceptron": partial(ol.PocketPerceptron),
    "kernel-perceptron": partial(ol.KernelPerceptron),
    "linear-threshold": partial(ol.LinearThreshold),
    "winnow": partial(ol.Winnow),
    "normalized-winnow": partial(ol.NormalizedWinnow),
    "balanced-winnow": partial(ol.BalancedWinnow),
    "p-norm": partial(ol.PNormPerceptron),
    "pa": partial(ol.PassiveAggressive, variant="PA"),
    "pa1": partial(ol.PassiveAggressive, variant="PA-I"),
    "pa2": partial(ol.PassiveAggressive, variant="PA-II"),
    "romma": partial(ol.ROMMA),
    "aggressive-romma": partial(ol.ROMMA, aggressive=True),
    "alma": partial(ol.ALMA),
    "pegasos": partial(ol.Pegasos),
    "sgd": partial(ol.SGD),
    "second-order-perceptron": partial(ol.SecondOrderPerceptron),
    "arow": partial(ol.AROW),
    "scw": partial(ol.SCW),
    "cw": partial(ol.SCW, variant="CW"),
    "pa-regressor": partial(ol.PassiveAggressiveRegressor),
    "sgd-regressor": partial(ol.SGDRegressor),
    "structured-perceptron": partial(ol.StructuredPerceptron),
}

DEFAULTS = {"binary": "arow", "multiclass": "arow", "regression": "pa-regressor", "tagging": "structured-perceptron"}
"""The learner for each task, unless one is named."""

_CLASSIFIERS = (
    "perceptron", "averaged-perceptron", "pa1", "pa2", "romma", "alma", "sgd", "winnow", "balanced-winnow",
    "arow", "scw",
)  # fmt: skip
FIELDS = {
    "binary": _CLASSIFIERS,
    "multiclass": _CLASSIFIERS,
    "regression": (DEFAULTS["regression"], "sgd-regressor"),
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
    if issubclass(kind, ol.Regressor):
        return "regression"
    return "tagging" if issubclass(kind, ol.StructuredPerceptron) else None


def parameter_names(kind: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(kind)]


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
        if field.name not in given and field.name not in factory.keywords:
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
