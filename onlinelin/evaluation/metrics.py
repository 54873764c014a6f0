"""Running scores of guesses against labels: overall, in a window, and over time, all in constant memory."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from onlinelin.data.labels import Labels, natural_side
from onlinelin.engine.state import Floats
from onlinelin.errors import require
from onlinelin.model.base import Model

_CURVE_POINTS = 400
_MARKS = frozenset("BIESLU")
_CONTINUING = frozenset("IEL")
_ENDING = frozenset("ESLU")


class Metrics:
    """Scores of one model's guesses. `metrics_for` makes the right kind."""

    task = "binary"
    loss_name = "error_rate"
    """The figure that ranks learners, and that the learning curve shows."""

    def __init__(self, model: Model, window: int) -> None:
        require(window >= 1, f"window must be 1 or more, not {window!r}")
        self.n, self.window = 0, window
        self._model = model
        self._labels = Labels(None)
        self._totals, self._recent = np.zeros((3, 1)), np.zeros((2, 0))
        self._loss, self._stride, self._curve = 0.0, 1, np.zeros(0)

    def update(self, y: Any, guesses: Any) -> None:
        """Take in labels, and the guesses for them."""
        truth, guess = self._pairs(y, guesses)
        counts = self._counts(truth, guess)
        self._totals = counts + np.pad(self._totals, ((0, 0), (0, counts.shape[1] - self._totals.shape[1])))
        latest = np.array([truth[-self.window :], guess[-self.window :]])
        self._recent = np.hstack([self._recent, latest])[:, -self.window :]
        losses = self._loss + np.cumsum(self._losses(truth, guess))
        while (self.n + len(losses)) // self._stride > _CURVE_POINTS:
            self._stride, self._curve = 2 * self._stride, self._curve[1::2]
        self._curve = np.append(self._curve, losses[-(self.n + 1) % self._stride :: self._stride])
        self.n, self._loss = self.n + len(losses), float(losses[-1]) if len(losses) else self._loss

    def overall(self) -> dict[str, float]:
        """The figures, by name, over all guesses."""
        return self._figures(self._totals) if self.n else {}

    def recent(self) -> dict[str, float]:
        """The figures over the last `window` guesses."""
        return self._figures(self._counts(*self._recent)) if self.n else {}

    @property
    def caveat(self) -> str | None:
        """Why a figure is left out, if one is."""
        return None

    def curve(self) -> tuple[Any, Floats, Floats]:
        """Up to 400 round numbers; the mean loss until each; and that over about the last `window` rounds."""
        rounds, lag = (
            self._stride * np.arange(1, len(self._curve) + 1),
            max(round(self.window / self._stride), 1),
        )
        earlier = np.append(np.zeros(lag), self._curve)[: len(rounds)]
        return rounds, self._curve / rounds, (self._curve - earlier) / np.minimum(rounds, lag * self._stride)

    def plot(self, ax: Any = None) -> Any:
        """Draw the learning curve, and return the axes."""
        from onlinelin.evaluation.curves import learning_curve

        return learning_curve(self.curve(), self.window, self.loss_name, ax)

    def __repr__(self) -> str:
        return f"<{self.n:,} guesses: {', '.join(f'{name} {value:.4g}' for name, value in self.overall().items())}>"

    def snapshot(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._STATE} | {"classes": list(self._labels.classes)}

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        self._labels.restore(snapshot["classes"])
        for name in self._STATE:
            setattr(self, name, snapshot[name])

    _STATE: tuple[str, ...] = ("n", "_totals", "_recent", "_loss", "_stride", "_curve")

    def _pairs(self, y: Any, guesses: Any) -> tuple[Any, Any]:
        """Labels and guesses as numbers. No guess is −1."""
        truth = self._labels.encode(y)
        if isinstance(guesses, np.ndarray) and guesses.dtype != object:
            return truth, self._labels.encode(guesses)
        guesses, codes = np.array(guesses, object), np.full(len(guesses), -1)
        is_made = np.not_equal(guesses, None)  # type: ignore[call-overload]
        codes[is_made] = self._labels.encode(guesses[is_made])
        return truth, codes

    def _losses(self, truth: Any, guess: Any) -> Any:
        return truth != guess

    def _counts(self, truth: Any, guess: Any) -> Floats:
        """Sums that add up over batches: for each class, its hits, labels and guesses."""
        truth, guess, size = truth.astype(np.intp), guess.astype(np.intp), max(self._labels.n_outputs, 1)
        return np.array(
            [
                np.bincount(truth, truth == guess, size),
                np.bincount(truth, None, size),
                np.bincount(guess + 1, None, size + 1)[1:],
            ]
        )

    def _figures(self, counts: Floats) -> dict[str, float]:
        accuracy = float(counts[0].sum() / counts[1].sum())
        return {"error_rate": float((counts[1] - counts[0]).sum() / counts[1].sum()), "accuracy": accuracy}


def _f1(hits: Any, labelled: Any, guessed: Any) -> Any:
    return 2 * hits / np.maximum(labelled + guessed, 1)


class _Binary(Metrics):
    @property
    def caveat(self) -> str | None:
        if self._positive() is None:
            return "F1 is left out, since either label could be the positive one; give classes as (negative, positive)"
        return None

    def _positive(self) -> Any:
        labels = self._model._labels
        if labels.is_declared:
            return labels.classes[1]
        sides = [natural_side(label) for label in labels.classes]
        return 1 if None not in sides and len(set(sides)) == len(sides) else None

    def _figures(self, counts: Floats) -> dict[str, float]:
        if (positive := self._positive()) is None:
            return super()._figures(counts)
        code = self._labels.codes.get(positive)
        return super()._figures(counts) | {"f1": 0.0 if code is None else float(_f1(*counts[:, code]))}


class _Multiclass(Metrics):
    task = "multiclass"

    def _figures(self, counts: Floats) -> dict[str, float]:
        return super()._figures(counts) | {"macro_f1": float(_f1(*counts[:, counts.any(axis=0)]).mean())}


class _Regression(Metrics):
    task = "regression"
    loss_name = "mae"

    def _pairs(self, y: Any, guesses: Any) -> tuple[Any, Any]:
        return np.asarray(y, np.float64), np.asarray(guesses, np.float64)

    def _losses(self, truth: Any, guess: Any) -> Any:
        return np.abs(truth - guess)

    def _counts(self, truth: Any, guess: Any) -> Floats:
        errors = self._losses(truth, guess)
        return np.array([[len(errors)], [errors.sum()], [errors @ errors]])

    def _figures(self, counts: Floats) -> dict[str, float]:
        n, absolute, squared = counts[:, 0].tolist()
        return {"mae": absolute / n, "rmse": math.sqrt(squared / n)}


class _Tagging(Metrics):
    """The figures are over tokens; if the tags mark chunks, `overall` adds their F1."""

    task = "tagging"
    _STATE = (*Metrics._STATE, "_chunks")
    _chunks = np.zeros(3)

    def update(self, y: Any, guesses: Any) -> None:
        super().update(list(chain.from_iterable(y)), list(chain.from_iterable(guesses)))
        for true, guessed in zip(map(chunks, y), map(chunks, guesses), strict=True) if self._marks_chunks() else ():
            self._chunks = self._chunks + np.array([len(true & guessed), len(true), len(guessed)])

    def overall(self) -> dict[str, float]:
        return super().overall() | ({"chunk_f1": float(_f1(*self._chunks))} if self._marks_chunks() else {})

    def _marks_chunks(self) -> bool:
        return any(chunks([tag]) for tag in self._labels.classes)


def chunks(tags: Sequence[str | None]) -> set[tuple[int, int, str]]:
    """The (start, stop, type) of each chunk, in IOB, IOE, IOBES or BILOU. An I- with no chunk open begins one."""
    found = set()
    start = 0
    kind = None
    has_ended = False
    for position, tag in enumerate([*tags, "O"]):
        mark, _, own = str(tag).partition("-")
        if kind is not None and (has_ended or mark not in _CONTINUING or own != kind):
            found.add((start, position, kind))
            kind = None
        if kind is None and own and mark in _MARKS:
            start = position
            kind = own
        has_ended = mark in _ENDING
    return found


def metrics_for(model: Model, window: int = 1000) -> Metrics:
    """Error rate, accuracy and F1; for a regressor, MAE and RMSE; for a tagger, token accuracy and chunk F1."""
    kinds = {kind.task: kind for kind in (_Binary, _Multiclass, _Regression, _Tagging)}
    return kinds[model.task](model, window)
