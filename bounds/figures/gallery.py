"""The figures of the docs, by name."""

import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

from matplotlib.axes import Axes

import onlinelin as ol
from bounds import streams
from bounds.figures.animating import Animation, animation
from bounds.figures.boundaries import decision_boundary, losses_under_outliers
from bounds.figures.budgets import errors_against_budget
from bounds.figures.drift import changing_expert, expert_weights, tracking
from bounds.figures.losses import cumulative_linear_hinge, linear_hinge_loss, loss_functions
from bounds.figures.margins import margin_and_radius, margin_by_pass
from bounds.figures.mistakes import (
    mistakes_against_margin,
    mistakes_against_noise,
    mistakes_over_time,
    winnow_against_perceptron,
)
from bounds.figures.plane import Plane
from bounds.figures.proofs import average_margin, novikoff_proof
from bounds.figures.shared import GivenStream, count_classes, pair_or
from bounds.inputs import GivenLearner
from onlinelin.display.drawing import panels, save
from onlinelin.display.spreadsheet import write_csv

Draw: TypeAlias = Callable[..., Axes | Animation]
"""Takes a `stream` or None, and perhaps a `learner`."""

_KERNEL_ROUNDS = 100_000  # on a user's rows, which may never settle


def _one_panel(draw: Callable[..., Axes], size: tuple[float, float] = (6.4, 4.4)) -> Draw:
    return lambda stream=None: draw(panels(size=size)[0], stream=stream)


def _over_time(stream: GivenStream | None = None, learner: GivenLearner | None = None) -> Axes:
    return mistakes_over_time(panels(size=(6.4, 4.4))[0], learner, stream)


def _linear_hinge(stream: GivenStream | None = None) -> Axes:
    left, right = panels(1, 2, (5.0, 4.0))
    linear_hinge_loss(left, stream)
    return cumulative_linear_hinge(right, stream)


def _losses(stream: GivenStream | None = None) -> Axes:
    left, right = panels(1, 2, (5.0, 4.6))
    has_two_classes = stream is not None and count_classes(stream) <= 2
    loss_functions(left, stream=stream if has_two_classes else None)
    return loss_functions(right, tuple(ol.losses.REGRESSION_LOSSES), stream)


def _outliers(stream: GivenStream | None = None) -> Axes:
    for ax, outliers in zip(panels(1, 3, (4.0, 4.7)), (None, "right", "wrong"), strict=True):
        losses_under_outliers(ax, stream, outliers)
    return ax


def _experts(stream: GivenStream | None = None) -> Axes:
    losses, fixed, shared = panels(1, 3, (4.2, 4.2))
    changing_expert(losses, stream)
    expert_weights(fixed, stream, share=0.0)
    return expert_weights(shared, stream)


def _boundaries(stream: GivenStream | None = None, learner: ol.Classifier | None = None) -> Axes:
    if stream is None and learner is None:
        return _gates_and_circles()
    stream = pair_or(stream, lambda: streams.circles())
    plane = Plane(stream)
    epochs = min(200, max(1, _KERNEL_ROUNDS // len(plane.X)))
    if learner is not None:
        return decision_boundary(panels(size=(5.4, 5.8))[0], learner, stream, epochs=epochs)
    cases = {
        "Perceptron": ol.Perceptron(),
        "Quadratic kernel": ol.KernelPerceptron(),
        "RBF kernel": ol.KernelPerceptron(ol.kernels.RBF(1 / (plane.X.var(axis=0).mean() or 1.0))),
    }
    for ax, (title, rule) in zip(panels(1, 3, (3.9, 4.8)), cases.items(), strict=True):
        decision_boundary(ax, ol.Multiclass(rule) if len(plane.classes) > 2 else rule, stream, title, epochs)
    return ax


def _gates_and_circles() -> Axes:
    linear = ol.Perceptron()
    quadratic = ol.KernelPerceptron()
    cases = [
        (linear, streams.gate("and"), "AND"),
        (linear, streams.gate("or"), "OR"),
        (linear, streams.gate("xor"), "XOR"),
        (quadratic, streams.gate("xor"), "XOR, quadratic kernel"),
        (linear, streams.circles(), "Circles"),
        (quadratic, streams.circles(), "Circles, quadratic kernel"),
    ]
    for ax, (learner, stream, title) in zip(panels(2, 3, (3.3, 3.7)), cases, strict=True):
        decision_boundary(ax, learner, stream, title).get_legend().remove()  # type: ignore[union-attr]
    marks, _ = ax.get_legend_handles_labels()
    labels = ["label +1 (shaded: predicted +1)", "label −1"]
    ax.figure.legend(marks, labels, loc="outside lower center", ncols=2, frameon=False, markerscale=1.6)
    return ax


FIGURES: dict[str, Draw] = {
    "animation": lambda stream=None, learner=None: animation(learner, stream),
    "decision-boundaries": _boundaries,
    "margin-and-radius": _one_panel(margin_and_radius, (5.6, 6.0)),
    "novikoff-proof": _one_panel(novikoff_proof),
    "mistakes-against-margin": _one_panel(mistakes_against_margin),
    "margin-by-pass": _one_panel(margin_by_pass),
    "mistakes-over-time": _over_time,
    "mistakes-against-noise": _one_panel(mistakes_against_noise),
    "average-margin": _one_panel(average_margin),
    "linear-hinge": _linear_hinge,
    "winnow-against-perceptron": _one_panel(winnow_against_perceptron),
    "losses": _losses,
    "losses-under-outliers": _outliers,
    "tracking": _one_panel(tracking),
    "errors-against-budget": _one_panel(errors_against_budget),
    "changing-expert": _experts,
}


def takes_learner(name: str) -> bool:
    return "learner" in inspect.signature(FIGURES[name]).parameters


def require_figures(names: Sequence[str]) -> None:
    for name in names:
        if name not in FIGURES:
            raise ol.ParameterError(f"there is no figure named {name!r}; choose from {', '.join(FIGURES)}")


def save_all(
    folder: str | os.PathLike[str],
    names: Sequence[str] = (),
    formats: Sequence[str] = ("png", "svg"),
    stream: GivenStream | None = None,
    learner: GivenLearner | None = None,
) -> Iterator[Path]:
    """Write the figures, or those named, and yield each path.

    Args:
        formats: The pictures' suffixes, and "csv" for the numbers. The animation's picture is always a GIF.
        stream: Takes the place of each figure's own.
        learner: For the figures that show any learner.
    """
    require_figures(names)
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name in names or FIGURES:
        drawn = FIGURES[name](stream, learner) if takes_learner(name) else FIGURES[name](stream)
        suffixes = list(formats)
        if isinstance(drawn, Animation):
            suffixes = list(dict.fromkeys("csv" if suffix == "csv" else "gif" for suffix in formats))
        for suffix in suffixes:
            path = Path(folder, f"{name}.{suffix}")
            _write(drawn, path)
            yield path


def _write(drawn: Axes | Animation, path: Path) -> None:
    if isinstance(drawn, Animation) and path.suffix == ".csv":
        drawn.write_csv(path)
    elif isinstance(drawn, Animation):
        drawn.save(path)
    elif path.suffix == ".csv":
        write_csv(drawn, path)
    else:
        save(drawn, path)
