"""The user's learner, rows and labels, in the forms that a check works on."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

import onlinelin as ol
from bounds.geometry.solvers import Floats, row_squares


def new_learner(learner: Any) -> Any:
    """A learner that has seen nothing: from a class or function that makes one, or a copy of an instance."""
    if isinstance(learner, type) or not (hasattr(learner, "learn_one") or hasattr(learner, "fresh")):
        if not callable(learner):
            raise ol.ParameterError(f"{learner!r} has no learn_one, and cannot be called to make a learner")
        return learner()
    return learner.fresh() if hasattr(learner, "fresh") else copy.deepcopy(learner)


def as_matrix(X: Any) -> Any:
    """A float64 array, or a canonical CSR array."""
    if isinstance(X, ol.NamedRows):
        X = X.matrix if X.texts is None else ol.features.BagOfWords().transform_many(X)
    if isinstance(X, list) and X and isinstance(X[0], Mapping):
        columns: dict[Any, int] = {}
        indices = [columns.setdefault(name, len(columns)) for row in X for name in row]
        values, starts = [value for row in X for value in row.values()], np.cumsum([0, *map(len, X)])
        X = sparse.csr_array((_floats(values), indices, starts), shape=(len(X), max(len(columns), 1)))
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float64, copy=True)
        X.check_format()
        X.sum_duplicates()
    else:
        X = _floats(X)
    if X.ndim != 2 or not X.shape[0] or not X.shape[1]:
        raise ol.InputError(f"X must have at least one row and one column, but has shape {X.shape}")
    with np.errstate(over="ignore"):
        if not (is_finite := np.isfinite(row_squares(X))).all():
            raise ol.InputError(
                "a value is NaN, infinite, or so large that its square overflows", int(is_finite.argmin())
            )
    return X


def _floats(values: Any) -> Floats:
    try:
        return np.ascontiguousarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise ol.InputError(f"X must hold only numbers: {error}") from error


def as_codes(y: Any, n: int, declared: Any = None) -> tuple[Any, list[Any]]:
    """Each label's number, and the labels in that order: as declared, and then as they appear."""
    labels = np.asarray(y).ravel() if hasattr(y, "__array__") else np.array(list(y), object)
    if len(labels) != n:
        raise ol.InputError(f"there are {n:,} rows but {len(labels):,} labels")
    known = dict.fromkeys(declared or ())
    known.update(dict.fromkeys(listed := labels.tolist()))
    numbers = {label: code for code, label in enumerate(known)}
    return np.fromiter(map(numbers.__getitem__, listed), np.intp, n), list(known)


def as_signs(y: Any, n: int, classes: Any = None, *, needs_sides: bool = False) -> Floats:
    """The labels as ±1, on the sides that onlinelin's learners give them."""
    labels = np.asarray(y).ravel()
    if classes is None and labels.dtype.kind in "if" and len(labels) == n and (np.abs(labels) == 1).all():
        return labels.astype(np.float64)
    codes, distinct = as_codes(y, n)
    # Each label gets a feature of its own, and the weight that it learns there shows its side.
    probe = (
        ol.Winnow(threshold=1, classes=classes) if needs_sides else ol.Perceptron(fit_intercept=False, classes=classes)
    )
    try:
        probe.learn_many(np.eye(min(len(distinct), 3)), distinct[:3])
    except ol.InputError as error:
        raise ol.InputError(error.cause, int(np.argmax(codes == error.row))) from None
    return np.sign(probe.weights - needs_sides)[codes]
