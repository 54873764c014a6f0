"""The template of a theorem."""

import math
from collections.abc import Iterator
from typing import ClassVar, Generic, NamedTuple, TypeVar, cast

import numpy as np

from bounds.draw import Draw
from bounds.geometry.moving import Moving
from bounds.geometry.problem import Problem
from bounds.geometry.rows import Flags, Floats, scaled_to_match
from bounds.inputs import GivenLabels, GivenRows, Model
from bounds.recording.run import Kind, Run
from bounds.recording.settings import NotApplicable, Settings

U = TypeVar("U", bound=Floats | Moving)


class Sides(NamedTuple):
    """observed ≤ bound, for each prefix of the stream."""

    observed: Floats | float
    """An entry for each prefix; or one number, for a claim about the whole stream alone."""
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


class Theorem(Generic[U]):
    """A bound, and the steps of its proof. A subclass needs a `name` and `sides`; the rest is optional.

    It is taken wherever a theorem's name is. One in a file under `bounds/theorems` is also known by its name.
    """

    name: ClassVar[str]
    source: ClassVar[str] = ""
    assumptions: ClassVar[str] = "any stream"
    inequality: ClassVar[str] = ""
    """In LaTeX."""
    observed: ClassVar[str] = "mistakes"
    """What the bound limits."""
    kinds: ClassVar[tuple[Kind, ...]] = ("binary",)
    """The learners that it is stated for: "binary", "multiclass" or "regression"."""
    inputs: ClassVar[str] = "any"
    """The streams that a search tries, unless `stream` makes them: "any", "separable", "unit" or "boolean"."""
    epochs: ClassVar[int] = 1
    """The passes that a search makes over each stream."""
    settings: ClassVar[tuple[str, ...]] = ()
    """The names that it reads from `run.settings`, so that a check accepts them. To cover a `budget`, name it."""
    covers_importance: ClassVar[bool] = False
    """Whether its sides and steps allow for `run.importance`."""
    has_additive_steps: ClassVar[bool] = True
    """Whether its rule is w ← keep·w + gain·z, which is quicker to follow under another library's kernel."""
    may_overflow: ClassVar[bool] = False
    """Whether a right rule can overflow on ordinary rows, as one does whose rate is too large."""
    seeds: ClassVar[int] = 0
    """If not 0, the bound is on the mean of `observed` over `rerun`s, of which a check makes at most this many."""
    holds_for_every_u: ClassVar[bool] = False
    """Whether `comparator` only picks a good fixed vector, so that `prove` may skip it."""
    rank: ClassVar[float] = math.inf
    """Its place among the built-in theorems."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    @property
    def has_audit(self) -> bool:
        return type(self).audit is not Theorem.audit

    @property
    def has_invariants(self) -> bool:
        return type(self).invariants is not Theorem.invariants

    @property
    def reads_weights(self) -> bool:
        """Whether the weights are recorded, and each score must be w·x. Unless set, that is so if there is an audit."""
        return self.has_audit

    def is_about(self, learner: Model) -> bool:
        """Whether `check` applies it to this onlinelin learner unasked, if it is built in."""
        return False

    def learners(self) -> list[Model]:
        """Those that `verify` holds to it, if it is built in."""
        return []

    def stream(self, draw: Draw) -> tuple[GivenRows, GivenLabels] | None:
        """One stream for a search, as (X, y). With None, the search makes one of the kind that `inputs` names."""
        return None

    def require_stream(self, problem: Problem, settings: Settings) -> None:
        """Raise NotApplicable for a stream on which even a right learner may stop with an error."""

    def require_start(self, run: Run) -> None:
        """Raise NotApplicable unless the learner began as the theorem assumes."""
        require_weights(run, np.zeros(run.problem.width), "w = 0, with no threshold")

    def comparator(self, run: Run) -> U:
        """The u to compare with, zero unless this is overridden. Raise NotApplicable if an assumption is not met."""
        return cast(U, np.zeros(run.problem.width))

    def sides(self, run: Run, u: U) -> Sides:
        """What the bound limits, and the bound."""
        raise NotImplementedError

    def audit(self, run: Run, u: U) -> Iterator[ProofStep]:
        """The inequalities that the proof sums."""
        return iter(())

    def audit_scores(self, run: Run, u: U) -> Iterator[ProofStep]:
        """What is checked in their place when there are no weights, if the bound alone says too little."""
        return iter(())

    def lemmas(self, run: Run, u: U) -> Iterator[ProofStep]:
        """For `prove`: steps about one round that are shown before the audit's, to help the solver."""
        return iter(())

    def invariants(self, run: Run, u: U) -> Iterator[ProofStep]:
        """For `prove`: what holds at the start and after every round, and gives the bound."""
        return iter(())

    def rerun(self, run: Run, seed: int) -> Run:
        """One of the runs that a bound in expectation is about. Unless overridden, the learner gets the seed."""
        return run.again(seed=seed)

    def tight(self) -> Case | None:
        """A case that attains the bound, to within 1%, if there is one."""
        return None

    def published(self, run: Run, u: U) -> Floats:
        """The comparator as a report shows it."""
        if isinstance(u, Moving):
            return np.array([run.problem.publish(vector) for vector in u.vectors])
        vector = cast(Floats, u)
        return run.problem.publish(vector) if np.shape(vector) == (run.problem.width,) else vector


GivenTheorem = str | Theorem | type[Theorem]
"""A built-in theorem's name, a theorem, or its class."""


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
