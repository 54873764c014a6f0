"""Any learner as a scikit-learn estimator. It needs the `sklearn` extra."""

from typing import Any, Self

import numpy as np

import onlinelin as ol
from onlinelin.compat.estimator import Estimator
from onlinelin.errors import require
from onlinelin.extras import import_extra
from onlinelin.learners.committee import with_classes

import_extra("sklearn", "sklearn")

from sklearn.base import ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.utils import compute_class_weight  # noqa: E402
from sklearn.utils.metaestimators import available_if  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402


class Classifier(ClassifierMixin, Estimator):
    """A classifier as a scikit-learn estimator.

    The learner's parameters are `learner__C` and so on, and its trained copy is `model_`.

    Args:
        learner: `Auto` by default. With more than two classes a binary learner goes into `OneVsRest`; pass a
            `Multiclass` for the joint rule.
        max_iter: The most passes that `fit` makes: 1,000; but one for a committee, which more would make too sure.
        tol: `fit` stops after a pass with no update, or several that fail to lower the share of mistakes by this.
            With None it makes `max_iter` passes.
        n_iter_no_change: How many such passes in a row.
        shuffle: Whether `fit` shuffles. `partial_fit` never does.
        random_state: For the shuffling.
        class_weight: A dict from labels to weights, or "balanced".
    """

    _default = ol.Auto()

    def __init__(
        self,
        learner: Any = None,
        *,
        max_iter: int | None = None,
        tol: float | None = 1e-3,
        n_iter_no_change: int = 5,
        shuffle: bool = True,
        random_state: Any = 0,
        class_weight: Any = None,
    ) -> None:
        self.learner = learner
        self.max_iter = max_iter
        self.tol = tol
        self.shuffle = shuffle
        self.n_iter_no_change = n_iter_no_change
        self.random_state = random_state
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with self._starting_afresh():
            X, y = self._validated(X, y, reset=True)
            model = self._new_model(y)
            return self._fit(model, X, y, self._weights(y, sample_weight))

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One pass, in order. The first call needs `classes`."""
        with self._going_on():
            is_first = not hasattr(self, "model_")
            X, y = self._validated(X, y, reset=is_first)
            require(classes is not None or not is_first, "classes must be passed on the first call to partial_fit")
            require(
                self.class_weight != "balanced",
                'class_weight="balanced" needs all the labels; give partial_fit a dict',
            )
            if not is_first and classes is not None and set(np.asarray(classes).tolist()) != set(self.model_.classes):
                raise ValueError(f"classes={classes!r} is not the same as on the first call, {self.classes_!r}")
            model = self._new_model(classes) if is_first else self.model_
            model.learn_many(X, y, weight=self._weights(y, sample_weight), trace=False)
            self.model_ = model
            self.n_iter_ = 1
        return self

    def decision_function(self, X: Any) -> Any:
        X = self._fitted_rows(X)
        scores = self.model_.score_many(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores

    def predict(self, X: Any) -> Any:
        scores = self.decision_function(X)
        return self.classes_.take((scores > 0).view(np.int8) if scores.ndim == 1 else scores.argmax(axis=1))

    @available_if(lambda self: getattr(self._learner, "has_probabilities", False))
    def predict_proba(self, X: Any) -> Any:
        X = self._fitted_rows(X)
        return self.model_.predict_proba_many(X)

    def _new_model(self, labels: Any) -> Any:
        learner = self._learner
        require(
            getattr(learner, "task", None) in ("binary", "multiclass"),
            f"learner must be an onlinelin classifier, not {learner!r}",
        )
        labels = np.asarray(labels)
        if labels.dtype.kind not in "biuU":
            check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        require(len(self.classes_) > 1, "there must be at least two classes, but there is only one class")
        is_multiclass = len(self.classes_) > 2 and not learner.takes_many_classes
        return with_classes(learner, self.classes_, is_multiclass=is_multiclass, one_vs_rest=True)

    def _weights(self, y: Any, sample_weight: Any) -> Any:
        weights = _sample_weights(sample_weight, len(y))
        if self.class_weight is None:
            return weights
        by_class = compute_class_weight(
            self.class_weight,
            classes=self.classes_,
            y=y if self.class_weight == "balanced" else self.classes_,
        )
        return by_class.take(np.searchsorted(self.classes_, y), mode="clip") * (1.0 if weights is None else weights)

    def _losses(self, trace: ol.Trace, y: Any) -> Any:
        return trace.mistakes


class Regressor(RegressorMixin, Estimator):
    """A regressor as a scikit-learn estimator. The default is `AutoRegressor`.

    The other parameters are `Classifier`'s. `tol` applies to the mean absolute error, as a share of the labels'
    standard deviation.
    """

    _default = ol.AutoRegressor()

    def __init__(
        self,
        learner: Any = None,
        *,
        max_iter: int | None = None,
        tol: float | None = 1e-3,
        n_iter_no_change: int = 5,
        shuffle: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.learner = learner
        self.max_iter = max_iter
        self.tol = tol
        self.shuffle = shuffle
        self.n_iter_no_change = n_iter_no_change
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with self._starting_afresh():
            X, y = self._validated(X, y, reset=True)
            return self._fit(self._new_model(), X, y, _sample_weights(sample_weight, len(y)))

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """One pass, in order."""
        with self._going_on():
            is_first = not hasattr(self, "model_")
            X, y = self._validated(X, y, reset=is_first)
            model = self._new_model() if is_first else self.model_
            model.learn_many(X, y, weight=_sample_weights(sample_weight, len(y)), trace=False)
            self.model_ = model
            self.n_iter_ = 1
        return self

    def predict(self, X: Any) -> Any:
        X = self._fitted_rows(X)
        return self.model_.predict_many(X)

    def _new_model(self) -> Any:
        require(
            getattr(self._learner, "task", None) == "regression",
            f"learner must be an onlinelin regressor, not {self._learner!r}",
        )
        return self._learner.fresh()

    def _losses(self, trace: ol.Trace, y: Any) -> Any:
        return np.abs(trace.scores - y) / (np.std(y) or 1.0)


def _sample_weights(sample_weight: Any, n: int) -> Any:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape not in ((), (n,)):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {n:,} rows")
    return np.broadcast_to(weights, n)
