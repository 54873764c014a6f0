"""Joining classifiers.

The stack is a softmax of the members' blended log-probabilities. The answer is a Bayesian mixture, with a fading
fixed share, of that stack and of the members themselves: these are the experts.
"""

import math

from onlinelin.engine.stacking.blend import INPUT, LIKELIHOOD, OTHER, SHARES, WEIGHTS, curve, move
from onlinelin.engine.state import Floats, State
from onlinelin.jit.compiler import jitable
from onlinelin.jit.primitives import LN2, exp2

LEAST_LOG = math.log(1e-6)
"""The stack sees no log-probability under this."""
_LIKELY = 1e-5  # a class that is less likely than this adds nothing to the curvature
_LARGEST_LOGIT = 600.0


@jitable
def _share_out(state: State, n: int, row: int, weight: float) -> None:
    """Weigh each expert by its likelihood, which is in this row of the vectors, and then share a little equally."""
    shares = state.table[0, SHARES]
    total = 0.0
    for i in range(n + 1):
        likelihood = state.store.vectors[row, i]
        shares[i] *= likelihood if weight == 1.0 else max(likelihood**weight, 1e-280)
        total += shares[i]
    state.ledger[0].n_mixed += 1
    alpha = 1.0 / (state.ledger[0].n_mixed + 1.0) ** 2
    for i in range(n + 1):
        shares[i] = (1.0 - alpha) / total * shares[i] + alpha / (n + 1)


@jitable
def join_sides(state: State, n: int) -> float:
    """Return the log-odds. Leave each expert's chance of the positive side in LIKELIHOOD, and the rest in OTHER."""
    opinions, _, _, vectors = state.store
    stacked = 0.0
    for i in range(n):
        vectors[OTHER, i] = opinions[i, 0]
        vectors[INPUT, i] = min(max(opinions[i, 0], LEAST_LOG), -LEAST_LOG)
        stacked += state.table[0, WEIGHTS, i] * vectors[INPUT, i]
    vectors[OTHER, n] = stacked
    for i in range((n + 8) // 8 * 8):  # whole vectors
        against = exp2(min(max(vectors[OTHER, i], -_LARGEST_LOGIT), _LARGEST_LOGIT) * (-1.0 / LN2))
        vectors[LIKELIHOOD, i] = 1.0 / (1.0 + against)
        vectors[OTHER, i] = against * vectors[LIKELIHOOD, i]
    positive = negative = 0.0
    for i in range(n + 1):
        positive += state.table[0, SHARES, i] * vectors[LIKELIHOOD, i]
        negative += state.table[0, SHARES, i] * vectors[OTHER, i]
    return math.log(positive / negative)


@jitable
def learn_side(state: State, n: int, side: int, weight: float) -> None:
    positive = state.store.vectors[LIKELIHOOD, n]
    negative = state.store.vectors[OTHER, n]
    damping = curve(state, n, weight * positive * negative)
    move(state, n, damping * weight * (negative if side else -positive))
    _share_out(state, n, LIKELIHOOD if side else OTHER, weight)


@jitable
def _normalise(logs: Floats, n_classes: int) -> None:
    """Turn logits into log-probabilities."""
    highest = -math.inf
    for k in range(n_classes):
        highest = max(highest, logs[k])
    total = 0.0
    for k in range(n_classes):
        total += exp2((logs[k] - highest) / LN2)
    shift = highest + math.log(total)
    for k in range(n_classes):
        logs[k] = max(logs[k] - shift, -_LARGEST_LOGIT)


@jitable
def join_classes(state: State, n: int, n_classes: int) -> None:
    """Leave the log-probabilities of the members, the stack and the answer in `logs`."""
    opinions, has_separate_odds, logs, _ = state.store
    for k in range(n_classes):
        logs[n, k] = logs[n + 1, k] = 0.0
    for i in range(n):
        for k in range(n_classes):
            score = opinions[i, k]
            logs[i, k] = min(score, 0.0) - math.log1p(math.exp(-abs(score))) if has_separate_odds[i] else score
        _normalise(logs[i], n_classes)
        for k in range(n_classes):
            logs[n, k] += state.table[0, WEIGHTS, i] * max(logs[i, k], LEAST_LOG)
    _normalise(logs[n], n_classes)
    for i in range(n + 1):
        for k in range(n_classes):
            logs[n + 1, k] += state.table[0, SHARES, i] * exp2(logs[i, k] / LN2)
    for k in range(n_classes):
        logs[n + 1, k] = math.log(logs[n + 1, k])


@jitable
def learn_class(state: State, n: int, n_classes: int, label: int, weight: float) -> None:
    _, _, logs, vectors = state.store
    for i in range(n + 1):
        vectors[LIKELIHOOD, i] = math.exp(logs[i, label])
    for k in range(n_classes):
        logs[n, k] = exp2(logs[n, k] / LN2)
    for i in range(n):
        vectors[OTHER, i] = 0.0
        for k in range(n_classes):
            vectors[OTHER, i] += logs[n, k] * max(logs[i, k], LEAST_LOG)
    for turn in range(n_classes + 1):  # the last adds no curvature, and finds the label's direction
        k = turn if turn < n_classes else label
        if turn == n_classes or logs[n, k] >= _LIKELY:
            for i in range(n):
                vectors[INPUT, i] = max(logs[i, k], LEAST_LOG) - vectors[OTHER, i]
            curve(state, n, weight * logs[n, k] if turn < n_classes else 0.0)
    move(state, n, weight)
    _share_out(state, n, LIKELIHOOD, weight)
