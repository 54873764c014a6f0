"""The user's stream, in the forms that several figures need."""

from collections.abc import Callable, Mapping, Sized
from typing import NamedTuple, TypeAlias, cast

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.checking import Margin, margin
from bounds.geometry.rows import Floats, Integers, Rows, with_constant
from bounds.inputs import GivenLabels, GivenRows, as_codes, as_matrix, as_signs, as_targets

GivenStream: TypeAlias = tuple[GivenRows, GivenLabels]

_MOST_CLASSES = 30
_MOST_ROUNDS = 10_000_000  # of a Perceptron that is run until it converges


class NotTwoClasses(ol.InputError):
    """A figure of a binary learner was given other labels."""


class NotTwoFeatures(ol.InputError):
    """A figure of the plane was given other rows."""


class Separated(NamedTuple):
    """Rows that a hyperplane through the origin separates."""

    X: Rows
    signs: Floats
    best: Margin
    remark: str
    """For a title: empty, unless a constant feature had to be added."""


class Mistakes(NamedTuple):
    """Those of the Perceptron, in order."""

    examples: Integers
    margins: Floats
    has_converged: bool


def scattered(n: int, gap: float, seed: int) -> streams.Stream:
    """Points of the unit disc, at least `gap` from a line through the origin."""
    X, y = streams.separable(n, 2, gap / 0.4, seed=seed)
    return X * np.random.default_rng(seed).uniform(0.4, 1, (n, 1)), y


def count_classes(stream: GivenStream) -> int:
    return len(as_codes(stream[1], len(cast(Sized, stream[1])))[1])


def require_few_classes(stream: GivenStream) -> None:
    if (count := count_classes(stream)) > _MOST_CLASSES:
        raise ol.InputError(f"the figure takes up to {_MOST_CLASSES} classes, but the labels have {count:,} values")


def perceptron_for(stream: GivenStream | None) -> ol.Perceptron | ol.Multiclass:
    """The Perceptron: with no intercept for a figure's own stream, and with one for the user's."""
    if stream is None:
        return ol.Perceptron(fit_intercept=False)
    require_few_classes(stream)
    return ol.Multiclass() if count_classes(stream) > 2 else ol.Perceptron()


def signed(stream: GivenStream, *, sides_differ: bool = False) -> tuple[Rows, Floats]:
    """The rows as a matrix, and the labels as ±1. If it matters which is which, they must show that themselves."""
    X = as_matrix(stream[0])
    if (n_classes := count_classes(stream)) > 2:
        raise NotTwoClasses(f"the figure needs two classes, but the labels have {n_classes:,} values")
    try:
        return X, as_signs(stream[1], X.shape[0], sides_differ=sides_differ)
    except ol.InputError:
        as_signs(stream[1], X.shape[0])  # any other fault keeps its own message
        raise ol.InputError("the figure needs to know the positive class; give the labels as 0 and 1") from None


def forecasts(stream: GivenStream) -> tuple[Rows, Floats]:
    """The rows as experts' forecasts, and the labels as numbers."""
    if np.asarray(stream[1]).dtype.kind not in "biuf":
        signed(stream, sides_differ=True)
    X, y = with_targets(stream)
    if len(np.unique(y)) == 2 and (X.min() < y.min() or X.max() > y.max()):
        raise ol.InputError(f"the figure takes each feature for a forecast, from {y.min():g} to {y.max():g}")
    return X, y


def pair_or(stream: GivenStream | None, make_default: Callable[[], GivenStream]) -> GivenStream:
    """The user's stream, or else the figure's own."""
    if stream is None:
        return make_default()
    if not (isinstance(stream, tuple | list) and len(stream) == 2):
        raise ol.ParameterError(f"stream must be a pair, (X, y), not a {type(stream).__name__}")
    return stream


def with_targets(stream: GivenStream) -> tuple[Rows, Floats]:
    """The rows as a matrix, and the labels as numbers. Two classes that are not numbers become 0 and 1."""
    if np.asarray(stream[1]).dtype.kind in "biuf":
        X = as_matrix(stream[0])
        return X, as_targets(stream[1], X.shape[0])
    X, signs = signed(stream)
    return X, (signs + 1) / 2


def separated(stream: GivenStream) -> Separated:
    """The stream with its hard margin: through the origin if that is possible, else with an intercept."""
    X, signs = signed(stream)
    if best := margin(X, signs, fit_intercept=False):
        return Separated(X, signs, best, "")
    if best := margin(X, signs):
        return Separated(with_constant(X, 1.0), signs, best, " (with an intercept)")
    raise ol.InputError("the figure needs classes that a hyperplane separates, and none was found")


def perceptron_mistakes(X: Rows, signs: Floats) -> Mistakes:
    """Run the Perceptron, with no intercept, until a pass has no mistake or ten million rounds are over."""
    n = len(signs)
    epochs = max(1, _MOST_ROUNDS // n)
    trace = ol.Perceptron(fit_intercept=False).learn_many(X, signs, epochs=epochs, until_converged=True)
    rounds = np.flatnonzero(trace.mistakes)
    return Mistakes(rounds % n, trace.scores[rounds] * signs[rounds % n], trace.converged)


def feature_names(rows: GivenRows) -> list[str] | None:
    """The names of the columns of `as_matrix`, if the rows have any."""
    if isinstance(rows, ol.NamedRows):
        return [str(name) for name in rows.names[: rows.shape[1]]] if rows.texts is None else None
    if hasattr(rows, "columns"):
        return [str(name) for name in rows.columns]
    if isinstance(rows, list) and isinstance(rows[0], Mapping):
        return [str(name) for name in dict.fromkeys(name for row in rows for name in row)]
    return None
