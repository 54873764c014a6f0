"""Rewrite terms with only arithmetic and `where`. A root, a logarithm or a floor becomes a new variable."""

from bounds.proving.algebra import terms
from bounds.proving.algebra.terms import ONE, ZERO, Term, implies, where


class Lowering:
    """All that it says of a new variable is true of the value that the variable stands for."""

    def __init__(self) -> None:
        self._done: dict[Term, Term] = {}
        self.meanings: dict[Term, Term] = {}
        """For each new variable, the term that it stands for."""

    def lowered(self, term: Term) -> Term:
        return terms.fold(term, self._combine, self._done)

    def side_conditions(self, conditions: list[Term]) -> list[Term]:
        """What is known of the new variables in some lowered conditions."""
        used = set().union(*(condition.unknowns for condition in conditions))
        known = []
        logarithms = [(ONE, ZERO)]
        for variable, meaning in reversed(self.meanings.items()):  # a meaning holds only earlier variables
            if variable not in used:
                continue
            used |= meaning.unknowns
            argument = meaning.parts[0]
            if meaning.operation == "sqrt":
                known += [variable >= 0, implies(argument >= 0, (variable**2).equals(argument))]
            elif meaning.operation == "floor":
                known += [variable <= argument, argument < variable + 1]
            else:
                known += [_tangents(argument, variable, *other) for other in logarithms]
                logarithms.append((argument, variable))
        return known

    def _combine(self, term: Term, parts: list[Term]) -> Term:
        term = terms.rebuilt(term, parts)
        match term.operation:
            case "unsupported" | "infinity":
                terms.require_supported(term)
            case "max":
                return where(parts[0] < parts[1], parts[1], parts[0])
            case "min":
                return where(parts[0] < parts[1], parts[0], parts[1])
            case "abs":
                return where(parts[0] < 0, -parts[0], parts[0])
            case "flag":
                return where(parts[0], 1, 0)
            case "sqrt" | "log" | "floor":
                return self._variable_for(term)
        return term

    def _variable_for(self, term: Term) -> Term:
        for variable, meaning in self.meanings.items():
            if meaning is term:
                return variable
        kind = terms.whole if term.operation == "floor" else terms.real
        variable = kind(f"{term.operation} {len(self.meanings)}")
        self.meanings[variable] = term
        return variable


def _tangents(x: Term, log_x: Term, y: Term, log_y: Term) -> Term:
    """The logarithm lies below its tangents at x and at y."""
    rise = log_y - log_x
    return implies((x > 0) & (y > 0), (x * rise <= y - x) & (y - x <= y * rise))
