"""Test a bound that holds in expectation, on runs with many seeds.

If X ≥ 0 has a mean of at most b, then betting a share s of one's wealth on each X/b is at best a fair game. So by
Ville's inequality the wealth Π(1 − s + s·X/b) ever reaches 1/δ with a chance under δ, whatever the law of X.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bounds.geometry.rows import Flags, Floats

FALSE_ALARM = 1e-6
"""The greatest chance that a true bound is called broken on one stream."""
_STAKES = np.array([[1.0], [0.5], [0.2]])
_FEWEST_SEEDS = 8


class Estimate(NamedTuple):
    mean: Floats
    is_refuted: Flags
    """For each prefix, whether the mean is above the bound by more than chance allows."""
    n_seeds: int


def estimate(samples: Iterable[Floats], bound: Floats, most_seeds: int) -> Estimate:
    """Take samples until their mean is under the bound, or refutes it, or is so near that the rest would not."""
    needed = math.log(len(_STAKES) * len(bound) / FALSE_ALARM)
    total = np.zeros(len(bound))
    log_wealth = np.zeros((len(_STAKES), len(bound)))
    n = 0
    for observed in samples:
        n += 1
        total += observed
        with np.errstate(all="ignore"):  # staking everything on a 0 leaves nothing
            log_wealth += np.log1p(_STAKES * (np.where(bound > 0, observed / bound, np.inf) - 1))
        best = np.fmax.reduce(log_wealth, axis=None)
        is_under = (total <= n * bound).all()
        is_hopeless = best * most_seeds / n < needed / 2
        if best >= needed or (n >= _FEWEST_SEEDS and (is_under or is_hopeless)):
            break
    return Estimate(total / n, np.fmax.reduce(log_wealth) >= needed, n)
