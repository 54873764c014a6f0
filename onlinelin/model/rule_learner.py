"""Learners that are one rule: the bases of the built-in learners, and of yours."""

import numbers
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, field
from functools import cache
from types import FunctionType
from typing import Any, ClassVar

import numpy as np

from onlinelin.data.labels import BinaryLabels, Label, Labels, Numbers
from onlinelin.engine import observers
from onlinelin.engine.heads.head import Head
from onlinelin.engine.heads.single import BINARY, REGRESSION
from onlinelin.engine.machine import Design
from onlinelin.engine.observers import Observer
from onlinelin.engine.rule import Rule, compiled_rule, fields_used
from onlinelin.engine.spaces import Space, euclidean
from onlinelin.engine.spaces.per_feature import per_feature_space
from onlinelin.engine.step import Feature, Round, Step
from onlinelin.errors import ParameterError, require
from onlinelin.jit.compiler import is_built_in, jitable
from onlinelin.jit.digest import names_in
from onlinelin.jit.fields import Attributes
from onlinelin.model.learner import Learner

_NUMBER: Any = numbers.Real | np.bool_
_LEARNT = ("_machine", "_labels", "_columns", "_guard")


class ClassesField:
    """`classes` as a parameter, and after that the labels that the model knows."""

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        if model is None:
            return None
        if "_labels" not in vars(model):
            return model._given_classes
        return model._guard.look(lambda: model._labels.classes)

    def __set__(self, model: Any, classes: Iterable[Label] | None) -> None:
        if classes is not None and not isinstance(classes, Iterable):
            raise ParameterError(f"classes must be two or more different labels, not {classes!r:.60}")
        model._given_classes = None if classes is None else tuple(getattr(classes, "tolist", lambda: classes)())


class RuleLearner(Learner):
    fit_intercept: bool = field(default=True, kw_only=True)

    _head: ClassVar[Head]
    _uses_kernel: ClassVar[bool] = False
    """Whether its design reads a parameter named `kernel`."""

    def rule(self, at: Round) -> Step:
        """Return the step to take this round.

        It is compiled by Numba. `self` then has only the numbers and functions that the parameters fix, and the
        scalars that the class declares with `onlinelin.state`.
        """
        raise NotImplementedError

    def feature_rule(self, feature: Feature) -> None:
        """Move one weight, in place of `feature.weight += feature.push`.

        If a class defines this, it is called for each non-zero feature of a step whose gain is not zero.
        `feature` also has the numbers that the class declares with `onlinelin.per_feature`.
        """
        feature.weight += feature.push

    @property
    def takes_weights(self) -> bool:
        rule = type(self).rule
        return "weight" in _names(rule) and (self._weighs() or not is_built_in(rule))

    def _check(self) -> None:
        name = type(self).__name__
        require(type(self).rule is not RuleLearner.rule, f"{name} has no rule; subclass it, and write one")
        require(
            self._uses_kernel or self._parameters.get("kernel") is None,
            f"{name} has a kernel that nothing would use; for a rule under a kernel, subclass KernelPerceptron",
        )
        for declared in self._declared.values():
            require(isinstance(declared.start, numbers.Real), f"{declared.name} must start as a number")
            require(
                not declared.is_per_feature or type(self).feature_rule is not RuleLearner.feature_rule,
                f"{declared.name} is declared for each feature, but {name} has no feature_rule",
            )

    def _weighs(self) -> bool:
        """Return whether the built-in rule has a sound use for importance weights, given its parameters."""
        return True

    def _needs(self) -> frozenset[str]:
        """Return what the built-in rule needs its parts to honour."""
        return frozenset()

    def _is_overridden(self) -> bool:
        return not (is_built_in(type(self).rule) and is_built_in(type(self).feature_rule))

    def _why_it_stops(self) -> str:
        if not self._is_overridden():
            return super()._why_it_stops()
        return "the rule's step is not finite here: it overflows, divides by zero or takes a negative number's root"

    def _feature_rule(self) -> Callable[..., None] | None:
        own = type(self).feature_rule
        return None if own is RuleLearner.feature_rule else own

    def _observer(self) -> Callable[[Space], Observer]:
        return observers.running

    def _design(self, width: int) -> Design:
        """Return the design with a plain weight vector. A subclass may then put in another space."""
        rule, values = self._compiled_rule()
        is_overridden = self._is_overridden()
        needs = self._needs()
        if is_overridden:
            needs = fields_used(rule, values) | (_names(type(self).rule) & {"w_squared"})
        space = euclidean.simplest_for(needs)
        if rule.move:
            needs |= {"feature_rule"}
            space = per_feature_space(rule, is_trusted=not is_overridden)
        elif is_overridden and self._observer() is observers.running:
            space = euclidean.NORMED  # a rare round may need more than the rule has shown
        return Design(rule, values, space, self._head, self._observer(), {"constants": self.fit_intercept}, needs)

    def _compiled_rule(self) -> tuple[Rule, tuple[float, ...]]:
        """Return the rule, and the starting values of its attributes."""
        rule = type(self).rule
        move = self._feature_rule()
        names = _names(rule) | (_names(move) if move else set())
        fixed = self._fixed_attributes(sorted(names - self._declared.keys()))
        values = {name: float(value) for name, value in fixed.items() if isinstance(value, _NUMBER)}
        functions = tuple((name, _compiled(value)) for name, value in fixed.items() if name not in values)
        declared = [each for each in self._declared.values() if each.name in names or each.name[0] != "_"]
        scalars = {each.name: float(each.start) for each in declared if not each.is_per_feature}
        per_feature = tuple((each.name, float(each.start)) for each in declared if each.is_per_feature and move)
        attributes = Attributes(tuple(values), tuple(scalars), functions)
        compiled = compiled_rule(jitable(rule), move and jitable(move), attributes, per_feature)
        return compiled, (*values.values(), *scalars.values())

    def _fixed_attributes(self, names: list[str]) -> dict[str, Any]:
        """Return those of these attributes that are numbers or functions, and that learning cannot change."""
        unlearnt = object.__new__(type(self))
        vars(unlearnt).update({name: value for name, value in vars(self).items() if name not in _LEARNT})
        values = {name: getattr(unlearnt, name, None) for name in names}
        return {
            name: value
            for name, value in values.items()
            if isinstance(value, _NUMBER | FunctionType) or hasattr(value, "py_func")
        }


def _compiled(function: Any) -> Any:
    return function if hasattr(function, "py_func") or hasattr(function, "digest") else jitable(function)


def _names(function: Callable[..., Any]) -> set[str]:
    """A user may change what a rule refers to, so only our own are remembered."""
    return _lasting_names(function) if is_built_in(function) else names_in(function)


_lasting_names = cache(names_in)


class Classifier(RuleLearner):
    """A binary classifier. To add one, subclass this with its parameters as fields, and write `rule`.

    Every classifier takes `fit_intercept`, for a constant feature 1 that counts in ‖x‖², and
    `classes=(negative, positive)`.
    """

    _: KW_ONLY
    classes: Any = ClassesField()

    _head = BINARY

    @property
    def has_unlike_sides(self) -> bool:
        """Whether it matters which label is the positive one, as it does to Winnow."""
        return not self._is_symmetric()

    def _new_labels(self) -> Labels:
        return BinaryLabels(self.classes, None if self._is_symmetric() else type(self).__name__)

    def _is_symmetric(self) -> bool:
        """Return whether swapping the labels only negates the scores."""
        return True

    def _joint_head(self) -> Head | None:
        """Return the head that makes this rule a joint multiclass one, if there is one."""
        return None


class Regressor(RuleLearner):
    """A regressor, whose rule gets prediction − y as the margin, and whose step is along x.

    It has no classes, and counts neither errors nor mistakes.
    """

    _head = REGRESSION

    def _new_labels(self) -> Labels:
        return Numbers()
