"""The two loops over rows: one learns and one scores. A single example is a batch of one row.

Each checks the rows' width against the arrays that it holds, so no caller can make it write outside them.
"""

from functools import cache
from typing import Any

from onlinelin.engine.heads.head import Head, Parts
from onlinelin.engine.heads.outputs import scorer
from onlinelin.engine.kernel.store import has_room
from onlinelin.engine.observers import Observer
from onlinelin.engine.rows import is_canonical, is_finite, row_at
from onlinelin.engine.spaces import Space
from onlinelin.engine.stage import (
    BAD_INDICES,
    BAD_VALUE,
    DIVERGED,
    NO_ROOM,
    WIDTH,
    Program,
    at_most,
    hand_on,
    program,
    refuse,
)
from onlinelin.jit.compiler import Compiled
from onlinelin.jit.primitives import use_widest_vectors
from onlinelin.jit.unpacking import Form


@cache
def learning_loop(head: Head, parts: Parts, *forms: Form) -> Program:
    propose, commit = head.build(parts)

    def build(unpack: Compiled) -> Compiled:
        def learn(pointer: Any, start: int, stop: int) -> int:
            use_widest_vectors()
            _, following, state, window, lesson, record = unpack(pointer)
            ledger = state.ledger[0]
            width = window.extent[WIDTH]
            constants = ledger.constants
            if width >= ledger.capacity:
                return refuse(start, NO_ROOM)
            for i in range(start, stop):
                row = row_at(window, i, constants)
                if not is_canonical(row, window):
                    return refuse(i, BAD_INDICES)
                if not has_room(state.store, ledger, row):
                    return refuse(i, NO_ROOM)
                target = lesson.targets[at_most(i, lesson.targets)]
                weight = lesson.weights[at_most(i, lesson.weights)]
                cause, plan = propose(state, row, target, weight, record.opinions[at_most(i, record.opinions)])
                status = refuse(i, cause) if cause else hand_on(following, i)
                if status:
                    return status
                if width > ledger.width:
                    ledger.width = width
                outcome, score = commit(state, row, target, weight, plan)
                record.scores[at_most(i, record.scores)] = score
                record.outcomes[at_most(i, record.outcomes)] = outcome
            return 0

        return learn

    return program(build, *forms)


@cache
def scoring_loop(
    has_many_outputs: bool, count_outputs: Compiled, space: Space, observer: Observer, *forms: Form
) -> Program:
    """Scores do not depend on the rule, so all the rules of a space share this."""
    prepare = space.prepare
    score_one = space.score
    score_all = scorer(space)
    length = space.length
    deploy = observer.score
    reads_length = observer.reads_length

    def build(unpack: Compiled) -> Compiled:
        def score(pointer: Any, start: int, stop: int) -> int:
            use_widest_vectors()
            _, following, state, window, _, scores = unpack(pointer)
            ledger = state.ledger[0]
            constants = ledger.constants
            outputs = count_outputs(ledger.known)
            if window.extent[WIDTH] >= ledger.capacity or not 0 < outputs <= scores.shape[1]:
                return refuse(start, NO_ROOM)
            scored = outputs if outputs <= ledger.most_classes else 1
            for i in range(start, stop):
                row = row_at(window, i, constants)
                if not is_canonical(row, window):
                    return refuse(i, BAD_INDICES)
                own = scores[at_most(i, scores)]
                prepare(state, row)
                if has_many_outputs:
                    squared = score_all(state, row, scored, own)
                else:
                    own[0], squared = score_one(state, 0, row)
                if not is_finite(squared):
                    return refuse(i, BAD_VALUE)
                for k in range(scored):
                    x_squared = length(state, k, row, squared, 0.0) if reads_length else 0.0
                    own[k] = deploy(state, k, row, own[k], x_squared)
                    if not is_finite(own[k]):
                        return refuse(i, DIVERGED)
                for k in range(outputs if scored < outputs else 0):
                    own[k] = 0.0
                status = hand_on(following, i)
                if status:
                    return status
            return 0

        return score

    return program(build, *forms)
