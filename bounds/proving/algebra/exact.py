"""The value of a term at a point, in exact arithmetic. It shares nothing with the solver."""

from collections.abc import Mapping
from fractions import Fraction

import sympy

from bounds.proving.algebra.terms import ARITHMETIC, Term, Unsupported

_FUNCTIONS = {**ARITHMETIC, "sqrt": sympy.sqrt, "log": sympy.log, "floor": sympy.floor}


class Point:
    """A value for each variable. One that is not given is 0."""

    def __init__(self, values: Mapping[Term, Fraction]) -> None:
        self._values = {variable: sympy.Rational(value) for variable, value in values.items()}

    def holds(self, condition: Term) -> bool:
        parts = condition.parts
        match condition.operation:
            case "and":
                return all(map(self.holds, parts))
            case "or":
                return any(map(self.holds, parts))
            case "not":
                return not self.holds(parts[0])
            case "<":
                return self._sign(parts[0] - parts[1]) < 0
            case "≤":
                return self._sign(parts[0] - parts[1]) <= 0
            case "=":
                return self._sign(parts[0] - parts[1]) == 0
        return condition.operation == "true"

    def approximate(self, term: Term) -> Fraction:
        """Its value: exactly if that is rational, and else to 30 digits."""
        value = self._value(term)
        return Fraction(str(value if value.is_Rational else value.evalf(30)))

    def _value(self, term: Term) -> sympy.Expr:
        if term not in self._values:
            value = self._worked_out(term)
            if not value.is_Rational and value.is_real is False:
                raise Unsupported("a value is not defined at the state that the solver found")
            self._values[term] = value
        return self._values[term]

    def _worked_out(self, term: Term) -> sympy.Expr:
        parts = term.parts
        match term.operation:
            case "constant":
                return sympy.Rational(term.value)
            case "real" | "whole":
                return sympy.Integer(0)
            case "flag":
                return sympy.Integer(int(self.holds(parts[0])))
            case "where":
                return self._value(parts[1] if self.holds(parts[0]) else parts[2])
            case "max":
                return self._value(parts[1] if self.holds(parts[0] < parts[1]) else parts[0])
            case "min":
                return self._value(parts[0] if self.holds(parts[0] < parts[1]) else parts[1])
            case "abs":
                return self._sign(parts[0]) * self._value(parts[0])
            case "power":
                return self._value(parts[0]) ** term.detail
        return _FUNCTIONS[term.operation](*map(self._value, parts))

    def _sign(self, term: Term) -> int:
        value = self._value(term)
        if value.is_positive:
            return 1
        if value.is_negative:
            return -1
        if value.is_zero or value.equals(0):
            return 0
        raise Unsupported("the sign of a value could not be settled at the state that the solver found")
