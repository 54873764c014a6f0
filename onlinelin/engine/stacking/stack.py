"""The state that joins a committee's members, and its stage."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from onlinelin.engine.batch import Batch
from onlinelin.engine.heads.head import COUNTERS, tally
from onlinelin.engine.heads.many import judge
from onlinelin.engine.heads.single import BOTH_SIDES, tally_side
from onlinelin.engine.memory import Memory
from onlinelin.engine.rows import is_finite
from onlinelin.engine.stacking.blend import COVARIANCE, PRIOR, SHARES, WEIGHTS, Panel, join_numbers, learn_number
from onlinelin.engine.stacking.classes import join_classes, join_sides, learn_class, learn_side
from onlinelin.engine.stage import DIVERGED, NO_ROOM, Lesson, Program, Window, at_most, hand_on, program, refuse
from onlinelin.engine.state import Floats, Part, State
from onlinelin.jit.compiler import Compiled, integer, jitable
from onlinelin.jit.primitives import use_widest_vectors
from onlinelin.jit.unpacking import Form, form_of

SIDES, CLASSES, GROWING, NUMBERS = range(4)  # what `known` means, as for the heads


@jitable
def _count_classes(ledger: Any) -> int:
    """Return the number of classes known, or −1 for two sides or a number."""
    if ledger.labels == CLASSES:
        return ledger.known
    return ledger.known - 1 if ledger.labels == GROWING and ledger.known > BOTH_SIDES else -1


@cache
def _joining(is_regression: bool, is_learning: bool, *forms: Form) -> Program:
    @jitable
    def join(state: State, opinion: Floats) -> tuple[int, float]:
        """Write the committee's scores. Return a cause of refusal or 0, and the score if there is only one."""
        ledger = state.ledger[0]
        n = ledger.width - 1
        n_classes = _count_classes(ledger)
        score = 0.0
        if is_regression:
            score = join_numbers(state, n)
        elif n_classes < 0:
            score = join_sides(state, n)
        elif n_classes > state.store.opinions.shape[1]:
            return NO_ROOM, 0.0
        else:
            join_classes(state, n, n_classes)
        for k in range(len(opinion)):
            if n_classes < 0:
                opinion[k] = math.nan if k else score
            else:
                opinion[k] = state.store.logs[n + 1, k] if k < n_classes else -math.inf
        return 0 if is_finite(score * score) else DIVERGED, score

    @jitable
    def commit(state: State, score: float, target: Any, weight: float) -> tuple[int, float]:
        ledger = state.ledger[0]
        n = ledger.width - 1
        if is_regression:
            if weight > 0.0:
                learn_number(state, n, target - score, weight)
            return tally(ledger, 0, 0, 1.0, weight, weight > 0.0), score
        label = integer(target)
        n_classes = _count_classes(ledger)
        if n_classes < 0 and label < 2:
            if weight > 0.0:
                learn_side(state, n, label, weight)
            return tally_side(ledger, score, label, weight, weight > 0.0), score
        guess = integer(score > 0.0)
        lead = 0.0
        if n_classes >= 0:
            guess, lead = judge(state.store.logs[n + 1], n_classes, min(label, n_classes))
        if weight > 0.0:
            if label < n_classes:
                learn_class(state, n, n_classes, label, weight)
            ledger.known = max(n_classes, label + 1) + (ledger.labels == GROWING)
        return tally(ledger, guess, label, lead, weight, weight > 0.0), lead

    def build(unpack: Compiled) -> Compiled:
        def learn(pointer: Any, i: int, stop: int) -> int:
            use_widest_vectors()
            _, following, state, _, lesson, record = unpack(pointer)
            if not state.ledger[0].capacity:
                return refuse(i, NO_ROOM)
            cause, score = join(state, record.opinions[at_most(i, record.opinions)])
            status = refuse(i, cause) if cause else hand_on(following, i)
            if status:
                return status
            target = lesson.targets[at_most(i, lesson.targets)]
            outcome, score = commit(state, score, target, lesson.weights[at_most(i, lesson.weights)])
            record.scores[at_most(i, record.scores)] = score
            record.outcomes[at_most(i, record.outcomes)] = outcome
            return 0

        def score(pointer: Any, i: int, stop: int) -> int:
            use_widest_vectors()
            _, following, state, _, _, scores = unpack(pointer)
            if not state.ledger[0].capacity or _count_classes(state.ledger[0]) > scores.shape[1]:
                return refuse(i, NO_ROOM)
            cause, _ = join(state, scores[at_most(i, scores)])
            return refuse(i, cause) if cause else hand_on(following, i)

        return learn if is_learning else score

    return program(build, *forms)


_STACK = Part(
    planes={"weights": 0.0, "shares": 0.0},
    square="covariance",
    ledger={**COUNTERS, "n_mixed": 0, "noise": 0.0, "total_weight": 0.0},
    settings={"labels": SIDES},
)


class Stack(Memory):
    """The state that joins n members."""

    def __init__(self, n: int, labels: int) -> None:
        super().__init__((_STACK,), {"labels": labels}, n + 1, by_column=False, is_fixed=True)
        self._allocate(n + 1, 1)
        planes = self.state.table[0]
        planes[WEIGHTS, :n] = 0.0 if labels == NUMBERS else 1.0 / n
        planes[SHARES, : n + 1] = 1.0 / (n + 1)
        planes[COVARIANCE : COVARIANCE + n, :n] = PRIOR * np.eye(n)

    def shares(self) -> Floats:
        """Return each member's weight in the answer: through the stack, and for classes also on its own."""
        n = self.width - 1
        weights, shares = self.state.table[0, : SHARES + 1]
        if self["labels"] == NUMBERS:
            return weights[:n] + (1.0 - weights[:n].sum()) / n
        return shares[:n] + shares[n] * weights[:n]

    def panel(self, n_scores: int, has_separate_odds: list[bool]) -> Panel:
        n = len(has_separate_odds)
        room = n_scores + 1  # a class that is new has a score too
        return Panel(np.zeros((n, room)), np.array(has_separate_odds), np.zeros((n + 2, room)), np.zeros((4, n + 8)))


class Joining(NamedTuple):
    """A stack's share of one call."""

    stack: Stack
    panel: Panel

    @property
    def state(self) -> State:
        return self.stack.state._replace(store=self.panel)

    def rows_at_once(self, rows: Batch) -> int:
        return 2**25 // (64 * self.panel.opinions.size)

    def program(self, window: Window, lesson: Lesson | None, output: Any, n: int) -> tuple[Program, State]:
        state = self.state
        key = lesson and lesson.targets.dtype
        routines = self.stack._routines
        if key not in routines:
            forms = form_of(state), None, form_of(lesson), form_of(output)
            routines[key] = _joining(self.stack["labels"] == NUMBERS, lesson is not None, *forms)
        return routines[key], state
