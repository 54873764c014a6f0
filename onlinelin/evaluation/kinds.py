"""The figures of each task."""

import math
from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any, Self

import numpy as np

from onlinelin.data.labels import Labels, have_natural_sides
from onlinelin.engine.state import Floats
from onlinelin.evaluation.baselines import fixed_majority, running_majority, running_mean
from onlinelin.evaluation.chunking import chunks
from onlinelin.evaluation.metrics import BASELINE, OWN, Figures, Metrics, Sums
from onlinelin.evaluation.tallies import LEAST_PROBABILITY, area_under_roc, moments, ranks
from onlinelin.model.base import Model

_GRAIN = 2.0**-26


def metrics_for(model: Model, window: int = 1000) -> Metrics:
    """Return the right metrics for a model.

    A classifier gets error rate, accuracy and F1; with probabilities, log-loss and, for two classes, AUC too. A
    regressor gets MAE, RMSE and R². A tagger gets token accuracy and chunk F1.
    """
    return {"regression": _Regression, "tagging": _Tagging}.get(model.task, _Classes)(model, window)


class _Guesses(Metrics):
    """Right and wrong labels."""

    _baseline_name = "the commonest label"
    _STATE = (*Metrics._STATE, "_leader")
    _leader = -1

    def __init__(self, model: Model, window: int) -> None:
        super().__init__(model, window)
        self._labels = Labels(None)
        self._fixed_counts: Floats | None = None

    def for_test(self) -> Self:
        held_out = super().for_test()
        if self.n:
            held_out._labels.restore(self._labels.by_code)
            held_out._fixed_counts = self._class_counts()
        return held_out

    def snapshot(self) -> dict[str, Any]:
        return super().snapshot() | {"classes": list(self._labels.classes)}

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        super().restore(snapshot)
        self._labels.restore(snapshot["classes"])

    def _counters(self) -> dict[str, Callable[..., Floats]]:
        return {OWN: self._counts, BASELINE: self._counts}

    def _add(self, y: Any, guesses: Any, scores: Any, probabilities: Any) -> Any:
        if not self.n:
            self._labels.encode(list(self._model.classes))
        truth = self._labels.encode(y)
        guess = self._codes(guesses)
        if self._fixed_counts is None:
            commonest, frequencies, self._leader = running_majority(truth, self._class_counts(), self._leader)
        else:
            commonest, frequencies = fixed_majority(truth, self._class_counts())
        self._add_odds(truth, scores, probabilities, frequencies)
        self._tallies[OWN].add(truth, guess)
        self._tallies[BASELINE].add(truth, commonest)
        return truth != guess

    def _add_odds(self, truth: Any, scores: Any, probabilities: Any, frequencies: Floats) -> None:
        pass

    def _codes(self, guesses: Any) -> Any:
        """Return the guesses as numbers. No guess is −1."""
        if isinstance(guesses, np.ndarray) and guesses.dtype != object:
            return self._labels.encode(guesses)
        guesses = np.array(guesses, object)
        codes = np.full(len(guesses), -1)
        is_made = np.not_equal(guesses, None)  # type: ignore[call-overload]
        codes[is_made] = self._labels.encode(guesses[is_made])
        return codes

    def _class_counts(self) -> Floats:
        """Return how often the baseline has met each class."""
        counts = np.zeros(self._labels.n_outputs)
        known = self._fixed_counts
        if known is None and self.n and (totals := self._tallies[OWN].overall()) is not None:
            known = totals[1]
        if known is not None:
            counts[: len(known)] = known
        return counts

    def _counts(self, truth: Any, guess: Any) -> Floats:
        """Return each class's hits, labels and guesses."""
        truth = truth.astype(np.intp)
        guess = guess.astype(np.intp)
        size = max(self._labels.n_outputs, 1)
        hits = np.bincount(truth, truth == guess, size)
        return np.array([hits, np.bincount(truth, None, size), np.bincount(guess + 1, None, size + 1)[1:]])

    def _figures(self, sums: Sums, whose: str) -> Figures:
        hits, labelled, _ = _present(sums(whose)).sum(axis=1).tolist()
        return {"error_rate": (labelled - hits) / labelled, "accuracy": hits / labelled}


class _Classes(_Guesses):
    """Two classes or many. A model may go from the one to the other."""

    @property
    def caveat(self) -> str | None:
        if self.task == "binary" and self._positive() is None:
            return "F1 is left out, since either label could be the positive one; give classes as (negative, positive)"
        return None

    def merit(self) -> tuple[str, float]:
        if (auc := self._auc(self._tallies["ranks"].overall())) is not None:
            return "auc", auc
        return "macro_f1", _macro_f1(_present(self._tallies[OWN].overall()))

    def _counters(self) -> dict[str, Callable[..., Floats]]:
        return super()._counters() | {"ranks": ranks, f"{OWN} log-loss": moments, f"{BASELINE} log-loss": moments}

    def _add_odds(self, truth: Any, scores: Any, probabilities: Any, frequencies: Floats) -> None:
        if scores is None and probabilities is None:
            return
        known = self._model._labels.codes
        columns = np.array([known.get(label, -1) for label in self._labels.codes])[truth]
        if probabilities is not None:
            own = probabilities.ravel().take(np.arange(len(truth)) * probabilities.shape[1] + columns, mode="clip")
            own[columns < 0] = 0.0
            self._excuse_new_classes(own, truth, frequencies)
            self._tallies[f"{OWN} log-loss"].add(_log_losses(own))
            self._tallies[f"{BASELINE} log-loss"].add(_log_losses(frequencies))
        if self.task == "binary":
            if scores is None:
                scores = _logarithm(probabilities[:, 1]) - _logarithm(probabilities[:, 0])
            self._tallies["ranks"].add(columns == 1, np.asarray(scores, np.float64))

    def _excuse_new_classes(self, own: Floats, truth: Any, frequencies: Floats) -> None:
        """The first row of a class that the model could not know costs it what it costs the baseline."""
        if not own.all():
            codes, firsts = np.unique(truth, return_index=True)
            rows = firsts[(self._class_counts()[codes] == 0) & (own[firsts] == 0)]
            own[rows] = frequencies[rows]

    def _positive(self) -> Any:
        labels = self._model._labels
        if labels.is_declared:
            return labels.classes[1]
        return 1 if have_natural_sides(labels.classes) else None

    def _auc(self, counts: Floats | None) -> float | None:
        return area_under_roc(counts) if counts is not None and self.task == "binary" else None

    def _figures(self, sums: Sums, whose: str) -> Figures:
        figures = super()._figures(sums, whose)
        counts = _present(sums(whose))
        if self.task == "multiclass":
            figures["macro_f1"] = _macro_f1(counts)
        elif (positive := self._positive()) is not None:
            code = self._labels.codes.get(positive)
            figures["f1"] = 0.0 if code is None else float(_f1(*counts[:, code]))
        if (losses := sums(f"{whose} log-loss")) is not None:
            figures["log_loss"] = float(losses[1, 0] / losses[0, 0])
            if (auc := self._auc(sums("ranks"))) is not None:
                figures["auc"] = auc if whose == OWN else 0.5
        return figures


class _Tagging(_Guesses):
    """The figures are over tokens; if the tags mark chunks, `overall` adds their F1."""

    _STATE = (*_Guesses._STATE, "_chunks")
    _chunks = np.zeros(3)

    def overall(self) -> Figures:
        return super().overall() | ({"chunk_f1": float(_f1(*self._chunks))} if self._marks_chunks() else {})

    def _add(self, y: Any, guesses: Any, scores: Any, probabilities: Any) -> Any:
        tags = list(chain.from_iterable(y))
        losses = super()._add(tags, list(chain.from_iterable(guesses)), None, None) if tags else []
        if self._marks_chunks():
            for true, guessed in zip(map(chunks, y), map(chunks, guesses), strict=True):
                self._chunks = self._chunks + np.array([len(true & guessed), len(true), len(guessed)])
        return losses

    def _marks_chunks(self) -> bool:
        return any(chunks([tag]) for tag in self._labels.classes)


class _Regression(Metrics):
    loss_name = "mae"
    _baseline_name = "the mean"
    _STATE = (*Metrics._STATE, "_origin")
    _origin: float | None = None
    """The first label. The others are summed as distances from it, so that their spread is not lost in rounding."""
    _fixed_mean: float | None = None

    def for_test(self) -> Self:
        held_out = super().for_test()
        if self._origin is not None:
            n, total = self._label_sums()
            held_out._fixed_mean = self._origin + total / n
        return held_out

    def merit(self) -> tuple[str, float]:
        figures = self.overall()
        return "r2", figures.get("r2", -figures["rmse"])

    def _counters(self) -> dict[str, Callable[..., Floats]]:
        errors = dict.fromkeys((OWN, BASELINE), lambda truth, guess: moments(np.abs(truth - guess)))
        return errors | dict.fromkeys(("labels", f"{OWN} residuals", f"{BASELINE} residuals"), moments)

    def _add(self, y: Any, guesses: Any, scores: Any, probabilities: Any) -> Any:
        truth = np.asarray(y, np.float64)
        guess = np.asarray(guesses, np.float64)
        is_first = self._origin is None
        if self._origin is None:
            self._origin = float(truth[0])
        distances = truth - self._origin
        means = self._origin + running_mean(distances, *self._label_sums())
        if self._fixed_mean is not None:
            means[:] = self._fixed_mean
        elif is_first:
            means[0] = guess[0]  # neither has anything to go by
        self._tallies[OWN].add(truth, guess)
        self._tallies[BASELINE].add(truth, means)
        self._tallies["labels"].add(distances)
        for whose, own in ((OWN, guess), (BASELINE, means)):
            residuals = truth - own
            if is_first and self._fixed_mean is None and self._model.n_seen == len(truth):
                residuals[0] = 0.0  # a guess made before any label would swamp R²
            self._tallies[f"{whose} residuals"].add(residuals)
        return np.abs(truth - guess)

    def _label_sums(self) -> tuple[float, float]:
        sums = self._tallies["labels"].overall()
        return (0.0, 0.0) if sums is None else (float(sums[0, 0]), float(sums[1, 0]))

    def _figures(self, sums: Sums, whose: str) -> Figures:
        n, absolute, squared = _present(sums(whose))[:, 0].tolist()
        figures = {"mae": absolute / n, "rmse": math.sqrt(squared / n)}
        if (labels := sums("labels")) is not None:
            count, total, squares = labels[:, 0].tolist()
            variance = (squares - total * (total / count)) / count
            if variance > 0:
                figures["r2"] = 1 - float(_present(sums(f"{whose} residuals"))[2, 0]) / count / variance
        return figures


def _present(sums: Floats | None) -> Floats:
    assert sums is not None
    return sums


def _logarithm(probabilities: Floats) -> Floats:
    return np.log(np.maximum(probabilities, LEAST_PROBABILITY))


def _log_losses(probabilities: Floats) -> Floats:
    """Return them in whole grains, whose sum is exact, and so the same however the rows were batched."""
    return np.rint(_logarithm(probabilities) / -_GRAIN) * _GRAIN


def _f1(hits: Any, labelled: Any, guessed: Any) -> Any:
    return 2 * hits / np.maximum(labelled + guessed, 1)


def _macro_f1(counts: Floats) -> float:
    return float(_f1(*counts[:, counts.any(axis=0)]).mean())
