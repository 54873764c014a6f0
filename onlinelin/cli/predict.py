"""`onlinelin predict`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from onlinelin.cli.arguments import File, Reading, given, with_groups
from onlinelin.display.text import printable
from onlinelin.model.saving import load_with_run
from onlinelin.training.predicting import options_for, predictions


@with_groups
def predict(
    file: File,
    reading: Reading,
    model: Annotated[Path, typer.Option(help="A saved model.")],
    scores: Annotated[
        bool, typer.Option("--scores", help="Add the score, or one for each class, after a tab.")
    ] = False,
    tags: Annotated[bool, typer.Option("--tags", help="Add each Vowpal Wabbit example's tag, after a tab.")] = False,
) -> None:
    """Print one prediction a line. Labels in the file are optional, and ignored."""
    trained, record = load_with_run(model)
    options = options_for(trained, record, given(reading)) | {"labelled": False}
    for examples, guesses in predictions(trained, file, options):
        columns = [_texts(guesses)]
        if scores:
            columns += map(_texts, trained.score_many(examples.X).reshape(len(examples), -1).T)
        if tags:
            columns.append(_texts(examples.tags or [""] * len(examples)))
        sys.stdout.write(
            "\n".join(map("\t".join, zip(*columns, strict=True)) if len(columns) > 1 else columns[0]) + "\n"
        )
        sys.stdout.flush()


def _texts(values: Any) -> list[str]:
    """A sentence's tags are joined by spaces."""
    if isinstance(values, list):
        return [printable(" ".join(map(str, value)) if isinstance(value, list) else value) for value in values]
    if values.dtype.kind == "f":
        return list(map(repr, values.tolist()))
    labels = values.tolist()
    return list(map({label: printable(label) for label in set(labels)}.__getitem__, labels))
