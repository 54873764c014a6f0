"""Find out how another library's learner works, by trying rows on untrained copies of it."""

import inspect
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import cast, get_args

import numpy as np

import onlinelin as ol
from bounds.geometry.kernel_space import Gram
from bounds.geometry.rows import Floats
from bounds.inputs import Model, OnlineLearner
from bounds.libraries import Adapter
from bounds.recording.run import Ties

Make = Callable[[], OnlineLearner]
_GUESSED_ON_A_TIE: dict[frozenset[int], Ties] = {frozenset([1]): "positive", frozenset([-1]): "negative"}


def takes_importance(learner: Model) -> bool:
    """Whether the learner accepts importance weights. Another library's does if `learn_one` names a `weight`."""
    if isinstance(learner, ol.features.Pipeline | ol.Multiclass | ol.OneVsRest):
        return takes_importance(learner.learner)
    if isinstance(learner, Adapter):
        return learner.takes_weights
    if isinstance(learner, ol.Learner):
        parameters = learner.parameters
        untrained = learner.fresh(classes=None) if "classes" in parameters else learner.fresh()
        try:
            with suppress(ol.DivergenceError):
                untrained.learn_one(np.ones(parameters.get("n_features") or 1), 1, 2.0)
        except ol.InputError:
            return False
        return True
    try:
        return "weight" in inspect.signature(getattr(learner, "learn_one", None)).parameters  # type: ignore[arg-type]
    except (TypeError, ValueError):  # it has no learn_one, or one with no signature
        return False


def stated_ties(value: object) -> Ties | None:
    if value is None or value in get_args(Ties):
        return cast(Ties | None, value)
    raise ol.ParameterError(f"ties must be one of {', '.join(map(repr, get_args(Ties)))}, not {value!r}")


def ties_from(skipped: frozenset[int]) -> Ties:
    """The tie rule of a learner that does not update on a tie with these labels.

    One that skips both would never leave w = 0, so it is held to the strictest rule, and fails.
    """
    return _GUESSED_ON_A_TIE.get(skipped, "mistake")


def find_ties(make: Make, width: int, threshold: float) -> Ties | None:
    """The tie rule, or None if no row was found that an untrained learner scores at exactly 0."""
    learner = make()
    tie = next((x for x in _likely_ties(width, threshold) if _score(learner, x) == 0), None)
    if tie is None:
        return None
    return ties_from(frozenset(label for label in (-1, 1) if _score(_taught(make, tie, label), tie) == 0))


def _likely_ties(width: int, threshold: float) -> Iterator[Floats]:
    """A row that ties at zero weights, and one that ties at Winnow's weights of 1 or at any equal weights."""
    yield _first_axis(width)
    if threshold > 0:
        yield np.where(np.arange(width) < threshold, 1.0, 0.0)
    elif width > 1:
        yield _first_axis(width) - np.roll(_first_axis(width), 1)


def find_threshold(make: Make, width: int) -> float:
    """What is taken from w·x to give the score. It is 0 unless the score of the zero row is a number."""
    score = _score(make(), np.zeros(width))
    return 0.0 - score if math.isfinite(score) else 0.0


def find_constant(make: Make, width: int, gram: Gram, label: float) -> float:
    """The value of the constant feature, or 0 if the learner has none.

    One step on x adds g·(K(x, ·) + c²) to the score. Its effects at x and at 0 are two equations for g and c.
    """
    x = _first_axis(width)
    origin = np.zeros(width)
    untrained = make()
    before = np.array([_score(untrained, x), _score(untrained, origin)])
    for y in (label, -label):  # the first may be a tie that the learner gets right
        taught = _taught(make, x, y)
        at_x, at_origin = np.array([_score(taught, x), _score(taught, origin)]) - before
        if at_x:
            break
    if before[0] != before[1]:  # the weights start away from zero, so the step is no plain sum
        return 1.0 if abs(at_origin) > 0 else 0.0
    on_x, on_origin = gram(x[None], np.array([x, origin]))[0]
    squared = (at_origin * on_x - at_x * on_origin) / (at_x - at_origin)
    if not 1e-6 * on_x < squared < math.inf:
        return 0.0
    return 1.0 if abs(squared - 1) < 1e-5 else math.sqrt(squared)


def _first_axis(width: int) -> Floats:
    return np.eye(1, width)[0]


def _taught(make: Make, x: Floats, y: float) -> OnlineLearner:
    learner = make()
    with suppress(ArithmeticError):
        learner.score_one(x.copy())  # some make their weights when they first score a row
        learner.learn_one(x.copy(), y)
    return learner


def _score(learner: OnlineLearner, x: Floats) -> float:
    """The score, or NaN if there is none. A probe is no part of the stream, so it may not fail a check."""
    try:
        return float(learner.score_one(x.copy()))
    except ArithmeticError:
        return math.nan
