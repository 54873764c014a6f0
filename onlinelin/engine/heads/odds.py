"""A softmax in which each class has a logistic rule of its own, and which can start with two sides."""

import math
from typing import Any

from onlinelin.engine.heads.head import Moves, Parts, decider, directed, stepper, tally
from onlinelin.engine.heads.many import GAIN, LENGTH, RAW, SHOWN, judge, many, pending, set_pending
from onlinelin.engine.heads.outputs import scorer
from onlinelin.engine.heads.single import BOTH_SIDES, tally_side
from onlinelin.engine.observers import moderation
from onlinelin.engine.rows import Row, is_finite
from onlinelin.engine.stage import BAD_VALUE, DIVERGED, NO_ROOM
from onlinelin.engine.state import Floats, State
from onlinelin.jit.compiler import integer, jitable

_NEGLIGIBLE = 1e-6  # a wrong class that is less likely than this takes no step


@jitable
def _count_growing(known: int) -> int:
    """`known` is a bit for each of two sides, and from a third class on, one more than their number."""
    return 1 if known <= BOTH_SIDES else known - 1


@jitable
def _split_sides(state: State) -> None:
    """Turn the one output of two sides into two classes, which have half of its weights each."""
    table = state.table
    for plane in range(table.shape[1]):
        for j in range(table.shape[2]):
            table[1, plane, j] = table[0, plane, j]
    for j in range(table.shape[2]):
        table[1, 0, j] *= 0.5
        table[0, 0, j] *= -0.5
    state.registers[1] = state.registers[0]


@jitable
def _set_log_odds(work: Floats, n_classes: int) -> None:
    """Put in GAIN each class's log-odds against the rest, under the softmax of SHOWN."""
    highest = -math.inf
    for k in range(n_classes):
        highest = max(highest, work[SHOWN, k])
    total = 0.0
    for k in range(n_classes):
        work[GAIN, k] = math.exp(work[SHOWN, k] - highest)
        total += work[GAIN, k]
    for k in range(n_classes):
        work[GAIN, k] = work[SHOWN, k] - highest - math.log(max(total - work[GAIN, k], 1e-13))


def _odds(parts: Parts) -> Moves:
    """The rule must be a Kalman filter's: it turns a margin m into the odds κm."""
    decide = decider(parts)
    take = stepper(parts)
    score_one = parts.space.score
    score_all = scorer(parts.space)
    length = parts.space.length
    deploy = parts.observer.score

    @jitable
    def propose(state: State, row: Row, target: Any, weight: float, opinion: Floats) -> tuple[int, Any]:
        """The plan is the number of outputs that will take a step."""
        ledger = state.ledger[0]
        work = state.work
        label = integer(target)
        has_sides = ledger.grows and ledger.known <= BOTH_SIDES
        n_known = _count_growing(ledger.known) if ledger.grows else ledger.known
        n = 1 if has_sides and label < 2 else max(n_known, label + 1)
        if n > ledger.most_classes and n_known > ledger.most_classes:
            for k in range(len(opinion)):
                opinion[k] = 0.0 if k < n_known else -math.inf
            return 0, 0
        n = min(n, ledger.most_classes)
        if label < 0 or n > len(state.registers):
            return NO_ROOM, 0
        if n == 1:
            work[RAW, 0], squared = score_one(state, 0, row)
        else:
            squared = score_all(state, row, n, work[RAW])
        if not is_finite(squared):
            return BAD_VALUE, 0
        for k in range(n):
            work[LENGTH, k] = length(state, k, row, squared, 0.0)
            work[SHOWN, k] = deploy(state, k, row, work[RAW, k], work[LENGTH, k])
            if not is_finite(work[RAW, k] + work[LENGTH, k]):
                return DIVERGED, 0
        for k in range(len(opinion)):
            opinion[k] = work[SHOWN, k] if k < n_known else math.nan if has_sides else -math.inf
        if weight == 0.0 or label >= ledger.most_classes or (n == 1 and not has_sides):
            return 0, 0
        if has_sides and n > 1:
            work[LENGTH, 1] = work[LENGTH, 0]
            work[SHOWN, 1] = 0.5 * work[SHOWN, 0]
            work[SHOWN, 0] *= -0.5
        if n > 1:
            _set_log_odds(work, n)
        for k in range(n):
            sign = 1.0 if label == (k if n > 1 else 1) else -1.0
            odds = work[GAIN, k] / moderation(work[LENGTH, k]) if n > 1 else work[RAW, 0]
            cause, step = decide(state, k, sign * odds, work[LENGTH, k], weight)
            if cause:
                return cause, 0
            set_pending(work, k, directed(step, sign, step.precision))
        return 0, n

    @jitable
    def commit(state: State, row: Row, target: Any, weight: float, n: int) -> tuple[int, float]:
        ledger = state.ledger[0]
        work = state.work
        label = integer(target)
        has_sides = ledger.grows and ledger.known <= BOTH_SIDES
        if has_sides and n > 1:
            _split_sides(state)
            length(state, 1, row, 0.0, 0.0)  # for what it leaves in the scratch space
        for k in range(n):
            if n == 1 or k == label or abs(work[GAIN, k]) > _NEGLIGIBLE:
                take(state, k, row, pending(work, k), work[RAW, k], work[LENGTH, k])
        if has_sides and label < 2:
            return tally_side(ledger, work[SHOWN, 0], label, weight, n > 0), work[SHOWN, 0]
        n_known = _count_growing(ledger.known) if ledger.grows else ledger.known
        if has_sides:
            guess = integer(work[SHOWN, 0] < 0.0 if n else work[SHOWN, 0] > 0.0)
            lead = 0.0
        elif max(n_known, label + 1) > ledger.most_classes:
            guess = 0
            lead = 0.0
        else:
            guess, lead = judge(work[SHOWN], n_known, label)
        if weight > 0.0:
            ledger.known = max(n_known, label + 1) + ledger.grows
        return tally(ledger, guess, label, lead, weight, n > 0), lead

    return Moves(propose, commit)


_SETTINGS = {**many(build=_odds).settings, "grows": 0}
ODDS = many(build=_odds, settings=_SETTINGS)
GROWING_ODDS = many(build=_odds, settings=_SETTINGS | {"grows": 1}, count_outputs=_count_growing)
