"""Each feature is an expert. The weights are a link's, moved along the experts' votes or losses in place of the row."""

import math
from dataclasses import replace
from functools import cache

from onlinelin.engine.rows import Row, entry, squared_norm
from onlinelin.engine.spaces import Space
from onlinelin.engine.spaces.link import CACHE, MASS, THETA
from onlinelin.engine.state import FIRST, State
from onlinelin.engine.step import Step
from onlinelin.jit.compiler import integer, jitable
from onlinelin.jit.primitives import log2, span


@jitable
def _spread_out(state: State, k: int, row: Row) -> Row:
    """Return a dense copy of the row, in the scratch space."""
    values = span(state.scratch[k], 0, state.ledger[0].width)
    for j in range(len(values) if len(row.values) < len(values) else 0):
        values[j] = 0.0
    for position in range(len(row.values)):
        j, value = entry(row, position)
        values[integer(j) - FIRST] = value
    return Row(values, None, None, 0, row.number)


@jitable
def _votes(state: State, k: int, row: Row) -> tuple[Row, float]:
    """Return the votes, and the row's own ‖x‖²."""
    votes = _spread_out(state, k, row)
    squared = squared_norm(votes)
    for j in range(len(votes.values)):
        votes.values[j] = 1.0 if votes.values[j] > 0.0 else -1.0
    return votes, squared


@jitable
def _set_weights(state: State, k: int) -> None:
    """Make the link's other state fit new cached weights."""
    own = state.registers[k]
    planes = state.table[k]
    unit = 1.0 / state.ledger[0].slope
    for j in range(FIRST, FIRST + state.ledger[0].width):
        planes[MASS, j] = planes[CACHE, j]
        planes[THETA, j] = log2(planes[CACHE, j]) * unit
    total = 0.0
    for j in range(FIRST, FIRST + state.ledger[0].width):
        total += planes[MASS, j]
    own.shift = 0.0
    own.norm = own.peak = total
    own.factor = 1.0 / total


@jitable
def _share_out(state: State, k: int) -> None:
    """p ← (1 − α)·p + α/n."""
    ledger = state.ledger[0]
    if ledger.share > 0.0:
        keep = (1.0 - ledger.share) * state.registers[k].factor
        floor = ledger.share / ledger.width
        for j in range(FIRST, FIRST + ledger.width):
            state.table[k, CACHE, j] = keep * state.table[k, CACHE, j] + floor
        _set_weights(state, k)


@cache
def voting(link: Space, eliminates: bool) -> Space:
    """A value above zero is a vote of +1, and any other of −1. With `eliminates`, a wrong expert's weight becomes 0."""
    weigh = link.score
    move = link.apply

    @jitable
    def score(state: State, k: int, row: Row) -> tuple[float, float]:
        votes, squared = _votes(state, k, row)
        return weigh(state, k, votes)[0], squared

    @jitable
    def apply(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
        votes = _votes(state, k, row)[0]
        if eliminates:
            for j in range(len(votes.values)):
                state.table[k, CACHE, FIRST + j] *= step.gain * votes.values[j] > 0.0
            _set_weights(state, k)
        else:
            move(state, k, votes, step, score, x_squared)

    @jitable
    def has_survivor(state: State, k: int, row: Row, step: Step) -> bool:
        votes = _votes(state, k, row)[0].values
        is_alive = False
        for j in range(len(votes)):
            is_alive |= (state.table[k, CACHE, FIRST + j] > 0.0) & (step.gain * votes[j] > 0.0)
        return is_alive

    space = replace(link, has_scratch=True, is_linear=False, score=score, apply=apply)
    return replace(space, stays_finite=has_survivor) if eliminates else space


@jitable
def _note_error(state: State, k: int, row: Row, squared: float, margin: float) -> float:
    """Leave the error at the end of the scratch space, since `apply` is told only the score."""
    state.scratch[k, -1] = margin
    return squared


@cache
def forecasting(link: Space, is_squared: bool) -> Space:
    """The score is the mean forecast, and a step moves against each expert's absolute or squared error."""
    move = link.apply

    @jitable
    def apply(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
        outcome = score - state.scratch[k, -1]
        gains = _spread_out(state, k, row)
        for j in range(len(gains.values)):
            error = gains.values[j] - outcome
            gains.values[j] = -min(error * error if is_squared else abs(error), 1e150)
        move(state, k, gains, step, score, x_squared)
        _share_out(state, k)

    return replace(link, settings={**link.settings, "share": 0.0}, has_scratch=True, length=_note_error, apply=apply)


@jitable
def _squared_spread(state: State, k: int, row: Row, squared: float, margin: float) -> float:
    """Return S², for the gap S between a row's largest and least values; with weights of both signs, of (x, −x)."""
    ledger = state.ledger[0]
    has_zero = len(row.values) < ledger.width
    least = 0.0 if has_zero else math.inf
    largest = -least
    for position in range(-row.constants, len(row.values)):
        least = min(least, entry(row, position)[1])
        largest = max(largest, entry(row, position)[1])
    spread = 2.0 * max(largest, -least) if ledger.size else largest - least
    return spread * spread


@cache
def spread_out(link: Space) -> Space:
    """Rules see S² in place of ‖x‖². If the setting `size` is not 0, the link's weights are multiplied by it."""

    def initialise(state: State, outputs: slice, columns: slice) -> None:
        assert link.initialise
        link.initialise(state, outputs, columns)
        state.registers["scale"][outputs] = state.ledger["size"][0] or 1.0

    return replace(link, settings={**link.settings, "size": 0.0}, initialise=initialise, length=_squared_spread)
