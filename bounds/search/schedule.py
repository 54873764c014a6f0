"""The streams that a search tries, in order: many short ones of growing size, and then a few large ones."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

import onlinelin as ol
from bounds import streams
from bounds.draw import Draw
from bounds.geometry.rows import dense
from bounds.inputs import GivenLearner, Model, as_matrix, new_learner
from bounds.recording.path import MAX_AUDITED_ROUNDS
from bounds.recording.probing import takes_importance
from bounds.recording.settings import Settings
from bounds.search.families import FAMILIES
from bounds.search.trial import Trial
from bounds.theorem import Theorem

STREAMS = 300
SCALES = (1.0, 1.0, 1.0, 0.1, 10.0, 1e-3, 1e3)
LENGTH = 3000
WIDTH = 300
MAX_WIDTH = 100_000

_POOL = 100  # distinct examples in a large stream, so that its comparator is quick to find
_LARGE_SHAPES = ("thin", "wide", "late")


@dataclass(frozen=True)
class Extent:
    """How far a search goes. The fields are the options of `falsify`."""

    seed: int = 0
    streams: int = STREAMS
    scales: Sequence[float] = SCALES
    length: int = LENGTH
    width: int = WIDTH
    weighted: bool = True

    def __post_init__(self) -> None:
        for name, most in (("length", MAX_AUDITED_ROUNDS), ("width", MAX_WIDTH)):
            value = getattr(self, name)
            if not isinstance(value, int | np.integer) or not 1 <= value <= most:
                raise ol.ParameterError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}")

    @property
    def n_large(self) -> int:
        """One of each shape for every 150 streams, as long as most are short."""
        return min(len(_LARGE_SHAPES) * math.ceil(self.streams / 150), self.streams // 4)


class Schedule:
    """Iterating gives the streams of one search, or a few less if an adversary overflows."""

    def __init__(self, given: GivenLearner, theorem: Theorem, keywords: Mapping[str, object], extent: Extent) -> None:
        if theorem.inputs not in FAMILIES:
            raise ol.ParameterError(f"inputs must be one of {', '.join(map(repr, FAMILIES))}, not {theorem.inputs!r}")
        learner = new_learner(given)
        self._theorem = theorem
        self._extent = extent
        self._inputs = theorem.inputs
        self._family = FAMILIES[theorem.inputs]
        self._rng = np.random.default_rng(extent.seed)

        rule = learner.learner if isinstance(learner, ol.features.Pipeline) else learner
        self._has_many_classes = _takes_many_classes(rule)
        self._is_joint = isinstance(rule, ol.Multiclass)
        if isinstance(rule, ol.Multiclass | ol.OneVsRest):
            rule = rule.learner
        self._settings = Settings(rule, keywords)
        is_our_regressor = isinstance(rule, ol.Model) and rule.task == "regression"
        self._is_regression = is_our_regressor or self._settings.flag("regression")
        self._fixed_width = int(self._settings.number("n_features", 0))
        self._takes_sparse = isinstance(learner, ol.Learner)
        self._is_weighted = extent.weighted and theorem.covers_importance and takes_importance(learner)
        has_signed_score = hasattr(learner, "score_one") and not (self._is_regression or self._has_many_classes)
        self._adversary = given if has_signed_score and not isinstance(rule, ol.Committee) else ol.Perceptron

    def __iter__(self) -> Iterator[Trial]:
        n_short = self._extent.streams - self._extent.n_large
        for number in range(n_short):
            try:
                with np.errstate(all="ignore"):
                    trial = self._short(number, reach=(number + 1) / n_short)
            except ArithmeticError:  # the adversary's copy broke down; other streams will show if that is a fault
                continue
            if self._can_be_played(trial):
                yield trial
        for number in range(self._extent.n_large):
            trial = self._large(number)
            if self._can_be_played(trial):
                yield trial

    def _short(self, number: int, reach: float) -> Trial:
        """Its sizes are drawn up to limits that grow with `reach`, from 0 to 1. Its number picks its oddities."""
        width = int(np.exp(self._rng.uniform(0, np.log(4 + 60 * reach))))
        length = int(np.exp(self._rng.uniform(np.log(3), np.log(12 + 300 * reach))))
        draw = self._draw(number, width, length)
        trial = self._own(draw)
        if trial is None:
            trial = self._varied(number, draw)
        return self._with_weights(trial) if number % 5 == 2 else trial

    def _own(self, draw: Draw) -> Trial | None:
        """The theorem's own stream, if it makes any. Its rows and labels are left as they are."""
        stream = self._theorem.stream(draw)
        if stream is None:
            return None
        X, y = stream
        labels = np.asarray(y)
        return Trial(as_matrix(X) if len(labels) else np.zeros((0, 0)), labels)

    def _varied(self, number: int, draw: Draw) -> Trial:
        can_spiral = self._inputs in ("any", "separable", "unit") and self._fixed_width in (0, 3)
        if number % 50 == 3 and can_spiral and self._extent.width >= 3:
            margin = draw.choose(1 / 2, 1 / 4, 1 / 8)
            trial = Trial(*streams.spiral(self._adversary, margin, max_rounds=min(200, self._extent.length)))
        else:
            trial = Trial(*self._family.varied(draw))
        if not len(trial):
            return trial
        if number % 11 == 5:
            trial = self._with_zero_rows(trial)
        trial = self._labelled(trial, draw)
        return self._as_sparse(trial) if number % 4 == 1 else trial

    def _large(self, number: int) -> Trial:
        """A pool of hard examples, in an order that brings out one kind of fault."""
        length = max(1, self._extent.length // self._family.cost)
        draw = self._draw(number // len(_LARGE_SHAPES) * 3, self._extent.width, _POOL)
        shape = _LARGE_SHAPES[number % len(_LARGE_SHAPES)]
        if shape == "thin":  # a margin so small that the updates never stop
            draw = replace(draw, width=self._fixed_width or min(6, draw.width), margin=0.5 / math.sqrt(length))
        elif shape == "late":
            draw = replace(draw, density=min(1.0, 10 / draw.width))
        own = self._own(replace(draw, length=length) if shape == "thin" else draw)
        if own is not None:
            return own
        pool = self._labelled(Trial(*self._family.pool(draw)), draw)

        rounds = np.arange(len(pool))
        if shape == "thin":
            rounds = self._rng.integers(len(pool), size=length)
        elif shape == "late":  # two examples over and over, so that there is still much to learn at the end
            rounds = np.append(np.arange(length - len(pool)) % min(2, len(pool)), rounds)
            pool = self._as_sparse(pool, for_any_learner=True)
        trial = pool.take(rounds)
        return self._with_weights(trial) if number % 4 == 3 else trial

    def _draw(self, number: int, width: int, length: int) -> Draw:
        width = self._fixed_width or min(width, self._extent.width)
        scale = self._extent.scales[number % len(self._extent.scales)]
        return Draw(self._adversary, self._settings, self._rng, width, min(length, self._extent.length), scale)

    def _labelled(self, trial: Trial, draw: Draw) -> Trial:
        """The stream, with labels of the kind that the learner takes."""
        if self._is_regression:
            X = dense(trial.X)
            targets = X @ self._rng.normal(size=X.shape[1]) / draw.scale
            if self._inputs != "separable":
                targets += self._rng.normal(size=len(trial)) / 3
            return replace(trial, y=targets)
        if self._has_many_classes and len(trial) > 2 and draw.choose(False, True):
            is_third = (np.asarray(trial.y) > 0) & (dense(trial.X)[:, 0] > 0)
            return replace(trial, y=np.where(is_third, 2, np.asarray(trial.y)))
        return trial

    def _with_zero_rows(self, trial: Trial) -> Trial:
        if not self._family.has_features:
            return trial
        X = dense(trial.X).copy()
        y = np.array(trial.y)
        rounds = self._rng.integers(max(1, len(trial) - 1), size=2)  # a later round shows any harm
        X[rounds] = 0.0
        y[rounds] = -1 if self._inputs == "boolean" else self._rng.choice([-1, 1])
        return Trial(X, y)

    def _as_sparse(self, trial: Trial, *, for_any_learner: bool = False) -> Trial:
        """The stream in CSR form. Another library's learner gets each row dense, so for it this only saves memory."""
        if self._family.has_features and (self._takes_sparse or for_any_learner):
            return replace(trial, X=sparse.csr_array(trial.X))
        return trial

    def _with_weights(self, trial: Trial) -> Trial:
        """The stream with importance weights, some of which are 0."""
        if not self._is_weighted:
            return trial
        weight = self._rng.choice([0.0, 0.1, 0.5, 1.0, 2.0, 3.0], len(trial))
        return replace(trial, weight=weight)

    def _can_be_played(self, trial: Trial) -> bool:
        if self._is_joint:
            return len(np.unique(np.asarray(trial.y))) > 1
        return len(trial) > 0


def _takes_many_classes(learner: Model) -> bool:
    if isinstance(learner, ol.features.Pipeline):
        return _takes_many_classes(learner.learner)
    if isinstance(learner, ol.Committee):
        return any(map(_takes_many_classes, learner.members))
    return isinstance(learner, ol.Multiclass | ol.OneVsRest | ol.AnyClasses)
