"""The record of a learner on a stream: what the theorems and their audits read.

It holds the learner's scores and weights, and none of its own counts. Which rounds were mistakes, and which
should have been updates, follows from the scores.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self, TypeAlias, TypeVar, cast

import numpy as np

from bounds.geometry.losses import hinge
from bounds.geometry.problem import Problem
from bounds.geometry.rows import Flags, Floats, Integers
from bounds.recording.path import Path
from bounds.recording.settings import Settings

Kind: TypeAlias = Literal["binary", "multiclass", "regression", "structured", "mixed"]
Ties: TypeAlias = Literal["mistake", "positive", "negative"]
"""What a score of exactly 0 is: a mistake for both labels, or a guess of one of them."""
T = TypeVar("T")

FLOAT64_TOLERANCE = 1e-9
FLOAT32_TOLERANCE = 2e-5


@dataclass(frozen=True, eq=False)
class Run:
    """Unless it says otherwise, each array has an entry for each round, taken before that round's update."""

    problem: Problem
    settings: Settings
    kind: Kind
    scores: Floats
    margins: Floats
    """The learner's, as it logged them, on the scale of `Problem.margins`."""
    importance: Floats
    """The importance weights, c."""
    path: Path | None
    """None if there is no audit."""
    tolerance: float = FLOAT64_TOLERANCE
    """The allowance for rounding, relative to the largest term of a comparison."""
    ties: Ties = "mistake"
    threshold: float = 0.0
    """A score is w·x less this."""
    has_intercept: bool = False
    untrained_margins: Floats = field(default_factory=lambda: np.zeros(0))
    """The margins on the first few examples, before anything was learnt."""
    probe_step: Callable[[], float | None] = lambda: None
    """Measures the step η on another copy of the learner."""
    notes: tuple[str, ...] = ()
    """What was found out about the learner, for the report."""
    _remembered: dict[Hashable, object] = field(default_factory=dict, init=False)

    @property
    def n_rounds(self) -> int:
        return len(self.margins)

    @property
    def epochs(self) -> float:
        return self.n_rounds / self.problem.n

    @cached_property
    def order(self) -> Integers:
        """The example of each round."""
        return np.arange(self.n_rounds) % self.problem.n

    @cached_property
    def labels(self) -> Floats:
        return self.problem.labels[self.order]

    @cached_property
    def is_weighted(self) -> bool:
        return bool((self.importance != 1).any())

    @cached_property
    def mistakes(self) -> Flags:
        if self.ties == "mistake":
            return self.margins <= 0
        guess_on_a_tie = 1 if self.ties == "positive" else -1
        return (self.margins < 0) | ((self.margins == 0) & (self.labels != guess_on_a_tie))

    @cached_property
    def moved(self) -> Flags:
        """The rounds that were seen to change the weights. Past the audit, none is."""
        moved = np.zeros(self.n_rounds, bool)
        if self.path:
            moved[: self.path.n_rounds] = self.path.moved
        return moved

    @cached_property
    def losses(self) -> Floats:
        """The learner's hinge loss, ℓ."""
        return hinge(self.margins)

    @cached_property
    def squared(self) -> Floats:
        """‖z‖²."""
        return self.problem.squared[self.order]

    @cached_property
    def radius_squared(self) -> Floats:
        """R² of each prefix: the largest c·‖z‖²."""
        return np.maximum.accumulate(self.importance * self.squared)

    def total(self, values: Floats | Flags) -> Floats:
        """The sum over each prefix, in which a round counts by its importance."""
        return np.cumsum(self.importance * values if self.is_weighted else values)

    def margins_of(self, u: Floats) -> Floats:
        return self.problem.margins(u)[self.order]

    def losses_of(self, u: Floats) -> Floats:
        """A comparator's hinge loss, ℓ*."""
        return hinge(self.margins_of(u))

    def is_due(self, t: int, wanted: float) -> bool:
        """Whether a rule that wants this margin had to update on round t, counted from 0.

        Where the margin equals it to within rounding, either choice keeps a theorem, and the weights show which
        was made.
        """
        if self.mistakes[t]:
            return True
        shortfall = wanted - self.margins[t]
        if abs(shortfall) <= self.tolerance * wanted:
            return bool(self.moved[t])
        return bool(shortfall > 0)

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something once for this run, for a theorem whose comparator, sides and audit all need it."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        return cast(T, self._remembered[key])

    @cached_property
    def step_size(self) -> float:
        """The constant η of an additive rule: as its first move shows it, else as it is stated or probed."""
        if self.path:
            lengths = self.importance * np.sqrt(self.squared)
            moves = np.flatnonzero(self.moved & (lengths > 0))
            if len(moves):
                before, after = self.path.states[self.path.at[moves[0] : moves[0] + 2]]
                return float(np.linalg.norm(after - before) / lengths[moves[0]])
        if self.settings.has("rate"):
            return self.settings.number("rate")
        return self.probe_step() or 1.0

    @property
    def weights(self) -> Path:
        """The path, for an audit, which runs only if there is one."""
        assert self.path is not None
        return self.path

    @cached_property
    def audited(self) -> Self:
        """The rounds for which the weights are known."""
        if self.weights.n_rounds == self.n_rounds:
            return self
        known = slice(self.weights.n_rounds)
        return replace(self, scores=self.scores[known], margins=self.margins[known], importance=self.importance[known])

    @cached_property
    def implied_margins(self) -> Floats:
        """The margins that the recorded weights give, on the audited rounds."""
        run = self.audited
        margins = self.problem.paired_margins(run.order, self.weights.states, self.weights.at[:-1])
        return margins - self.threshold * run.labels

    @cached_property
    def first_misscored_round(self) -> int | None:
        """The first audited round, counted from 0, whose score is not that of the recorded weights."""
        run = self.audited
        size = np.sqrt(np.maximum.accumulate(self.weights.squares[0]) * run.squared) + abs(self.threshold)
        if self.kind == "regression":
            size = size + np.abs(run.labels) + 1.0
        misscored = np.flatnonzero(np.abs(run.margins - self.implied_margins) > self.tolerance * size)
        return int(misscored[0]) if len(misscored) else None
