"""The numbers that a rule gets in place of floats. A comparison chooses a path."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from bounds.proving.algebra import terms
from bounds.proving.algebra.branching import choose
from bounds.proving.algebra.terms import ZERO, Term, Unsupported

_LARGEST_INTEGER = 2**53  # past this, compiled integers lose digits as floats, and then wrap around
_LARGEST_EXPONENT = 64
_LONGEST_LOOP = 100


class Fault(Exception):
    """The rule's arithmetic is not defined on this path. The message says why."""


@dataclass(frozen=True, eq=False)
class Number:
    """A real, or an infinity."""

    term: Term
    infinity: int = 0
    """The sign of an infinite one, whose term is then zero."""
    is_integer: bool = False
    """Whether compiled code has it as a 64-bit integer."""

    def __bool__(self) -> bool:
        return self != 0

    def __index__(self) -> int:
        if not self.is_integer or self.term.value is None:
            raise Unsupported("a number is handed to a function, or used as an index, in a way that is not modelled")
        return int(self.term.value)

    def __lt__(self, other: "Given") -> bool:
        other = number(other)
        if self.infinity or other.infinity:
            return self.infinity < other.infinity
        return choose(self.term < other.term)

    def __eq__(self, other: object) -> bool:
        if other is None or isinstance(other, str):
            return False
        other = number(other)
        if self.infinity or other.infinity:
            return self.infinity == other.infinity
        return choose(self.term.equals(other.term))

    def __gt__(self, other: "Given") -> bool:
        return number(other) < self

    def __le__(self, other: "Given") -> bool:
        return not self > other

    def __ge__(self, other: "Given") -> bool:
        return not self < other

    def __pos__(self) -> "Number":
        return self

    def __neg__(self) -> "Number":
        return Number(-self.term, -self.infinity, self.is_integer)

    def __abs__(self) -> "Number":
        return -self if self < 0 else self

    def __add__(self, other: "Given") -> "Number":
        other = number(other)
        if self.infinity * other.infinity < 0:
            raise Fault("it works out ∞ − ∞")
        if self.infinity or other.infinity:
            return Number(ZERO, self.infinity or other.infinity)
        return _result(self.term + other.term, self, other)

    def __mul__(self, other: "Given") -> "Number":
        other = number(other)
        if not (self.infinity or other.infinity):
            return _result(ZERO if ZERO in (self.term, other.term) else self.term * other.term, self, other)
        if not (self and other):
            raise Fault("it works out 0·∞")
        return Number(ZERO, _sign(self) * _sign(other))

    def __truediv__(self, other: "Given") -> "Number":
        other = number(other)
        if not other:
            raise Fault("it divides by zero")
        if self.infinity and other.infinity:
            raise Fault("it works out ∞/∞")
        if self.infinity:
            return self * other
        return Number(ZERO if other.infinity or self.term is ZERO else self.term / other.term)

    def __floordiv__(self, other: "Given") -> "Number":
        other = number(other)
        quotient = Number(_finite(self)) / Number(_finite(other))
        return _result(terms.make("floor", quotient.term), self, other)

    def __pow__(self, other: "Given") -> "Number":
        other = number(other)
        exponent = _finite(other).value
        if exponent is None or exponent.denominator > 2 or abs(exponent) > _LARGEST_EXPONENT:
            raise Unsupported(f"a power is modelled only if it is a fixed multiple of ½, up to {_LARGEST_EXPONENT}")
        if exponent < 0 and self.is_integer and other.is_integer:
            raise Unsupported("an integer to a negative integer power is a fraction in Python, but not when compiled")
        if exponent < 0:
            return 1 / self**-other
        base = self if exponent.denominator == 1 else sqrt(self)
        return _result(_finite(base) ** exponent.numerator, base, other)

    def __sub__(self, other: "Given") -> "Number":
        other = number(other)
        if self.infinity or other.infinity:
            return self + -other
        return _result(self.term - other.term, self, other)

    def __mod__(self, other: "Given") -> "Number":
        return self - self // other * other

    def __radd__(self, other: float) -> "Number":
        return number(other) + self

    def __rsub__(self, other: float) -> "Number":
        return number(other) - self

    def __rmul__(self, other: float) -> "Number":
        return number(other) * self

    def __rtruediv__(self, other: float) -> "Number":
        return number(other) / self


Given: TypeAlias = Number | float


def number(value: object) -> Number:
    if isinstance(value, Number):
        return value
    if isinstance(value, int):
        return _integer(terms.as_term(Fraction(value)))
    if not isinstance(value, float) or math.isnan(value):
        raise Unsupported(f"{value!r:.40} is not modelled as a number")
    if math.isinf(value):
        return Number(ZERO, 1 if value > 0 else -1)
    return Number(terms.as_term(value))


def as_float(value: Given) -> Number:
    value = number(value)
    return Number(value.term, value.infinity)


def sqrt(value: Given) -> Number:
    value = number(value)
    if value < 0:
        raise Fault("it takes the root of a negative number")
    return Number(terms.sqrt(value.term), value.infinity)


def _log(value: Given) -> Number:
    if number(value) <= 0:
        raise Fault("it takes the logarithm of a number that is not positive")
    return Number(terms.make("log", _finite(value)))


def _copysign(size: Given, sign: Given) -> Number:
    size = abs(as_float(size))
    if size and not sign:
        raise Unsupported("copysign reads the sign of a zero, which the reals do not have")
    return -size if sign < 0 else size


def _floor(value: Given) -> Number:
    return Number(terms.make("floor", _finite(value)))


def _truncated(value: Given) -> Number:
    return _integer(-_floor(-value).term if value < 0 else _floor(value).term)


def _sign(value: Given) -> int:
    return -1 if value < 0 else int(value > 0)


def _finite(value: Given) -> Term:
    value = number(value)
    if value.infinity:
        raise Unsupported("infinity is modelled only in +, −, ·, /, roots and comparisons")
    return value.term


def _result(term: Term, first: Number, second: Number) -> Number:
    return _integer(term) if first.is_integer and second.is_integer else Number(term)


def _integer(term: Term) -> Number:
    if choose(terms.make("abs", term) > _LARGEST_INTEGER):
        raise Unsupported("an integer may pass 2⁵³, where compiled code and Python part ways; use floats")
    return Number(term, is_integer=True)


def _range(*ends: int) -> list[Number]:
    if len(range(*ends)) > _LONGEST_LOOP:
        raise Unsupported(f"a loop has more than {_LONGEST_LOOP} turns")
    return [number(turn) for turn in range(*ends)]


def _extreme(pick: Callable[..., Number]) -> Callable[..., Number]:
    """As when compiled, the result is a float if any argument is."""

    def extreme(*values: Given) -> Number:
        numbers = [number(value) for value in values]
        return pick(numbers) if all(each.is_integer for each in numbers) else as_float(pick(numbers))

    return extreme


FUNCTIONS: list[tuple[object, Callable[..., object]]] = [
    (abs, abs),
    (bool, bool),
    (float, as_float),
    (int, _truncated),
    (max, _extreme(max)),
    (min, _extreme(min)),
    (pow, lambda base, exponent: number(base) ** exponent),
    (range, _range),
    (AssertionError, AssertionError),
    (math.ceil, lambda value: _integer(-_floor(-value).term)),
    (math.copysign, _copysign),
    (math.fabs, lambda value: abs(as_float(value))),
    (math.floor, lambda value: _integer(_floor(value).term)),
    (math.hypot, lambda first, second: sqrt(as_float(first) ** 2 + as_float(second) ** 2)),
    (math.isfinite, lambda value: not number(value).infinity),
    (math.isinf, lambda value: bool(number(value).infinity)),
    (math.log, _log),
    (math.pow, lambda base, exponent: as_float(base) ** exponent),
    (math.sqrt, sqrt),
    (np.abs, abs),
    (np.floor, lambda value: _result(_floor(value).term, number(value), number(value))),
    (np.log, _log),
    (np.maximum, lambda first, second: _extreme(max)(first, second)),
    (np.minimum, lambda first, second: _extreme(min)(first, second)),
    (np.sign, lambda value: Number(terms.as_term(_sign(value)), is_integer=number(value).is_integer)),
    (np.sqrt, sqrt),
]
"""Each function that a rule may call, with what it does to these numbers."""
