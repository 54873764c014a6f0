"""Regression whose intercept starts at the first label, so that the labels' origin does not matter."""

import math
from typing import Any

from onlinelin.engine.heads.head import Head, Moves, Parts
from onlinelin.engine.heads.single import regression
from onlinelin.engine.rows import Row
from onlinelin.engine.spaces.ranged import RANGED, widen
from onlinelin.engine.state import State
from onlinelin.engine.step import PASS, Step
from onlinelin.jit.compiler import jitable


def _centred(parts: Parts) -> Moves:
    propose, commit_plan = regression(parts)

    @jitable
    def commit(state: State, row: Row, target: float, weight: float, plan: Any) -> tuple[int, float]:
        step, raw, shown, x_squared = plan
        ledger = state.ledger[0]
        if weight > 0.0 and ledger.constants and not ledger.n_rounds:
            state.table[0, 0, 0] = target
            step = Step(0.0, 1.0, math.inf, step.precision, True, False)
        return commit_plan(state, row, target, weight, (step, raw, shown, x_squared))

    @jitable
    def widen_and_commit(state: State, row: Row, target: float, weight: float, plan: Any) -> tuple[int, float]:
        """A row that widens a range changes the prior, so its step is worked out again."""
        step, raw, shown, x_squared = plan
        if weight > 0.0 and widen(state, row):
            cause, (step, raw, _, x_squared) = propose(state, row, target, weight, state.table[0, 0, :0])
            step = PASS if cause else step
        return commit(state, row, target, weight, (step, raw, shown, x_squared))

    return Moves(propose, widen_and_commit if parts.space is RANGED else commit)


CENTRED = Head(build=_centred)
