"""Observers follow a running learner and offer another predictor: its average, vote, pocket or moderated odds."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from onlinelin.engine.rows import Row, over_row
from onlinelin.engine.spaces import Space
from onlinelin.engine.state import Floats, Part, State
from onlinelin.engine.step import Step
from onlinelin.errors import require
from onlinelin.jit.compiler import Compiled, jitable

# The observers follow spaces of one plane, so their own come next.
_SUMS = _STAMPS = _ASIDE = 1
_POCKET_STAMPS = 2
LARGEST_LOGIT = 30.0


@jitable
def _running_score(state: State, k: int, row: Row, score: float, x_squared: float) -> float:
    return score


@jitable
def _ignore(state: State, k: int, row: Row, step: Step) -> None:
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class Observer(Part):
    score: Compiled = _running_score
    """(state, k, row, the running learner's score, x_squared) -> the score that users see."""
    reads_length: bool = False
    """Whether `score` needs its last argument, which is costly."""
    follow: Compiled = _ignore
    """(state, k, row, step): called each round, before the step is carried out."""
    weights: Callable[[Floats, Any], Floats] | None = None
    """(an output's planes, its registers), in Python -> the weights that users see, unless they are the space's."""


RUNNING = Observer()


def running(space: Space) -> Observer:
    return RUNNING


@jitable
def moderation(variance: float) -> float:
    """Return κ, such that σ(κm) is about the mean of σ over scores of mean m and this variance (MacKay 1992)."""
    return 1.0 / math.sqrt(1.0 + math.pi / 8.0 * variance)


@jitable
def _moderated_score(state: State, k: int, row: Row, score: float, x_squared: float) -> float:
    return min(max(moderation(x_squared) * score, -LARGEST_LOGIT), LARGEST_LOGIT)


MODERATED = Observer(score=_moderated_score, reads_length=True)


def moderated(space: Space) -> Observer:
    """Log-odds that allow for the doubt in the weights."""
    return MODERATED


def _require_additive(space: Space) -> tuple[Any, Any]:
    require(space.add, "an average, a vote or a pocket can follow only steps of the form w += gain·y·x")
    return space.dot, space.add


@cache
def average(space: Space) -> Observer:
    """The mean of the weights after each round is w − A/T, where A sums each step times the rounds before it."""
    dot, add = _require_additive(space)

    @jitable
    def score(state: State, k: int, row: Row, score: float, x_squared: float) -> float:
        rounds = max(state.registers[k].rounds, 1.0)
        return (score * rounds - dot(state, k, _SUMS, row)) / rounds

    @jitable
    def follow(state: State, k: int, row: Row, step: Step) -> None:
        if step.gain != 0.0:
            add(state, k, _SUMS, row, state.registers[k].rounds * step.gain)

    return Observer(planes={"sums": 0.0}, honours=frozenset(), score=score, follow=follow, weights=_mean_weights)


def _mean_weights(planes: Floats, own: Any) -> Floats:
    return planes[0] - planes[_SUMS] / max(own["rounds"], 1.0)


@cache
def vote(space: Space) -> Observer:
    """Each update has a slot of its own, stamped with its round: the running sum over slots is each past score."""
    _, add = _require_additive(space)

    @jitable
    def score(state: State, k: int, row: Row, score: float, x_squared: float) -> float:
        alpha = state.table[k, 0]
        stamps = state.table[k, _STAMPS]
        votes = past = since = 0.0
        for s in range(state.ledger[0].n_slots):
            if alpha[s] != 0.0:
                votes += (stamps[s] - since) * np.sign(past)
                past += alpha[s] * state.store.similarities[s]
                since = stamps[s]
        rounds = state.registers[k].rounds
        return (votes + (rounds - since) * np.sign(past)) / max(rounds, 1.0)

    @jitable
    def follow(state: State, k: int, row: Row, step: Step) -> None:
        if step.gain != 0.0:
            add(state, k, _STAMPS, row, state.registers[k].rounds)

    return Observer(planes={"stamps": 0.0}, honours=frozenset(), score=score, follow=follow)


# The pocket is copied on write: a weight is set aside, and stamped, when it first changes after a swap.
@over_row
def _pocket_dot(j: int, value: float, args: Any) -> tuple[float, float]:
    w, aside, stamps, stamp = args
    current = w[j]
    kept = aside[j]
    return (kept if stamps[j] == stamp else current) * value, 0.0


@over_row
def _set_aside(j: int, value: float, args: Any) -> tuple[float, float]:
    w, aside, stamps, stamp = args
    current = w[j]
    kept = aside[j]
    aside[j] = kept if stamps[j] == stamp else current
    stamps[j] = stamp
    return 0.0, 0.0


@jitable
def _pocket_planes(state: State, k: int) -> Any:
    return state.table[k, 0], state.table[k, _ASIDE], state.table[k, _POCKET_STAMPS], state.registers[k].pocket


@jitable
def _pocket_score(state: State, k: int, row: Row, score: float, x_squared: float) -> float:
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


_POCKET = Observer(
    planes={"aside": 0.0, "stamps": 0.0},
    registers={"run": 0.0, "best_run": 0.0, "pocket": 0.0},  # the last counts how often the pocket has been filled
    honours=frozenset(),
    score=_pocket_score,
    follow=_pocket_follow,
    weights=lambda planes, own: np.where(planes[_POCKET_STAMPS] == own["pocket"], planes[_ASIDE], planes[0]),
)


def pocket(space: Space) -> Observer:
    """The weights that had the longest run of rounds without an update."""
    _require_additive(space)
    return _POCKET
