"""The heads with an output for each class."""

import math
from functools import partial
from typing import Any

from onlinelin.engine.heads.head import Head, Moves, Parts, decider, directed, stepper, tally
from onlinelin.engine.heads.outputs import best, scorer
from onlinelin.engine.observers import RUNNING
from onlinelin.engine.rows import Row, is_finite
from onlinelin.engine.stage import BAD_VALUE, DIVERGED, NO_ROOM
from onlinelin.engine.state import Floats, State
from onlinelin.engine.step import PASS, Step
from onlinelin.jit.compiler import Compiled, integer, jitable

# The rows of `State.work`, which has a column for each class. The last five hold a pending `Step`.
RAW, SHOWN, LENGTH, GAIN, KEEP, LIMIT, PRECISION, FLAGS = range(8)


@jitable
def judge(scores: Floats, known: int, label: int) -> tuple[int, float]:
    """Return the guess among the known classes, and the label's lead, which for a new class is never positive."""
    rival = best(scores, known, label)
    lead = scores[label] - (scores[rival] if rival >= 0 else scores[label])
    return best(scores, known, -1), lead if label < known else min(lead, 0.0)


@jitable
def set_pending(work: Floats, k: int, step: Step) -> None:
    work[GAIN, k] = step.gain
    work[KEEP, k] = step.keep
    work[LIMIT, k] = step.limit
    work[PRECISION, k] = step.precision
    work[FLAGS, k] = step.is_update + 2.0 * step.is_infeasible


@jitable
def pending(work: Floats, k: int) -> Step:
    flags = work[FLAGS, k]
    return Step(work[GAIN, k], work[KEEP, k], work[LIMIT, k], work[PRECISION, k], flags > 0, flags > 1)


def _frame(parts: Parts, plan_steps: Compiled, take_steps: Compiled) -> Moves:
    """Make the moves of a round with several classes, around a head's own two functions.

    `plan_steps(state, row, label, n_classes, ‖x‖², weight)` returns a cause of refusal or 0, a step and a length,
    and `take_steps(state, row, n_classes, step, length)` is given those two.
    """
    prepare = parts.space.prepare
    score = scorer(parts.space)
    deploy = parts.observer.score
    is_observed = parts.observer is not RUNNING

    @jitable
    def propose(state: State, row: Row, target: Any, weight: float, opinion: Floats) -> tuple[int, Any]:
        work = state.work
        known = state.ledger[0].known
        label = integer(target)
        n_classes = max(known, label + 1)
        if label < 0 or n_classes > len(state.registers):
            return NO_ROOM, (PASS, 0.0)
        prepare(state, row)
        squared = score(state, row, n_classes, work[RAW])
        if not is_finite(squared):
            return BAD_VALUE, (PASS, 0.0)
        for k in range(n_classes):
            work[SHOWN, k] = deploy(state, k, row, work[RAW, k], 0.0)
            if not is_finite(work[RAW, k]):
                return DIVERGED, (PASS, 0.0)
        for k in range(len(opinion)):
            opinion[k] = work[SHOWN, k] if k < known else -math.inf
        if weight == 0.0:
            return 0, (PASS, 0.0)
        cause, step, length = plan_steps(state, row, label, n_classes, squared, weight)
        return cause, (step, length)

    @jitable
    def commit(state: State, row: Row, target: Any, weight: float, plan: Any) -> tuple[int, float]:
        step, length = plan
        ledger = state.ledger[0]
        known = ledger.known
        label = integer(target)
        if weight > 0.0:
            ledger.known = max(known, label + 1)
            take_steps(state, row, ledger.known, step, length)
        if is_observed:
            guess, lead = judge(state.work[RAW], known, label)
            ledger.base_mistakes += lead <= 0.0
            ledger.base_errors += guess != label
        guess, lead = judge(state.work[SHOWN], known, label)
        return tally(ledger, guess, label, lead, weight, step.is_update), lead

    return Moves(propose, commit)


def _one_vs_rest(parts: Parts) -> Moves:
    decide = decider(parts)
    take = stepper(parts)
    length = parts.space.length
    stays_finite = parts.space.stays_finite

    @jitable
    def plan_steps(state: State, row: Row, label: int, n_classes: int, squared: float, weight: float) -> Any:
        work = state.work
        updated = False
        for k in range(n_classes):
            sign = 1.0 if k == label else -1.0
            margin = sign * work[RAW, k]
            work[LENGTH, k] = length(state, k, row, squared, margin)
            cause, step = decide(state, k, margin, work[LENGTH, k], weight)
            step = directed(step, sign, step.precision)
            if cause or not stays_finite(state, k, row, step):
                return cause if cause else DIVERGED, PASS, 0.0
            set_pending(work, k, step)
            updated |= step.is_update
        return 0, Step(0.0, 1.0, math.inf, 0.0, updated, False), 0.0

    @jitable
    def take_steps(state: State, row: Row, n_classes: int, summary: Step, total: float) -> None:
        work = state.work
        for k in range(n_classes):
            take(state, k, row, pending(work, k), work[RAW, k], work[LENGTH, k])

    return _frame(parts, plan_steps, take_steps)


@jitable
def _best_rival(work: Floats, label: int, n_classes: int) -> float:
    """Put each class's share of the step in GAIN: +1 and −1 for the label and its best rival. Return the margin."""
    rival = best(work[RAW], n_classes, label)
    for k in range(n_classes):
        work[GAIN, k] = 1.0 if k == label else -1.0 if k == rival else 0.0
    return work[RAW, label] - work[RAW, rival]


@jitable
def _soft_rival(work: Floats, label: int, n_classes: int) -> float:
    """All rivals share by their softmax. The margin is the label's log-odds, whose logistic loss is cross-entropy."""
    highest = work[RAW, best(work[RAW], n_classes, label)]
    total = 0.0
    for k in range(n_classes):
        work[GAIN, k] = 0.0 if k == label else math.exp(work[RAW, k] - highest)
        total += work[GAIN, k]
    for k in range(n_classes):
        work[GAIN, k] = 1.0 if k == label else -work[GAIN, k] / total
    return work[RAW, label] - highest - math.log(total)


def _joint(share_out: Compiled, parts: Parts) -> Moves:
    decide = decider(parts)
    take = stepper(parts)
    share_attributes = parts.rule.share
    length = parts.space.length
    stays_finite = parts.space.stays_finite
    shares_variance = parts.space.is_second_order

    @jitable
    def plan_steps(state: State, row: Row, label: int, n_classes: int, squared: float, weight: float) -> Any:
        work = state.work
        if n_classes == 1:
            return 0, PASS, 0.0
        margin = share_out(work, label, n_classes)
        total = 0.0
        for k in range(n_classes):
            work[LENGTH, k] = length(state, k, row, squared, margin) if work[GAIN, k] != 0.0 else 0.0
            total += work[GAIN, k] * work[GAIN, k] * work[LENGTH, k]
        cause, step = decide(state, 0, margin, total, weight)
        for k in range(n_classes):
            share_attributes(state.attributes, k)
            if not stays_finite(state, k, row, directed(step, work[GAIN, k], 0.0)):
                cause = DIVERGED
        return cause, step, total

    @jitable
    def take_steps(state: State, row: Row, n_classes: int, step: Step, total: float) -> None:
        work = state.work
        first = state.registers[0]
        if n_classes == 1:  # there was no rival, and so nothing to ask the rule
            first.rounds += 1
            return
        first.radius_squared = max(first.radius_squared, total)
        rounds = first.rounds
        for k in range(n_classes):
            share = work[GAIN, k]
            precision = step.precision * share * share
            if shares_variance:  # this class's block of the joint Q − β·Qz(Qz)ᵀ
                precision /= 1.0 + precision * (total - work[LENGTH, k])
            state.registers[k].rounds = rounds  # a new class has had zero weights since the first round
            take(state, k, row, directed(step, share, precision), work[RAW, k], work[LENGTH, k])

    return _frame(parts, plan_steps, take_steps)


@jitable
def _one_for_each(known: int) -> int:
    return known


many = partial(Head, has_many_outputs=True, count_outputs=_one_for_each, work_rows=FLAGS + 1)
_ACROSS_CLASSES = frozenset({"keep", "precision", "feature_rule"})  # each class keeps only its own norm

ONE_VS_REST = many(build=_one_vs_rest)
JOINT = many(build=partial(_joint, _best_rival), honours=_ACROSS_CLASSES)
SOFTMAX = many(build=partial(_joint, _soft_rival), honours=_ACROSS_CLASSES)
