"""`lower_bound`: no deterministic learner can promise fewer errors than Novikoff's bound."""

import math
import numbers
from collections.abc import Hashable
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

import onlinelin as ol
from bounds.geometry.rows import Floats, Rows, dense, each_dense
from bounds.inputs import GivenLearner, Model, OnlineLearner, new_learner
from bounds.recording import probing

MAX_ROUNDS = 100_000
_LARGEST_DENSE = 2048


class Forced(NamedTuple):
    """A separable stream, on every row of which a learner guessed wrongly."""

    X: Rows
    """The basis vectors times the radius: an array, or past 2,048 rows a sparse matrix."""
    y: NDArray[np.generic]
    """±1, or the first two classes that the learner declares."""
    errors: int
    """Those of a second fresh copy. They are all the rows, unless the learner guesses at random."""
    u: Floats
    """A unit vector that separates the rows by at least the margin."""


def lower_bound(learner: GivenLearner, margin: float = 0.1, radius: float = 1.0) -> Forced:
    """Force ⌊radius²/margin²⌋ errors from a fresh copy of any classifier, by labelling each row against its guess.

    Args:
        learner: Any onlinelin classifier, whose guess is `predict_one`; or as for `check`, whose guess is the sign of
            its score, under its tie rule.
        margin: Some unit vector separates the stream by at least this.
        radius: The norm of each row.
    """
    if not (isinstance(margin, numbers.Real) and isinstance(radius, numbers.Real) and 0 < margin <= radius < math.inf):
        raise ol.ParameterError(f"the margin must be above 0 and at most the radius {radius!r}, not {margin!r}")
    if radius > margin * math.sqrt(MAX_ROUNDS + 1):
        raise ol.ParameterError(f"radius²/margin² is the number of rows, and may be at most {MAX_ROUNDS:,}")
    n = math.floor((radius / margin) ** 2 * (1 + 1e-12))  # 1/0.1² is 99.99… in floats
    X = sparse.csr_array(sparse.eye_array(n) * float(radius))

    model = _classifier(learner)
    classes = _two_classes(model)
    guess_on_a_tie = _guess_on_a_tie(learner, n)
    labels = []
    for x in each_dense(X):
        labels.append(classes[0] if _guess(model, x, guess_on_a_tie) == classes[1] else classes[1])
        model.learn_one(x, labels[-1])

    witness = _classifier(learner)
    errors = 0
    for x, label in zip(each_dense(X), labels, strict=True):
        errors += _guess(witness, x, guess_on_a_tie) != label
        witness.learn_one(x, label)
    signs = np.array([1.0 if label == classes[1] else -1.0 for label in labels])
    return Forced(dense(X) if n <= _LARGEST_DENSE else X, np.array(labels), int(errors), signs / math.sqrt(n))


def _classifier(given: GivenLearner) -> OnlineLearner:
    model = new_learner(given)
    is_regressor = model.task == "regression" if isinstance(model, ol.Model) else getattr(model, "regression", False)
    if is_regressor or isinstance(model, ol.StructuredPerceptron):
        raise ol.ParameterError(f"the lower bound is for a classifier of rows, and not for {model!r}")
    return cast(OnlineLearner, model)


def _two_classes(model: Model) -> tuple[float, ...]:
    declared: tuple[Hashable, ...] = model.classes if isinstance(model, ol.Model) else ()
    return cast(tuple[float, ...], declared[:2] or (-1, 1))


def _guess_on_a_tie(given: GivenLearner, width: int) -> int | None:
    """None if another library's learner takes a tie for a mistake with either label."""
    if isinstance(_classifier(given), ol.Model):
        return None
    ties = probing.find_ties(lambda: _classifier(given), width, 0.0)
    return {"positive": 1, "negative": -1}.get(ties or "mistake")


def _guess(model: OnlineLearner, x: Floats, guess_on_a_tie: int | None) -> Hashable:
    if isinstance(model, ol.Model):
        return cast(Hashable, model.predict_one(x))
    score = float(model.score_one(x.copy()))
    if score == 0:
        return guess_on_a_tie
    return 1 if score > 0 else -1
