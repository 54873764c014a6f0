"""Make a failing stream simpler, until it can be read."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from bounds.geometry.rows import Floats, Integers, dense
from bounds.search.trial import Trial

# Shrinking stops at the first of these.
_MOST_TRIES = 600
_MOST_ROUNDS = 60_000

_READABLE_ROUNDS = 10


def shrink(trial: Trial, fails: Callable[[Trial], bool], keep_width: bool) -> Trial:
    """Take the first simpler stream that still fails, and begin again, until none does."""
    tries = 0
    rounds = 0
    while True:
        for simpler in _simpler(trial, keep_width):
            tries += 1
            rounds += len(simpler)
            if tries > _MOST_TRIES or rounds > _MOST_ROUNDS:
                return trial
            if fails(simpler):
                trial = simpler
                break
        else:
            return trial


def _simpler(trial: Trial, keep_width: bool) -> Iterator[Trial]:
    if trial.weight is not None:
        yield replace(trial, weight=None)
    if isinstance(trial.X, list):
        yield from map(trial.take, _without_blocks(len(trial)))
        return
    X = trial.X
    if not isinstance(X, np.ndarray):
        yield replace(trial, X=dense(X))

    yield from map(trial.take, _without_blocks(len(trial)))
    if len(trial) > _READABLE_ROUNDS:  # a fault that waits for large weights comes sooner on larger rows
        yield replace(trial, X=10 * X).take(np.arange(len(trial) // 2))
    for kept in _without_blocks(1 if keep_width else X.shape[1]):
        yield replace(trial, X=X[:, kept])
    if isinstance(X, np.ndarray):
        for rounded in (np.sign(X), *(_to_digits(X, digits) for digits in (1, 2, 3, 5))):
            if (rounded == X).all():
                return
            yield replace(trial, X=rounded + 0.0)  # adding 0 turns −0 into 0


def _without_blocks(n: int) -> Iterator[Integers]:
    """range(n) without each half, then each quarter, and so on; later blocks go first."""
    size = n // 2
    while size:
        for stop in range(n, 0, -size):
            yield np.r_[: max(stop - size, 0), stop:n]
        size //= 2


def _to_digits(X: Floats, digits: int) -> Floats:
    return np.array([float(f"{value:.{digits}g}") for value in X.ravel()]).reshape(X.shape)
