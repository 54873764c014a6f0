"""Guesses made from the earlier labels alone, which a model has to beat."""

from typing import Any

import numpy as np

from onlinelin.engine.state import Floats


def running_majority(codes: Any, counts: Floats, leader: int) -> tuple[Any, Floats, int]:
    """Return each round's commonest label so far; the probability that those labels give its own; and the last leader.

    `counts` and `leader` are as they were before these rounds. Each class starts with half a row.
    """
    codes = codes.astype(np.int16 if len(counts) < 2**15 else np.int32)
    order = np.argsort(codes, kind="stable")
    sizes = np.bincount(codes, None, len(counts))
    earlier = np.empty(len(codes))
    earlier[order] = np.arange(len(codes)) + np.repeat(counts - (sizes.cumsum() - sizes), sizes)
    highest = np.maximum.accumulate(np.append(counts.max(), earlier + 1))
    takes_lead = np.append(True, highest[1:] > highest[:-1])
    last_change = np.maximum.accumulate(np.arange(len(takes_lead)) * takes_lead)
    leaders = np.append(leader, codes)[last_change]
    return leaders[:-1], _smoothed(earlier, counts.sum() + np.arange(len(codes)), len(counts)), int(leaders[-1])


def fixed_majority(codes: Any, counts: Floats) -> tuple[Any, Floats]:
    """Return the guesses and probabilities of counts that these rounds do not change."""
    return np.full(len(codes), counts.argmax()), _smoothed(counts[codes], counts.sum(), len(counts))


def running_mean(values: Floats, n: float, total: float) -> Floats:
    """Return, for each round, the mean of the values before it. `n` values, with this total, came before all."""
    return np.append(total, values[:-1]).cumsum() / np.maximum(n + np.arange(len(values)), 1)


def _smoothed(own: Floats, total: Any, n_classes: int) -> Floats:
    return (own + 0.5) / (total + max(n_classes, 2) / 2)
