"""A parameter's range, declared on its field: `rate: Positive = 1.0`, or `mode: Literal["a", "b"] = "a"`."""

import math
import numbers
import types
import typing
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np

from onlinelin.errors import ParameterError


@dataclass(frozen=True)
class Range:
    """Limits for a finite number, as in `Annotated[float, Range(above=0, at_most=1)]`."""

    above: float = -math.inf
    at_least: float = -math.inf
    below: float = math.inf
    at_most: float = math.inf

    def require(self, name: str, value: object, *, is_whole: bool = False) -> None:
        if is_whole and not isinstance(value, numbers.Integral):
            raise ParameterError(f"{name} must be a whole number, not {value!r:.60}")
        number: Any = value
        is_number = isinstance(value, numbers.Real) and abs(number) < 1e308
        if not (is_number and self.above < number < self.below and self.at_least <= number <= self.at_most):
            limits = [
                f" {word.replace('_', ' ')} {limit:g}" for word, limit in vars(self).items() if math.isfinite(limit)
            ]
            raise ParameterError(f"{name} must be a finite number{' and'.join(limits)}, not {value!r:.60}")


Positive = Annotated[float, Range(above=0)]
NotNegative = Annotated[float, Range(at_least=0)]
Share = Annotated[float, Range(above=0, at_most=1)]
Count = Annotated[int, Range(at_least=1, at_most=2**62)]
Seed = Annotated[int, Range(at_least=0, at_most=2**62)]


def require_in_range(name: str, value: object, annotation: Any) -> None:
    """Refuse a value that its annotation rules out. Only `bool`, `Literal` and `Range` rule out anything."""
    origin = typing.get_origin(annotation)
    arguments = typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType) and type(None) in arguments and len(arguments) == 2:
        if value is not None:
            require_in_range(name, value, next(kind for kind in arguments if kind is not type(None)))
    elif origin is Annotated:
        for limits in arguments[1:]:
            if isinstance(limits, Range):
                limits.require(name, value, is_whole=arguments[0] is int)
    elif origin is Literal:
        require_choice(name, value, arguments)
    elif annotation is bool:
        require_choice(name, value, (True, False))


def require_choice(name: str, value: object, choices: typing.Iterable[object]) -> None:
    choices = tuple(choices)
    if not (isinstance(value, str | int | np.generic | None) and value in choices):
        raise ParameterError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r:.60}")
