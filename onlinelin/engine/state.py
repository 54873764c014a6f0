"""What a part declares, and the flat arrays in which that is kept."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

FIRST = 2
"""Columns 0 and 1 belong to the constant features +1 and −1, so feature j is in column FIRST + j."""


class State(NamedTuple):
    table: Floats
    """Indexed by output, plane and column."""
    registers: Any
    """A record of scalars for each output: the only one of a binary learner or regressor, or one for each class."""
    ledger: Any
    """One record of the scalars that all outputs share."""
    attributes: Any = None
    """The numbers of a rule's `self`."""
    work: Any = None
    """Scratch space with a column for each output."""
    scratch: Any = None
    """Scratch space with a row for each output, as long as a plane."""
    store: Any = None
    """Further arrays, such as a kernel learner's examples."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Part:
    """A space, head, observer or view. It names its state, with starting values, and `Memory` does the rest."""

    planes: Mapping[str, float] = field(default_factory=dict)
    """Values for each output and column."""
    square: str | None = None
    """The name of a matrix for each output. It takes a plane for each column, after all the other planes."""
    registers: Mapping[str, float] = field(default_factory=dict)
    """Scalars for each output."""
    ledger: Mapping[str, float] = field(default_factory=dict)
    """Scalars that all outputs share. One that starts as an int is kept as one."""
    settings: Mapping[str, float] = field(default_factory=dict)
    """More fields of the ledger, which are not saved: they come from parameters, or last only for a call."""
    work_rows: int = 0
    """How many rows of `State.work` it needs."""
    has_scratch: bool = False
    least_width: int = 0
    """The columns that it uses however narrow the rows are."""
    initialise: Callable[[State, slice, slice], None] | None = None
    """(state, outputs, columns), in Python: fill a new region of the table, if starting values are not enough."""
    is_sound: Callable[[State], bool] | None = None
    """(state), in Python: whether a loaded state is safe to run. It checks what the loop would use as an index."""
    honours: frozenset[str] = frozenset({"keep", "limit", "precision", "w_squared", "feature_rule"})
    """The fields of `Step` beyond the gain that it carries out, and what else a rule may use with it."""
