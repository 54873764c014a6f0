"""What the theorems about ROMMA share."""

from bounds.geometry.rows import Flags
from bounds.recording.run import Run

CEILING = 1e12
"""Past this R²‖w‖², rounding decides whether an update is feasible, and our ROMMA scales w down."""


def fired(run: Run) -> Flags:
    """The updates: every mistake, and each other round with m < 1 that had to move the weights, or did.

    The proof allows any of the latter to be left out, so a learner need not say whether it is aggressive.
    """
    return run.mistakes | ((run.margins < 1) & (run.moved | run.settings.flag("aggressive")))
