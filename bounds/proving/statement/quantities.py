"""What a theorem gets in place of arrays and floats. NumPy's functions build terms from them."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from bounds.proving.algebra import terms
from bounds.proving.algebra.branching import choose
from bounds.proving.algebra.printing import show
from bounds.proving.algebra.terms import ONE, Term, Unsupported
from bounds.proving.statement import symbols


def _power(base: Term, exponent: Term) -> Term:
    if exponent.value is None or exponent.value.denominator > 2:
        return terms.unsupported("a power that is not a fixed multiple of ½")
    return (base if exponent.value.denominator == 1 else terms.sqrt(base)) ** exponent.value.numerator


_ON_NUMBERS: dict[np.ufunc, Callable[..., Term]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.negative: operator.neg,
    np.power: _power,
    np.square: lambda term: term**2,
    np.sqrt: terms.sqrt,
    np.log: partial(terms.make, "log"),
    np.log1p: lambda term: terms.make("log", term + 1),
    np.floor: partial(terms.make, "floor"),
    np.absolute: partial(terms.make, "abs"),
    np.maximum: partial(terms.make, "max"),
    np.minimum: partial(terms.make, "min"),
    np.less: operator.lt,
    np.less_equal: operator.le,
    np.greater: operator.gt,
    np.greater_equal: operator.ge,
    np.equal: Term.equals,
    np.not_equal: lambda first, second: ~first.equals(second),
}
_ON_FLAGS: dict[np.ufunc, Callable[..., Term]] = {
    np.bitwise_and: operator.and_,
    np.logical_and: operator.and_,
    np.multiply: operator.and_,
    np.bitwise_or: operator.or_,
    np.logical_or: operator.or_,
    np.invert: operator.invert,
    np.logical_not: operator.invert,
}


class Quantity(NDArrayOperatorsMixin):
    """One number or flag; or an array of them with an entry for each round, of which it holds the typical one."""

    def __init__(self, term: Term, is_array: bool) -> None:
        self.term = term
        self.is_array = is_array

    @property
    def number(self) -> Term:
        return terms.make("flag", self.term) if self.term.is_condition else self.term

    @property
    def condition(self) -> Term:
        return self.term if self.term.is_condition else ~self.term.equals(0)

    def __bool__(self) -> bool:
        if self.is_array:
            raise Unsupported("an array is used as one truth value")
        return choose(self.condition)

    def __float__(self) -> float:
        raise Unsupported("`float` and `math` take no symbols; use NumPy's functions, such as np.sqrt")

    def __iter__(self) -> None:
        raise Unsupported("a loop over the rounds is not modelled")

    def __array__(self, *arguments: object, **options: object) -> None:
        raise Unsupported("symbols cannot be put in an array")

    def __format__(self, specification: str) -> str:
        return show(self.term)

    def __getitem__(self, index: object) -> "Quantity":
        if not (self.is_array and isinstance(index, int) and index == -1):
            return _unsupported("indexing by round")
        return Quantity(symbols.last(self.term), is_array=False)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **options: object) -> "Quantity":
        if any(isinstance(each, Vector) for each in inputs):
            return NotImplemented
        if "out" in options and self.is_array:
            raise Unsupported("an array is changed in place; write `a = a + b` for `a += b`")
        options.pop("out", None)
        given = [quantity(each) for each in inputs]
        is_array = any(each.is_array for each in given)
        are_flags = all(each.term.is_condition for each in given)
        if method == "__call__" and not options:
            if are_flags and ufunc in _ON_FLAGS:
                return Quantity(_ON_FLAGS[ufunc](*(each.term for each in given)), is_array)
            if not are_flags and ufunc in _ON_NUMBERS:
                return Quantity(_ON_NUMBERS[ufunc](*(each.number for each in given)), is_array)
        if (ufunc, method) == (np.maximum, "accumulate") and is_array and not (are_flags or options):
            return Quantity(symbols.peak(self.term), is_array)
        hidden = [term for each in given for term in terms.subterms(each.term) if term.operation == "unsupported"]
        return Quantity(hidden[0], True) if hidden else _unsupported(f"np.{ufunc.__name__}{' of flags' * are_flags}")

    def __array_function__(
        self, function: Callable[..., object], types: object, arguments: Sequence[object], options: Mapping[str, object]
    ) -> "Quantity":
        if function is np.cumsum and len(arguments) == 1 and self.is_array and not options:
            return Quantity(symbols.total(self.number), is_array=True)
        if function is np.where and len(arguments) == 3:
            test, first, second = map(quantity, arguments)
            is_array = test.is_array or first.is_array or second.is_array
            if first.term.is_condition and second.term.is_condition:
                return Quantity((test.condition & first.term) | (~test.condition & second.term), is_array)
            return Quantity(terms.where(test.condition, first.number, second.number), is_array)
        return _unsupported(f"np.{function.__name__}")


@dataclass(frozen=True, eq=False)
class Vector:
    """A multiple of a comparator."""

    base_squared: Term
    """The variable for the comparator's squared norm."""
    is_separator: bool = False
    scale: Term = ONE

    __array_ufunc__ = None

    @property
    def squared(self) -> Term:
        return self.scale**2 * self.base_squared

    def any(self) -> Quantity:
        return Quantity(self.squared > 0, is_array=False)

    def __matmul__(self, other: object) -> Quantity:
        if not isinstance(other, Vector) or other.base_squared is not self.base_squared:
            return _unsupported("the product of u with another vector")
        return Quantity(self.scale * other.scale * self.base_squared, is_array=False)

    def __mul__(self, factor: object) -> "Vector":
        if quantity(factor).is_array:
            raise Unsupported("u may be multiplied only by one number")
        return replace(self, scale=self.scale * quantity(factor).number)

    __rmul__ = __mul__

    def __truediv__(self, divisor: object) -> "Vector":
        return self * (1 / quantity(divisor))

    def __array_function__(
        self, function: Callable[..., object], types: object, arguments: Sequence[object], options: Mapping[str, object]
    ) -> Quantity:
        if function is np.linalg.norm and len(arguments) == 1 and not options:
            return Quantity(terms.sqrt(self.squared), is_array=False)
        if function is np.dot and len(arguments) == 2 and isinstance(arguments[0], Vector):
            return arguments[0] @ arguments[1]
        return _unsupported(f"np.{function.__name__} of u")


@dataclass(frozen=True, eq=False)
class MovingVector(Vector):
    """A comparator that moves. Its variables stand for those of the typical round."""

    longest: Term | None = None
    """A limit on its norm."""

    @property
    def squares(self) -> Quantity:
        return self._by_round(symbols.UU)

    @property
    def largest_norm(self) -> Quantity:
        return self._by_round(terms.sqrt(symbols.peak(symbols.UU)))

    @property
    def path_length(self) -> Quantity:
        return self._by_round(symbols.total(symbols.SHIFT))

    def _by_round(self, term: Term) -> Quantity:
        if self.base_squared is not symbols.UU:
            raise Unsupported("a comparator that moves can be read only once it is returned")
        return Quantity(term, is_array=True)

    def _refuse(self, *arguments: object, **options: object) -> NoReturn:
        raise Unsupported("a comparator that moves is not one vector")

    any = __matmul__ = __mul__ = __rmul__ = __array_function__ = _refuse


def quantity(value: object) -> Quantity:
    if isinstance(value, Quantity):
        return value
    if isinstance(value, np.ndarray) and not value.ndim:  # NumPy wraps its own scalars for a comparison
        value = value.item()
    if isinstance(value, bool | np.bool_):
        return Quantity(terms.TRUE if value else terms.FALSE, is_array=False)
    if isinstance(value, int | np.integer):
        return Quantity(terms.as_term(Fraction(int(value))), is_array=False)
    if isinstance(value, float):
        return Quantity(terms.as_term(value), is_array=False)
    return _unsupported(f"a value of type {type(value).__name__}")


def _unsupported(what: str) -> Quantity:
    return Quantity(terms.unsupported(what), is_array=True)
