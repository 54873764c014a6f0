"""The template of a theorem."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from bounds.geometry.rows import Flags, Floats, scaled_to_match
from bounds.inputs import GivenLabels, GivenRows, Model
from bounds.recording.run import Kind, Run
from bounds.recording.settings import NotApplicable


class Sides(NamedTuple):
    """observed ≤ bound, for each prefix of the stream."""

    observed: Floats
    bound: Floats | float
    scale: Floats | float = 0.0
    """The size of any terms that cancel within them, which sets the allowance for rounding."""


class ProofStep(NamedTuple):
    """left ≤ right, or left = right, on each round that `where` selects."""

    name: str
    left: Floats | float
    right: Floats | float
    scale: Floats | float = 0.0
    """As for `Sides`."""
    where: Flags | bool = True
    is_identity: bool = False


class Case(NamedTuple):
    """A learner and a stream, in the order of the arguments of `check`."""

    learner: Model
    X: GivenRows
    y: GivenLabels
    epochs: int = 1


class Theorem:
    """To add one, put a subclass in a new file under `bounds/theorems`."""

    name: ClassVar[str]
    source: ClassVar[str]
    assumptions: ClassVar[str] = "any stream"
    inequality: ClassVar[str]
    """In LaTeX."""
    observed: ClassVar[str] = "mistakes"
    """What the bound limits."""
    kinds: ClassVar[tuple[Kind, ...]] = ("binary",)
    inputs: ClassVar[str] = "any"
    """Which streams can meet the assumptions: a key of `bounds.search.families.FAMILIES`."""
    settings: ClassVar[tuple[str, ...]] = ()
    """The names that it reads from `run.settings`, so that a check accepts them as keywords."""
    covers_importance: ClassVar[bool] = False
    """Whether its sides and steps allow for `run.importance`."""
    has_additive_steps: ClassVar[bool] = True
    """Whether its rule is w ← keep·w + gain·z, which is all that can be followed under another library's kernel."""
    may_overflow: ClassVar[bool] = False
    """Whether a right rule can overflow on ordinary rows, as one does whose rate is too large."""
    rank: ClassVar[float]
    """Its place in a report."""

    def is_about(self, learner: Model) -> bool:
        """Whether `check` applies it to this onlinelin learner unasked."""
        raise NotImplementedError

    def learners(self) -> list[Model]:
        """Those that `verify` holds to it."""
        raise NotImplementedError

    def require_start(self, run: Run) -> None:
        """Raise NotApplicable unless the learner began as the theorem assumes."""
        require_weights(run, np.zeros(run.problem.width), "w = 0, with no threshold")

    def comparator(self, run: Run) -> Floats:
        """The u to compare with. Raises NotApplicable if the assumptions are not met."""
        raise NotImplementedError

    def sides(self, run: Run, u: Floats) -> Sides:
        raise NotImplementedError

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        """The inequalities that the proof sums."""
        return iter(())

    def audit_scores(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        """What is checked in their place when there are no weights, if the bound alone says too little."""
        return iter(())

    def tight(self) -> Case | None:
        """A case that attains the bound, to within 1%, if there is one."""
        return None

    def published(self, run: Run, u: Floats) -> Floats:
        """The comparator as a report shows it."""
        return run.problem.publish(u)


def require_weights(run: Run, start: Floats, in_words: str, *, threshold: float = 0.0, any_scale: bool = False) -> None:
    """Raise NotApplicable unless the learner began at these weights, or with `any_scale`, at a multiple of them."""
    examples = np.arange(len(run.untrained_margins))
    pairs = []
    if len(examples):
        due = run.problem.paired_margins(examples, start[None], np.zeros_like(examples))
        size = np.linalg.norm(start) * run.problem.radius + abs(threshold) + np.abs(due).max()
        pairs.append((run.untrained_margins, due - threshold * run.problem.labels[examples], size))
    if run.path:
        pairs.append((run.path.states[0], start, np.abs(start).max(initial=0.0) + abs(threshold)))

    is_right = run.threshold == threshold
    for found, due, size in pairs:
        if any_scale:
            found = scaled_to_match(found, due)
        is_right &= bool((np.abs(found - due) <= run.tolerance * size).all())
    if not is_right:
        raise NotApplicable(
            f"it assumes that the learner starts at {in_words}; if this one is trained, pass its class or a "
            "function that makes an untrained one"
        )
