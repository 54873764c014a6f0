"""Heads turn a label and scores into margins for the rule, and count what happened.

Each builds `play(state, row, target, weight) -> (outcome, score)`, which is one round. A round that is
refused returns minus its cause, having changed nothing.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from onlinelin.engine.observers import RUNNING, Observer
from onlinelin.engine.outputs import best, scorer
from onlinelin.engine.rows import Row, is_finite
from onlinelin.engine.spaces import Space
from onlinelin.engine.state import BAD_VALUE, DIVERGED, GUESS, MISTAKE, UPDATE, State
from onlinelin.engine.step import PASS, Round, Step, as_step
from onlinelin.jit.compiler import Compiled, integer, jitable

# The rows of `State.work`, which has a column for each class. The last five hold a pending `Step`.
RAW, SHOWN, LENGTH, GAIN, KEEP, LIMIT, PRECISION, FLAGS = range(8)


class Parts(NamedTuple):
    rule: Compiled
    space: Space
    observer: Observer


class Head(NamedTuple):
    build: Callable[[Parts], Compiled]
    target: type
    """The dtype of the labels' codes."""
    has_many_outputs: bool


@cache
def _moves(parts: Parts) -> tuple[Compiled, Compiled]:
    rule, norm, apply, follow = parts.rule, parts.space.norm, parts.space.apply, parts.observer.follow

    @jitable
    def decide(state: State, k: int, margin: float, x_squared: float, weight: float) -> tuple[Step, bool]:
        """The rule's step, and whether taking it keeps the weights finite."""
        own = state.registers[k]
        radius = max(own.radius_squared, x_squared)
        at = Round(margin, x_squared, norm(state, k), radius, weight, own.rounds + 1.0, own.updates)
        step = as_step(rule(state.settings[0], at)) if weight > 0.0 else PASS
        size = step.gain * x_squared * step.gain + abs(step.keep) + step.precision * x_squared
        return step, is_finite(size + abs(margin))

    @jitable
    def commit(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
        own = state.registers[k]
        own.radius_squared = max(own.radius_squared, x_squared)
        follow(state, k, row, step)
        if step.is_update or step.keep != 1.0:
            if step.gain != 0.0 or step.keep != 1.0:
                apply(state, k, row, step, score, x_squared)
            own.updates += step.is_update
            own.infeasible += step.is_infeasible
        own.rounds += 1

    return decide, commit


@jitable
def _directed(step: Step, share: float, precision: float) -> Step:
    return Step(share * step.gain, step.keep, step.limit, precision, step.is_update, step.is_infeasible)


@jitable
def _tally(ledger: Any, guess: int, target: int, margin: float, updated: bool) -> int:
    mistake = margin <= 0.0
    ledger.n_seen += 1
    ledger.n_mistakes += mistake
    ledger.n_errors += guess != target
    ledger.n_updates += updated
    return (guess + 1) * GUESS + updated * UPDATE + mistake * MISTAKE


@jitable
def _side(score: float, known: int) -> int:
    """The side guessed: by the score once both labels are known, else the only known one, else −1."""
    return integer(score > 0.0) if known == 3 else known - 1


def _single(parts: Parts, classifies: bool) -> Compiled:
    decide, commit = _moves(parts)
    prepare, score, length, deploy = parts.space.prepare, parts.space.score, parts.space.length, parts.observer.score
    is_observed = parts.observer is not RUNNING

    @jitable
    def play(state: State, row: Row, target: Any, weight: float) -> tuple[int, float]:
        ledger = state.ledger[0]
        prepare(state, row)
        raw, squared = score(state, 0, row)
        if not is_finite(squared):
            return -BAD_VALUE, 0.0
        shown = deploy(state, 0, row, raw)
        sign = 2.0 * target - 1.0 if classifies else 1.0
        margin = sign * raw if classifies else raw - target
        x_squared = length(state, 0, row, squared, margin)
        step, is_safe = decide(state, 0, margin, x_squared, weight)
        if not is_safe:
            return -DIVERGED, 0.0
        commit(state, 0, row, _directed(step, sign, step.precision), raw, x_squared)
        if not classifies:
            return _tally(ledger, 0, 0, 1.0, step.is_update), shown
        side, known = integer(target), ledger.known
        ledger.known = known | (side + 1)
        if is_observed:
            ledger.base_mistakes += margin <= 0.0
            ledger.base_errors += _side(raw, known) != side
        return _tally(ledger, _side(shown, known), side, sign * shown, step.is_update), shown

    return play


@jitable
def _judge(scores: Any, known: int, target: int) -> tuple[int, float]:
    """The guess among the known classes, and the true class's lead, which for a new class is never positive."""
    rival = best(scores, known, target)
    lead = scores[target] - (scores[rival] if rival >= 0 else scores[target])
    return best(scores, known, -1), lead if target < known else min(lead, 0.0)


def _many(parts: Parts, learn: Compiled) -> Compiled:
    """The frame of a round with several classes, around `learn(state, row, target, n_classes, ‖x‖², weight)`."""
    prepare, score, deploy = parts.space.prepare, scorer(parts.space), parts.observer.score
    is_observed = parts.observer is not RUNNING

    @jitable
    def play(state: State, row: Row, target: Any, weight: float) -> tuple[int, float]:
        ledger, work, label = state.ledger[0], state.work, integer(target)
        known = ledger.known
        n_classes = max(known, label + 1)
        prepare(state, row)
        squared = score(state, row, n_classes, work[RAW])
        if not is_finite(squared):
            return -BAD_VALUE, 0.0
        for k in range(n_classes):
            work[SHOWN, k] = deploy(state, k, row, work[RAW, k])
            if not is_finite(work[RAW, k]):
                return -DIVERGED, 0.0
        updated = learn(state, row, label, n_classes, squared, weight)
        if updated < 0:
            return updated, 0.0
        ledger.known = n_classes
        if is_observed:
            guess, lead = _judge(work[RAW], known, label)
            ledger.base_mistakes += lead <= 0.0
            ledger.base_errors += guess != label
        guess, lead = _judge(work[SHOWN], known, label)
        return _tally(ledger, guess, label, lead, updated > 0), lead

    return play


def _one_vs_rest(parts: Parts) -> Compiled:
    decide, commit = _moves(parts)
    length = parts.space.length

    @jitable
    def learn(state: State, row: Row, label: int, n_classes: int, squared: float, weight: float) -> int:
        work, updated = state.work, 0
        for k in range(n_classes):  # every step is vetted before any is taken
            sign = 1.0 if k == label else -1.0
            margin = sign * work[RAW, k]
            work[LENGTH, k] = length(state, k, row, squared, margin)
            step, is_safe = decide(state, k, margin, work[LENGTH, k], weight)
            if not is_safe:
                return -DIVERGED
            work[GAIN, k], work[KEEP, k], work[LIMIT, k] = sign * step.gain, step.keep, step.limit
            work[PRECISION, k], work[FLAGS, k] = step.precision, step.is_update + 2.0 * step.is_infeasible
            updated |= step.is_update
        for k in range(n_classes):
            flags = work[FLAGS, k]
            step = Step(work[GAIN, k], work[KEEP, k], work[LIMIT, k], work[PRECISION, k], flags > 0, flags > 1)
            commit(state, k, row, step, work[RAW, k], work[LENGTH, k])
        return updated

    return _many(parts, learn)


@jitable
def _best_rival(work: Any, label: int, n_classes: int) -> float:
    """Put each class's share of the step in GAIN: +1 and −1 for the label and its best rival. Return the margin."""
    rival = best(work[RAW], n_classes, label)
    for k in range(n_classes):
        work[GAIN, k] = 1.0 if k == label else -1.0 if k == rival else 0.0
    return work[RAW, label] - work[RAW, rival]


@jitable
def _soft_rival(work: Any, label: int, n_classes: int) -> float:
    """All rivals share by their softmax. The margin is the label's log-odds, whose logistic loss is cross-entropy."""
    highest, total = work[RAW, best(work[RAW], n_classes, label)], 0.0
    for k in range(n_classes):
        work[GAIN, k] = 0.0 if k == label else math.exp(work[RAW, k] - highest)
        total += work[GAIN, k]
    for k in range(n_classes):
        work[GAIN, k] = 1.0 if k == label else -work[GAIN, k] / total
    return work[RAW, label] - highest - math.log(total)


def _joint(parts: Parts, share_out: Compiled) -> Compiled:
    decide, commit = _moves(parts)
    length, shares_variance = parts.space.length, parts.space.is_second_order

    @jitable
    def learn(state: State, row: Row, label: int, n_classes: int, squared: float, weight: float) -> int:
        work = state.work
        if n_classes == 1:  # no rival yet
            commit(state, 0, row, PASS, 0.0, 0.0)
            return 0
        margin, total = share_out(work, label, n_classes), 0.0
        for k in range(n_classes):
            work[LENGTH, k] = length(state, k, row, squared, margin) if work[GAIN, k] != 0.0 else 0.0
            total += work[GAIN, k] * work[GAIN, k] * work[LENGTH, k]
        step, is_safe = decide(state, 0, margin, total, weight)
        if not is_safe:
            return -DIVERGED
        first = state.registers[0]
        first.radius_squared = max(first.radius_squared, total)
        rounds = first.rounds
        for k in range(n_classes):
            share = work[GAIN, k]
            precision = step.precision * share * share
            if shares_variance:  # this class's block of the joint Q − β·Qz(Qz)ᵀ
                precision /= 1.0 + precision * (total - work[LENGTH, k])
            state.registers[k].rounds = rounds  # a new class has had zero weights since the first round
            commit(state, k, row, _directed(step, share, precision), work[RAW, k], work[LENGTH, k])
        return integer(step.is_update)

    return _many(parts, learn)


BINARY = Head(lambda parts: _single(parts, classifies=True), np.uint8, False)
REGRESSION = Head(lambda parts: _single(parts, classifies=False), np.float64, False)
ONE_VS_REST = Head(_one_vs_rest, np.int32, True)
JOINT = Head(lambda parts: _joint(parts, _best_rival), np.int32, True)
SOFTMAX = Head(lambda parts: _joint(parts, _soft_rival), np.int32, True)
