"""What the theorems about gradient descent share."""

from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable


def constant_rate(run: Run) -> float:
    """η. Raises NotApplicable unless it is given and constant, with no weight decay."""
    settings = run.settings
    if not settings.has("rate") or settings.get("schedule") not in (None, "constant"):
        raise NotApplicable("it needs a constant step, given as rate=; for other steps the proof needs a projection")
    if settings.flag("l2"):
        raise NotApplicable("its proof does not include weight decay; see Pegasos")
    return settings.number("rate")
