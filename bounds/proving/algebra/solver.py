"""Ask Z3 whether some conditions can all hold. It uses only nlsat, the complete procedure for real polynomials.

A try is limited in Z3's own units of work, so that the same question gets the same answer on a busy machine.
"""

import math
import time
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

import z3

from bounds.proving.algebra import terms
from bounds.proving.algebra.lowering import Lowering
from bounds.proving.algebra.terms import ARITHMETIC, COMPARISONS, Term

# The limits of a first try. The clock is for the rare calls whose work Z3 does not count.
_WORK = 400_000
_SECONDS = 0.5
_ORDERINGS = (3, 4, 1, 0, 0, 0)
"""Z3's ways to order the variables, which decide how long it takes, in turn. For 0 they are shuffled."""

_ENCODINGS = {**ARITHMETIC, **COMPARISONS, "and": z3.And, "or": z3.Or, "not": z3.Not, "where": z3.If}


class TimeIsUp(Exception):
    pass


class Answer(NamedTuple):
    verdict: Literal["impossible", "possible", "undecided"]
    model: z3.ModelRef | None = None


class Solver:
    """It answers the questions of one proof, until its time is up."""

    def __init__(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds
        self._context = z3.Context()
        self._lowering = Lowering()
        self._encoded: dict[Term, z3.ExprRef] = {}
        self._answers: dict[tuple[frozenset[Term], int], Answer] = {}

    def may_hold(self, facts: Sequence[Term], conditions: Sequence[Term]) -> bool:
        """False only if a quick look shows that the conditions contradict the facts about their own variables."""
        core = self._lowered(conditions)
        used = _unknowns(self._explained(core))
        near = [fact for fact in self._lowered(facts) if fact.unknowns <= used]
        return self._check(self._explained(core + near)).verdict != "impossible"

    def decide(self, facts: Sequence[Term], conditions: Sequence[Term], attempt: int = 0) -> Answer:
        """Whether the conditions and the facts can all hold. A later attempt works harder, and in another order."""
        core = self._lowered(conditions)
        known = self._explained(core + self._lowered(facts))
        answer = self._check(known, attempt)
        return self._with_few_facts(known, core, attempt) if answer.verdict == "undecided" else answer

    def example(self, conditions: Sequence[Term], model: z3.ModelRef) -> dict[Term, Fraction] | None:
        """From a model of the conditions, one in simple fractions and whole counts; None if none is found."""
        lowered = self._explained(self._lowered(conditions))
        variables = [term for term in terms.subterms(*conditions) if term.operation in ("real", "whole")]
        floors = [term for term in terms.subterms(*lowered) if term.operation == "whole" and term not in variables]
        values = {}
        for variable in floors + sorted(variables, key=lambda variable: variable.operation != "whole"):
            found = self._value(model, variable)
            for value in _simple_values(found, variable.operation == "whole"):
                if value == found:
                    break
                if (simpler := self._check([*lowered, variable.equals(value)]).model) is not None:
                    model = simpler
                    break
            else:
                return None
            values[variable] = value
            lowered.append(variable.equals(value))
        return values

    def _lowered(self, conditions: Sequence[Term]) -> list[Term]:
        lowered = (each for condition in conditions for each in terms.conjuncts(self._lowering.lowered(condition)))
        return list(dict.fromkeys(lowered))

    def _explained(self, lowered: list[Term]) -> list[Term]:
        return lowered + self._lowering.side_conditions(lowered)

    def _with_few_facts(self, facts: list[Term], core: list[Term], attempt: int) -> Answer:
        """Start with no facts, and add the simplest that the last model breaks. Most are never needed."""
        chosen = list(core)
        while (answer := self._check(chosen, attempt)).model is not None:
            broken = [fact for fact in facts if fact not in chosen and not self._is_met(fact, answer.model)]
            if not broken:
                break
            used = _unknowns(chosen)
            chosen.append(min(broken, key=lambda fact: (len(fact.unknowns - used), len(terms.subterms(fact)))))
        return answer

    def _is_met(self, fact: Term, model: z3.ModelRef) -> bool:
        return z3.is_true(model.eval(self._encode(fact), model_completion=True))

    def _check(self, conditions: list[Term], attempt: int = 0) -> Answer:
        key = (frozenset(conditions), attempt)
        if key not in self._answers:
            self._answers[key] = self._ask(conditions, attempt)
        return self._answers[key]

    def _ask(self, conditions: list[Term], attempt: int) -> Answer:
        seconds_left = self._deadline - time.monotonic()
        if seconds_left <= 0:
            raise TimeIsUp
        cycle, turn = divmod(attempt, len(_ORDERINGS))
        effort = 2 ** min(cycle, 12)
        tactic = z3.Tactic("qfnra-nlsat", self._context)
        ordering = _ORDERINGS[turn]
        solver = z3.With(tactic, variable_ordering_strategy=ordering, shuffle_vars=not ordering, seed=attempt).solver()
        solver.set(rlimit=_WORK * effort, timeout=math.ceil(1000 * min(seconds_left, _SECONDS * effort)))
        solver.set(ctrl_c=False)  # else Z3 would take Ctrl-C for the end of one try
        solver.add([self._encode(condition) for condition in conditions])
        result = solver.check()
        if result == z3.sat:
            return Answer("possible", solver.model())
        return Answer("impossible" if result == z3.unsat else "undecided")

    def _encode(self, term: Term) -> z3.ExprRef:
        return terms.fold(term, self._combine, self._encoded)

    def _combine(self, term: Term, parts: list[z3.ExprRef]) -> z3.ExprRef:
        match term.operation:
            case "true" | "false":
                return z3.BoolVal(term is terms.TRUE, self._context)
            case "constant":
                return z3.RealVal(str(term.value), self._context)
            case "real" | "whole":  # to take a count for a real can only make a proof harder
                return z3.FreshReal(ctx=self._context)
            case "power":
                return math.prod(parts * int(term.detail), start=z3.RealVal(1, self._context))
        return _ENCODINGS[term.operation](*parts)

    def _value(self, model: z3.ModelRef, variable: Term) -> Fraction:
        value = model.eval(self._encode(variable), model_completion=True)
        return (value.approx(30) if z3.is_algebraic_value(value) else value).as_fraction()


def _unknowns(conditions: list[Term]) -> frozenset[Term]:
    return frozenset().union(*(condition.unknowns for condition in conditions))


def _simple_values(near: Fraction, is_whole: bool) -> Iterator[Fraction]:
    """The simplest first."""
    candidates = [Fraction(0), Fraction(1), Fraction(math.floor(near)), Fraction(math.ceil(near))]
    if is_whole:
        candidates.append(Fraction(math.ceil(near) + 1))
    else:
        if 1e-300 < abs(near) < 1e300:
            candidates += [Fraction(f"{float(near):.{digits}g}") for digits in (1, 3)]
        candidates.append(near)
    yield from dict.fromkeys(candidates)
