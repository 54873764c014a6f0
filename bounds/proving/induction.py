"""A statement about every prefix of every stream, as formulas about one state and one round.

Each running sum or maximum becomes a variable, for its value before the round.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from bounds.proving.algebra import terms
from bounds.proving.algebra.branching import Conditions, follow, paths
from bounds.proving.algebra.solver import Solver
from bounds.proving.algebra.terms import ONE, ZERO, Term, Unsupported
from bounds.proving.rule.subject import Inputs, Move, Stop, Subject
from bounds.proving.statement import symbols
from bounds.proving.statement.reading import Statement
from bounds.proving.statement.symbols import IS_UPDATE, NEW_UW, NEW_WW, UW, WW, WZ, ZZ


class Branch(NamedTuple):
    """One path of the rule."""

    conditions: Conditions
    answer: Move | Stop


class Outcome(NamedTuple):
    """One way in which a round can end."""

    conditions: Conditions
    values: dict[Term, Term]
    """Of the variables for what the round leaves."""
    sketch: "Outcome | None" = None
    """A simpler account that is true too, but says less."""


class Induction:
    def __init__(self, subject: Subject, statement: Statement, importance: Term, solver: Solver) -> None:
        self._subject = subject
        self._importance = importance
        self.is_weighted = importance is not ONE
        self._u_moves = statement.u_moves
        self._solver = solver
        self._variables: dict[Term, Term] = {}
        self._after: dict[Term, Term] = {}
        self._declared = {name: symbols.declared(name) for name in subject.starts}

        claims = [*statement.of_each_round, *statement.invariants, statement.bound]
        stated = [*statement.premises, *(claim.condition for claim in claims)]
        terms.require_supported(*stated)
        self._stated = terms.subterms(*stated)
        if symbols.N_ROUNDS in self._stated:
            self._stated += terms.subterms(symbols.rounds(importance))
        self.premises = [*subject.parameters.ranges, *map(self.after, statement.premises)]
        self._inputs = self._rule_inputs()
        self.branches = self._branches()

        self._read = {variable for branch in self.branches for variable in _unknowns(branch)}
        of_theorem = [node for node in self._stated if node.operation in ("total", "peak")]
        of_rule = [node for node, variable in self._variables.items() if variable in self._read]
        self.running = list(dict.fromkeys(of_theorem + of_rule))
        """The sums and maxima that the theorem or the rule reads."""

    def after(self, term: Term) -> Term:
        """Its value in the round, with the sums and maxima counting that round."""

        def combine(node: Term, parts: list[Term]) -> Term:
            match node.operation:
                case "total":
                    return self._variable(node) + parts[0]
                case "peak":
                    return terms.make("max", self._variable(node), parts[0])
                case "last":
                    return self._variable(node)
            return terms.rebuilt(node, parts)

        return terms.fold(term, combine, self._after)

    def before(self, term: Term) -> Term:
        """The value that a term about a prefix had at the end of the last round."""
        self.after(term)
        of_state = terms.substitute(term, self._variables)
        if of_state.unknowns & (symbols.OF_ONE_ROUND | {old for old, _ in self._declared.values()}):
            raise Unsupported("an invariant or a bound may read one round's values only within a sum or a maximum")
        return terms.substitute(of_state, {NEW_WW: WW, NEW_UW: UW} | {new: old for old, new in self._declared.values()})

    def carried(self, fact: Term) -> Term:
        """What a fact about the state says in the next round, by which time u may have moved."""
        if not self._u_moves:
            return fact
        return terms.substitute(fact, {symbols.UU: symbols.OLD_UU, UW: symbols.OLD_UW})

    def at_start(self, term: Term) -> Term:
        """The value of a term about the state, before any round."""
        starts = {self._declared[name][0]: start for name, start in self._subject.starts.items()}
        empty = {variable: ZERO for node, variable in self._variables.items() if node.operation != "last"}
        return terms.substitute(term, starts | empty | {WW: ZERO, UW: ZERO})

    def meanings(self) -> dict[Term, Term]:
        """What the variables for the sums and maxima stand for."""
        return {variable: node for node, variable in self._variables.items()}

    def input_names(self) -> dict[Term, str]:
        """The names by which the rule knows its counters."""
        return {self._inputs.t: "t", self._inputs.radius_squared: "radius_squared"}

    def facts_of_state(self) -> list[Term]:
        """What holds between any two rounds."""
        premises = [premise for premise in self.premises if not premise.unknowns & symbols.OF_ONE_ROUND]
        return [*premises, *symbols.geometry_of_state(), *self._limits(self.before)]

    def facts_of_round(self) -> list[Term]:
        return list(dict.fromkeys([*self.facts_of_row(), *self._limits(self.before), *self._limits(self.after)]))

    def facts_of_row(self) -> list[Term]:
        """Those facts of a round that owe nothing to the way in which sums and maxima are modelled."""
        facts = [*self.premises, *symbols.geometry_of_state(), *symbols.geometry_of_round(), self._importance >= 0]
        if self._u_moves:
            facts += symbols.geometry_of_shift()
        if symbols.TARGET in self._stated and self._subject.parts.kind == "binary":
            facts.append((symbols.TARGET**2).equals(1))
        if symbols.WORST_UZ in self._stated:
            facts.append(symbols.WORST_UZ <= symbols.UZ)
        if symbols.LEAST_ZZ in self._stated:
            facts.append(symbols.LEAST_ZZ <= ZZ)
        return facts

    def has_begun(self) -> list[Term]:
        """A bound is not claimed of the empty prefix, unless rounds of weight 0 can look like it."""
        return [] if self.is_weighted else [self.before(symbols.rounds(ONE)) >= 1]

    def guesses(self) -> Iterator[Term]:
        """Simple things that may hold of every prefix. Each is proved before it is used."""
        kept = {
            new: self._subject.starts[name]
            for name, (old, new) in self._declared.items()
            if old in self._read or new in self._stated
        }
        totals = [node for node in self.running if node.operation == "total"]
        counts = [node for node in totals if self._variable(node).operation == "whole"]
        yield from (node >= 0 for node in self.running)
        yield from (node <= 0 for node in totals)
        yield from ((node <= 0) | (node >= 1) for node in counts)
        for engines in (symbols.rounds(self._importance), symbols.UPDATES):
            if engines in counts:
                yield (engines > 0) | NEW_WW.equals(0)
        for value, start in kept.items():
            yield from (value >= start, value <= start, value > 0, value >= 0)
        yield from (first <= second for first, second in itertools.permutations([*totals, *kept], 2))

    def outcomes(self, branch: Branch, is_limit_idle: bool = False) -> list[Outcome]:
        """One, or two if the step has a limit that may act."""
        move = branch.answer
        if isinstance(move, Stop):
            return []
        kept = {self._declared[name][1]: value for name, value in move.state.items()}
        kept[IS_UPDATE] = ONE if move.is_update else ZERO
        unlimited = symbols.after_step(move.keep, move.gain)
        if move.limit is None or is_limit_idle:
            return [Outcome(branch.conditions, kept | unlimited)]

        is_within = unlimited[NEW_WW] <= move.limit**2
        beyond = (*branch.conditions, ~is_within)
        share = move.limit / terms.sqrt(unlimited[NEW_WW])
        scaled = symbols.after_step(share * move.keep, share * move.gain) | {NEW_WW: move.limit**2}
        sketch = Outcome((*beyond, symbols.no_further_from_u(move.limit, unlimited)), kept | {NEW_WW: move.limit**2})
        return [Outcome((*branch.conditions, is_within), kept | unlimited), Outcome(beyond, kept | scaled, sketch)]

    def rerun(self, holds: Callable[[Term], bool]) -> Branch:
        """Run the rule at one point, where `holds` answers its comparisons."""
        taken = []

        def chooser(condition: Term) -> bool:
            taken.append(condition if holds(condition) else ~condition)
            return taken[-1] is condition

        answer = follow(self._decide, chooser) if chooser(self._importance > 0) else Move(self._inputs.state)
        return Branch(tuple(taken), answer)

    def _variable(self, node: Term) -> Term:
        if node not in self._variables:
            summand = node.parts[0]
            is_count = node.operation == "total" and (summand.operation == "flag" or summand in (ONE, IS_UPDATE))
            self._variables[node] = (terms.whole if is_count else terms.real)(f"#{len(self._variables)}")
        return self._variables[node]

    def _limits(self, when: Callable[[Term], Term]) -> Iterator[Term]:
        """A prefix is part of the stream."""
        for node in self._stated:
            if node.operation == "last":
                yield when(node.parts[0]) <= when(node)
                yield when(node) >= 0
        if symbols.N_ROUNDS in self._stated:
            yield symbols.N_ROUNDS >= 1
            yield when(symbols.rounds(self._importance)) <= symbols.N_ROUNDS
        if symbols.LEAST_ZZ in self._stated:
            yield symbols.LEAST_ZZ >= 0

    def _rule_inputs(self) -> Inputs:
        return Inputs(
            margin=WZ - symbols.TARGET if self._subject.parts.kind == "regression" else WZ,
            x_squared=ZZ,
            w_squared=WW,
            radius_squared=terms.make("max", self.before(symbols.radius_squared(self._importance)), ZZ),
            weight=self._importance,
            t=self.before(symbols.rounds(self._importance)) + 1,
            updates=self.before(symbols.UPDATES),
            state={name: old for name, (old, _) in self._declared.items()},
        )

    def _decide(self) -> Move | Stop:
        return self._subject.decide(self._inputs)

    def _branches(self) -> list[Branch]:
        """A round of weight 0 never reaches the rule."""
        is_played = self._importance > 0
        counts = (self._inputs.t >= 1, self._inputs.updates >= 0, self._inputs.radius_squared >= 0)
        facts = [*self.facts_of_round(), is_played, *counts]
        found = paths(self._decide, lambda conditions: self._solver.may_hold(facts, conditions))
        branches = [Branch((is_played, *conditions), answer) for conditions, answer in found]
        if self.is_weighted:
            branches.append(Branch((self._importance.equals(0),), Move(self._inputs.state)))
        return branches


def _unknowns(branch: Branch) -> Iterator[Term]:
    used = list(branch.conditions)
    if isinstance(move := branch.answer, Move):
        changed = [value for name, value in move.state.items() if value is not symbols.declared(name)[0]]
        used += [move.gain, move.keep, ZERO if move.limit is None else move.limit, *changed]
    for term in used:
        yield from term.unknowns
