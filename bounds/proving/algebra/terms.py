"""Terms: numbers and conditions, as formulas. Equal terms are one object."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from typing import TypeAlias, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")
Operand: TypeAlias = "Term | Fraction | float"


class Unsupported(Exception):
    """Something that the prover does not model. The message says what."""


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    """An operation on other terms. `==` asks whether two are the same formula; `equals` makes a condition."""

    operation: str
    parts: tuple["Term", ...] = ()
    detail: Fraction | int | str = ""
    """A constant's value, a variable's name, an exponent, or what is unsupported."""

    @cached_property
    def unknowns(self) -> frozenset["Term"]:
        """The variables in it."""
        if self.operation in ("real", "whole"):
            return frozenset({self})
        return frozenset().union(*(part.unknowns for part in self.parts))

    @property
    def is_condition(self) -> bool:
        return self.operation in ("true", "false", "<", "≤", "=", "and", "or", "not")

    @property
    def value(self) -> Fraction | None:
        """Its value, if it is a constant."""
        return self.detail if isinstance(self.detail, Fraction) else None

    def __bool__(self) -> bool:
        raise TypeError("a term has no truth value")

    def __add__(self, other: Operand) -> "Term":
        return make("+", self, other)

    def __sub__(self, other: Operand) -> "Term":
        return make("−", self, other)

    def __mul__(self, other: Operand) -> "Term":
        return make("·", self, other)

    def __truediv__(self, other: Operand) -> "Term":
        return make("/", self, other)

    def __pow__(self, exponent: int) -> "Term":
        if exponent < 0:
            return ONE / self**-exponent
        return make("power", self, detail=exponent)

    def __neg__(self) -> "Term":
        return make("negative", self)

    def __lt__(self, other: Operand) -> "Term":
        return make("<", self, other)

    def __le__(self, other: Operand) -> "Term":
        return make("≤", self, other)

    def __gt__(self, other: Operand) -> "Term":
        return make("<", other, self)

    def __ge__(self, other: Operand) -> "Term":
        return make("≤", other, self)

    def equals(self, other: Operand) -> "Term":
        return make("=", self, other)

    def __and__(self, other: "Term") -> "Term":
        return make("and", self, other)

    def __or__(self, other: "Term") -> "Term":
        return make("or", self, other)

    def __invert__(self) -> "Term":
        return make("not", self)


_known: WeakValueDictionary[tuple[object, ...], Term] = WeakValueDictionary()


def _term(operation: str, parts: tuple[Term, ...] = (), detail: Fraction | int | str = "") -> Term:
    return _known.setdefault((operation, *map(id, parts), detail), Term(operation, parts, detail))


def real(name: str) -> Term:
    return _term("real", detail=name)


def whole(name: str) -> Term:
    """A variable that takes only whole values."""
    return _term("whole", detail=name)


def unsupported(what: str) -> Term:
    """A stand-in, which stops a proof only if the proof needs it."""
    return _term("unsupported", detail=what)


def as_term(value: Operand) -> Term:
    """A float stands for the decimal that prints it, so that 0.1 is a tenth."""
    if isinstance(value, Term):
        return value
    if not isinstance(value, float):
        return _term("constant", detail=Fraction(value))
    if math.isnan(value):
        return unsupported("NaN")
    if math.isinf(value):
        return INFINITY if value > 0 else unsupported("−∞")
    return _term("constant", detail=Fraction(str(float(value))))


TRUE = _term("true")
FALSE = _term("false")
INFINITY = _term("infinity")
ZERO = as_term(0)
ONE = as_term(1)

ARITHMETIC: dict[str, Callable[..., object]] = {
    "+": operator.add, "−": operator.sub, "·": operator.mul, "/": operator.truediv, "negative": operator.neg,
}  # fmt: skip
COMPARISONS: dict[str, Callable[..., object]] = {"<": operator.lt, "≤": operator.le, "=": operator.eq}
_ON_CONSTANTS: dict[str, Callable[..., object]] = {
    **ARITHMETIC, **COMPARISONS, "max": max, "min": min, "abs": abs, "floor": math.floor,
}  # fmt: skip


def make(operation: str, *operands: Operand, detail: Fraction | int | str = "") -> Term:
    """A term, with constants worked out. No division or root that may be undefined is simplified away."""
    parts = tuple(map(as_term, operands))
    simpler = _folded(operation, parts, detail)
    if simpler is None:
        simpler = _shortened(operation, parts)
    return _term(operation, parts, detail) if simpler is None else simpler


def _folded(operation: str, parts: tuple[Term, ...], detail: Fraction | int | str) -> Term | None:
    values = [part.value for part in parts if part.value is not None]
    if not parts or len(values) < len(parts) or (operation == "/" and not values[1]):
        return None
    if operation == "power":
        return as_term(values[0] ** int(detail))
    if operation == "sqrt" and values[0] >= 0:
        root = Fraction(math.isqrt(values[0].numerator), math.isqrt(values[0].denominator))
        return as_term(root) if root**2 == values[0] else None
    if operation not in _ON_CONSTANTS:
        return None
    result = _ON_CONSTANTS[operation](*values)
    if isinstance(result, bool):
        return TRUE if result else FALSE
    assert isinstance(result, Fraction | int)
    return as_term(result)


def _shortened(operation: str, parts: tuple[Term, ...]) -> Term | None:
    match operation, parts:
        case ("+" | "−", (first, second)) if second is ZERO:
            return first
        case ("·" | "/", (first, second)) if second is ONE:
            return first
        case ("+", (first, second)) if first is ZERO:
            return second
        case ("·", (first, second)) if first is ONE:
            return second
        case ("·", (first, second)) if first is ZERO and second.operation == "real":
            return ZERO
        case ("where", (condition, first, second)) if condition in (TRUE, FALSE):
            return first if condition is TRUE else second
        case ("flag", (condition,)) if condition in (TRUE, FALSE):
            return ONE if condition is TRUE else ZERO
        case ("not", (condition,)) if condition in (TRUE, FALSE):
            return FALSE if condition is TRUE else TRUE
        case ("not", (condition,)) if condition.operation == "not":
            return condition.parts[0]
        case ("and" | "or", (first, second)):
            neutral = TRUE if operation == "and" else FALSE
            if first is neutral or first is second:
                return second
            if second is neutral or first is ~neutral:
                return first
    return None


def where(condition: Term, first: Operand, second: Operand) -> Term:
    return make("where", condition, first, second)


def sqrt(term: Operand) -> Term:
    return make("sqrt", term)


def all_of(conditions: "Iterator[Term] | list[Term] | tuple[Term, ...]") -> Term:
    return reduce(operator.and_, conditions, TRUE)


def implies(condition: Term, consequence: Term) -> Term:
    return TRUE if consequence is TRUE else ~condition | consequence


def at_most(left: Term, right: Term) -> Term:
    """left ≤ right, where the right may be infinite in some cases."""
    if right is INFINITY:
        return TRUE
    if right.operation == "where" and INFINITY in subterms(right):
        condition, first, second = right.parts
        return implies(condition, at_most(left, first)) & implies(~condition, at_most(left, second))
    return left <= right


def conjuncts(condition: Term) -> list[Term]:
    if condition.operation == "and":
        return [each for part in condition.parts for each in conjuncts(part)]
    return [] if condition is TRUE else [condition]


def fold(term: Term, combine: Callable[[Term, list[T]], T], done: dict[Term, T]) -> T:
    """Work out a result for a term from those of its parts. `done` holds the results so far, and grows."""
    if term not in done:
        done[term] = combine(term, [fold(part, combine, done) for part in term.parts])
    return done[term]


def subterms(*terms: Term) -> list[Term]:
    """Each once, with parts before their wholes."""
    seen: dict[Term, None] = {}
    for term in terms:
        fold(term, lambda term, parts: None, seen)
    return list(seen)


def rebuilt(term: Term, parts: list[Term]) -> Term:
    return make(term.operation, *parts, detail=term.detail)


def substitute(term: Term, replacements: Mapping[Term, Term]) -> Term:
    """Replace subterms, all at once."""
    return fold(term, rebuilt, dict(replacements))


def is_defined(term: Term) -> Term:
    """The condition that working it out meets no division by zero, and no root or logarithm out of range.

    Only the chosen branch of a `where` counts, and the second part of an "and" or an "or" only if it is needed.
    """

    def combine(term: Term, parts: list[Term]) -> Term:
        match term.operation:
            case "where":
                return parts[0] & implies(term.parts[0], parts[1]) & implies(~term.parts[0], parts[2])
            case "and":
                return parts[0] & implies(term.parts[0], parts[1])
            case "or":
                return parts[0] & implies(~term.parts[0], parts[1])
            case "/":
                return all_of(parts) & ~term.parts[1].equals(0)
            case "sqrt":
                return parts[0] & (term.parts[0] >= 0)
            case "log":
                return parts[0] & (term.parts[0] > 0)
        return all_of(parts)

    return all_of(list(dict.fromkeys(conjuncts(fold(term, combine, {})))))


def require_supported(*terms: Term) -> None:
    for term in subterms(*terms):
        if term.operation == "unsupported":
            raise Unsupported(f"{term.detail} is not modelled")
        if term is INFINITY:
            raise Unsupported("infinity is modelled only as the whole of a bound, or of a branch of one")
