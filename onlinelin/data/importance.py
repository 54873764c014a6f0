"""Importance weights."""

from typing import Any

import numpy as np

from onlinelin.engine.state import Floats
from onlinelin.errors import InputError

UNWEIGHTED = np.ones(1)
HEAVIEST = 1e100


def importance_weights(weight: Any, n: int) -> Floats:
    """Return one weight for each of n rows, or one for all."""
    if weight is None or (type(weight) is float and weight == 1.0):
        return UNWEIGHTED
    try:
        weights = np.asarray(weight)
    except ValueError:
        weights = np.zeros(0, object)
    if weights.dtype.kind not in "biuf" or weights.shape not in ((), (n,)):
        raise InputError(f"weight must be one number, or one for each of the {n:,} rows, not {weight!r:.60}")
    weights = np.array(weights, np.float64, ndmin=1)
    is_usable = (weights >= 0) & (weights < HEAVIEST)
    if not is_usable.all():
        row = int(is_usable.argmin())
        raise InputError(f"an importance weight must be finite and not negative, not {weights[row]}", row)
    return weights


def counted_rows(weights: Floats, n: int) -> Any:
    """Return which of n rows have a weight above 0, or None if all do."""
    return None if weights is UNWEIGHTED or weights.all() else np.broadcast_to(weights > 0, n)
