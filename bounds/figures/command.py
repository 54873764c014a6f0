"""`python -m bounds figures`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer
from scipy import sparse

import onlinelin as ol
from bounds.figures.shared import GivenStream, NotTwoClasses, NotTwoFeatures, feature_names
from bounds.inputs import GivenRows, Model, as_matrix, as_signs
from onlinelin import catalog
from onlinelin.cli.arguments import flag, keywords, with_groups
from onlinelin.cli.console import note
from onlinelin.errors import Message, OnlinelinError, require
from onlinelin.io import Reading
from onlinelin.io.examples import Examples
from onlinelin.training import Learning, prepare


class _Subject(NamedTuple):
    """What the user has put in place of the figures' own stream and learner."""

    stream: GivenStream | None = None
    learner: Model | None = None
    examples: Examples | None = None


@with_groups
def figures(
    reading: Reading,
    learning: Learning,
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path(),
    names: Annotated[list[str] | None, typer.Argument(help="Only these figures.")] = None,
    data: Annotated[str | None, typer.Option(metavar="FILE", help="Draw them on this file's rows.")] = None,
    feature: Annotated[
        list[str] | None, typer.Option(help="Keep only this feature, by name or by number from 1. Repeatable.")
    ] = None,
    positive: Annotated[str | None, typer.Option(metavar="LABEL", help="Take this class against the rest.")] = None,
    learner: Annotated[
        str | None, typer.Option(help="As for `onlinelin train`, in the figures that show any learner.")
    ] = None,
    csv: Annotated[bool, typer.Option("--csv", help="Write each figure's numbers too.")] = False,
) -> None:
    """Draw the figures, as PNG and SVG, and the animation as GIF."""
    from bounds.figures import gallery  # it imports Matplotlib, which the other commands can do without

    gallery.require_figures(names or ())
    wants_learner = bool(learner or learning.param or learning.one_vs_rest)
    chosen = names or [name for name in gallery.FIGURES if gallery.takes_learner(name) or not wants_learner]
    for name in chosen:
        able = ", ".join(filter(gallery.takes_learner, gallery.FIGURES))
        require(gallery.takes_learner(name) or not wants_learner, f"{name} has its own learners; {able} take yours")

    if data is None:
        for option, value in {**keywords(reading, learning), "feature": feature, "positive": positive}.items():
            require(option == "param" or value is None, f"{flag(option)} needs --data")
        subject = _Subject(learner=catalog.make(learner or "perceptron", learning.parameters()))
    else:
        subject = _read(data, reading, learning, learner, feature or (), positive)

    formats = ["png", "svg", "csv"] if csv else ["png", "svg"]
    left_out: dict[str, list[str]] = {}
    for name in chosen:
        try:
            paths = gallery.save_all(out, [name], formats, subject.stream, subject.learner if wants_learner else None)
            for path in paths:
                print(path, flush=True)
        except OnlinelinError as error:
            located = subject.examples.locate(error) if subject.examples and error.row is not None else error
            cause = Message(located.message, _advice(error))
            if names or data is None:
                raise type(located)(Message(f"{name}: ", cause)) from None
            left_out.setdefault(cause, []).append(name)
    for reason, unfit in left_out.items():
        note(Message(f"left out {', '.join(unfit)}: ", reason))
    require(sum(map(len, left_out.values())) < len(chosen), f"no figure can be drawn on {data}")


def _advice(error: OnlinelinError) -> str:
    if isinstance(error, NotTwoFeatures):
        return "; pick two with --feature"
    if isinstance(error, NotTwoClasses):
        return "; pick one against the rest with --positive"
    return ""


def _read(
    file: str, reading: Reading, learning: Learning, learner: str | None, features: Sequence[str], positive: str | None
) -> _Subject:
    model, examples, notes = prepare(file, learner=learner, classifier="perceptron", **keywords(reading, learning))
    require(model.task != "tagging", f"{file} holds sentences, and the figures need rows")
    require(examples.weight is None, f"{examples.first_weighted()}: the figures take no importance weights")
    for line in notes:
        note(line)
    if examples.n_missing:
        note(f"missing cells, which count as 0: {examples.n_missing:,}")

    X: GivenRows = examples.X
    if isinstance(X, sparse.csr_array) and X.shape[1] > 1 and not (X.indices == 0).any():
        X = X[:, 1:]  # a LIBSVM file that counts its features from 1
    if isinstance(model, ol.features.Pipeline):
        X = model.absorb(X)
        model = model.learner
    if features:
        X = _only(X, features)

    y = np.asarray(examples.y)
    if positive is not None:
        y = _one_against_the_rest(y, positive)
        model = model.learner if isinstance(model, ol.Multiclass | ol.OneVsRest) else model
    elif model.task == "binary" and learning.classes:
        y = as_signs(y, len(y), model.classes).astype(np.intp)
    else:
        return _Subject((X, y), model, examples)
    return _Subject((X, y), model.fresh(classes=None) if model.task == "binary" else model, examples)


def _only(X: GivenRows, features: Sequence[str]) -> ol.NamedRows:
    matrix = as_matrix(X)
    numbers = [str(number) for number in range(1, matrix.shape[1] + 1)]
    names = feature_names(X) or [f"feature {number}" for number in numbers]
    columns = []
    for feature in features:
        require(feature in names or feature in numbers, f"there is no feature {feature!r}; {_among(names)}")
        columns.append(names.index(feature) if feature in names else numbers.index(feature))
    return ol.NamedRows(matrix[:, columns], [names[column] for column in columns])


def _one_against_the_rest(y: np.ndarray, positive: str) -> np.ndarray:
    labels = y.astype(str)
    if y.dtype.kind in "if":
        labels = np.char.mod("%.15g", y)
        positive = positive.removeprefix("+")
    require(positive in labels, f"there is no label {positive!r}; {_among(list(dict.fromkeys(labels.tolist())))}")
    return np.where(labels == positive, 1, -1)


def _among(names: Sequence[str], most: int = 12) -> str:
    return f"choose from {', '.join(map(repr, names[:most]))}" + (", ..." if len(names) > most else "")
