"""The figure of what a learner predicts in the plane."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

import onlinelin as ol
from bounds import streams
from bounds.figures.shared import GivenStream
from bounds.geometry.rows import Floats, Integers, dense
from bounds.inputs import GivenRows, as_codes, as_matrix, as_signs
from onlinelin.display.drawing import COLOURS, axes, finish

_GRID = 200
_MARKERS = "os^DvPX"
_LIKE_UNITS = 3  # axes whose spans differ by more than this are not drawn to one scale


def decision_boundary(
    ax: Axes | None = None,
    learner: ol.Classifier | ol.Multiclass | ol.OneVsRest | ol.features.Pipeline | None = None,
    stream: GivenStream | None = None,
    title: str = "",
    epochs: int = 200,
) -> Axes:
    """Where a learner that is trained on a stream in the plane predicts the positive class, or each of many."""
    rows, labels = stream or streams.circles()
    X = dense(as_matrix(rows))
    if X.shape[1] != 2:
        raise ol.InputError(f"a decision boundary needs rows of 2 features, but these have {X.shape[1]:,}")
    model = ol.KernelPerceptron() if learner is None else learner.fresh()
    trace = model.learn_many(X, labels, epochs=epochs, until_converged=True, trace=False)
    codes, classes = as_codes(labels, len(X), model.classes)

    spans = np.ptp(X, axis=0)
    has_like_units = spans.max() <= _LIKE_UNITS * spans.min()
    reach = 0.75 * np.where(has_like_units, spans.max(), spans)
    reach[reach == 0] = 1.0
    middle = (X.min(axis=0) + X.max(axis=0)) / 2
    across, up = np.meshgrid(*np.linspace(middle - reach, middle + reach, _GRID).T)
    scores = model.score_many(np.column_stack([across.ravel(), up.ravel()]))

    panel: Axes = axes(ax)
    if scores.ndim == 1:
        _draw_sides(panel, across, up, scores.reshape(across.shape))
        signs = as_signs(labels, len(X), classes if len(classes) == 2 else None)
        styles = np.where(signs > 0, 0, 1)
    else:
        _draw_classes(panel, across, up, scores)
        styles = codes
    _draw_examples(panel, X, codes, styles, classes)
    if has_like_units:
        panel.set_aspect("equal")
    outcome = f"settles after {model.n_mistakes} mistakes" if trace.converged else f"unsettled after {epochs} passes"
    x_label, y_label = _feature_names(rows)
    return finish(panel, x_label, y_label, f"{title or repr(model)}\n{outcome}")


def _draw_sides(ax: Axes, across: Floats, up: Floats, scores: Floats) -> None:
    ax.contourf(across, up, scores, [1e-12 * np.abs(scores).max() or 1.0, np.inf], colors=["#d5e2f2"])
    if scores.min() < 0 < scores.max():
        ax.contour(across, up, scores, [0], colors="black", linewidths=1)


def _draw_classes(ax: Axes, across: Floats, up: Floats, scores: Floats) -> None:
    for code in np.unique(scores.argmax(axis=1)):
        lead = scores[:, code] - np.delete(scores, code, axis=1).max(axis=1, initial=scores.min() - 1)
        tint = to_rgba(COLOURS[code % len(COLOURS)], 0.18)
        ax.contourf(across, up, lead.reshape(across.shape), [0, np.inf], colors=[tint])


def _draw_examples(ax: Axes, X: Floats, codes: Integers, styles: Integers, classes: Sequence[Hashable]) -> None:
    """Draw each class in its style, of which the first is filled. Labels other than ±1 get a legend."""
    needs_legend = not set(classes) <= {-1, 1}
    size = 70 if len(X) < 20 else 14
    for code in np.unique(codes):
        members = codes == code
        style = styles[members][0] % len(COLOURS)
        ax.scatter(
            X[members, 0],
            X[members, 1],
            size,
            marker=_MARKERS[style],
            facecolor="white" if style else COLOURS[style],
            edgecolor=COLOURS[style],
            zorder=3,
            label=f"label {classes[code]}" if needs_legend else None,
        )


def _feature_names(rows: GivenRows) -> list[str]:
    if isinstance(rows, ol.NamedRows):
        return [str(name) for name in rows.names[:2]]
    if hasattr(rows, "columns"):
        return [str(name) for name in rows.columns]
    if isinstance(rows, list) and isinstance(rows[0], Mapping):
        return [str(name) for name in dict.fromkeys(name for row in rows for name in row)]
    return ["x₁", "x₂"]
