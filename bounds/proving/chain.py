"""The chain of a proof: the start, each step on each path, each invariant through a round, and the bound."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from bounds.proving.algebra import terms
from bounds.proving.algebra.exact import Point
from bounds.proving.algebra.solver import Answer, Solver, TimeIsUp
from bounds.proving.algebra.terms import FALSE, TRUE, ZERO, Term, Unsupported
from bounds.proving.induction import Branch, Induction, Outcome
from bounds.proving.rule.subject import Move, Stop
from bounds.proving.statement import symbols
from bounds.proving.statement.reading import Claim, Statement

Stage: TypeAlias = Literal["rule", "start", "step", "invariant", "bound"]

_MOST_FALSE_ALARMS = 4
"""After this many states that exact arithmetic does not confirm, a goal is given up."""


@dataclass(eq=False)
class Goal:
    """One thing to show from some facts."""

    stage: Stage
    claim: Claim
    facts: list[Term]
    outcomes: list[Outcome] = field(default_factory=list)
    """Those of the rule on which it has still to be shown, unless it follows whatever the rule does."""
    obstacle: str = ""
    """If it is a limit of the prover and no part of the theorem, what to say if it fails."""
    false_alarms: int = 0


@dataclass(eq=False)
class Failure(Exception):
    """A goal that fails at a point, as running the rule there in exact arithmetic has confirmed."""

    goal: Goal
    claim: Claim
    """The goal's, with what the rule does there put in."""
    point: Point
    branch: Branch | None
    rounds: int
    """The largest count at that point, which is how late it comes."""

    @property
    def unknowns(self) -> frozenset[Term]:
        """The variables that it depends on."""
        conditions = () if self.branch is None else self.branch.conditions
        return self.claim.condition.unknowns.union(*(condition.unknowns for condition in conditions))


class Chain:
    def __init__(self, induction: Induction, statement: Statement, solver: Solver) -> None:
        self._induction = induction
        self._statement = statement
        self._solver = solver
        self._outcomes = [outcome for branch in induction.branches for outcome in induction.outcomes(branch)]
        self._results = frozenset(variable for outcome in self._outcomes for variable in outcome.values)

    def can_be_met(self) -> bool:
        """Whether the premises allow a first round."""
        first_round = [self._induction.at_start(fact) for fact in self._induction.facts_of_round()]
        answers = (self._solver.decide(first_round, [], attempt).verdict for attempt in itertools.count())
        return next(verdict for verdict in answers if verdict != "undecided") == "possible"

    def prove(self) -> None:
        """Return if the whole chain holds. Raises Failure or Unsupported if not.

        Every goal gets a quick look before any gets a long one, so that a hard step cannot hide a false one.
        """
        goals = list(self._goals())
        obstacles = []
        for attempt in itertools.count():
            for goal in list(goals):
                try:
                    if self._is_shown(goal, attempt):
                        goals.remove(goal)
                except Unsupported as obstacle:
                    obstacles.append(obstacle)
                    goals.remove(goal)
                except TimeIsUp:
                    raise next(iter(obstacles), Unsupported(f"time ran out on: {goals[0].claim.name}")) from None
            if obstacles and (not goals or attempt >= _MOST_FALSE_ALARMS):
                raise obstacles[0]
            if not goals:
                return

    def _goals(self) -> Iterator[Goal]:
        induction = self._induction
        statement = self._statement
        invariants = [claim.mapped(induction.before) for claim in statement.invariants]
        held = [*self._proved_guesses(), *(claim.condition for claim in invariants)]
        facts = [*induction.facts_of_round(), *map(induction.carried, held)]
        steps = [claim.mapped(induction.after) for claim in statement.of_each_round]
        outcomes = self._outcomes_given(facts, [step.condition for step in steps])

        for branch in induction.branches:
            if isinstance(stop := branch.answer, Stop):
                claim = _claim(stop.reason, ~terms.all_of(branch.conditions))
                yield Goal("rule", claim, facts, obstacle="" if stop.is_fault else f"in the rule, {stop.reason}")
        for step in steps:
            yield from _with_definedness(Goal("step", step, facts, list(outcomes)))
            facts = [*facts, step.condition]
        yield from self._faithfulness(facts, outcomes)

        at_start = [induction.at_start(fact) for fact in induction.facts_of_state()]
        for stated, before in zip(statement.invariants, invariants, strict=True):
            yield from _with_definedness(Goal("start", before.mapped(induction.at_start), at_start))
            after = stated.mapped(induction.after)
            yield from _with_definedness(Goal("invariant", after, facts, list(outcomes)))
            facts = [*facts, after.condition]
        bound = statement.bound.mapped(induction.before)
        yield from _with_definedness(Goal("bound", bound, [*induction.facts_of_state(), *held, *induction.has_begun()]))

    def _faithfulness(self, facts: list[Term], outcomes: list[Outcome]) -> Iterator[Goal]:
        """That the formulas mean what NumPy would work out: all are defined, and a maximum may start from 0."""
        induction = self._induction
        partial = [premise for premise in induction.premises if terms.is_defined(premise) is not TRUE]
        for number, premise in enumerate(partial):
            others = [fact for fact in induction.facts_of_round() if fact not in partial[number:]]
            claim = _claim("the premises are defined", terms.is_defined(premise))
            yield Goal("start", claim, others, obstacle="the theorem may test a value that is not defined")
        for node in induction.running:
            value = induction.after(node.parts[0])
            claim = _claim("the sums are defined", terms.is_defined(value))
            yield Goal("step", claim, facts, list(outcomes), "a term of a sum or a maximum may not be defined")
            if node.operation == "peak":
                claim = _claim("the maxima are not negative", value >= 0)
                obstacle = "a running maximum is modelled only of values that are never negative"
                yield Goal("step", claim, induction.facts_of_row(), list(self._outcomes), obstacle)

    def _proved_guesses(self) -> list[Term]:
        """Those that hold at the start, and that every round keeps."""
        induction = self._induction
        proved: list[Term] = []
        for guess in list(induction.guesses()):
            before = induction.before(guess)
            after = induction.after(guess)
            facts = [*induction.facts_of_round(), *proved, before]
            outcomes = self._outcomes if after.unknowns & self._results else [Outcome((), {})]
            if Point({}).holds(induction.at_start(before)) and all(
                self._solver.decide(*_against(after, facts, outcome)).verdict == "impossible" for outcome in outcomes
            ):
                proved.append(before)
        return proved

    def _outcomes_given(self, facts: list[Term], steps: list[Term]) -> list[Outcome]:
        """The rule's outcomes. If the steps imply that a limit does not act, they are to be shown without it."""
        if any(fact.unknowns & self._results for fact in self._induction.facts_of_round()):
            return self._outcomes  # such a fact is about the weights after the limit
        outcomes = []
        for branch in self._induction.branches:
            outcomes += self._induction.outcomes(branch, self._is_limit_idle(branch, facts, steps))
        return outcomes

    def _is_limit_idle(self, branch: Branch, facts: list[Term], steps: list[Term]) -> bool:
        """Whether the steps keep w′ within the limit, and the limit is not seen to be the cause of that."""
        if not isinstance(move := branch.answer, Move) or move.limit is None:
            return False
        beyond = [*branch.conditions, move.limit**2 < symbols.NEW_WW]
        if self._solver.decide([*facts, *steps, *symbols.geometry_of_result()], beyond).verdict != "impossible":
            return False
        unlimited = symbols.after_step(move.keep, move.gain)
        return self._solver.decide(facts, [terms.substitute(each, unlimited) for each in beyond]).verdict != "possible"

    def _is_shown(self, goal: Goal, attempt: int) -> bool:
        condition = goal.claim.condition
        if condition is TRUE:
            return True
        reads_rule = goal.stage in ("step", "invariant")
        facts = [*goal.facts, *symbols.geometry_of_result()] if reads_rule else goal.facts
        answer = self._solver.decide(facts, [~condition], attempt)
        if answer.verdict == "impossible":
            return True
        if not reads_rule:
            self._confirm(goal, [~condition, *facts], answer)
            return False
        goal.outcomes = [outcome for outcome in goal.outcomes if not self._is_shown_on(outcome, goal, attempt)]
        return not goal.outcomes

    def _is_shown_on(self, outcome: Outcome, goal: Goal, attempt: int) -> bool:
        for account in (outcome.sketch or outcome, outcome):
            facts, conditions = _against(goal.claim.condition, goal.facts, account)
            answer = self._solver.decide(facts, conditions, attempt)
            if answer.verdict != "possible":
                break
        if answer.verdict == "possible":
            self._confirm(goal, [*conditions, *facts], answer)
        return answer.verdict == "impossible"

    def _confirm(self, goal: Goal, conditions: list[Term], answer: Answer) -> None:
        """If the solver has found a state where the goal fails, run the rule there, and raise if it does fail."""
        if answer.model is None:
            return
        if goal.obstacle:
            raise Unsupported(goal.obstacle)
        values = self._solver.example(conditions, answer.model)
        if values is not None and (failure := self._failure_at(Point(values), goal)):
            raise failure
        goal.false_alarms += 1
        if goal.false_alarms >= _MOST_FALSE_ALARMS:
            raise Unsupported(f"the solver doubts this, but exact arithmetic confirms no failure: {goal.claim.name}")

    def _failure_at(self, point: Point, goal: Goal) -> Failure | None:
        branch = None
        values: dict[Term, Term] = {}
        if goal.stage not in ("start", "bound"):
            branch = self._induction.rerun(point.holds)
            if isinstance(branch.answer, Stop) != (goal.stage == "rule"):
                return None
            for outcome in self._induction.outcomes(branch):
                if all(map(point.holds, outcome.conditions)):
                    values = outcome.values
        claim = goal.claim.mapped(lambda term: terms.substitute(term, values))
        due = [*(terms.substitute(fact, values) for fact in goal.facts), ~claim.condition]
        is_confirmed = all(point.holds(terms.is_defined(each)) and point.holds(each) for each in due)
        counts = [point.approximate(each) for each in self._induction.meanings() if each.operation == "whole"]
        return Failure(goal, claim, point, branch, int(max(counts))) if is_confirmed else None


def _claim(name: str, condition: Term) -> Claim:
    """That a condition holds."""
    return Claim(name, terms.ONE, ZERO, where=~condition if condition is not TRUE else FALSE)


def _with_definedness(goal: Goal) -> Iterator[Goal]:
    claim = _claim(goal.claim.name, terms.is_defined(goal.claim.condition))
    obstacle = f"it may divide by zero, or take a root or a logarithm out of range: {goal.claim.name}"
    yield Goal(goal.stage, claim, goal.facts, list(goal.outcomes), obstacle)
    yield goal


def _against(condition: Term, facts: list[Term], outcome: Outcome) -> tuple[list[Term], list[Term]]:
    """The facts of one outcome, and what must be impossible for a condition to hold on it."""
    done = dict(outcome.values)
    known = [terms.fold(fact, terms.rebuilt, done) for fact in facts]
    return [*outcome.conditions, *known], [~terms.fold(condition, terms.rebuilt, done)]
