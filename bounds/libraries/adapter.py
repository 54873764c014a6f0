"""What the adapters of both libraries share."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

import onlinelin as ol
from bounds.geometry.rows import Floats

Foreign: TypeAlias = Any
"""An object of a library that may not be installed, and so has no type that can be named."""

OVERSTEPS = "it leaves its intercept out of ‖x‖², so its steps are longer than PA's"
_LEAST_PROBABILITY = 1e-300


@dataclass(frozen=True)
class Description:
    """What a model's parameters say of its rule. It is only a claim, which the audit then tests."""

    rule: ol.Learner | None = None
    """The onlinelin learner that has the same published rule and settings. It is never run."""
    settings: Mapping[str, object] = field(default_factory=dict)
    """What theorems may read beside the rule's parameters."""
    additions: tuple[str, ...] = ()
    """The options that make it another algorithm, such as averaging."""
    departures: tuple[str, ...] = ()
    """Where the library is known to differ from the rule that it names."""


class Adapter:
    """An untrained copy of another library's model, with `learn_one`, `score_one` and its settings as attributes."""

    classes = None

    def __init__(
        self, model: Foreign, description: Description, *, regression: bool, is_one_vs_rest: bool, takes_weights: bool
    ) -> None:
        self.regression = regression
        self.is_one_vs_rest = is_one_vs_rest
        """Whether the library learns more than two classes with a binary model for each."""
        self.takes_weights = takes_weights
        self._model = model
        self._description = description
        self._settings = dict(description.settings)
        if description.rule is not None:
            self._settings = {"epsilon": 0.0} if regression else {}
            self._settings |= {**description.rule.parameters, **description.settings}

    def learn_one(self, x: Floats, y: float, weight: float = 1.0) -> None:
        raise NotImplementedError

    def score_one(self, x: Floats) -> float:
        raise NotImplementedError

    def fresh(self, classes: None = None) -> Self:
        raise NotImplementedError

    def __getattr__(self, name: str) -> object:
        if name not in vars(self).get("_settings", ()):
            raise AttributeError(name)
        return self._settings[name]

    def __repr__(self) -> str:
        return source(self._model)

    @property
    def learner(self) -> Self:
        """The binary learner of each class, as for `OneVsRest`."""
        return self

    @property
    def base(self) -> Self:
        """The running learner. Only onlinelin's own averages show one that is not themselves."""
        return self

    @property
    def is_known(self) -> bool:
        """Whether its rule was recognised, so that a check can tell which theorems are about it."""
        return self._description.rule is not None

    @property
    def rule(self) -> ol.Learner | None:
        """The onlinelin learner whose theorems this model should keep, if there is one."""
        return None if self._description.additions else self._description.rule

    @property
    def notes(self) -> tuple[str, ...]:
        """For a report: what the model was taken for, and how it is known to differ."""
        rule = self._description.rule
        if rule is None:
            return ()
        additions = " and ".join(self._description.additions)
        taken_for = f"its settings are those of onlinelin's {rule!r}"
        if additions:
            taken_for += f", but no theorem allows for its {additions}"
        return (taken_for, *self._description.departures)


def ancestors(model: object, library: str) -> set[str]:
    """Return the names of the library's classes of which the model is an instance."""
    return {kind.__name__ for kind in type(model).__mro__ if kind.__module__.partition(".")[0] == library}


def parameters(model: object) -> dict[str, object]:
    """Return the constructor's arguments, which both libraries keep as attributes of the same names."""
    return {name: getattr(model, name) for name in inspect.signature(type(model)).parameters if hasattr(model, name)}


def source(model: object) -> str:
    """Return a model as one line of code, without the arguments that are at their defaults."""
    if not (ancestors(model, "sklearn") or ancestors(model, "river")):
        return repr(model)
    defaults = {name: source(value) for name, value in _defaults(type(model)).items()}
    arguments = {name: source(value) for name, value in parameters(model).items()}
    given = [f"{name}={text}" for name, text in arguments.items() if text != defaults.get(name)]
    return f"{type(model).__name__}({', '.join(given)})"


def _defaults(kind: type) -> dict[str, object]:
    """River's constructors replace a default of None, so where it can, this makes a model and looks."""
    declared = {name: parameter.default for name, parameter in inspect.signature(kind).parameters.items()}
    needs_arguments = any(default is inspect.Parameter.empty for default in declared.values())
    return declared if needs_arguments else parameters(kind())


def log_odds(negative: float, positive: float) -> float:
    """Return a score for a model that gives only probabilities."""
    return math.log(max(positive, _LEAST_PROBABILITY)) - math.log(max(negative, _LEAST_PROBABILITY))
