"""The two loops over rows: one learns and one scores. A single example is a batch of one row."""

import math
from functools import cache
from typing import Any

from onlinelin.engine.heads import Head, Parts
from onlinelin.engine.kernel.store import has_room
from onlinelin.engine.outputs import scorer
from onlinelin.engine.rows import fills, is_canonical, is_finite, row_at
from onlinelin.engine.state import BAD_INDICES, BAD_WIDTH, CAUSES, STORE_FULL, Floats, State
from onlinelin.jit.compiler import Compiled
from onlinelin.jit.primitives import span, use_widest_vectors


@cache
def learning_loop(head: Head, parts: Parts) -> Compiled:
    play = head.build(parts)

    def learn(
        state: State, scores: Floats, outcomes: Any, values: Any, indices: Any, starts: Any,
        distinct: bool, targets: Any, weights: Floats,
    ) -> int:  # fmt: skip
        """Return the last outcome, or −(row·CAUSES + cause) on reaching a row that must be refused.

        `weights`, `scores` and `outcomes` have an entry for each row, or one entry for all.
        """
        use_widest_vectors()
        ledger = state.ledger[0]
        width, constants, n = ledger.width, ledger.constants, len(targets)
        if not fills(values, indices, n, width):
            return -BAD_WIDTH
        weighted, traced = int(len(weights) > 1), int(len(scores) > 1)
        outcome = 0
        for i in range(n):
            row = row_at(values, indices, starts, i, width, constants)
            if not (distinct or is_canonical(row.indices, width)):
                return -(i * CAUSES + BAD_INDICES)
            if not has_room(state.store, ledger, row):
                return -(i * CAUSES + STORE_FULL)
            outcome, score = play(state, row, targets[i], weights[i * weighted])
            if outcome < 0:
                return outcome - i * CAUSES
            scores[i * traced], outcomes[i * traced] = score, outcome
        return outcome

    return learn


@cache
def scoring_loop(head: Head, parts: Parts) -> Compiled:
    prepare, score, deploy = parts.space.prepare, parts.space.score, parts.observer.score
    score_all, has_many_outputs = scorer(parts.space), head.has_many_outputs

    def score_rows(state: State, values: Any, indices: Any, starts: Any, distinct: bool, n: int, out: Floats) -> float:
        """Fill `out` with each row's scores, and return the last; or NaN if any row must be refused."""
        use_widest_vectors()
        ledger = state.ledger[0]
        width, constants = ledger.width, ledger.constants
        outputs = ledger.known if has_many_outputs else 1
        if not fills(values, indices, n, width) or len(out) < n * outputs:
            return math.nan
        shown = 0.0
        for i in range(n if outputs else 0):
            row, own = row_at(values, indices, starts, i, width, constants), span(out, i * outputs, outputs)
            if not (distinct or is_canonical(row.indices, width)):
                return math.nan
            prepare(state, row)
            # Threads share the `out` of a single score, so that one is never read back.
            raw, squared = (0.0, score_all(state, row, outputs, own)) if has_many_outputs else score(state, 0, row)
            for k in range(outputs):
                shown = own[k] = deploy(state, k, row, own[k] if has_many_outputs else raw)
                if not (is_finite(squared) and is_finite(shown)):
                    return math.nan
        return shown

    return score_rows
