"""A weight for each member, learnt by second-order steps. Regressors need no more than this."""

import math
from typing import Any, NamedTuple

from onlinelin.engine.state import Floats, State
from onlinelin.jit.compiler import jitable

PRIOR = 0.3
"""The first variance of each weight."""

# The planes have a column for each member, and `shares` one more for the stack.
WEIGHTS, SHARES, COVARIANCE = range(3)
# The rows of `Panel.vectors`, which are as long.
INPUT, DIRECTION, LIKELIHOOD, OTHER = range(4)


class Panel(NamedTuple):
    """The arrays of one call."""

    opinions: Floats
    """Each member's scores for the current row."""
    has_separate_odds: Any
    """For each member, whether its scores are log-odds against the rest."""
    logs: Floats
    """Scratch: the members' log-probabilities, then the stack's probabilities, and the answer's logarithms."""
    vectors: Floats


@jitable
def curve(state: State, n: int, precision: float) -> float:
    """A⁻¹ += precision·xxᵀ, for x in INPUT. Leave the old A·x in DIRECTION, and return the new one's share of it."""
    vectors = state.store.vectors
    planes = state.table[0]
    variance = 0.0
    for i in range(n):
        total = 0.0
        for j in range(n):
            total += planes[COVARIANCE + i, j] * vectors[INPUT, j]
        vectors[DIRECTION, i] = total
        variance += total * vectors[INPUT, i]
    damping = 1.0 / (1.0 + precision * max(variance, 0.0))
    for i in range(n):
        for j in range(n):
            planes[COVARIANCE + i, j] -= precision * damping * (vectors[DIRECTION, i] * vectors[DIRECTION, j])
    return damping


@jitable
def move(state: State, n: int, gain: float) -> None:
    for i in range(n):
        state.table[0, WEIGHTS, i] += gain * state.store.vectors[DIRECTION, i]


@jitable
def join_numbers(state: State, n: int) -> float:
    opinions, _, _, vectors = state.store
    mean = 0.0
    for i in range(n):
        mean += opinions[i, 0] / n
    answer = mean
    for i in range(n):
        vectors[INPUT, i] = opinions[i, 0] - mean
        answer += state.table[0, WEIGHTS, i] * vectors[INPUT, i]
    return answer


@jitable
def learn_number(state: State, n: int, error: float, weight: float) -> None:
    """The noise is the mean squared error. The first round's is left out, since nothing had been learnt."""
    ledger = state.ledger[0]
    if ledger.n_rounds:
        ledger.total_weight += weight
        ledger.noise += weight / ledger.total_weight * (error * error - ledger.noise)
    if ledger.noise > 0.0:
        deviation = math.sqrt(ledger.noise)
        for i in range(n):
            state.store.vectors[INPUT, i] /= deviation
        move(state, n, curve(state, n, weight) * weight * error / deviation)
