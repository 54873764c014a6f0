"""The record of a learner on a stream: what the theorems and their audits read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

import onlinelin as ol
from bounds.geometry.problem import Problem
from bounds.geometry.solvers import Floats

Flags = NDArray[np.bool_]
_REQUIRED = object()
_NAMES = (
    "C", "a", "alpha", "B", "budget", "classes", "covariance", "epsilon", "fit_intercept", "gamma", "kernel", "l2",
    "link", "loss", "loss_parameter", "margin", "n_capped", "n_features", "noise", "p", "project", "r", "rate",
    "regression", "schedule", "threshold", "update",
)  # fmt: skip


class NotApplicable(Exception):
    """A theorem's assumptions are not met. The message says which."""


@dataclass(frozen=True)
class Settings:
    """What a theorem must know of a learner: from keywords, else from the learner's attributes."""

    learner: Any
    keywords: Mapping[str, Any]

    def __post_init__(self) -> None:
        if unknown := [name for name in self.keywords if name not in _NAMES]:
            raise ol.ParameterError(
                f"no theorem reads {unknown[0]}=, and keywords do not reach the learner; they are: {', '.join(_NAMES)}"
            )

    def get(self, name: str, default: Any = _REQUIRED) -> Any:
        assert name in _NAMES, name
        value = self.keywords.get(name, getattr(self.learner, name, None))
        if value is None and default is _REQUIRED:
            raise NotApplicable(f"it needs the learner's {name}; pass {name}=, or give the learner that attribute")
        return default if value is None else value


@dataclass(frozen=True)
class Path:
    """The weights before each of the first rounds, and after the last. Repeats are stored once."""

    states: Floats
    at: NDArray[np.intp]

    @property
    def n_rounds(self) -> int:
        return len(self.at) - 1

    @property
    def changed(self) -> Flags:
        return self.at[1:] != self.at[:-1]

    def around(self, of_states: Callable[[Floats], Any]) -> tuple[Any, Any]:
        """A function of the weights, which it takes as rows, before and after each round."""
        values = of_states(self.states)[self.at]
        return values[:-1], values[1:]

    def dots(self, u: Floats) -> tuple[Floats, Floats]:
        return self.around(lambda states: states @ u)

    @cached_property
    def squares(self) -> tuple[Floats, Floats]:
        return self.around(lambda states: np.einsum("ij,ij->i", states, states))

    def dots_after(self, rows: Any) -> Any:
        """Each round's new weights times that round's row."""
        if not sparse.issparse(rows):
            return np.einsum("ij,ij->i", self.states[self.at[1:]], rows)
        owners = np.repeat(np.arange(self.n_rounds), np.diff(rows.indptr))
        return np.bincount(owners, rows.data * self.states[self.at[1:][owners], rows.indices], self.n_rounds)


@dataclass(frozen=True, eq=False)
class Run:
    problem: Problem
    settings: Settings
    kind: str
    """"binary", "multiclass", "regression", "structured" or "mixed"."""
    scores: Floats
    margins: Floats
    """The learner's, as it logged them, on the scale of `Problem.margins`."""
    updates: Any
    path: Path | None
    tolerance: float
    """Relative to the largest term of a comparison: wider for a learner that works in float32."""

    @property
    def n_rounds(self) -> int:
        return len(self.margins)

    @property
    def epochs(self) -> float:
        return self.n_rounds / self.problem.n

    @cached_property
    def order(self) -> NDArray[np.intp]:
        """The example of each round."""
        return np.arange(self.n_rounds) % self.problem.n

    @cached_property
    def mistakes(self) -> Flags:
        return self.margins <= 0

    @cached_property
    def losses(self) -> Floats:
        return np.maximum(0.0, 1.0 - self.margins)

    @cached_property
    def squared(self) -> Floats:
        return self.problem.squared[self.order]

    @cached_property
    def radius_squared(self) -> Floats:
        """R² of each prefix."""
        return np.maximum.accumulate(self.squared)

    @property
    def weights(self) -> Path:
        assert self.path is not None, "an audit runs only on a learner that shows its weights"
        return self.path

    def margins_of(self, u: Floats) -> Floats:
        return self.problem.margins(u)[self.order]

    def losses_of(self, u: Floats) -> Floats:
        return self.problem.losses(u)[self.order]

    def audited(self) -> "Run":
        """The rounds for which the weights are known."""
        rounds = slice(self.weights.n_rounds)
        return replace(self, scores=self.scores[rounds], margins=self.margins[rounds], updates=self.updates[rounds])

    @cached_property
    def step_size(self) -> float | None:
        """The constant η of an additive rule, as its first change of weights shows it."""
        if self.path is None:
            return self.settings.get("rate", None)
        moved = np.flatnonzero(self.path.changed & (self.squared[: self.path.n_rounds] > 0))
        if not len(moved):
            return 1.0
        before, after = self.path.states[self.path.at[moved[0] : moved[0] + 2]]
        return float(np.linalg.norm(after - before) / np.sqrt(self.squared[moved[0]]))
