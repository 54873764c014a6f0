"""The Forgetron's shrinks and removals, worked out from the rounds that were mistakes."""

from typing import NamedTuple

import numpy as np

from bounds.geometry.rows import Floats, Integers
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable

_MOST_HARM = 15 / 32
_MOST_DOUBT = 1e-3


class Removals(NamedTuple):
    """For each round. One with no removal has φ = 1, and 0 for the rest."""

    shrinks: Floats
    """φ."""
    weights: Floats
    """φσ, the weight of the example as it is removed."""
    harms: Floats
    """Ψ, the rise in Q."""
    rounds: Integers
    """The round that stored it."""
    doubts: Floats
    """How far rounding may have moved those, or NaN once they are no longer known."""


def unit_of(run: Run) -> float:
    """What K is divided by, to be at most 1."""
    units = np.maximum(np.maximum.accumulate(run.squared), 1.0)
    is_removing = np.cumsum(run.mistakes) > run.settings.number("budget")
    if (units[is_removing] < units[-1] * (1 - run.tolerance / 10)).any():
        raise NotApplicable("K(x, x) is above 1, and still grows after the first removal")
    return float(units[-1])


def removals_of(run: Run) -> Removals:
    return run.remember("removals", lambda: _replay(run, int(run.settings.number("budget")), unit_of(run)))


def _replay(run: Run, budget: int, unit: float) -> Removals:
    """Each φ feeds the later ones, which magnifies rounding. A second copy, with noise added, shows by how much."""
    mistakes = np.flatnonzero(run.mistakes)
    noise = np.outer(np.random.default_rng(0).normal(size=len(mistakes)), [0.0, 1e-3 * run.tolerance])
    weights = np.ones((2, len(mistakes)))
    total_harm = np.zeros(2)
    found = np.zeros((run.n_rounds, 3, 2))
    found[:, 0] = 1.0
    rounds = np.zeros(run.n_rounds, np.intp)
    for oldest, t in enumerate(mistakes[budget:]):
        count = oldest + budget + 1
        stored = run.order[mistakes[oldest:count]]
        sigma = weights[:, oldest].copy()
        margin = weights[:, oldest:count] @ run.problem.products(stored, stored[:1])[:, 0] / unit + noise[oldest]
        curve = sigma * (sigma - 2 * margin)
        room = _MOST_HARM * count - total_harm
        root = np.sqrt(np.maximum(sigma**2 + curve * room, 0.0))
        shrink = np.where(curve + 2 * sigma > room, room / (sigma + root), 1.0)
        harm = (curve * shrink + 2 * sigma) * shrink
        weights[:, oldest:count] *= shrink[:, None]
        total_harm += harm
        found[t] = shrink, shrink * sigma, harm
        rounds[t] = mistakes[oldest]
    doubts = 100 * np.maximum.accumulate(np.ptp(found, axis=2).max(axis=1))
    shrinks, last_weights, harms = found[:, :, 0].T
    return Removals(shrinks, last_weights, harms, rounds, np.where(doubts < _MOST_DOUBT, doubts, np.nan))
