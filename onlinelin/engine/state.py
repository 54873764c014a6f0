"""The flat arrays that the loop reads and writes, and the codes with which it answers."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Columns 0 and 1 belong to the constant features +1 and −1, so feature j is in column FIRST + j.
FIRST = 2

COUNTERS = ("n_seen", "n_mistakes", "n_errors", "n_updates", "base_mistakes", "base_errors", "known")

LEDGER = np.dtype(
    [(name, "i8") for name in COUNTERS]
    + [
        # `known` says which labels have been met: a bit for each side, or the number of classes.
        ("width", "i8"),
        ("constants", "i8"),
        ("n_slots", "i8"),  # kernel examples stored, evicted ones included
        ("n_entries", "i8"),  # their non-zeros, in a sparse store
        ("n_live", "i8"),
        ("slot", "i8"),  # where the current example is stored
        ("slot_round", "i8"),  # the round for which `slot` holds
        ("block_slots", "i8"),  # `n_slots` when the current block of products was computed
        # The settings of the spaces.
        ("budget", "i8"),
        ("seed", "i8"),
        ("gamma", "f8"),
        ("coef0", "f8"),
        ("noise", "f8"),
        ("passive_above", "f8"),
        ("threshold", "f8"),
        ("slope", "f8"),
        ("start", "f8"),
        ("p", "f8"),
        ("resolution", "f8"),
    ]
)

# One record for each output: the only one of a binary learner or regressor, or one for each class.
REGISTERS = np.dtype(
    [
        ("rounds", "f8"),
        ("updates", "f8"),
        ("radius_squared", "f8"),
        ("scale", "f8"),  # the weights are `scale` times those in the table
        ("norm", "f8"),  # the squared norm of the table's weights, or a link's normaliser
        ("private", "f8"),  # the squared norm that ROMMA's noise term adds
        ("capped", "f8"),
        ("infeasible", "f8"),
        ("shift", "f8"),  # a link's cached weights are divided by 2^shift
        ("factor", "f8"),  # and times this they are the true ones
        ("peak", "f8"),  # the largest `norm` since it was last summed afresh
        ("reach", "f8"),  # the columns that a full covariance has used
        ("run", "f8"),
        ("best_run", "f8"),
        ("pocket", "f8"),  # how many times the pocket has been filled
    ]
)


class State(NamedTuple):
    table: Floats
    """Indexed by output, plane and column. Plane 0 holds the weights; spaces and observers add more."""
    registers: Any
    ledger: Any
    settings: Any
    """The numbers that the rule reads from `self`."""
    work: Any
    """Scratch space for heads with several outputs, else None."""
    store: Any
    """A kernel learner's examples, else None."""


# A round answers with (guess + 1)·GUESS + UPDATE + MISTAKE, or with minus a cause of refusal.
MISTAKE, UPDATE, GUESS = 1, 2, 4
BAD_VALUE, BAD_INDICES, BAD_WIDTH, DIVERGED, STORE_FULL = 1, 2, 3, 4, 5
CAUSES = 8  # the loop reports −(row·CAUSES + cause)
