"""Running scores of guesses against labels: overall, in a window, and over time, all in constant memory."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from onlinelin.engine.state import Floats
from onlinelin.errors import require
from onlinelin.evaluation.tallies import Tally
from onlinelin.model.base import Model

Figures = dict[str, float]
Sums = Callable[[str], Floats | None]
"""Gives a tally's sums by its name, over all the rounds or the latest."""

OWN = "own"
BASELINE = "baseline"
_CURVE_POINTS = 400
_FEWEST_JUDGED = 50


class Metrics:
    """Scores of one model's guesses, beside those of a baseline that sees only labels. `metrics_for` makes one."""

    loss_name = "error_rate"
    """The figure that the learning curve shows."""
    _baseline_name: ClassVar[str]
    _STATE: ClassVar[tuple[str, ...]] = ("n", "_loss", "_stride", "_curve")

    def __init__(self, model: Model, window: int) -> None:
        require(window >= 1, f"window must be 1 or more, not {window!r}")
        self.n = 0
        self.window = window
        self._model = model
        self._tallies = {
            name: Tally(count, 1 if BASELINE in name else window) for name, count in self._counters().items()
        }
        self._loss = 0.0
        self._stride = 1
        self._curve = np.zeros(0)

    @property
    def task(self) -> str:
        return self._model.task

    def update(self, y: Any, guesses: Any, *, scores: Any = None, probabilities: Any = None) -> None:
        """Take in labels, and the guesses for them.

        A binary model's `scores` give the AUC. `probabilities`, as `predict_proba_many` has them, give the log-loss
        and the AUC.
        """
        if len(y):
            self._extend_curve(self._add(y, guesses, scores, probabilities))

    def test(self, X: Any, y: Any, guesses: Any = None) -> None:
        """Score the model on rows, which it does not learn. Pass its guesses for them, if they are at hand."""
        model = self._model
        has_odds = model.has_probabilities and len(model.classes) > 1
        probabilities = model.predict_proba_many(X) if has_odds else None
        self.update(y, model.predict_many(X) if guesses is None else guesses, probabilities=probabilities)

    def for_test(self) -> Self:
        """Return metrics for held-out rows, whose baseline is fixed by the labels so far."""
        return type(self)(self._model, self.window)

    def overall(self) -> Figures:
        """The figures, by name, over all guesses."""
        return self._figures(lambda name: self._tallies[name].overall(), OWN) if self.n else {}

    def recent(self) -> Figures:
        """The figures over the last `window` guesses."""
        return self._figures(lambda name: self._tallies[name].recent(), OWN) if self.n else {}

    def baseline(self) -> Figures:
        """The overall figures of guessing the commonest label so far, or the mean so far."""
        if self._tallies[BASELINE].overall() is None:
            return {}
        return self._figures(lambda name: self._tallies[name].overall(), BASELINE)

    def merit(self) -> tuple[str, float]:
        """The name and value of the figure that ranks learners, even if a class is rare. Higher is better."""
        return "accuracy", self.overall()["accuracy"]

    @property
    def caveat(self) -> str | None:
        """Why a figure is left out, if one is."""
        return None

    @property
    def failure(self) -> str | None:
        """A warning, if the model is no better than the baseline."""
        own = self.overall()
        baseline = self.baseline()
        name = next((name for name in ("log_loss", "rmse", "error_rate") if name in own and name in baseline), None)
        if name is None or self.n < _FEWEST_JUDGED or own[name] < baseline[name]:
            return None
        figures = f"{name.replace('_', ' ')} {own[name]:.4g} against {baseline[name]:.4g}"
        return f"the model is no better than guessing {self._baseline_name}: {figures}"

    def curve(self) -> tuple[Any, Floats, Floats]:
        """Up to 400 round numbers; the mean loss until each; and that over about the last `window` rounds."""
        rounds = self._stride * np.arange(1, len(self._curve) + 1)
        lag = max(round(self.window / self._stride), 1)
        earlier = np.append(np.zeros(lag), self._curve)[: len(rounds)]
        return rounds, self._curve / rounds, (self._curve - earlier) / np.minimum(rounds, lag * self._stride)

    def plot(self, ax: Any = None) -> Any:
        """Draw the learning curve, and return the axes."""
        from onlinelin.evaluation.curves import learning_curve

        return learning_curve(self.curve(), self.window, self.loss_name, ax)

    def __repr__(self) -> str:
        return f"<{self.n:,} guesses: {', '.join(f'{name} {value:.4g}' for name, value in self.overall().items())}>"

    def snapshot(self) -> dict[str, Any]:
        others = {name: tally.snapshot() for name, tally in self._tallies.items()}
        return {name: getattr(self, name) for name in self._STATE} | others.pop(OWN) | {"tallies": others}

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        """Format 1 has only the model's own tally, so the others then begin afresh."""
        for name in self._STATE:
            setattr(self, name, snapshot.get(name, getattr(self, name)))
        for name, state in {OWN: snapshot, **snapshot.get("tallies", {})}.items():
            self._tallies[name].restore(state)

    def _counters(self) -> dict[str, Callable[..., Floats]]:
        """Return what each tally sums."""
        raise NotImplementedError

    def _add(self, y: Any, guesses: Any, scores: Any, probabilities: Any) -> Any:
        """Add some rounds to the tallies, and return the loss of each."""
        raise NotImplementedError

    def _figures(self, sums: Sums, whose: str) -> Figures:
        raise NotImplementedError

    def _extend_curve(self, losses: Any) -> None:
        totals = self._loss + np.cumsum(losses)
        while (self.n + len(totals)) // self._stride > _CURVE_POINTS:
            self._stride *= 2
            self._curve = self._curve[1::2]
        self._curve = np.append(self._curve, totals[-(self.n + 1) % self._stride :: self._stride])
        self.n += len(totals)
        self._loss = float(totals[-1]) if len(totals) else self._loss
