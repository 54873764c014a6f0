"""A River model, which gets each row as a dict of all its features, and a class as a boolean."""

import inspect
from collections.abc import Mapping
from typing import Literal, Self

import numpy as np

import onlinelin as ol
from bounds.geometry.rows import Floats
from bounds.libraries.adapter import OVERSTEPS, Adapter, Description, Foreign, ancestors, log_odds, parameters

_VARIANTS: tuple[Literal["PA", "PA-I", "PA-II"], ...] = ("PA", "PA-I", "PA-II")
_CLEAR_SCORE = 1e-9  # River predicts through a probability, which is ½ for any score much nearer to 0
_NO_CLIPPING = 1e12
_STARTS_LATE = "each class's learner is checked from the first row, though River makes it when the class first comes"


class RiverModel(Adapter):
    def __init__(self, given: Foreign) -> None:
        is_wrapper = "OneVsRestClassifier" in ancestors(given, "river")
        binary = given.classifier if is_wrapper else given
        kinds = ancestors(binary, "river")
        if not kinds & {"Classifier", "Regressor"}:
            raise ol.ParameterError(
                f"{type(binary).__name__} is not a classifier or regressor; for a pipeline, check its last step on "
                "the rows that it gets"
            )
        self._binary = binary.clone()
        self._width = 0
        regression = "Regressor" in kinds
        super().__init__(
            given.clone(),
            _describe(self._binary, regression),
            regression=regression,
            is_one_vs_rest=is_wrapper,
            takes_weights="w" in inspect.signature(binary.learn_one).parameters,
        )

    def fresh(self, classes: None = None) -> Self:
        return type(self)(self._model)

    def learn_one(self, x: Floats, y: float, weight: float = 1.0) -> None:
        options = {} if weight == 1 else {"w": weight}
        self._binary.learn_one(self._as_dict(x), y if self.regression else bool(y > 0), **options)

    def score_one(self, x: Floats) -> float:
        """River's classifiers give no score, so it is that of the weights, on the side of the predicted class."""
        row = self._as_dict(x)
        if self.regression:
            return float(self._binary.predict_one(row))
        if self._weights_by_name() is None:
            chances = self._binary.predict_proba_one(row)
            return log_odds(chances.get(False, 0.0), chances.get(True, 0.0))
        terms = self.weights * x
        score = float(terms.sum() + getattr(self._binary, "intercept", 0.0))
        if abs(score) > _CLEAR_SCORE * (1 + np.abs(terms).sum()):
            return abs(score) if self._binary.predict_one(row) else -abs(score)
        return score

    @property
    def weights(self) -> Floats:
        """A model that keeps no number for each feature has no such attribute."""
        by_name = self._weights_by_name()
        if by_name is None:
            raise AttributeError("weights")
        weights = np.zeros(self._width)
        weights[list(by_name)] = list(by_name.values())
        return weights

    @property
    def notes(self) -> tuple[str, ...]:
        return (*super().notes, _STARTS_LATE) if self.is_one_vs_rest else super().notes

    def _weights_by_name(self) -> Mapping[int, float] | None:
        kinds = ancestors(self._binary, "river")
        if "SoftmaxRegression" in kinds:  # it has weights for each class
            return None
        found = getattr(self._binary, "w" if "ALMAClassifier" in kinds else "weights", None)
        return found if isinstance(found, Mapping) else None

    def _as_dict(self, x: Floats) -> dict[int, float]:
        self._width = len(x)
        return dict(enumerate(x.tolist()))


def _describe(model: Foreign, regression: bool) -> Description:
    kinds = ancestors(model, "river")
    if "BasePA" in kinds:
        return _passive_aggressive(model, regression)
    if "ALMAClassifier" in kinds:
        rule = ol.ALMA(model.alpha, B=model.B, C=model.C, p=model.p, fit_intercept=False)
        return Description(rule, departures=("the paper normalises each row, and it does not",))
    if "GLM" in kinds:
        return _gradient_descent(model, regression)
    return Description(settings=parameters(model))


def _passive_aggressive(model: Foreign, regression: bool) -> Description:
    variant = _VARIANTS[model.mode]
    rule: ol.Learner = ol.PassiveAggressive(variant, model.C, fit_intercept=model.learn_intercept)
    if regression:
        rule = ol.PassiveAggressiveRegressor(variant, model.C, model.eps, fit_intercept=model.learn_intercept)
    departures = [OVERSTEPS] if model.learn_intercept else []
    if regression and model.loss(0.0, 0.0):
        departures.append("its loss measures the error from 2y − 1, not from y")
    return Description(rule, departures=tuple(departures))


def _gradient_descent(model: Foreign, regression: bool) -> Description:
    fit_intercept = bool(model.intercept_lr.get(0))
    schedules = (model.optimizer.lr, model.intercept_lr)
    is_constant = all("Constant" in ancestors(schedule, "river") for schedule in schedules)
    descent = _descent(model, regression, model.optimizer.lr.get(0) if is_constant else None)
    if descent is None:
        return Description(settings={"fit_intercept": fit_intercept})
    descent = descent.fresh(fit_intercept=fit_intercept)
    options = {
        "changing learning rate": not is_constant,
        f"{type(model.optimizer).__name__} steps": "SGD" not in ancestors(model.optimizer, "river"),
        "l1 penalty": model.l1,
        "clipped gradients": model.clip_gradient < _NO_CLIPPING,
        "initial weights": model.intercept_init or "Zeros" not in ancestors(model.initializer, "river"),
    }
    additions = tuple(name for name, is_set in options.items() if is_set)
    if descent.loss == "perceptron" and is_constant and not model.l2:
        return Description(ol.Perceptron(fit_intercept=fit_intercept), descent.parameters, additions)
    return Description(descent, additions=additions)


def _descent(model: Foreign, regression: bool, rate: float | None) -> ol.SGD | ol.SGDRegressor | None:
    """Return gradient descent on the model's loss, or None if onlinelin has no such loss."""
    loss = model.loss
    match type(loss).__name__:
        case "Log" if loss.weight_pos == loss.weight_neg == 1:
            return ol.SGD("logistic", rate, l2=model.l2)
        case "Hinge" if loss.threshold in (0, 1):
            return ol.SGD("hinge" if loss.threshold else "perceptron", rate, l2=model.l2)
        case "Squared" if regression:  # River's is twice ours
            return ol.SGDRegressor("squared", rate and 2 * rate, l2=model.l2 / 2)
        case "Absolute" if regression:
            return ol.SGDRegressor("absolute", rate, l2=model.l2)
        case "Huber" if regression:
            return ol.SGDRegressor("huber", rate, l2=model.l2, loss_parameter=loss.epsilon)
        case "Quantile" if regression:
            return ol.SGDRegressor("pinball", rate, l2=model.l2, loss_parameter=loss.alpha)
    return None
