"""`certificate`: from one pass over independent rows, an upper limit on the true risk.

After Cesa-Bianchi, Conconi and Gentile, "On the generalization ability of on-line learning algorithms", 2004.
"""

import math
import numbers
from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from typing import Literal, TypeAlias, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize
from scipy.special import rel_entr

import onlinelin as ol
from bounds.geometry.rows import Floats, Integers
from bounds.inputs import (
    GivenLabels,
    GivenLearner,
    GivenRows,
    Model,
    OnlineLearner,
    as_codes,
    as_matrix,
    as_signs,
    as_targets,
    new_learner,
)
from bounds.recording.players import Breakdown, Examples, Player

Form: TypeAlias = Literal["kl", "hoeffding", "anytime"]
Loss: TypeAlias = Callable[[NDArray[np.generic], NDArray[np.generic]], ArrayLike]

_TOO_ORDERLY = 1e-9


@dataclass(frozen=True)
class Certificate:
    """With probability 1 − delta over the rows, the predictor that `covers` names has a true risk of at most `risk`."""

    risk: float
    total_loss: float
    """Of the guesses, each made before its row was learnt. Unless a loss was given, it is the number of errors."""
    n_rounds: int
    delta: float
    form: Form

    @property
    def covers(self) -> str:
        """The predictor that it is about."""
        return f"a model drawn at random from the {self.n_rounds:,} that made the guesses"

    def __repr__(self) -> str:
        return (
            f"true risk ≤ {self.risk:.3g}, with probability {1 - self.delta:.12g}; "
            f"the mean loss in the pass was {self.total_loss / self.n_rounds:.3g}\n"
            f"It covers {self.covers}.\n"
            "It says nothing of the last model, or of its averaged weights.\n"
            "It assumes that the rows are independent, and all come from the source that the risk is for."
        )


def certificate(
    learner: GivenLearner,
    X: GivenRows,
    y: GivenLabels,
    delta: float = 0.05,
    *,
    loss: Loss | None = None,
    form: Form | None = None,
    rate: float = 0.2,
) -> Certificate:
    """Run a fresh copy of a learner once over independent rows, and limit the true risk of the models that guessed.

    Args:
        learner: Any onlinelin model of rows, or as for `check`. For another library's, a score of 0 is an error.
        X: The rows, in the order in which they were drawn, or shuffled.
        y: The labels.
        delta: The chance that the certificate is wrong. To pick the best of k certificates, divide it by k.
        loss: A function of the arrays of guesses and of labels, with values from 0 to 1. A regressor needs one.
        form: "kl", the default for errors; "hoeffding", the default for a `loss`; or "anytime", which stays true if
            the number of rows was chosen by watching the errors.
        rate: The λ of "anytime", fixed before the data is seen. It is best near √(2·ln(1/delta)/errors).
    """
    form = form or ("kl" if loss is None else "hoeffding")
    if form not in get_args(Form):
        raise ol.ParameterError(f"form must be one of {', '.join(map(repr, get_args(Form)))}, not {form!r}")
    if form == "kl" and loss is not None:
        raise ol.ParameterError('form="kl" is for errors, and not for a loss of your own')
    if not (isinstance(delta, numbers.Real) and 0 < delta < 1):
        raise ol.ParameterError(f"delta must lie between 0 and 1, not at {delta!r}")
    if not (isinstance(rate, numbers.Real) and 0 < rate < math.inf):
        raise ol.ParameterError(f"rate must be a positive number, not {rate!r}")
    if isinstance(y, Iterator):
        y = list(y)
    if not len(cast(Sized, y)):
        raise ol.InputError("a certificate needs at least one row")

    losses = _losses(new_learner(learner), X, y, loss)
    total = float(losses.sum())
    return Certificate(risk_limit(total, len(losses), delta, form, rate), total, len(losses), delta, form)


def risk_limit(total_loss: float, n: int, delta: float, form: Form, rate: float) -> float:
    mean = total_loss / n
    if form == "hoeffding":
        return min(1.0, mean + math.sqrt(-math.log(delta) / (2 * n)))
    if form == "anytime":
        return min(1.0, (rate * total_loss - math.log(delta)) / (n * -math.expm1(-rate)))

    def surplus(risk: float) -> float:
        return n * (rel_entr(mean, risk) + rel_entr(1 - mean, 1 - risk)) - math.log((n + 1) / delta)

    nearly_one = math.nextafter(1.0, 0.0)
    if mean == 1 or surplus(nearly_one) <= 0:
        return 1.0
    return float(optimize.brentq(surplus, mean, nearly_one))


def _losses(learner: Model, X: GivenRows, y: GivenLabels, loss: Loss | None) -> Floats:
    n = len(cast(Sized, y))
    is_ours = isinstance(learner, ol.Model)
    if isinstance(learner, ol.StructuredPerceptron):
        raise ol.ParameterError("a certificate is for a model of rows, and not for a tagger")
    is_regressor = cast(ol.Model, learner).task == "regression" if is_ours else getattr(learner, "regression", False)
    if is_regressor and loss is None:
        raise ol.ParameterError("a regressor needs loss=, a function of guesses and labels with values from 0 to 1")

    labels: NDArray[np.generic]
    if is_regressor:
        labels = as_targets(y, n)
        _require_shuffled((labels > np.median(labels)).astype(np.intp))
    else:
        codes, classes = as_codes(y, n)
        _require_shuffled(codes)
        labels = np.array(classes, object)[codes] if is_ours else as_signs(y, n).astype(np.intp)
    if isinstance(learner, ol.Model):
        guesses = learner.learn_many(X, y).guesses
    else:
        scores = _scores(cast(OnlineLearner, learner), Examples(as_matrix(X), cast(Floats, labels), np.ones(n)))
        guesses = scores if is_regressor else np.sign(scores)

    losses = np.asarray(guesses != labels if loss is None else loss(guesses, labels), np.float64)
    if losses.shape != (n,):
        raise ol.ParameterError(f"loss must give a number for each of the {n:,} rows, but gave shape {losses.shape}")
    if not (is_bounded := (losses >= 0) & (losses <= 1)).all():
        row = int(is_bounded.argmin())
        raise ol.InputError(f"a loss must lie from 0 to 1, not at {losses[row]}", row)
    return losses


def _scores(learner: OnlineLearner, examples: Examples) -> Floats:
    try:
        return Player(learner, examples).play(1, None)[0]
    except Breakdown as breakdown:
        raise ol.DivergenceError(breakdown.cause, breakdown.round - 1) from None


def _require_shuffled(codes: Integers) -> None:
    """Refuse labels that come in runs, since a learner errs little on those whatever its true risk.

    Every second pair of neighbours is nearly independent, so Chernoff's bound gives about the chance of so few changes.
    """
    n = len(codes)
    counts = np.bincount(codes)
    pairs = (n - 1) // 2
    if not pairs:
        return
    chance = 1 - (counts * (counts - 1.0)).sum() / (n * (n - 1))
    changes = np.count_nonzero(np.diff(codes))
    share = changes / (n - 1)
    surprise = pairs * (rel_entr(share, chance) + rel_entr(1 - share, 1 - chance))
    if share < chance and surprise > -math.log(_TOO_ORDERLY):
        raise ol.InputError(
            f"the rows are not in a random order: the label changes on {changes:,} of them, where it would on about "
            f"{chance * (n - 1):,.0f}; shuffle them"
        )
