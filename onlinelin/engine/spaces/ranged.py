"""Spaces that are free of the columns' units. Each keeps every feature's range: its largest |x| so far.

In a score, a value counts for at most REACH times its range, since a weight that was learnt on tiny values is huge.
"""

import math
from dataclasses import replace
from functools import cache
from typing import Any

from onlinelin.engine.rows import Row, entry, first_over_row, over_row
from onlinelin.engine.rule import Rule
from onlinelin.engine.spaces import Space
from onlinelin.engine.spaces.covariance import FULL, WEIGHTS, first_root, move_along
from onlinelin.engine.spaces.per_feature import per_feature_space
from onlinelin.engine.state import FIRST, State
from onlinelin.jit.compiler import integer, jitable
from onlinelin.jit.primitives import span

REACH = 3.0
SMALLEST_RANGE = 1e-100
PRIOR_SQUARES = 0.1
"""What a normalised step adds to a feature's summed squared gradients."""
_RANGES, _SQUARES = 1, 2


@first_over_row
def _held_dot(j: int, value: float, args: Any) -> tuple[float, float]:
    w, ranges = args
    limit = REACH * ranges[j]
    return w[j] * min(max(value, -limit), limit), 0.0


@jitable
def _held_score(state: State, k: int, row: Row) -> tuple[float, float]:
    score, _, squared = _held_dot(row, (state.table[k, WEIGHTS], state.table[k, _RANGES]))
    return score, squared


@over_row
def _scaled_square(j: int, value: float, args: Any) -> tuple[float, float]:
    ranges, squares = args
    unit = 1.0 / max(ranges[j], abs(value), SMALLEST_RANGE)
    return (value * unit) ** 2 / math.sqrt(PRIOR_SQUARES + squares[j] * (ranges[j] * unit) ** 2), 0.0


@jitable
def _scaled_length(state: State, k: int, row: Row, squared: float, margin: float) -> float:
    return _scaled_square(row, (state.table[k, _RANGES], state.table[k, _SQUARES]))[0]


@cache
def normalised_space(rule: Rule, is_trusted: bool) -> Space:
    """AdaGrad's metric, on features divided by their ranges.

    The `feature_rule` keeps the range and then the summed squared gradients, and is called on every row.
    """
    space = per_feature_space(rule, is_trusted, follows_every_row=True)
    return replace(
        space,
        score=_held_score,
        length=_scaled_length,
        scale=None,
        is_linear=False,
        honours=frozenset({"feature_rule"}),
    )


@jitable
def widen(state: State, row: Row) -> bool:
    """Take in a row's values, and return whether any range grew.

    The prior of a weight whose range grows is tightened by one more observation: that the weight is zero.
    """
    planes = state.table[0]
    root = first_root(state)
    prior = state.ledger[0].prior
    reach = max(int(state.registers[0].reach), FIRST)
    has_grown = False
    for position in range(len(row.values)):
        column, value = entry(row, position)
        j = integer(column)
        old = planes[_RANGES, j]
        new = abs(value)
        if new > max(old, SMALLEST_RANGE):
            has_grown = True
            planes[_RANGES, j] = new
            if old == 0.0:
                planes[root + j, j] = math.sqrt(prior) / new
                continue
            # The observation is of size·wⱼ, which keeps the numbers near 1 in any units.
            size = math.sqrt((new - old) / prior) * math.sqrt(new + old)
            variance = 0.0
            projection = span(state.scratch[0], 0, max(reach, j + 1))
            for i in range(len(projection)):
                projection[i] = size * planes[root + j, i]
                variance += projection[i] ** 2
            gain = -size * planes[WEIGHTS, j] / (1.0 + variance)
            move_along(state, 0, projection, len(projection), gain, 1.0, variance)
    return has_grown


def _first_ranges(state: State, outputs: slice, columns: slice) -> None:
    FULL.initialise(state, outputs, columns)  # type: ignore[misc]
    state.table[outputs, _RANGES, columns.start : FIRST] = 1.0


RANGED = replace(
    FULL,
    planes={"weights": 0.0, "ranges": 0.0},
    initialise=_first_ranges,
    score=_held_score,
    scale=None,
    is_linear=False,
)
"""Least squares in which a weight has the prior variance v/range²."""
