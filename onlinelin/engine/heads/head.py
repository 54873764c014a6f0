"""What every head is, and the work on one output that they all share."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from onlinelin.engine.observers import Observer
from onlinelin.engine.rows import Row, is_finite
from onlinelin.engine.rule import Rule
from onlinelin.engine.spaces import Space
from onlinelin.engine.stage import DIVERGED, GUESS, MISTAKE, UNHONOURED, UPDATE
from onlinelin.engine.state import Part, State
from onlinelin.engine.step import Round, Step
from onlinelin.jit.compiler import Compiled, jitable

COUNTERS = {
    "n_seen": 0,
    "n_rounds": 0,  # those that had a weight above 0
    "n_mistakes": 0,
    "n_errors": 0,
    "n_updates": 0,
    "base_mistakes": 0,  # the running learner's, where an observer offers another
    "base_errors": 0,
    "known": 0,  # the labels met: a bit for each side, or the number of classes
}
_REGISTERS = {"rounds": 0.0, "updates": 0.0, "radius_squared": 0.0, "infeasible": 0.0}
_SETTINGS = {
    "constants": 0,
    "most_classes": 2**62,  # past this many, it abstains: all scores are zero
}


@jitable
def _one_output(known: int) -> int:
    return 1


class Parts(NamedTuple):
    rule: Rule
    space: Space
    observer: Observer
    honours: frozenset[str]
    """What the head, the space and the observer all honour."""


class Moves(NamedTuple):
    """A round, in two halves."""

    propose: Compiled
    """(state, row, target, weight, opinion) -> a cause of refusal or 0, and the plan. It changes only scratch space."""
    commit: Compiled
    """(state, row, target, weight, plan) -> the outcome, and the score to record. It cannot fail."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Head(Part):
    build: Callable[[Parts], Moves]
    has_many_outputs: bool = False
    count_outputs: Compiled = _one_output
    """(the ledger's `known`) -> how many scores a row gets. Python can call it too."""
    ledger: Mapping[str, float] = field(default_factory=COUNTERS.copy)
    registers: Mapping[str, float] = field(default_factory=_REGISTERS.copy)
    settings: Mapping[str, float] = field(default_factory=_SETTINGS.copy)


@cache
def decider(parts: Parts) -> Compiled:
    """Make `decide(state, k, margin, x_squared, weight) -> (a cause of refusal or 0, the rule's step)`."""
    rule = parts.rule.decide
    norm = parts.space.norm
    residual = parts.space.residual
    keeps, limits, narrows = (name in parts.honours for name in ("keep", "limit", "precision"))

    @jitable
    def decide(state: State, k: int, margin: float, x_squared: float, weight: float) -> tuple[int, Step]:
        own = state.registers[k]
        radius = max(own.radius_squared, x_squared)
        at = Round(margin, x_squared, norm(state, k), radius, weight, own.rounds + 1.0, own.updates, residual(state, k))
        step = rule(state.attributes, k, at)
        size = step.gain * x_squared * step.gain + abs(step.keep) + step.precision * x_squared
        if not (is_finite(size + abs(margin)) and step.limit >= 0.0 and step.precision * x_squared > -1.0):
            return DIVERGED, step
        is_honoured = (keeps | (step.keep == 1.0)) & (limits | (step.limit == math.inf))
        is_honoured &= narrows | (step.precision == 0.0)
        return 0 if is_honoured else UNHONOURED, step

    return decide


@cache
def stepper(parts: Parts) -> Compiled:
    """Make `take(state, k, row, step, score, x_squared)`, which carries out a round for output k."""
    keep_attributes = parts.rule.keep
    apply = parts.space.apply
    follow = parts.observer.follow
    is_always_due = parts.space.follows_every_row

    @jitable
    def take(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
        own = state.registers[k]
        own.radius_squared = max(own.radius_squared, x_squared)
        keep_attributes(state.attributes, k)
        follow(state, k, row, step)
        if is_always_due or step.gain != 0.0 or step.keep != 1.0 or step.limit != math.inf or step.precision != 0.0:
            apply(state, k, row, step, score, x_squared)
        if step.is_update:
            own.updates += 1
            own.infeasible += step.is_infeasible
        own.rounds += 1

    return take


@jitable
def directed(step: Step, share: float, precision: float) -> Step:
    return Step(share * step.gain, step.keep, step.limit, precision, step.is_update, step.is_infeasible)


@jitable
def tally(ledger: Any, guess: int, target: int, margin: float, weight: float, updated: bool) -> int:
    """Count a round, and return its outcome."""
    mistake = margin <= 0.0
    ledger.n_seen += 1
    ledger.n_rounds += weight > 0.0
    ledger.n_mistakes += mistake
    ledger.n_errors += guess != target
    ledger.n_updates += updated
    return (guess + 1) * GUESS + updated * UPDATE + mistake * MISTAKE
