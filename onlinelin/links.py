"""Link functions for `LinearThreshold`. Each turns θ, the sum of the steps, into the weights.

They are the rows of the table in Gentile and Warmuth, "Linear hinge loss and average margin", NIPS 1998.
"""

import math
from typing import Annotated, ClassVar

from onlinelin.engine.spaces.link import LinkFunctions
from onlinelin.jit.compiler import fused, jitable
from onlinelin.jit.primitives import LN2, exp2, exp2m1, log2
from onlinelin.model.component import Component
from onlinelin.model.parameters import Range

__all__ = ["Balanced", "Exponential", "Identity", "PNorm", "Softmax"]

Shape = tuple[float, float, float]
Order = Annotated[float, Range(at_least=2, at_most=1000)]
"""The p of a p-norm."""

# A score this small beside its terms is a tie: where equal weights cancel exactly, and where they are rounded.
_EXACT = 2.0**-96
_ROUNDED = 2.0**-46


class Link(Component):
    """The base of the links."""

    is_signed: ClassVar[bool] = True
    """Whether weights can be negative, so that swapping the labels negates them."""
    can_grow: ClassVar[bool] = False
    """Whether a new feature leaves the other weights as they are, and starts at zero."""
    constants: ClassVar[int] = 1
    """How many constant features make an intercept."""
    _functions: ClassVar[LinkFunctions]

    def _settings(self, rate: float) -> dict[str, float]:
        return {"slope": rate / LN2, "resolution": _EXACT}


@jitable
def _exponent(theta: float, shape: Shape) -> float:
    return shape[0] * theta + shape[1]


@jitable
def _exponential(theta: float, shift: float, shape: Shape) -> tuple[float, float]:
    weight = exp2(_exponent(theta, shape) - shift)
    return weight, weight


@jitable
def _unnormalised(total: float, shift: float, shape: Shape) -> float:
    return shift


@jitable
def _sum_to_one(total: float, shift: float, shape: Shape) -> float:
    return -log2(total)


@jitable
def _size_exponent(theta: float, shape: Shape) -> float:
    return abs(shape[0] * theta)


@fused
def _hyperbolic(theta: float, shift: float, shape: Shape) -> tuple[float, float]:
    size = abs(shape[0] * theta)
    larger = exp2(size - shift)
    difference = -larger * exp2m1(-2.0 * size)
    return math.copysign(difference, theta), 2.0 * larger - difference


@jitable
def _power_level(theta: float, shape: Shape) -> float:
    return (shape[2] - 1.0) * log2(abs(shape[0] * theta))


@jitable
def _power(theta: float, shift: float, shape: Shape) -> tuple[float, float]:
    size = exp2(_power_level(theta, shape) - shift)
    return math.copysign(size, theta), size * (abs(shape[0] * theta) * exp2(-shift / (shape[2] - 1.0)))


@jitable
def _by_p_norm(total: float, shift: float, shape: Shape) -> float:
    p = shape[2]
    return shift - (p - 2.0) * (log2(total) / p + shift / (p - 1.0)) if total > 0.0 else shift


@jitable
def _linear(theta: float, shift: float, shape: Shape) -> tuple[float, float]:
    weight = shape[0] * theta * exp2(-shift)
    return weight, weight * weight


def _zeros(start: float, count: int) -> tuple[float, float, float]:
    return 0.0, 0.0, 1.0


class Identity(Link):
    """w = θ: the Perceptron."""

    can_grow = True
    _functions = LinkFunctions(_power_level, _linear, _unnormalised, _zeros)

    def _settings(self, rate: float) -> dict[str, float]:
        return {"slope": rate, "p": 2.0, "resolution": _EXACT if math.log2(rate).is_integer() else _ROUNDED}


class Exponential(Link):
    """w = start·exp(θ): Winnow."""

    start: Annotated[float, Range(at_least=1e-18, at_most=1e18)] = 1.0

    is_signed = False
    _functions = LinkFunctions(_exponent, _exponential, _unnormalised, lambda start, _: (2.0**start, 2.0**start, 1.0))

    def _settings(self, rate: float) -> dict[str, float]:
        slope = rate / LN2
        start = math.log2(self.start)
        is_exact = slope.is_integer() and start.is_integer()
        return {"slope": slope, "start": start, "resolution": _EXACT if is_exact else _ROUNDED}


class Softmax(Link):
    """w = exp(θ)/Σexp(θ): normalised Winnow. Its intercept is two constant features, +1 and −1."""

    is_signed = False
    constants = 2
    _functions = LinkFunctions(_exponent, _exponential, _sum_to_one, lambda _, count: (1.0, 1.0, 1 / max(count, 1)))


class Balanced(Link):
    """w = sinh(θ)/Σcosh(θ): normalised Winnow on (x, −x), with each pair of weights as their difference."""

    _functions = LinkFunctions(
        _size_exponent, _hyperbolic, _sum_to_one, lambda _, count: (0.0, 2.0, 0.5 / max(count, 1))
    )


class PNorm(Link):
    """w = sign(θ)·|θ|^(p−1)/‖θ‖_p^(p−2): the p-norm Perceptron."""

    p: Order

    can_grow = True
    _functions = LinkFunctions(_power_level, _power, _by_p_norm, _zeros)

    def _settings(self, rate: float) -> dict[str, float]:
        return {"slope": rate, "p": self.p, "resolution": _ROUNDED}
