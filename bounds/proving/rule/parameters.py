"""The numbers on a rule's `self`: exact, and in terms of any parameters that are left open."""

import inspect
import math
import numbers
import typing
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from types import FunctionType
from typing import TypeAlias

import onlinelin as ol
from bounds.proving.algebra import terms
from bounds.proving.algebra.branching import follow
from bounds.proving.algebra.exact import Point
from bounds.proving.algebra.terms import Term, Unsupported
from bounds.proving.rule import rebinding
from bounds.proving.rule.engine import Parts, is_ours
from bounds.proving.rule.numbers import Fault, Number, as_float, number

Interval: TypeAlias = tuple[float, float]
ForEvery: TypeAlias = str | Iterable[str] | Mapping[str, Interval | None]

_MAY_BE_OPEN = {"B", "C", "alpha", "decay", "epsilon", "gamma", "l2", "margin", "radius", "rate"}
"""The parameters of our own learners that, in a Euclidean space, reach the weights only through the rule."""


class Parameters:
    def __init__(self, parts: Parts, intervals: Mapping[str, Interval | None]) -> None:
        self._parts = parts
        self._annotations = {field.name: field.type for field in parts.owner._fields}
        self.variables = {name: self._variable(name) for name in intervals}
        self.ranges = [each for name in intervals for each in self._range(name, intervals[name])]
        """What is assumed of the open parameters."""
        self._is_exact = {name: self._can_be_worked_out(name) for name in parts.numbers}
        for name in parts.functions if intervals else ():
            _require_fixed(parts.owner, name, self.variables)

    def numbers(self) -> dict[str, Number]:
        """A property is worked out again, as its float was rounded. That may choose a path."""
        exact = _Self(self._parts.owner, self.variables)
        return {
            name: as_float(getattr(exact, name) if self._is_exact[name] else rounded)
            for name, rounded in self._parts.numbers.items()
        }

    def _variable(self, name: str) -> Term:
        annotation = self._annotations[name]
        is_whole = annotation is int or int in typing.get_args(annotation)[:1]
        return (terms.whole if is_whole else terms.real)(f"self.{name}")

    def _can_be_worked_out(self, name: str) -> bool:
        """Whether working it out on symbols gives, at the learner's own parameters, what the engine has."""
        point = Point({})
        try:
            exact = follow(lambda: as_float(getattr(_Self(self._parts.owner, {}), name)), point.holds)
            value = exact.infinity * math.inf if exact.infinity else float(point.approximate(exact.term))
            if not math.isclose(value, self._parts.numbers[name], rel_tol=1e-12):
                raise Unsupported("it comes out differently in exact arithmetic")
        except (Unsupported, Fault, TypeError, AttributeError, OverflowError) as obstacle:
            if self.variables:
                raise Unsupported(f"`self.{name}` cannot be worked out from open parameters: {obstacle}") from None
            return False
        return True

    def _range(self, name: str, interval: Interval | None) -> Iterator[Term]:
        owner = self._parts.owner
        is_inherited = any(is_ours(kind) and name in inspect.get_annotations(kind) for kind in type(owner).__mro__)
        if is_inherited and name not in _MAY_BE_OPEN:
            raise Unsupported(f"{name} cannot be left open, since more than the rule may depend on it")
        variable = self.variables[name]
        limits = [variable > float(interval[0])] if interval and interval[0] > -math.inf else []
        if interval and interval[1] < math.inf:
            limits.append(variable < float(interval[1]))
        for declared in _declared_ranges(self._annotations[name]):
            for limit, compare in (
                (declared.above, variable.__gt__),
                (declared.at_least, variable.__ge__),
                (declared.below, variable.__lt__),
                (declared.at_most, variable.__le__),
            ):
                if math.isfinite(limit):
                    limits.append(compare(limit))
        yield from dict.fromkeys(limits)


def intervals_of(for_every: ForEvery, owner: object) -> dict[str, Interval | None]:
    """The open parameters, with any limits. Raises ParameterError unless each is a number that the learner takes."""
    names = [for_every] if isinstance(for_every, str) else for_every
    intervals = dict(names) if isinstance(names, Mapping) else dict.fromkeys(names)
    given = getattr(owner, "parameters", {})
    known = [name for name, value in given.items() if isinstance(value, numbers.Real) and not isinstance(value, bool)]
    for name, interval in intervals.items():
        if name not in known:
            listed = ", ".join(known) or "none"
            raise ol.ParameterError(f"for_every names {name!r}, but the learner's numeric parameters are: {listed}")
        if interval is not None and not _is_interval(interval):
            cause = f"for_every needs (low, high) or None for {name}, not {interval!r:.60}"
            raise ol.ParameterError(f"{cause}; an open end is math.inf")
    return intervals


def _is_interval(given: object) -> bool:
    if not isinstance(given, tuple | list) or len(given) != 2:
        return False
    return all(isinstance(end, numbers.Real) for end in given) and given[0] < given[1]


def _require_fixed(owner: ol.Learner, name: str, variables: Mapping[str, Term]) -> None:
    """A function on `self` must be the same whatever the open parameters are."""
    try:
        follow(lambda: getattr(_Self(owner, dict.fromkeys(variables)), name), Point({}).holds)
    except (Unsupported, Fault, TypeError, AttributeError) as obstacle:
        raise Unsupported(f"`self.{name}` may depend on an open parameter: {obstacle}") from None


def _declared_ranges(annotation: object) -> Iterator[typing.Any]:
    """The `Range`s in an annotation such as `Positive | None`."""
    for argument in typing.get_args(annotation):
        if hasattr(argument, "at_least"):
            yield argument
        yield from _declared_ranges(argument)


class _Self:
    """A learner as its properties see it, with exact numbers and with variables for the open parameters.

    One whose variable is None may not be read.
    """

    def __init__(self, owner: ol.Learner, variables: Mapping[str, Term | None]) -> None:
        self.__owner = owner
        self.__variables = variables

    def __getattr__(self, name: str) -> object:
        if name in self.__variables:
            if (variable := self.__variables[name]) is None:
                raise Unsupported(f"it reads {name}")
            return Number(variable)
        if name in self.__owner.parameters:
            value = getattr(self.__owner, name)
        elif name in vars(self.__owner):
            raise Unsupported(f"`{name}` was worked out when the learner was built")
        else:
            value = inspect.getattr_static(type(self.__owner), name)
            if isinstance(value, property) and isinstance(value.fget, FunctionType):
                return rebinding.interpreted(value.fget)(self)
            if isinstance(value, FunctionType):
                return partial(rebinding.interpreted(value), self)
        return number(value) if isinstance(value, int | float) and not isinstance(value, bool) else value
