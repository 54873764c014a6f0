"""What the theorems about experts share. They rebuild the weights from the stream, and never read the learner's."""

import numpy as np

from bounds.geometry.rows import Flags, Floats, Rows, dense
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable

_MAX_CELLS = 2**25


def by_round(run: Run, rows: Rows) -> Floats:
    """Each round's row, dense."""
    if run.n_rounds * rows.shape[1] > _MAX_CELLS:
        raise NotApplicable(f"it needs every weight on every round, and there are over {_MAX_CELLS:,} of those")
    return dense(rows[run.order])


def sums_before(values: Floats | Flags) -> Floats:
    """The sum of the rows before each round, and then of them all."""
    return np.cumsum(np.vstack([np.zeros(values.shape[1]), values]), axis=0)
