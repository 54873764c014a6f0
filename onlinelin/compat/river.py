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


class Classifier(_Adapter, base.Classifier):
    """A classifier for River's pipelines, evaluation and wrappers. For more than two classes, pass a `Multiclass`.

    River's wrappers and ensembles predict through `predict_proba_one`. Only the logistic loss has
    probabilities; for any other learner it gives 1 for the predicted label and 0 for the rest.
    """

    def __init__(self, learner: Any) -> None:
        require(
            getattr(learner, "task", None) in ("binary", "multiclass"),
            f"learner must be an onlinelin classifier, not {learner!r}",
        )
        super().__init__(learner)

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[Any, float]:
        model = self.model
        # River expects both booleans from the start.
        unseen = {False: 0.0, True: 0.0} if all(isinstance(label, bool) for label in model.classes) else {}
        if not model.classes:
            return {} if self._multiclass else {False: 0.5, True: 0.5}
        if model.has_probabilities:
            return unseen | model.predict_proba_one(x)
        guess = model.predict_one(x)
        return unseen | {label: float(label == guess) for label in model.classes}

    @property
    def _multiclass(self) -> bool:
        return self.learner.task == "multiclass"

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        yield {"learner": ol.Perceptron()}


class Regressor(_Adapter, base.Regressor):
    """A regressor for River's pipelines, evaluation and wrappers."""

    def __init__(self, learner: Any) -> None:
        require(
            getattr(learner, "task", None) == "regression", f"learner must be an onlinelin regressor, not {learner!r}"
        )
        super().__init__(learner)

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        yield {"learner": ol.PassiveAggressiveRegressor()}
