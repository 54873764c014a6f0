"""The compiled loops of first-order sequence tagging."""

import math
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np

from onlinelin.engine.heads import head
from onlinelin.engine.stage import MISTAKE, UPDATE
from onlinelin.engine.state import Floats
from onlinelin.jit.compiler import Compiled, entry_point, integer, jitable
from onlinelin.jit.primitives import prefetch, span
from onlinelin.jit.simd import dense_add, max_plus

PERCEPTRON, HINGE, DIRECT = range(3)
ERROR = 4
COUNTERS = (*head.COUNTERS, "n_rows")
LEDGER = np.dtype([(name, "i8") for name in (*COUNTERS, "average", "update")] + [("rate", "f8"), ("epsilon", "f8")])
_FEATURES_AHEAD = 16


class Chain(NamedTuple):
    """A row has a weight for each tag, padded to a multiple of 8, and then as many sums for the average."""

    rows: Floats
    """Row 0 stays zero. A feature gets a row of its own when it is first updated, which most never are."""
    row_of: Any
    transitions: Floats
    """A row for each previous tag."""
    ledger: Any


class Text(NamedTuple):
    features: Any
    """Feature numbers, token after token."""
    token_starts: Any
    sentence_starts: Any


class Scratch(NamedTuple):
    sums: Floats
    """For each token, the sum of its features' rows."""
    emissions: Floats
    transitions: Floats
    lattice: Floats
    paths: Any
    """Two taggings."""


def scratch_for(longest: int, chain: Chain) -> Scratch:
    lanes = len(chain.transitions)
    longest = max(longest, 1)
    shapes = (longest, chain.rows.shape[1]), (longest, lanes), (lanes, lanes), (longest, lanes)
    sums, emissions, transitions, lattice = map(np.zeros, shapes)
    return Scratch(sums, emissions, transitions, lattice, np.zeros((2, longest), np.int32))


@jitable
def _sum_rows(chain: Chain, text: Text, first: int, length: int, scratch: Scratch) -> None:
    features = text.features
    size = chain.rows.shape[1]
    for t in range(length):
        total = scratch.sums[t]
        for lane in range(size):
            total[lane] = 0.0
        for k in range(text.token_starts[first + t], text.token_starts[first + t + 1]):
            if k + 2 * _FEATURES_AHEAD < len(features):
                prefetch(chain.row_of, integer(features[k + 2 * _FEATURES_AHEAD]))
                later = chain.rows[chain.row_of[features[k + _FEATURES_AHEAD]]]
                for lane in range(0, size, 8):
                    prefetch(later, lane)
            row = chain.row_of[features[k]]
            if row:
                dense_add(chain.rows[row], total, 1.0)


@jitable
def _set_scores(chain: Chain, length: int, scratch: Scratch, averaged: bool) -> float:
    """Fill in the running or the averaged scores. The latter are times the rounds, to stay exact; return that."""
    lanes = len(chain.transitions)
    ledger = chain.ledger[0]
    rounds = max(ledger.n_rounds, 1) if averaged else 1
    for source, target, count in (
        (scratch.sums, scratch.emissions, length),
        (chain.transitions, scratch.transitions, lanes),
    ):
        for t in range(count):
            for tag in range(lanes):
                target[t, tag] = rounds * source[t, tag] - source[t, lanes + tag] if averaged else source[t, tag]
    return float(rounds)


@jitable
def _best_previous(scratch: Scratch, t: int, n_tags: int, tag: int) -> tuple[int, float]:
    """The first best tag at token t, before `tag`, or before nothing if that is −1."""
    best = 0
    highest = -math.inf
    for previous in range(n_tags):
        score = scratch.lattice[t, previous] + (scratch.transitions[previous, tag] if tag >= 0 else 0.0)
        if score > highest:
            best = previous
            highest = score
    return best, highest


@jitable
def _viterbi(scratch: Scratch, length: int, n_tags: int, path: Any) -> float:
    lattice = scratch.lattice
    emissions = scratch.emissions
    for tag in range(n_tags):
        lattice[0, tag] = emissions[0, tag]
    for t in range(1, length):
        max_plus(span(lattice[t - 1], 0, n_tags), scratch.transitions, emissions[t], lattice[t])
    path[length - 1], score = _best_previous(scratch, length - 1, n_tags, -1)
    for t in range(length - 2, -1, -1):
        path[t] = _best_previous(scratch, t, n_tags, path[t + 1])[0]
    return score


@jitable
def _lead(scratch: Scratch, length: int, n_tags: int, gold: Any, rival: Any) -> float:
    """Gold's score minus that of the best other tagging, which is put in `rival` unless gold leads.

    The lattice holds the best beginnings that already differ from gold's.
    """
    _, emissions, transitions, lattice, _ = scratch
    for tag in range(n_tags):
        lattice[0, tag] = emissions[0, tag]
    so_far = emissions[0, gold[0]]
    lattice[0, gold[0]] = -math.inf
    for t in range(1, length):
        max_plus(span(lattice[t - 1], 0, n_tags), transitions, emissions[t], lattice[t])
        from_gold = transitions[gold[t - 1]]
        here = lattice[t]
        own = emissions[t]
        rejoining = lattice[t, gold[t]]
        for tag in range(n_tags):
            leaving = so_far + from_gold[tag] + own[tag]
            here[tag] = leaving if leaving > here[tag] else here[tag]
        here[gold[t]] = rejoining
        so_far = so_far + from_gold[gold[t]] + own[gold[t]]
    rival[length - 1], best = _best_previous(scratch, length - 1, n_tags, -1)
    has_left = True
    for t in range(length - 2, -1, -1) if so_far <= best else range(0):
        if has_left:
            rival[t], score = _best_previous(scratch, t, n_tags, rival[t + 1])
            has_left = score + emissions[t + 1, rival[t + 1]] >= lattice[t + 1, rival[t + 1]]
        if not has_left:
            rival[t] = gold[t]
    return so_far - best


@jitable
def _differ(first: Any, second: Any, length: int) -> bool:
    differ = False
    for t in range(length):
        differ |= first[t] != second[t]
    return differ


@jitable
def _judge(scratch: Scratch, length: int, known: int, n_tags: int, gold: Any, guess: Any) -> float:
    """Guess among the known tags, and return gold's lead, which with a new tag is never positive."""
    lead = _lead(scratch, length, n_tags, gold, scratch.paths[0]) if n_tags > 1 else 0.0
    lead = lead if n_tags == known else min(lead, 0.0)
    if lead <= 0.0 and known:
        _viterbi(scratch, length, known, guess)
    else:
        for t in range(length):
            guess[t] = gold[t] if known else -1
    return lead


@jitable
def _move(row: Floats, toward: int, away: int, step: float, chain: Chain) -> None:
    lanes = len(chain.transitions)
    ledger = chain.ledger[0]
    for tag, change in ((integer(toward), step), (integer(away), -step)):
        if tag >= 0:
            row[tag] += change
            if ledger.average:
                row[lanes + tag] += ledger.n_rounds * change


@jitable
def _update(chain: Chain, text: Text, first: int, length: int, toward: Any, away: Any, step: float) -> None:
    """w += step·(Φ(toward) − Φ(away))."""
    ledger = chain.ledger[0]
    for t in range(length):
        if toward[t] != away[t]:
            for k in range(text.token_starts[first + t], text.token_starts[first + t + 1]):
                if not chain.row_of[text.features[k]]:
                    chain.row_of[text.features[k]] = ledger.n_rows
                    ledger.n_rows += 1
                _move(chain.rows[chain.row_of[text.features[k]]], toward[t], away[t], step, chain)
        if t and (toward[t] != away[t] or toward[t - 1] != away[t - 1]):
            _move(chain.transitions[toward[t - 1]], toward[t], -1, step, chain)
            _move(chain.transitions[away[t - 1]], -1, away[t], step, chain)


@jitable
def _find_update(chain: Chain, scratch: Scratch, length: int, n_tags: int, gold: Any, lead: float) -> bool:
    """Whether to update, away from `paths[0]` and toward `paths[1]`. The scores are the running ones."""
    ledger = chain.ledger[0]
    away = scratch.paths[0]
    toward = scratch.paths[1]
    if ledger.update == DIRECT:
        _viterbi(scratch, length, n_tags, away)
    for t in range(length):
        toward[t] = gold[t]
        # Up to a constant, adding ε for each wrong tag is taking it from each right one.
        scratch.emissions[t, gold[t]] += ledger.epsilon * ((ledger.update == DIRECT) - (ledger.update == HINGE))
    if ledger.update == DIRECT:
        _viterbi(scratch, length, n_tags, toward)
        return _differ(toward, away, length)
    if ledger.update == PERCEPTRON and lead > 0.0:
        return False
    return _lead(scratch, length, n_tags, gold, away) <= 0.0


def _learn(
    chain: Chain,
    text: Text,
    scratch: Scratch,
    tags: Any,
    weights: Floats,
    leads: Floats,
    outcomes: Any,
    guesses: Any,
) -> None:
    ledger = chain.ledger[0]
    for i in range(len(leads)):
        first = text.sentence_starts[i]
        length = text.sentence_starts[i + 1] - first
        gold = span(tags, first, length)
        guess = span(guesses, first, length)
        known = ledger.known
        lead = math.inf
        is_wrong = updated = False
        if length:
            n_tags = known
            for t in range(length):
                n_tags = max(n_tags, gold[t] + 1)
            _sum_rows(chain, text, first, length, scratch)
            for averaged in range(ledger.average, -1, -1):
                rounds = _set_scores(chain, length, scratch, averaged > 0)
                tagging = guess if averaged == ledger.average else scratch.paths[1]
                running_lead = _judge(scratch, length, known, n_tags, gold, tagging) / rounds
                if averaged == ledger.average:
                    lead = running_lead
                    is_wrong = _differ(tagging, gold, length)
            ledger.base_mistakes += running_lead <= 0.0
            ledger.base_errors += _differ(tagging, gold, length)
            if weights[i] > 0.0:
                ledger.known = n_tags
            updated = (
                n_tags > 1 and weights[i] > 0.0 and _find_update(chain, scratch, length, n_tags, gold, running_lead)
            )
            if updated:
                _update(chain, text, first, length, scratch.paths[1], scratch.paths[0], ledger.rate * weights[i])
        ledger.n_seen += 1
        ledger.n_rounds += weights[i] > 0.0
        ledger.n_mistakes += lead <= 0.0
        ledger.n_errors += is_wrong
        ledger.n_updates += updated
        leads[i] = lead
        outcomes[i] = (lead <= 0.0) * MISTAKE + updated * UPDATE + is_wrong * ERROR


def _tag(chain: Chain, text: Text, scratch: Scratch, scores: Floats, guesses: Any) -> None:
    ledger = chain.ledger[0]
    for i in range(len(scores)):
        first = text.sentence_starts[i]
        length = text.sentence_starts[i + 1] - first
        if length and ledger.known:
            _sum_rows(chain, text, first, length, scratch)
            rounds = _set_scores(chain, length, scratch, ledger.average > 0)
            scores[i] = _viterbi(scratch, length, ledger.known, span(guesses, first, length)) / rounds


def _compiled(loop: Compiled, *tail: Any) -> Compiled:
    matrix = np.zeros((2, 2))
    numbers = np.zeros(1, np.uint32)
    starts = np.zeros(1, np.intp)
    chain = Chain(matrix, numbers, matrix, np.zeros(1, LEDGER))
    examples = (
        chain,
        Text(numbers, starts, starts),
        scratch_for(2, chain),
        *(np.zeros(1, dtype) for dtype in tail),
    )
    return entry_point(loop, tuple(map(numba.typeof, examples)), nogil=True)


@cache
def learner() -> Compiled:
    """`learn(chain, text, scratch, tags, weights, leads, outcomes, guesses)`: one pass, filling the last three."""
    return _compiled(_learn, np.int32, np.float64, np.float64, np.int32, np.int32)


@cache
def tagger() -> Compiled:
    """`tag(chain, text, scratch, scores, guesses)`."""
    return _compiled(_tag, np.float64, np.int32)
