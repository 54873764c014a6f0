"""Sums over rounds, from which figures are worked out. Each takes constant memory."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from onlinelin.engine.state import Floats

LEAST_PROBABILITY = 1e-15
"""The log-loss counts a smaller probability as this one."""

# Scores are ranked by the first bits of their floats: 64 bins to an octave, and as many octaves on each side of zero.
_SMALLEST_SCORE = 2.0**-20
_LARGEST_SCORE = 2.0**44 * (1 - 2.0**-8)
_DROPPED_BITS = 46
_FIRST_BIN = np.float64(_SMALLEST_SCORE).view(np.int64) >> _DROPPED_BITS
_BINS_A_SIDE = 64 * 64


class Tally:
    """Sums over all the rounds, and the latest rounds themselves.

    Args:
        count: From arrays with an entry for each round to rows of sums. Later rows of sums may be longer.
        window: How many rounds are kept.
    """

    def __init__(self, count: Callable[..., Floats], window: int) -> None:
        self._count = count
        self._window = window
        self._totals: Floats | None = None
        self._latest: Floats | None = None

    def add(self, *columns: Any) -> None:
        sums = self._count(*columns)
        latest = np.array([column[-self._window :] for column in columns], np.float64)
        if self._totals is not None and self._latest is not None:
            sums[:, : self._totals.shape[1]] += self._totals
            latest = np.hstack([self._latest, latest])[:, -self._window :]
        self._totals = sums
        self._latest = latest

    def overall(self) -> Floats | None:
        return self._totals

    def recent(self) -> Floats | None:
        return None if self._latest is None else self._count(*self._latest)

    def snapshot(self) -> dict[str, Any]:
        return {"_totals": self._totals, "_recent": self._latest}

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        self._totals = snapshot["_totals"]
        self._latest = snapshot["_recent"]


def moments(values: Floats) -> Floats:
    """Return the count, the sum and the sum of squares."""
    return np.array([[len(values)], [values.sum()], [np.square(values).sum()]])


def ranks(is_positive: Any, scores: Floats) -> Floats:
    """Return how many negative rounds, and how many positive ones, fall in each bin of scores."""
    sizes = np.clip(np.abs(scores), _SMALLEST_SCORE, _LARGEST_SCORE)
    steps = (sizes.view(np.int64) >> _DROPPED_BITS) - _FIRST_BIN
    bins = _BINS_A_SIDE + np.where(scores < 0, ~steps, steps)
    bins += 2 * _BINS_A_SIDE * is_positive.astype(np.intp)
    return np.bincount(bins, None, 4 * _BINS_A_SIDE).reshape(2, -1).astype(np.float64)


def area_under_roc(counts: Floats) -> float | None:
    """Return the chance that a positive round outscores a negative one, with half for a tie; None if one is absent."""
    negatives, positives = counts
    pairs = negatives.sum() * positives.sum()
    return float(positives @ (negatives.cumsum() - negatives / 2) / pairs) if pairs else None
