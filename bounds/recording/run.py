"""The record of a learner on a stream: what the theorems and their audits read.

It holds the learner's scores and weights, and none of its own counts. Which rounds were mistakes, and which
should have been updates, follows from the scores.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Protocol, Self, TypeAlias, TypeVar, cast

import numpy as np

from bounds.geometry.losses import hinge
from bounds.geometry.moving import Moving
from bounds.geometry.problem import Problem
from bounds.geometry.rows import Flags, Floats, Integers
from bounds.inputs import OnlineLearner
from bounds.recording.path import Path
from bounds.recording.settings import NotApplicable, Settings

Kind: TypeAlias = Literal[
    "binary", "multiclass", "regression", "structured", "mixed", "committee", "regression committee"
]
Ties: TypeAlias = Literal["mistake", "positive", "negative"]
"""What a score of exactly 0 is: a mistake for both labels, or a guess of one of them."""
T = TypeVar("T")

FLOAT64_TOLERANCE = 1e-9
FLOAT32_TOLERANCE = 2e-5


class Source(Protocol):
    """Where a run came from, so that it can be played again."""

    def make(self) -> OnlineLearner: ...

    def play(self, examples: Integers, seed: int | None) -> tuple[Floats, Floats]:
        """The scores and margins of a new learner, on these examples in this order."""


@dataclass(frozen=True, eq=False)
class Run:
    """The record of a learner on a stream. Each array has an entry for each round, from before its update."""

    problem: Problem
    """The data: `X`, `labels`, and `Z`, whose rows are y·x with the intercept last, or a kernel's features."""
    settings: Settings
    """The learner's parameters, or the keywords that stand for them: `number(name)`, `flag(name)`, `get(name)`."""
    kind: Kind
    scores: Floats
    """What `score_one` gave."""
    margins: Floats
    """y·score; with classes, the label's lead; in regression, 1 + ε − |error|."""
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
    probe_step: Callable[[], float | None] | None = None
    """Measures the step η on another copy of the learner."""
    notes: tuple[str, ...] = ()
    """What was found out about the learner, for the report."""
    source: Source | None = None
    chosen_order: Integers | None = None  # of a run that was played again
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
        if self.chosen_order is not None:
            return self.chosen_order
        return np.arange(self.n_rounds) % self.problem.n

    @cached_property
    def labels(self) -> Floats:
        """±1, a class's number, or a regressor's target."""
        return self.problem.labels[self.order]

    @cached_property
    def is_weighted(self) -> bool:
        return bool((self.importance != 1).any())

    @cached_property
    def mistakes(self) -> Flags:
        """Where the margin is negative, or is 0 and the tie rule counts that."""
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

    def margins_of(self, u: Floats | Moving) -> Floats:
        """A comparator's margins, u·z."""
        if isinstance(u, Moving):
            return self.problem.paired_margins(self.order, u.vectors, u.at[: self.n_rounds])
        return self.problem.margins(u)[self.order]

    def losses_of(self, u: Floats | Moving) -> Floats:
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

    def again(self, examples: Integers | None = None, *, seed: int | None = None) -> Self:
        """The run of a new learner, without its weights: on these examples in this order, or with this seed."""
        order = self.order if examples is None else np.asarray(examples, np.intp)
        scores, margins = self._source().play(order, seed)
        importance = self.importance[order]
        return replace(self, scores=scores, margins=margins, importance=importance, path=None, chosen_order=order)

    def new_learner(self) -> OnlineLearner:
        """An untrained copy of the learner, which takes the labels as `labels` has them."""
        return self._source().make()

    def _source(self) -> Source:
        if self.source is None:
            raise NotApplicable(f"it needs to run the learner again, which cannot be done for {self.kind} learners")
        return self.source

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
        probed = self.probe_step() if self.probe_step else None
        return probed or 1.0

    @property
    def weights(self) -> Path:
        """The weights before and after each audited round: `dots(u)`, `squares` and `approach(u)`."""
        if self.path is None:
            raise NotApplicable("it needs the weights, which are read only for an audit, or if `reads_weights` is set")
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
