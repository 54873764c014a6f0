"""The heads with one output: two classes, or a number."""

from typing import Any

from onlinelin.engine.heads.head import Head, Moves, Parts, decider, directed, stepper, tally
from onlinelin.engine.observers import RUNNING
from onlinelin.engine.rows import Row, is_finite
from onlinelin.engine.stage import BAD_VALUE, DIVERGED
from onlinelin.engine.state import Floats, State
from onlinelin.engine.step import PASS
from onlinelin.jit.compiler import Compiled, integer, jitable

BOTH_SIDES = 3


@jitable
def side_of(score: float, known: int) -> int:
    """Return the side guessed: by the score once both labels are known, else the only known one, else −1."""
    return integer(score > 0.0) if known == BOTH_SIDES else known - 1


@jitable
def tally_side(ledger: Any, score: float, side: int, weight: float, updated: bool) -> int:
    guess = side_of(score, ledger.known)
    ledger.known |= (side + 1) * (weight > 0.0)
    return tally(ledger, guess, side, (2.0 * side - 1.0) * score, weight, updated)


def proposer(parts: Parts, classifies: bool) -> Compiled:
    decide = decider(parts)
    prepare = parts.space.prepare
    score = parts.space.score
    length = parts.space.length
    stays_finite = parts.space.stays_finite
    deploy = parts.observer.score

    @jitable
    def propose(state: State, row: Row, target: Any, weight: float, opinion: Floats) -> tuple[int, Any]:
        prepare(state, row)
        raw, squared = score(state, 0, row)
        if not is_finite(squared):
            return BAD_VALUE, (PASS, 0.0, 0.0, 0.0)
        sign = 2.0 * target - 1.0 if classifies else 1.0
        margin = sign * raw if classifies else raw - target
        x_squared = length(state, 0, row, squared, margin)
        shown = deploy(state, 0, row, raw, x_squared)
        if len(opinion):
            opinion[0] = shown
        if weight == 0.0:
            return 0 if is_finite(margin) else DIVERGED, (PASS, raw, shown, x_squared)
        cause, step = decide(state, 0, margin, x_squared, weight)
        step = directed(step, sign, step.precision)
        if not (cause or stays_finite(state, 0, row, step)):
            cause = DIVERGED
        return cause, (step, raw, shown, x_squared)

    return propose


def _binary(parts: Parts) -> Moves:
    take = stepper(parts)
    is_observed = parts.observer is not RUNNING

    @jitable
    def commit(state: State, row: Row, target: Any, weight: float, plan: Any) -> tuple[int, float]:
        step, raw, shown, x_squared = plan
        ledger = state.ledger[0]
        side = integer(target)
        if weight > 0.0:
            take(state, 0, row, step, raw, x_squared)
        if is_observed:
            ledger.base_mistakes += (2.0 * side - 1.0) * raw <= 0.0
            ledger.base_errors += side_of(raw, ledger.known) != side
        return tally_side(ledger, shown, side, weight, step.is_update), shown

    return Moves(proposer(parts, classifies=True), commit)


def regression(parts: Parts) -> Moves:
    take = stepper(parts)

    @jitable
    def commit(state: State, row: Row, target: float, weight: float, plan: Any) -> tuple[int, float]:
        step, raw, shown, x_squared = plan
        if weight > 0.0:
            take(state, 0, row, step, raw, x_squared)
        return tally(state.ledger[0], 0, 0, 1.0, weight, step.is_update), shown

    return Moves(proposer(parts, classifies=False), commit)


BINARY = Head(build=_binary)
REGRESSION = Head(build=regression)
