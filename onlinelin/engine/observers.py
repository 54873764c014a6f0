"""Observers follow a running learner and offer another predictor: its average, its vote, or its pocket."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from onlinelin.engine.rows import Row, over_row
from onlinelin.engine.spaces import Space
from onlinelin.engine.state import Floats, State
from onlinelin.engine.step import Step
from onlinelin.jit.compiler import Compiled, jitable


class Observer(NamedTuple):
    score: Compiled
    """(state, k, row, the running learner's score) -> the score that users see."""
    follow: Compiled
    """(state, k, row, step): called each round, before the step is carried out."""
    weights: Callable[[Floats, Any], Floats]
    """(an output's planes, its registers), in Python -> the weights that users see."""
    planes: int = 0


@jitable
def _running_score(state: State, k: int, row: Row, score: float) -> float:
    return score


@jitable
def _ignore(state: State, k: int, row: Row, step: Step) -> None:
    pass


def _running_weights(planes: Floats, own: Any) -> Floats:
    factor = own["scale"] * own["factor"]
    if factor < 1e200:
        return planes[0] * factor
    with np.errstate(over="ignore"):  # Winnow's weights can pass float64, and are then shown as its largest
        return np.nan_to_num(planes[0] * factor)


RUNNING = Observer(_running_score, _ignore, _running_weights)


def running(space: Space) -> Observer:
    return RUNNING


@cache
def average(space: Space) -> Observer:
    """The mean of the weights after each round is w − A/T, where A sums each step times the rounds before it."""
    dot, add = space.dot, space.add

    @jitable
    def score(state: State, k: int, row: Row, score: float) -> float:
        rounds = max(state.registers[k].rounds, 1.0)
        return (score * rounds - dot(state, k, 1, row)) / rounds

    @jitable
    def follow(state: State, k: int, row: Row, step: Step) -> None:
        if step.gain != 0.0:
            add(state, k, 1, row, state.registers[k].rounds * step.gain)

    return Observer(score, follow, lambda planes, own: planes[0] - planes[1] / max(own["rounds"], 1.0), planes=1)


@cache
def vote(space: Space) -> Observer:
    """Each update has a slot of its own, stamped with its round: the running sum over slots is each past score."""
    add = space.add

    @jitable
    def score(state: State, k: int, row: Row, score: float) -> float:
        alpha, stamps, similarities = state.table[k, 0], state.table[k, 1], state.store.similarities
        votes = past = since = 0.0
        for s in range(state.ledger[0].n_slots):
            if alpha[s] != 0.0:
                votes += (stamps[s] - since) * np.sign(past)
                past += alpha[s] * similarities[s]
                since = stamps[s]
        rounds = state.registers[k].rounds
        return (votes + (rounds - since) * np.sign(past)) / max(rounds, 1.0)

    @jitable
    def follow(state: State, k: int, row: Row, step: Step) -> None:
        if step.gain != 0.0:
            add(state, k, 1, row, state.registers[k].rounds)

    return Observer(score, follow, _running_weights, planes=1)


# The pocket is copied on write: a weight is set aside, and stamped, when it first changes after a swap.
@over_row
def _pocket_dot(j: int, value: float, args: Any) -> tuple[float, float]:
    w, aside, stamps, stamp = args
    current, kept = w[j], aside[j]
    return (kept if stamps[j] == stamp else current) * value, 0.0


@over_row
def _set_aside(j: int, value: float, args: Any) -> tuple[float, float]:
    w, aside, stamps, stamp = args
    current, kept = w[j], aside[j]
    aside[j] = kept if stamps[j] == stamp else current
    stamps[j] = stamp
    return 0.0, 0.0


@jitable
def _pocket_planes(state: State, k: int) -> Any:
    return state.table[k, 0], state.table[k, 1], state.table[k, 2], state.registers[k].pocket


@jitable
def _pocket_score(state: State, k: int, row: Row, score: float) -> float:
    return _pocket_dot(row, _pocket_planes(state, k))[0]


@jitable
def _pocket_follow(state: State, k: int, row: Row, step: Step) -> None:
    own = state.registers[k]
    if step.is_update:
        _set_aside(row, _pocket_planes(state, k))
        own.run = 0.0
    else:
        own.run += 1
        if own.run > own.best_run:
            own.best_run = own.run
            own.pocket += 1


def pocket(space: Space) -> Observer:
    """The weights that had the longest run of rounds without an update."""
    return Observer(_pocket_score, _pocket_follow, _pocket_weights, planes=2)


def _pocket_weights(planes: Floats, own: Any) -> Floats:
    return np.where(planes[2] == own["pocket"], planes[1], planes[0])
