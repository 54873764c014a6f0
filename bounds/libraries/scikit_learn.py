"""A scikit-learn estimator, which is played through `partial_fit`, one dense row at a time."""

import inspect
import math
from typing import Literal, Self

import numpy as np

import onlinelin as ol
from bounds.geometry.rows import Floats
from bounds.libraries.adapter import OVERSTEPS, Adapter, Description, Foreign, ancestors, log_odds, parameters, source

_MARGIN_LOSSES = {
    "hinge": "hinge",
    "log_loss": "logistic",
    "modified_huber": "modified_huber",
    "perceptron": "perceptron",
    "squared_hinge": "squared_hinge",
}
_WEIGHS_THE_STEP = "a sample weight multiplies its step, where the theorems have it multiply C"


class Estimator(Adapter):
    def __init__(self, given: Foreign) -> None:
        from sklearn import base  # the user has imported it, to make the model

        if not hasattr(given, "partial_fit") or not (base.is_classifier(given) or base.is_regressor(given)):
            raise ol.ParameterError(
                f"{type(given).__name__} is not a classifier or regressor with partial_fit, so it cannot be checked "
                "round by round; for a pipeline, check its last step on the rows that it gets"
            )
        model = base.clone(given)
        is_wrapper = "OneVsRestClassifier" in ancestors(model, "sklearn")
        self._binary = base.clone(model.estimator) if is_wrapper else model
        if getattr(self._binary, "class_weight", None) is not None:
            raise ol.ParameterError(f"{source(given)} has a class_weight; give each row's weight as weight= instead")
        regression = base.is_regressor(model)
        super().__init__(
            model,
            _describe(self._binary, regression),
            regression=regression,
            is_one_vs_rest=is_wrapper or "BaseSGDClassifier" in ancestors(model, "sklearn"),
            takes_weights="sample_weight" in inspect.signature(self._binary.partial_fit).parameters,
        )
        self._is_fitted = False

    def fresh(self, classes: None = None) -> Self:
        return type(self)(self._model)

    def learn_one(self, x: Floats, y: float, weight: float = 1.0) -> None:
        if weight == 0:  # scikit-learn refuses a batch that has no weight at all
            return
        options: dict[str, object] = {}
        if weight != 1:
            options["sample_weight"] = np.array([weight])
        if not (self._is_fitted or self.regression):
            options["classes"] = np.array([-1, 1])
        try:
            self._binary.partial_fit(x[None], np.array([y]), **options)
        except ValueError as error:
            if "overflow" in str(error):  # it has no class of error for this
                raise FloatingPointError("a weight is not a finite number") from error
            raise
        self._is_fitted = True

    def score_one(self, x: Floats) -> float:
        if not self._is_fitted:
            return 0.0
        if self.regression:
            return self._binary.predict(x[None]).item()
        if hasattr(self._binary, "decision_function"):
            return self._binary.decision_function(x[None]).item()
        return log_odds(*self._binary.predict_proba(x[None])[0])

    @property
    def weights(self) -> Floats | None:
        """None for zero. An estimator that has no `coef_` has no such attribute."""
        return np.ravel(self._binary.coef_) if self._is_fitted else None


def _describe(model: Foreign, regression: bool) -> Description:
    kinds = ancestors(model, "sklearn")
    if "BaseSGD" not in kinds:
        return Description(settings=parameters(model))
    additions = ["averaging"] if model.average else []
    penalty = model.penalty if model.alpha else None
    if kinds & {"PassiveAggressiveClassifier", "PassiveAggressiveRegressor"}:
        variant: Literal["PA-I", "PA-II"] = "PA-II" if model.loss.startswith("squared") else "PA-I"
        return _passive_aggressive(model, variant, model.C, regression, additions)
    if model.learning_rate in ("pa1", "pa2"):
        if penalty:
            additions.append(f"{penalty} penalty")
        variant = "PA-I" if model.learning_rate == "pa1" else "PA-II"
        return _passive_aggressive(model, variant, model.eta0, regression, additions)

    if penalty not in (None, "l2"):
        additions.append(f"{penalty} penalty")
    is_constant = model.learning_rate in ("constant", "adaptive")  # the second falls only within `fit`
    if not is_constant:
        additions.append(f"{model.learning_rate!r} learning rate")
    descent = _descent(model, regression, model.eta0 if is_constant else None, model.alpha if penalty == "l2" else 0.0)
    if descent is None:
        return Description(settings={"fit_intercept": model.fit_intercept})
    if model.loss == "perceptron" and descent.rate and not descent.l2:
        return Description(ol.Perceptron(fit_intercept=model.fit_intercept), descent.parameters, tuple(additions))
    return Description(descent, additions=tuple(additions))


def _passive_aggressive(
    model: Foreign, variant: Literal["PA", "PA-I", "PA-II"], C: float, regression: bool, additions: list[str]
) -> Description:
    if math.isinf(C):
        variant = "PA"
        C = 1.0
    rule: ol.Learner = ol.PassiveAggressive(variant, C, fit_intercept=model.fit_intercept)
    if regression:
        rule = ol.PassiveAggressiveRegressor(variant, C, model.epsilon, fit_intercept=model.fit_intercept)
    departures = [OVERSTEPS] if model.fit_intercept else []
    if "sample_weight" in inspect.signature(model.partial_fit).parameters:
        departures.append(_WEIGHS_THE_STEP)
    return Description(rule, additions=tuple(additions), departures=tuple(departures))


def _descent(model: Foreign, regression: bool, rate: float | None, l2: float) -> ol.SGD | ol.SGDRegressor | None:
    """Return gradient descent on the model's loss, or None if onlinelin has no such loss."""
    if not regression and model.loss in _MARGIN_LOSSES:
        return ol.SGD(_MARGIN_LOSSES[model.loss], rate, l2=l2, fit_intercept=model.fit_intercept)
    if regression and model.loss == "squared_error":
        return ol.SGDRegressor("squared", rate, l2=l2, fit_intercept=model.fit_intercept)
    if regression and model.loss in ("huber", "epsilon_insensitive"):
        return ol.SGDRegressor(model.loss, rate, l2=l2, loss_parameter=model.epsilon, fit_intercept=model.fit_intercept)
    return None
