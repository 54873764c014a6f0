"""The user's learner, rows and labels, in the forms that a check works on."""

import copy
import math
import numbers
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Sized
from typing import Protocol, Self, TypeAlias, TypeGuard, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

import onlinelin as ol
from bounds.geometry.rows import Floats, Integers, Rows, row_squares
from bounds.libraries import Adapter, adapted

GivenRows: TypeAlias = ArrayLike | ol.NamedRows | Iterable[object]
"""An array, a sparse matrix, a data frame, a list of rows or of dicts, or a list of sentences."""
GivenLabels: TypeAlias = ArrayLike | Iterable[object]

_NATURAL_SIGNS: dict[Hashable, int] = {-1: -1, 0: -1, 1: 1}  # False and True are 0 and 1


class OnlineLearner(Protocol):
    """All that a check needs of another library's learner. A row is a 1-D array, and a class is ±1."""

    def learn_one(self, x: Floats, y: float, /) -> object: ...

    def score_one(self, x: Floats, /) -> float: ...


class Renewable(Protocol):
    """A model that can make an untrained copy of itself, as onlinelin's can."""

    def fresh(self) -> Self: ...


Model: TypeAlias = OnlineLearner | Renewable
GivenLearner: TypeAlias = Model | Callable[[], Model]


def new_learner(learner: GivenLearner) -> Model:
    """A learner of one's own to train: from a class or function that makes one, or a copy of an instance."""
    if not isinstance(learner, type):
        if adapter := adapted(learner):
            return adapter
        # The class is asked, since a wrapper may hand on the `fresh` of what it wraps, and be lost.
        if hasattr(type(learner), "fresh"):
            return cast(Renewable, learner).fresh()
        if hasattr(learner, "learn_one"):
            return copy.deepcopy(cast(OnlineLearner, learner))
    if not callable(learner):
        raise ol.ParameterError(f"{learner!r} has no learn_one, and cannot be called to make a learner")
    made = learner()
    return adapted(made) or made


def is_one_vs_rest(learner: Model, y: GivenLabels) -> TypeGuard[ol.OneVsRest | Adapter]:
    """Whether the learner is checked as a binary one for each class of these labels."""
    if not isinstance(learner, Adapter) or learner.regression:
        return isinstance(learner, ol.OneVsRest)
    _, classes = as_codes(y, len(cast(Sized, y)))
    if len(classes) > 2 and not learner.is_one_vs_rest:
        raise ol.InputError(
            f"there are {len(classes)} classes, and {learner!r} is not known to learn them one against the rest; "
            "put it in its library's OneVsRestClassifier"
        )
    return len(classes) > 2


def as_matrix(X: GivenRows) -> Rows:
    """The rows as a float64 array, or as a canonical CSR array."""
    if isinstance(X, ol.NamedRows):
        X = X.matrix if X.texts is None else ol.features.BagOfWords().transform_many(X)
    if isinstance(X, list) and X and isinstance(X[0], Mapping):
        X = _from_dicts(X)
    if sparse.issparse(X):
        matrix = sparse.csr_array(X, dtype=np.float64, copy=True)
        matrix.check_format()
        matrix.sum_duplicates()
    else:
        matrix = _floats(X)
    if matrix.ndim != 2 or not matrix.shape[0] or not matrix.shape[1]:
        raise ol.InputError(f"X must have at least one row and one column, but has shape {matrix.shape}")
    with np.errstate(over="ignore"):
        is_finite = np.isfinite(row_squares(matrix))
    if not is_finite.all():
        raise ol.InputError("a value is NaN, infinite, or so large that its square overflows", int(is_finite.argmin()))
    return matrix


def _from_dicts(rows: Sequence[Mapping[Hashable, float]]) -> Rows:
    column_of: dict[Hashable, int] = {}
    columns = [column_of.setdefault(name, len(column_of)) for row in rows for name in row]
    values = _floats([value for row in rows for value in row.values()])
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((values, columns, starts), shape=(len(rows), max(len(column_of), 1)))


def _floats(values: object) -> Floats:
    try:
        return np.ascontiguousarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise ol.InputError(f"X must hold only numbers: {error}") from error


def as_codes(y: GivenLabels, n: int, declared: Iterable[Hashable] | None = None) -> tuple[Integers, list[Hashable]]:
    """Each label's number, and the labels in that order: as declared, and then as they appear."""
    labels = np.asarray(y).ravel().tolist() if hasattr(y, "__array__") else list(cast(Iterable[Hashable], y))
    if len(labels) != n:
        raise ol.InputError(f"there are {n:,} rows but {len(labels):,} labels")
    classes = list(dict.fromkeys([*(() if declared is None else declared), *labels]))
    code_of = {label: code for code, label in enumerate(classes)}
    codes = np.fromiter(map(code_of.__getitem__, labels), np.intp, n)
    for code, label in enumerate(classes):
        is_missing = isinstance(label, float) and not math.isfinite(label)
        if is_missing or not isinstance(label, str | numbers.Real | np.bool_):
            cause = f"a label must be a string, a finite number or a boolean, not {label!r}"
            raise ol.InputError(cause, int(np.argmax(codes == code)))
    return codes, classes


def as_signs(
    y: GivenLabels, n: int, classes: Sequence[Hashable] | None = None, *, sides_differ: bool = False
) -> Floats:
    """The labels as ±1, on the sides that onlinelin's learners give them.

    `classes` is (negative, positive). Without it 1 is positive, 0 and −1 are negative, and any other label takes
    the first free side. If `sides_differ` to the learner, such a guess is refused.
    """
    if classes is not None and len(classes) != 2:
        raise ol.ParameterError(f"classes must be (negative, positive), not {classes!r}")
    is_numeric = isinstance(y, np.ndarray) and y.dtype.kind in "if" and y.shape == (n,)
    if classes is None and is_numeric and (np.abs(np.asarray(y)) == 1).all():
        return np.array(y, np.float64)
    codes, distinct = as_codes(y, n, classes)
    if len(distinct) > 2:
        first, second, third = distinct[:3]
        cause = f"the label {third!r} is a third one, after {first!r} and {second!r}; use Multiclass or OneVsRest"
        raise ol.InputError(cause, int(np.argmax(codes == 2)))
    if classes is not None:
        return 2.0 * codes - 1.0
    free = [-1, 1]
    signs = []
    for code, label in enumerate(distinct):
        sign = _NATURAL_SIGNS.get(label)
        if sign is None or sign not in free:
            if sides_differ:
                cause = f"the label {label!r} could be either side; pass classes=(negative, positive)"
                raise ol.InputError(cause, int(np.argmax(codes == code)))
            sign = free[0]
        free.remove(sign)
        signs.append(sign)
    return np.array(signs, np.float64)[codes]


def as_targets(y: GivenLabels, n: int) -> Floats:
    """A regressor's labels."""
    targets = np.asarray(y).ravel()
    if targets.dtype.kind not in "biuf" or len(targets) != n or not np.isfinite(targets).all():
        raise ol.InputError(f"a regressor needs a finite number as the label of each of the {n:,} rows")
    return targets.astype(np.float64)


def as_importance(weight: ArrayLike | None, n: int) -> Floats:
    """An importance weight for each row, from none, one for all, or one for each."""
    given = np.asarray(1.0 if weight is None else weight)
    if given.dtype.kind not in "biuf" or given.shape not in ((), (n,)):
        raise ol.InputError(f"weight must be one number, or one for each of the {n:,} rows")
    importance = np.full(n, given, np.float64)
    is_usable = np.isfinite(importance) & (importance >= 0)
    if not is_usable.all():
        row = int(is_usable.argmin())
        raise ol.InputError(f"an importance weight must be finite and not negative, not {importance[row]}", row)
    return importance
