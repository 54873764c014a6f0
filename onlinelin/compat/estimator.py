"""What the scikit-learn classifier and regressor share: parameters, checks of the rows, and the passes of `fit`."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, ClassVar, Self

import numpy as np

import onlinelin as ol
from onlinelin.compat.parameters import changed, nested
from onlinelin.compat.rows import are_raw, n_values, taken
from onlinelin.errors import require
from onlinelin.extras import import_extra
from onlinelin.features.table import table_of

import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.utils import check_random_state  # noqa: E402
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data  # noqa: E402

_RESHUFFLED_VALUES = 2**18  # larger data is shuffled once, and then each pass visits its parts in a new order
_PARTS = 16
_MOST_PASSES = 1000


class Estimator(BaseEstimator):
    learner: Any
    max_iter: int | None
    tol: float | None
    n_iter_no_change: int
    shuffle: bool
    random_state: Any
    model_: Any
    _default: ClassVar[Any]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep=False) | (dict(nested("learner", self._learner)) if deep else {})

    def set_params(self, **params: Any) -> Self:
        super().set_params(**{name: value for name, value in params.items() if not name.startswith("learner__")})
        inner = {
            name.removeprefix("learner__"): value for name, value in params.items() if name.startswith("learner__")
        }
        if inner:
            self.learner = changed(self._learner, inner)
        return self

    @property
    def coef_(self) -> Any:
        weights = self.model_.weights
        return np.atleast_2d(weights) if isinstance(self, ClassifierMixin) else weights

    @property
    def intercept_(self) -> Any:
        return np.atleast_1d(self.model_.intercept)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        if self._takes_raw_rows:
            tags.input_tags.allow_nan = True
            tags.input_tags.categorical = True
            tags.input_tags.string = True
            tags.input_tags.dict = True
        return tags

    @property
    def _learner(self) -> Any:
        return self._default if self.learner is None else self.learner

    @property
    def _takes_raw_rows(self) -> bool:
        return isinstance(self._learner, ol.Model) and table_of(self._learner) is not None

    def _validated(self, X: Any, y: Any = "no_validation", *, reset: bool = False) -> Any:
        """The learner itself refuses values that are not finite, in the pass that uses them."""
        has_labels = not isinstance(y, str)
        is_plain = (
            type(X) is np.ndarray and X.dtype.kind == "f" and X.shape[1:] == (getattr(self, "n_features_in_", 0),)
        )
        has_plain_labels = not has_labels or (type(y) is np.ndarray and y.shape == X.shape[:1] if is_plain else False)
        if is_plain and has_plain_labels and len(X) and not reset and not hasattr(self, "feature_names_in_"):
            return (X, y) if has_labels else X  # scikit-learn's checks would take longer than a small batch
        numeric = {"y_numeric": isinstance(self, RegressorMixin)} if has_labels else {}
        if self._takes_raw_rows and are_raw(X):
            return self._validated_raw(X, y, reset=reset)
        return validate_data(
            self,
            X,
            y,
            reset=reset,
            accept_sparse="csr",
            dtype=None if self._takes_raw_rows else [np.float64, np.float32],
            ensure_all_finite=False,
            **numeric,
        )

    def _validated_raw(self, X: Any, y: Any, *, reset: bool) -> Any:
        """A table matches columns by name, and says itself what is wrong with them."""
        has_labels = not isinstance(y, str)
        if has_labels:
            y = column_or_1d(y, warn=True)
            check_consistent_length(X, y)
        if reset and not isinstance(X, list):
            validate_data(self, X, reset=True, skip_check_array=True)
        return (X, y) if has_labels else X

    @contextmanager
    def _starting_afresh(self) -> Iterator[None]:
        """Forget the last fit, and this one too if it fails, so that no attribute outlives its model."""
        self._forget()
        try:
            yield
        except BaseException:
            self._forget()
            raise
        self._fitted_learner = self.learner

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)

    def _going_on(self) -> AbstractContextManager[None]:
        """Return the context of a `partial_fit`, which is a fresh start if it is the first."""
        if not hasattr(self, "model_"):
            return self._starting_afresh()
        if self.learner is not self._fitted_learner and repr(self.learner) != repr(self._fitted_learner):
            raise ol.ParameterError(
                f"the model was fitted as {self._fitted_learner!r}, and cannot go on as {self.learner!r}; "
                "call fit, or clone the estimator, to start afresh"
            )
        return nullcontext()

    def _fitted_rows(self, X: Any) -> Any:
        if not hasattr(self, "model_"):
            check_is_fitted(self, "model_")
        return self._validated(X)

    def _fit(self, model: Any, X: Any, y: Any, weights: Any) -> Self:
        """Make passes until one has no update, or several in a row fail to lower the progressive loss by `tol`."""
        usual = 1 if hasattr(model, "shares") else _MOST_PASSES
        most = usual if self.max_iter is None else self.max_iter
        require(isinstance(most, int | np.integer) and most >= 1, f"max_iter must be 1 or more, not {most!r}")
        if weights is not None and not np.any(weights):
            raise ValueError("every sample weight is zero")
        lowest = np.inf
        stale = 0
        for self.n_iter_, parts in enumerate(self._passes(X, y, weights), 1):  # noqa: B020
            n_updates = model.n_updates
            loss = 0.0
            for rows, part, labels, own_weights in parts:
                try:
                    losses = self._losses(model.learn_many(part, labels, weight=own_weights), labels)
                except ol.OnlinelinError as error:
                    raise type(error)(
                        error.cause, error.row if rows is None or error.row is None else int(rows[error.row])
                    ) from None
                loss += losses.sum() / len(y) if weights is None else losses @ own_weights / weights.sum()
            stale = 0 if self.tol is None or loss < lowest - self.tol else stale + 1
            lowest = min(lowest, loss)
            if (
                self.n_iter_ == most
                or stale == self.n_iter_no_change
                or (self.tol is not None and model.n_updates == n_updates)
            ):
                break
        self.model_ = model
        return self

    def _passes(self, X: Any, y: Any, weights: Any) -> Iterator[list[Any]]:
        rng = check_random_state(self.random_state)
        parts: list[Any] = []
        while not self.shuffle:
            yield [(None, X, y, weights)]
        is_small = n_values(X) <= _RESHUFFLED_VALUES
        while True:
            if is_small or not parts:
                pieces = np.array_split(rng.permutation(len(y)), 1 if is_small else _PARTS)
                parts = [
                    (rows, taken(X, rows), y[rows], None if weights is None else weights[rows])
                    for rows in pieces
                    if len(rows)
                ]
            yield [parts[i] for i in rng.permutation(len(parts))]

    def _losses(self, trace: ol.Trace, y: Any) -> Any:
        raise NotImplementedError
