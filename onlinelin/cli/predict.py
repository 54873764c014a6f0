"""`onlinelin predict`."""

import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from onlinelin import training
from onlinelin.cli.arguments import File, keywords, with_groups
from onlinelin.cli.console import note
from onlinelin.display.text import printable
from onlinelin.io import Reading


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
    for batch in training.predict(file, model, scores=scores, on_note=note, **keywords(reading)):
        columns = [_texts(batch.guesses)]
        if batch.scores is not None:
            columns += map(_texts, batch.scores.T)
        if tags:
            columns.append(list(map(printable, batch.tags or [""] * len(batch.lines))))
        lines = map("\t".join, zip(*columns, strict=True)) if len(columns) > 1 else columns[0]
        sys.stdout.write("\n".join(lines) + "\n")
        sys.stdout.flush()


def _texts(values: np.ndarray | list[list[str]]) -> list[str]:
    """Return a text for each row. A sentence's tags are joined by spaces."""
    if isinstance(values, list):
        return [printable(" ".join(map(str, tags))) for tags in values]
    if values.dtype.kind == "f":
        return list(map(repr, values.tolist()))
    labels = values.tolist()
    texts = {label: printable(label) for label in set(labels)}
    return list(map(texts.__getitem__, labels))
