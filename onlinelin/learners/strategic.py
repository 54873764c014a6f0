"""Ahmadi, Beyhaghi, Blum and Naggita, "The strategic perceptron", EC 2021."""

import math
from dataclasses import field, replace

from onlinelin.engine.machine import Design
from onlinelin.engine.rows import Row
from onlinelin.engine.spaces.euclidean import NORMED
from onlinelin.engine.state import State
from onlinelin.engine.step import PASS, Round, Step, step
from onlinelin.errors import require
from onlinelin.jit.compiler import jitable
from onlinelin.model.parameters import NotNegative
from onlinelin.model.rule_learner import Classifier

ON_THE_LINE = 2.0**-1000
"""The score of a row that is on the boundary, to within rounding. It is positive, as the paper's ties are."""
_TOLERANCE = 1e-9

_product = NORMED.score
_norm = NORMED.norm
_add = NORMED.apply


@jitable
def _score(state: State, k: int, row: Row) -> tuple[float, float]:
    product, squared = _product(state, k, row)
    size = math.sqrt(_norm(state, k))
    score = product - state.ledger[0].reach * size
    return ON_THE_LINE if abs(score) <= _TOLERANCE * size * math.sqrt(squared) else score, squared


@jitable
def _apply(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
    _add(state, k, row, step, _product(state, k, row)[0], x_squared)


_SHIFTED = replace(
    NORMED, settings={**NORMED.settings, "reach": 0.0}, score=_score, apply=_apply, scale=None, is_linear=False
)


class StrategicPerceptron(Classifier):
    """A Perceptron for agents who will move by up to `reach`, if that gets them called positive.

    With ŵ = w/‖w‖, it guesses positive if ŵ·x ≥ reach. On a wrong guess w += y·x. But a negative row that lies exactly
    on that boundary has moved there, so it is first taken back to x − reach·ŵ.

    Args:
        reach: How far an agent can move, in the Euclidean norm.

    The score is w·x − reach·‖w‖. It has no intercept, since an agent could not move one.
    """

    reach: NotNegative = 0.0
    fit_intercept: bool = field(default=False, kw_only=True)

    def rule(self, at: Round) -> Step:
        if at.margin > 0.0:
            return PASS
        if at.margin == -ON_THE_LINE and at.w_squared > 0.0:
            return step(1.0, keep=1.0 + self.reach / math.sqrt(at.w_squared))
        return step(1.0)

    def _check(self) -> None:
        super()._check()
        require(not self.fit_intercept, "a StrategicPerceptron has no intercept")

    def _needs(self) -> frozenset[str]:
        return frozenset({"keep", "w_squared"})

    def _is_symmetric(self) -> bool:
        return False

    def _design(self, width: int) -> Design:
        return super()._design(width).but(space=_SHIFTED, settings={"reach": self.reach})
