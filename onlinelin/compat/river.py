"""Any learner as a River estimator. It needs the `river` extra."""

import copy
import pickle
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import onlinelin as ol
from onlinelin.data.frames import as_frame
from onlinelin.errors import require
from onlinelin.extras import import_extra
from onlinelin.features.table import table_of

import_extra("river", "river")

from river import base  # noqa: E402

_LEAST = 1e-15
_LEAST_LEAD = 0.01  # so that the guess is the likeliest label, however poor the model


class _Adapter:
    def __init__(self, learner: Any) -> None:
        self.learner = learner.fresh()
        """What `clone` starts from."""
        self.model = copy.copy(learner)
        """The copy that is trained. It starts with all that the given model had learnt."""

    @property
    def _raw_memory_usage(self) -> int:
        """River's own measure would wander into the compiler."""
        return len(pickle.dumps(self.model))

    def learn_one(self, x: dict[Any, Any], y: Any, w: float = 1.0) -> None:
        self.model.learn_one(x, y, w)

    def predict_one(self, x: dict[Any, Any], **kwargs: Any) -> Any:
        return self.model.predict_one(x)

    def learn_many(self, X: Any, y: Any, w: Any = None) -> None:
        self.model.learn_many(_named(X, self.model), y, weight=w, trace=False)

    def predict_many(self, X: Any) -> Any:
        return import_extra("pandas", "river").Series(
            self.model.predict_many(_named(X, self.model)), index=getattr(X, "index", None)
        )


def _named(frame: Any, model: ol.Model) -> Any:
    """In River a column may come and go, as a dict's key may."""
    if table_of(model):
        return replace(as_frame(frame), is_complete=False)
    values = frame.to_numpy()
    return ol.NamedRows(values, list(frame.columns)) if values.dtype.kind in "biuf" else frame


def _held_from_ends(probabilities: dict[Any, float]) -> dict[Any, float]:
    return {label: min(max(own, _LEAST), 1 - _LEAST) for label, own in probabilities.items()}


class Classifier(_Adapter, base.Classifier):
    """A classifier for River's pipelines, evaluation and wrappers. The default is `Auto`, for any number of classes.

    River's wrappers and ensembles predict through `predict_proba_one`, which never gives a bare 0 or 1. A learner
    that has no probabilities gives its guess the share of its guesses that have been right.
    """

    def __init__(self, learner: Any = None) -> None:
        learner = ol.Auto() if learner is None else learner
        is_classifier = getattr(learner, "task", None) in ("binary", "multiclass")
        require(is_classifier, f"learner must be an onlinelin classifier, not {learner!r}")
        super().__init__(learner)

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[Any, float]:
        model = self.model
        if model.has_probabilities and len(known := model.predict_proba_one(x)) > 1:
            return known if min(known.values()) >= _LEAST else _held_from_ends(known)
        classes = model.classes
        if not classes:
            return {} if self._multiclass else {False: 0.5, True: 0.5}
        if len(classes) == 1 and classes[0] in (False, True):  # River expects both from the start
            classes = (False, True) if isinstance(classes[0], bool) else (0, 1)
        if len(classes) == 1:
            return _held_from_ends({classes[0]: 1.0})
        right = (model.n_seen - model.n_errors + 1) / (model.n_seen + 2)
        own = max(right, 1 / len(classes) + _LEAST_LEAD)
        return dict.fromkeys(classes, (1 - own) / (len(classes) - 1)) | {model.predict_one(x): own}

    @property
    def _multiclass(self) -> bool:
        return self.learner.takes_many_classes

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        yield {"learner": ol.Perceptron()}


class Regressor(_Adapter, base.Regressor):
    """A regressor for River's pipelines, evaluation and wrappers. The default is `AutoRegressor`."""

    def __init__(self, learner: Any = None) -> None:
        learner = ol.AutoRegressor() if learner is None else learner
        is_regressor = getattr(learner, "task", None) == "regression"
        require(is_regressor, f"learner must be an onlinelin regressor, not {learner!r}")
        super().__init__(learner)

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        yield {"learner": ol.PassiveAggressiveRegressor()}
