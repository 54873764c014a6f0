"""What every kind of learner counts, and the options of a run of rounds."""

from typing import Any

import numpy as np

from onlinelin.engine.state import Floats
from onlinelin.errors import InputError, require
from onlinelin.model.component import Component

UNWEIGHTED = np.ones(1)
_HEAVIEST = 1e100


class Counted(Component):
    """A model that counts its rounds."""

    @property
    def n_seen(self) -> int:
        """Rounds played. A row counts again in each epoch."""
        return self._count("n_seen")

    @property
    def n_errors(self) -> int:
        """Wrong guesses. A zero score guesses the negative class."""
        return self._count("n_errors")

    @property
    def n_mistakes(self) -> int:
        """Rounds with y·score ≤ 0, which is what the theorems count."""
        return self._count("n_mistakes")

    @property
    def n_updates(self) -> int:
        """Rounds on which the rule's update test fired."""
        return self._count("n_updates")

    def _count(self, counter: str) -> int:
        raise NotImplementedError


def require_epochs(epochs: Any) -> None:
    require(isinstance(epochs, int | np.integer) and epochs >= 1, f"epochs must be 1 or more, not {epochs!r}")


def importance_weights(weight: Any, n: int) -> Floats:
    """One weight for each of n rows, or one for all."""
    if weight is None:
        return UNWEIGHTED
    if type(weight) is float and 0.0 <= weight < _HEAVIEST:
        return np.array([weight])
    weights = np.asarray(weight)
    if weights.dtype.kind not in "biuf" or weights.shape not in ((), (n,)):
        raise InputError(f"weight must be one number, or one for each of the {n:,} rows, not {weight!r:.60}")
    weights = np.array(weights, np.float64, ndmin=1)
    if not (is_usable := (weights >= 0) & (weights < _HEAVIEST)).all():
        row = int(is_usable.argmin())
        raise InputError(f"an importance weight must be finite and not negative, not {weights[row]}", row)
    return weights
